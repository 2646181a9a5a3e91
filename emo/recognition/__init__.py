"""Recognising the emotion of a clip: a head on each encoder's embeddings, and their ensemble."""

from emo.recognition.fitting import fit
from emo.recognition.head import has_head
from emo.recognition.listening import recognize

__all__ = ["fit", "has_head", "recognize"]
