"""The generators that are shipped or that the user trained, by name."""

import re
from functools import lru_cache
from pathlib import Path

from emo import stored
from emo.errors import EmoError
from emo.generation.generator import Generator
from emo.paths import CHECKPOINTS, checkpoint, home_dir

SHIPPED = ("piano", "band", "midiemo", "emogen")
_NAME = re.compile(r"\w[\w-]{0,59}")


def model_file(name: str) -> str:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise EmoError(f"a model's name has only letters, digits, _ and -, unlike {name!r:.60}")
    return f"generators/{name}.safetensors"


def names() -> list[str]:
    files = (file for root in (CHECKPOINTS, home_dir()) for file in root.glob("generators/*.safetensors"))
    found = {file.stem for file in files if _NAME.fullmatch(file.stem)}
    return [name for name in SHIPPED if name in found] + sorted(found - set(SHIPPED))


def config(name: str) -> dict:
    return stored.load(checkpoint(model_file(name)), "generator")[1]["config"]


@lru_cache(8)
def _loaded(path: Path) -> Generator:
    return Generator(path)


def load(name: str) -> Generator:
    """It stays loaded, on the CPU, where one note at a time is quick and costs no GPU quota."""
    if not checkpoint(model_file(name)).exists():
        raise EmoError(f"there is no model {name!r}; choose from {', '.join(names())}")
    return _loaded(checkpoint(model_file(name)))
