"""Where a public data set comes from, and how it gets into the data folder."""

import gzip
import shutil
import tarfile
import tempfile
import urllib.request
import zipfile
import zlib
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path

from emo.audio import file_digest
from emo.errors import EmoError
from emo.paths import data_dir
from emo.progress import Progress, quiet


@dataclass(frozen=True)
class Archive:
    url: str
    sha256: str | None = None  # None where the publisher gives none; the archive's own checksums still apply
    into: str = ""  # the folder, within the data set's, that it unpacks to


@dataclass(frozen=True)
class Source:
    name: str
    credit: str
    licence: str
    marker: str  # a pattern that matches some path in a whole copy
    archives: tuple[Archive, ...]

    @property
    def present(self) -> bool:
        return any((data_dir() / self.name).glob(self.marker))

    def folder(self, progress: Progress = quiet) -> Path:
        """The data set's folder, downloaded first if it is not there."""
        target = data_dir() / self.name
        if not self.present:
            try:
                self._install(target, progress)
            except (OSError, HTTPException) as error:
                raise EmoError(
                    f"{self.name} could not be downloaded ({error}). Try again, which resumes, or unpack "
                    f"{' and '.join(archive.url for archive in self.archives)} in {target}"
                ) from error
        if not self.present:
            raise EmoError(f"{self.name}: {target / self.marker} is missing")
        return target

    def _install(self, target: Path, progress: Progress) -> None:
        target.mkdir(parents=True, exist_ok=True)
        text = f"Downloading {self.name} ({self.credit}; licence: {self.licence})"
        files = [target / archive.url.rsplit("/", 1)[1] for archive in self.archives]
        with tempfile.TemporaryDirectory(dir=target) as scratch:
            for archive, file in zip(self.archives, files, strict=True):
                _download(archive, file, lambda share, _: progress(share, text))
                _unpack(file, Path(scratch, archive.into))
            for entry in sorted(Path(scratch).iterdir(), key=lambda entry: self.marker.startswith(entry.name)):
                if not (target / entry.name).exists():
                    entry.rename(target / entry.name)
        for file in files:
            file.unlink()


def _unpack(file: Path, folder: Path) -> None:
    """A damaged archive is removed, so that the next try downloads it again."""
    try:
        if file.suffix == ".zip":
            shutil.unpack_archive(file, folder)
        else:
            shutil.unpack_archive(file, folder, filter="data")
    except (shutil.ReadError, tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        file.unlink()
        raise OSError(f"{file.name} is damaged: {error}") from error


def _download(archive: Archive, file: Path, progress: Progress) -> None:
    """Go on from what an earlier try left."""
    if file.exists():
        return
    partial = file.with_name(file.name + ".partial")
    start = max(partial.stat().st_size - 1, 0) if partial.exists() else 0  # one byte again keeps the range valid
    request = urllib.request.Request(archive.url, headers={"Range": f"bytes={start}-", "User-Agent": "emo"})
    with urllib.request.urlopen(request, timeout=30) as reply, partial.open("ab") as out:
        done = out.truncate(start if reply.status == HTTPStatus.PARTIAL_CONTENT else 0)
        total = done + int(reply.headers.get("Content-Length", 0))
        while block := reply.read(1 << 20):
            done += out.write(block)
            progress(done / max(total, done), "")
    if done < total:
        raise OSError(f"the connection ended after {done} of {total} bytes")
    if archive.sha256 and file_digest(partial) != archive.sha256:
        partial.unlink()
        raise OSError(f"{file.name} does not match its checksum")
    partial.rename(file)
