"""One module for each table or figure, with `run(registry, progress)` and `report(result)`."""

from __future__ import annotations

import json
from importlib import import_module
from typing import TYPE_CHECKING, Any

from emo.errors import EmoError, integer
from emo.progress import Progress

if TYPE_CHECKING:
    from emo.encoders.registry import Registry

STUDIES = ("control", "table3", "figure1", "recognition", "tables12", "chance", "mediaeval", "tracking")
_COUNTED = ("control", "table3")


def run(name: str, registry: Registry, progress: Progress, count: int | None = None) -> dict[str, Any]:
    """Run a study, and keep its result in the user's folder, where it takes the place of the shipped one."""
    from emo.paths import home_dir
    from emo.stored import write_whole

    if count is not None and name not in _COUNTED:
        raise EmoError(f"only {' and '.join(_COUNTED)} take a count")
    options = {} if count is None else {"count": integer("count", count, 2, 10_000)}
    result = import_module(f"emo.studies.{name}").run(registry, progress, **options)
    write_whole(home_dir() / f"studies/{name}.json", json.dumps(result).encode())
    return result


def stored(name: str) -> dict[str, Any]:
    from emo.paths import checkpoint

    return json.loads(checkpoint(f"studies/{name}.json").read_bytes())


def report(name: str, result: dict[str, Any]) -> str:
    return import_module(f"emo.studies.{name}").report(result)
