"""Where an encoder's weights come from: its publisher, or the folder that EMO_WEIGHTS names."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emo import cache
from emo.audio import file_digest


@dataclass(frozen=True)
class Weights(ABC):
    file: str

    @abstractmethod
    def downloaded(self) -> Path | None:
        """The publisher's file if it is on this machine. Uses no network."""

    @abstractmethod
    def download(self) -> Path: ...

    def find(self, encoder: str) -> Path | None:
        folder = os.environ.get("EMO_WEIGHTS")
        own = Path(folder or "") / encoder / self.file
        return own if folder and own.is_file() else self.downloaded()


@dataclass(frozen=True)
class HubFile(Weights):
    repo: str
    revision: str

    def downloaded(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        path = try_to_load_from_cache(self.repo, self.file, revision=self.revision)
        return Path(path) if isinstance(path, str) else None

    def download(self) -> Path:
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(self.repo, self.file, revision=self.revision))


def fingerprint(path: Path) -> str:
    """The file's SHA-256, remembered while its size and time stay the same."""
    status = path.stat()
    key = f"sha256/{path.resolve()}/{status.st_size}/{status.st_mtime_ns}"
    known = cache.get(key)
    if known is None:
        known = np.array(file_digest(path))
        cache.put(key, known)
    return str(known)
