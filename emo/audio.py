"""Any sound file in, mono samples out; and the limits on what is accepted."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterator
from itertools import accumulate, chain, groupby
from pathlib import Path

import av
import numpy as np
import soxr

from emo.errors import EmoError

MAX_BYTES = 500 * 2**20
MAX_SECONDS = 65 * 60
MIN_SECONDS = 1.0
MIN_RATE = 4000
MAX_RATE = 48_000  # no encoder hears more, so faster files are brought down as they are decoded
SILENCE = 1e-4  # -80 dB of full scale
LEVEL = 0.1  # the RMS that `levelled` gives

# Containers that hold their own sound. Playlists and scripts, which name other files or URLs, are left out.
_CONTAINERS = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,tta,w64,wav,wv"


def levelled(samples: np.ndarray) -> np.ndarray:
    return samples * np.float32(LEVEL / max(float(samples.std()), SILENCE / 100))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_file(path: Path, name: str, limit: int = MAX_BYTES) -> None:
    try:
        if not path.is_file():
            raise EmoError(f"{name}: {'is a folder, not a file' if path.is_dir() else 'no such file'}")
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
    except OSError as error:
        raise EmoError(f"{name}: cannot be read ({error.strerror})") from error
    if not size:
        raise EmoError(f"{name}: the file is empty")
    if size > limit:
        raise EmoError(f"{name}: larger than the limit of {limit >> 20} MB")


def _open(path: Path) -> av.container.InputContainer:
    """FFmpeg's search for other codecs inside a WAV is cut short: in full it takes longer than decoding a clip."""
    return av.open(str(path.resolve()), options={"format_whitelist": _CONTAINERS, "max_probe_packets": "4"})


def _packets(file: av.container.InputContainer) -> Iterator[av.Packet]:
    with contextlib.suppress(av.InvalidDataError):  # the file is cut off here
        yield from file.demux(audio=0)


def _outlasts_limit(path: Path) -> bool:
    """By its packets, which takes no decoding. A header's length can be missing, or a guess from the bit rate."""
    with _open(path) as file:
        most = MAX_SECONDS / (file.streams.audio[0].time_base or 1)
        return any(ticks > most for ticks in accumulate(packet.duration or 0 for packet in _packets(file)))


def _frames(file: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    for packet in _packets(file):
        with contextlib.suppress(av.InvalidDataError):  # a tag or a damaged frame, which players skip too
            yield from packet.decode()


def _mono_blocks(file: av.container.InputContainer, rate: int) -> Iterator[np.ndarray]:
    """Rate and channels can change on the way, as in a recorded broadcast or in files joined end to end."""
    for (channels, *_), frames in groupby(_frames(file), lambda f: (f.layout.nb_channels, f.rate, f.format.name)):
        resampler = av.AudioResampler("flt", rate=rate, frame_size=1 << 16)
        for block in chain.from_iterable(map(resampler.resample, chain(frames, [None]))):
            yield block.to_ndarray().reshape(-1, channels) @ np.full(channels, 1 / channels, np.float32)


def decode(path: Path, name: str) -> tuple[np.ndarray, int]:
    """The mean of the channels, and its rate."""
    too_long = EmoError(f"{name}: longer than the limit of {MAX_SECONDS // 60} minutes")
    blocks, count = [], 0
    try:
        with _open(path) as file:
            if not file.streams.audio or not file.streams.audio[0].codec_context:
                raise EmoError(f"{name}: the file has no sound track that can be decoded")
            if not 0 < (file.duration or 0) <= MAX_SECONDS * av.time_base and _outlasts_limit(path):
                raise too_long
            rate = min(file.streams.audio[0].codec_context.rate or MAX_RATE, MAX_RATE)
            for block in _mono_blocks(file, rate):
                blocks.append(block)
                count += len(block)
                if count > MAX_SECONDS * rate:
                    raise too_long
    except EmoError:
        raise
    except (av.FFmpegError, ValueError) as error:
        raise EmoError(f"{name}: cannot be decoded as audio") from error
    return np.concatenate(blocks or [np.zeros(0, np.float32)]), rate


class Clip:
    """A named sound, identified by its content and decoded only when its samples are needed."""

    def __init__(self, name: str, digest: str, read: Callable[[], tuple[np.ndarray, int]]) -> None:
        self.name, self.digest, self._read = name, digest, read
        self._sound: tuple[np.ndarray, int] | None = None
        self._resampled: dict[int, np.ndarray] = {}

    @classmethod
    def from_file(cls, path: str | Path, name: str | None = None) -> Clip:
        file, shown = Path(path), name or Path(path).name
        check_file(file, shown)
        return cls(shown, file_digest(file), lambda: decode(file, shown))

    @classmethod
    def from_samples(cls, samples: np.ndarray, rate: int, name: str = "samples") -> Clip:
        mono = np.ascontiguousarray(samples, np.float32)
        return cls(name, f"{hashlib.sha256(mono.data).hexdigest()}@{rate}", lambda: (mono, rate))

    @property
    def sound(self) -> tuple[np.ndarray, int]:
        """The samples and their rate. Raises EmoError where there is nothing to listen to."""
        if self._sound is None:
            self._sound = self._checked(*self._read())
        return self._sound

    def _checked(self, samples: np.ndarray, rate: int) -> tuple[np.ndarray, int]:
        if samples.ndim != 1:
            raise EmoError(f"{self.name}: must be one channel of samples, not an array of shape {samples.shape}")
        if not rate >= MIN_RATE:
            raise EmoError(f"{self.name}: its sample rate is {rate} Hz; the least is {MIN_RATE} Hz")
        if len(samples) < MIN_SECONDS * rate:
            raise EmoError(f"{self.name}: too short ({len(samples) / rate:.2f} s; the least is {MIN_SECONDS:g} s)")
        swing = float(np.ptp(samples))
        if not swing < 1e6:
            raise EmoError(f"{self.name}: holds samples that are not finite or far out of range")
        if swing < 2 * SILENCE:
            raise EmoError(f"{self.name}: silent")
        return samples, rate

    @property
    def seconds(self) -> float:
        return len(self.sound[0]) / self.sound[1]

    def at(self, rate: int) -> np.ndarray:
        if rate not in self._resampled:
            samples, native = self.sound
            self._resampled[rate] = samples if rate == native else soxr.resample(samples, native, rate)
        return self._resampled[rate]

    def changed(self, how: str, change: Callable[[np.ndarray, int], np.ndarray]) -> Clip:
        """This clip after `change(samples, rate)`, which `how` must identify."""
        return Clip(self.name, f"{self.digest}/{how}", lambda: (change(*self.sound), self.sound[1]))

    def audible(self) -> Clip:
        """This clip without its silences of a second or more."""
        samples, rate = self.sound
        step = rate // 10
        level = samples[: len(samples) // step * step].reshape(-1, step).std(1)
        edges = np.flatnonzero(np.diff(np.r_[False, level < level.max() / 1000, False])).reshape(-1, 2)
        gaps = edges[np.diff(edges)[:, 0] >= 10] * step
        if not len(gaps):
            return self
        kept = np.concatenate(np.split(samples, gaps.ravel())[::2])
        return self.changed("audible", lambda *_: kept)
