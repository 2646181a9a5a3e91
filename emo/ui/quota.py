"""How many seconds of ZeroGPU to reserve for a job. A visitor with less quota left than that cannot start it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from emo.fad.archives import ZIP_FAULTS, is_zip, open_zip

MOST_SECONDS = 75  # ZeroGPU reserves half as much again, and an anonymous visitor has 120 s a day
START_SECONDS = 8  # to fork and to move the weights
SECONDS_A_FILE, SECONDS_A_SECOND = 0.1, 0.02  # decoding, rendering and descriptors, which stay on the CPU
_BYTES_A_SECOND = {".wav": 88_200, ".aiff": 88_200, ".flac": 40_000, ".mid": 40, ".midi": 40, ".npz": 10**7}
_COMPRESSED = 12_000


def _files(given: object) -> Iterator[tuple[str, int]]:
    """The name and size of each file in a path, a zip or nested lists of them. Text is a name, and is passed over."""
    if isinstance(given, list | tuple):
        for each in given:
            yield from _files(each)
    elif isinstance(given, Path):
        with contextlib.suppress(OSError, *ZIP_FAULTS):  # the job itself names the fault
            if is_zip(given) and given.suffix != ".npz":
                with open_zip(given) as archive:
                    yield from ((info.filename, info.file_size) for info in archive.infolist())
            else:
                yield given.name, given.stat().st_size


def duration(music: object, *_: object, **__: object) -> int:
    """From a job's arguments. The length of each sound is guessed from its size, since nothing is decoded yet."""
    lengths = [size / _BYTES_A_SECOND.get(Path(name).suffix.lower(), _COMPRESSED) for name, size in _files(music)]
    return min(round(START_SECONDS + SECONDS_A_FILE * len(lengths) + SECONDS_A_SECOND * sum(lengths)), MOST_SECONDS)
