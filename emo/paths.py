"""Where Emo reads its own files, and the only folders that it writes to."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent  # a wheel holds them inside the package
ASSETS = _ROOT / "assets"
CHECKPOINTS = _ROOT / "checkpoints"


def cache_dir() -> Path:
    """What can be made again: embeddings, downloaded weights, rendered sounds."""
    return Path(os.environ.get("EMO_CACHE") or platformdirs.user_cache_dir("emo"))


def home_dir() -> Path:
    """What the user made: heads, generators, study results."""
    return Path(os.environ.get("EMO_HOME") or platformdirs.user_data_dir("emo"))


def data_dir() -> Path:
    """The public data sets."""
    return Path(os.environ.get("EMO_DATA") or home_dir() / "data")


def checkpoint(name: str) -> Path:
    """The user's own file of that name if there is one, else the shipped one."""
    own = home_dir() / name
    return own if own.exists() else CHECKPOINTS / name
