"""The server's temporary files: uploads, unpacked zips and downloads. They are bounded in age and in size."""

import contextlib
import os
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from emo.errors import EmoError
from emo.paths import cache_dir

KEEP_SECONDS = 3600
MOST_BYTES = 8 * 2**30
SWEEP_SECONDS = 30
_in_use: list[Path] = []


def _served() -> Path:
    return cache_dir().absolute() / "app" / "served"


def new_folder() -> Path:
    """Only a visitor who is told its name can reach what it holds."""
    folder = _served() / secrets.token_hex(16)
    folder.mkdir(parents=True)
    return folder


def write(name: str, content: bytes) -> str:
    path = new_folder() / name
    path.write_bytes(content)
    return str(path)


def unexpired(upload: str | Path) -> Path:
    if not Path(upload).exists():
        raise EmoError(f"{Path(upload).name} has expired: uploads are kept for an hour. Please give it again.")
    return Path(upload)


def uploaded(given: object) -> str:
    """A path that the page says it has uploaded to, if that is a file which the server would serve it anyway."""
    with contextlib.suppress(OSError, ValueError):
        path = Path(str(given)).resolve()
        if path.is_relative_to(_served().resolve()) and path.is_file():
            return str(path)
    raise EmoError("The upload did not arrive. Please try again.")


def url(path: Path) -> str:
    return f"gradio_api/file={quote(path.as_posix())}"


@contextlib.contextmanager
def spared(folders: Sequence[Path]) -> Iterator[None]:
    """No sweep takes these while a job reads them."""
    _in_use.extend(folders)
    try:
        yield
    finally:
        for folder in folders:
            _in_use.remove(folder)


def sweep(folder: Path, keep_seconds: float = KEEP_SECONDS, most_bytes: int = MOST_BYTES) -> None:
    """Remove the entries that are too old, and then the oldest until the rest are small enough."""
    entries = []
    for entry in set(folder.iterdir()) - set(_in_use):
        with contextlib.suppress(FileNotFoundError):
            stats = [path.lstat() for path in (entry, *entry.rglob("*"))]
            entries.append((max(stat.st_ctime for stat in stats), sum(stat.st_size for stat in stats), entry))
    total = 0
    for changed, size, entry in sorted(entries, reverse=True):
        if total + size > most_bytes or changed < time.time() - keep_seconds:
            shutil.rmtree(entry, ignore_errors=True) if entry.is_dir() else entry.unlink(missing_ok=True)
        else:
            total += size


def keep_tidy() -> None:
    """Send all of this process's temporary files to the cache folder, and sweep it from now on."""
    scratch = _served().with_name("scratch")
    os.environ["GRADIO_TEMP_DIR"], tempfile.tempdir = str(_served()), str(scratch)
    for folder in (_served(), scratch):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def forever() -> None:
        while True:
            with contextlib.suppress(OSError):
                sweep(_served())
                sweep(scratch, 24 * KEEP_SECONDS)  # a running job removes its own, so these are what a crash left
            time.sleep(SWEEP_SECONDS)

    threading.Thread(target=forever, daemon=True).start()
