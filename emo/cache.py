"""A cache of arrays on disk, bounded in size and age. Losing an entry only costs the time to make it again."""

import contextlib
import io
import os
import shutil
import sqlite3
import zlib
from functools import cache
from pathlib import Path

import diskcache
import numpy as np

from emo.paths import cache_dir

KEEP_SECONDS = 30 * 24 * 3600
_FAULTS = (OSError, ValueError, TypeError, sqlite3.Error, diskcache.Timeout)


@cache
def _open(folder: Path) -> diskcache.Cache:
    limit = int(float(os.environ.get("EMO_CACHE_GB", 4)) * 2**30)
    try:
        return diskcache.Cache(folder, size_limit=limit)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            raise
        shutil.rmtree(folder)  # without its index, nothing in it can be found again
        return diskcache.Cache(folder, size_limit=limit)


def get(key: str) -> np.ndarray | None:
    with contextlib.suppress(*_FAULTS):
        entry = _open(cache_dir() / "arrays").get(key)
        if entry and zlib.crc32(entry[4:]).to_bytes(4) == entry[:4]:
            return np.load(io.BytesIO(entry[4:]))
    return None


def put(key: str, array: np.ndarray) -> None:
    buffer = io.BytesIO()
    np.save(buffer, array)
    content = buffer.getvalue()
    with contextlib.suppress(*_FAULTS):
        _open(cache_dir() / "arrays").set(key, zlib.crc32(content).to_bytes(4) + content, expire=KEEP_SECONDS)
