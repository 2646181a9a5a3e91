"""The files of a folder or a zip, without those that are plainly not music; and the limits on them."""

from __future__ import annotations

import contextlib
import io
import os
import re
import shutil
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath

from emo.audio import MAX_BYTES
from emo.errors import EmoError

MAX_FILES = 20_000
MAX_UNPACKED = 10 * 2**30
MAX_RATIO = 100  # unpacked to packed, past the first 256 MB; sound does not pack so well
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)
DAMAGED = "the zip is damaged or incomplete"
_STRAY = re.compile(
    r"\.(txt|md|rtf|pdf|docx?|xlsx?|csv|tsv|json|xml|ya?ml|html?|log|nfo|cue|m3u8?|pls|lrc|asd|ini|db|url|lnk|sfv|md5"
    r"|jpe?g|png|gif|bmp|webp|svg|py|ipynb|np[yz])$|^(readme|licen[cs]e|icon\r)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Entry:
    """A file inside a folder or a zip. One that could not be unpacked has a fault in place of a path."""

    name: str
    path: Path | None
    fault: str = ""


def _hidden(part: str) -> bool:
    return part == "__MACOSX" or bool(re.match(r"\.\w|\._", part))


def is_stray(name: PurePath) -> bool:
    return any(map(_hidden, name.parts)) or bool(_STRAY.search(name.name))


class DamagedZip(EmoError):
    """Unlike a limit, it need not end a run that has other files."""


class _Index(io.BufferedReader):
    """zipfile reads a zip's whole index at once, so an index of millions of files is refused before it is parsed."""

    def read(self, size: int | None = -1) -> bytes:
        if (size or 0) > MAX_FILES * 1000:
            raise EmoError(f"{Path(self.name).name}: holds more than the limit of {MAX_FILES:,} files")
        return super().read(size)


@contextlib.contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    with _Index(io.FileIO(path)) as file, zipfile.ZipFile(file) as archive:
        yield archive


def is_zip(path: Path) -> bool:
    """By content, whatever the name says."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(4) in (b"PK\3\4", b"PK\5\6")
    return False


def plain(info: zipfile.ZipInfo) -> bool:
    """Only these two methods unpack in bounded memory."""
    return info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) and not info.flag_bits & 1


def _name(info: zipfile.ZipInfo) -> PurePosixPath:
    name = info.filename
    if not info.flag_bits & 0x800:  # macOS writes UTF-8 without saying so
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    parts = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
    return PurePosixPath(*(part for part in parts if part != ".."))


def _wanted(archive: zipfile.ZipFile) -> list[tuple[PurePosixPath, zipfile.ZipInfo]]:
    named = ((_name(info), info) for info in archive.infolist() if not info.filename.endswith(("/", "\\")))
    return [(name, info) for name, info in named if not is_stray(name)]


def count_files(path: Path) -> int:
    """How many files in this one may be music. Saved statistics and a damaged zip count as one."""
    if path.suffix == ".npz":
        return 1
    with contextlib.suppress(OSError, *ZIP_FAULTS):
        if is_zip(path):
            with open_zip(path) as archive:
                return len(_wanted(archive))
    return int(not is_stray(PurePath(path.name)))


class Reader:
    """Lists folders and unpacks zips under `scratch`. The limits hold for all that one reader is given."""

    def __init__(self, scratch: Path) -> None:
        self.scratch, self._files, self._bytes = scratch, 0, 0

    def count(self, source: str, files: int, size: int = 0) -> None:
        self._files, self._bytes = self._files + files, self._bytes + size
        if self._files > MAX_FILES:
            raise EmoError(f"{source}: more than the limit of {MAX_FILES:,} files in one comparison")
        if self._bytes > MAX_UNPACKED:
            raise EmoError(f"{source}: unpacks to more than the limit of {MAX_UNPACKED >> 30} GB")

    def folder(self, root: Path) -> list[Entry]:
        entries, seen = [], set()
        for folder, inner, files in os.walk(root, followlinks=True):
            seen.add(os.path.realpath(folder))
            left_by_fadtk = {"convert"} if "embeddings" in inner else set()  # its resampled copies
            wanted = (name for name in set(inner) - left_by_fadtk if not _hidden(name))
            inner[:] = sorted(name for name in wanted if os.path.realpath(Path(folder, name)) not in seen)
            paths = [Path(folder, name) for name in sorted(files) if not is_stray(PurePath(name))]
            self.count(root.name, len(paths))
            entries += [Entry(shown(path.relative_to(root).as_posix()), path) for path in paths]
        return entries

    def zip(self, path: Path) -> list[Entry]:
        try:
            with open_zip(path) as archive:
                wanted = _wanted(archive)
                size = sum(info.file_size for _, info in wanted)
                self.count(path.name, len(wanted), size)
                if size > 2**28 + MAX_RATIO * path.stat().st_size:
                    raise EmoError(f"{path.name}: unpacks to more than the limit of {MAX_RATIO} times its size")
                self.scratch.mkdir(parents=True, exist_ok=True)
                folder = Path(tempfile.mkdtemp(dir=self.scratch))
                wanted.sort(key=lambda pair: pair[0])
                return [_unpack(archive, info, name, folder / str(n)) for n, (name, info) in enumerate(wanted)]
        except EmoError:
            raise
        except ZIP_FAULTS as error:
            raise DamagedZip(f"{path.name}: {DAMAGED}") from error
        except OSError as error:
            raise EmoError(f"{path.name}: cannot be unpacked ({error.strerror})") from error


def shown(name: str) -> str:
    """A file name as text that JSON and tables can hold, even if its bytes are not UTF-8."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())


def _unpack(archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: PurePosixPath, target: Path) -> Entry:
    """The file is written under a number, so its own name cannot lead outside or onto another file."""
    if not plain(info):
        return Entry(str(name), None, "is encrypted, or packed by a method other than Deflate")
    if info.file_size > MAX_BYTES:
        return Entry(str(name), None, f"larger than the limit of {MAX_BYTES >> 20} MB")
    target = target.with_suffix(name.suffix.lower() if re.fullmatch(r"\.[A-Za-z0-9]{1,5}", name.suffix) else "")
    try:
        with archive.open(info) as packed, target.open("wb") as file:
            shutil.copyfileobj(packed, file)
    except ZIP_FAULTS:
        return Entry(str(name), None, "is damaged inside the zip")
    return Entry(str(name), target)
