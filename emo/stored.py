"""Versioned files of named arrays and JSON: the format of every head, generator and tracker."""

import contextlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as serialise

from emo.errors import EmoError

VERSIONS = {"generator": 2, "judge": 1, "head": 2, "tracker": 2, "training": 1}


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that an interruption leaves the old one in place."""
    partial = path.parent / f"{path.name}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        raise EmoError(f"{path.name}: cannot be written ({error.strerror})") from error


def save(path: Path, kind: str, arrays: Mapping[str, np.ndarray], info: Mapping[str, Any]) -> None:
    header = json.dumps({"kind": kind, "version": VERSIONS[kind], "info": info})
    write_whole(path, serialise({k: np.asarray(v, order="C") for k, v in arrays.items()}, {"emo": header}))


def load(path: Path, kind: str) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    try:
        with safe_open(path, "np") as file:
            header = json.loads((file.metadata() or {})["emo"])
            held, version, info = header["kind"], header["version"], header["info"]
            newer = version > VERSIONS[kind]
            arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise EmoError(f"{path.name} cannot be read as an Emo {kind}: {error}") from error
    if held != kind:
        raise EmoError(f"{path.name} holds a {held}, not a {kind}")
    if newer:
        raise EmoError(f"{path.name} has {kind} format {version}, which needs a newer Emo")
    return arrays, info
