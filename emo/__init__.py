"""Emotion in music: generate it, recognise it, track it, and compare sets of it. `Studio` does all four."""

from emo.errors import EmoError
from emo.studio import Studio

__all__ = ["EmoError", "Studio"]
