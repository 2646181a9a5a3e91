"""The paper's six clusters of genres."""

import re

CLUSTERS = {
    "Classical": ("classical",),
    "Electronic": ("electronic",),
    "Jazz-Blues": ("jazz", "blues"),
    "Rock-Pop": ("rock", "pop"),
    "International-Folk": ("international", "folk", "country", "world", "singer", "acoustic", "reggae"),
    "HipHop-SoulRB": ("hip", "hiphop", "rap", "soulrb", "groove"),
}
GENRES = tuple(CLUSTERS)[:5]  # those with a shipped model: Emomusic has no hip-hop or soul


def cluster(genre: str) -> str:
    """The cluster of the first genre named in a data set's label, or "" if it names none."""
    words = re.findall("[a-z]+", genre.lower())
    return next((name for word in words for name, members in CLUSTERS.items() if word in members), "")
