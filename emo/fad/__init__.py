"""Fréchet Audio Distance between sets of music, and whether chance explains it."""

from emo.fad.comparison import clip_fads, compare, save_statistics
from emo.fad.export import clip_table, first_shown, nearest, table
from emo.fad.sets import CORPORA, REFERENCES, Member, MusicSet, Source, open_sets

__all__ = [
    "CORPORA",
    "REFERENCES",
    "Member",
    "MusicSet",
    "Source",
    "clip_fads",
    "clip_table",
    "compare",
    "first_shown",
    "nearest",
    "open_sets",
    "save_statistics",
    "table",
]
