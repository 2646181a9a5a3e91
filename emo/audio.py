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

from emo import cache, silence
from emo.errors import EmoError

MAX_BYTES = 500 * 2**20
MAX_SECONDS = 65 * 60
MIN_SECONDS = 1.0
MIN_RATE = 4000
MAX_RATE = 48_000  # no encoder hears more, so faster files are brought down as they are decoded
SILENCE = 1e-4  # -80 dB of full scale
LEVEL = 0.1  # the RMS that `levelled` gives
ANTIPHASE = -0.2  # a correlation between channels; in ordinary stereo it is positive
VERSION = 2  # raise it when the same file gives other samples or other silences, since cached results depend on it

# Containers that hold their own sound. Playlists and scripts, which name other files or URLs, are left out.
_CONTAINERS = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,ogg,tta,w64,wav,wv"
_GRAM_STRIDE = 7  # the channels' correlation needs only some of the samples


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


def polarity(gram: np.ndarray) -> np.ndarray:
    """From the channels' inner products: -1 for each one that runs against the loudest, which a mix would cancel."""
    power = gram.diagonal()
    loudest = power.argmax()
    return np.where(gram[loudest] < ANTIPHASE * np.sqrt(power * power[loudest]), -1, 1).astype(np.float32)


class _Mixdown:
    """One pass over a file's sound track, which mixes its channels with these signs and notes what it meets."""

    def __init__(self, signs: dict[int, np.ndarray]) -> None:
        self.signs = signs  # by the number of channels, as `grams` is
        self.grams: dict[int, np.ndarray] = {}
        self.good_bytes = self.bad_bytes = 0

    def _frames(self, file: av.container.InputContainer) -> Iterator[av.AudioFrame]:
        for packet in _packets(file):
            try:
                yield from packet.decode()
                self.good_bytes += packet.size
            except av.InvalidDataError:  # a tag or a damaged frame, which players skip too
                self.bad_bytes += packet.size

    def blocks(self, file: av.container.InputContainer, rate: int) -> Iterator[np.ndarray]:
        """Rate and channels can change on the way, as in a recorded broadcast or in files joined end to end."""
        alike = groupby(self._frames(file), lambda frame: (frame.layout.nb_channels, frame.rate, frame.format.name))
        for (channels, *_), frames in alike:
            resampler = av.AudioResampler("flt", rate=rate, frame_size=1 << 16)
            weights = self.signs.get(channels, np.ones(channels, np.float32)) / channels
            for block in chain.from_iterable(map(resampler.resample, chain(frames, [None]))):
                samples = block.to_ndarray().reshape(-1, channels)
                some = np.nan_to_num(samples[::_GRAM_STRIDE]).astype(float)
                self.grams[channels] = self.grams.get(channels, 0) + some.T @ some
                yield samples @ weights


def _mixed(path: Path, name: str, mixdown: _Mixdown) -> tuple[np.ndarray, int]:
    too_long = EmoError(f"{name}: longer than the limit of {MAX_SECONDS // 60} minutes")
    damaged = EmoError(f"{name}: cannot be decoded: it is damaged, or is not audio")
    blocks, count = [], 0
    try:
        with _open(path) as file:
            if not file.streams.audio or not file.streams.audio[0].codec_context:
                raise EmoError(f"{name}: the file has no sound track that can be decoded")
            stated = (file.duration or 0) / av.time_base
            if not 0 < stated <= MAX_SECONDS and _outlasts_limit(path):
                raise too_long
            rate = min(file.streams.audio[0].codec_context.rate or MAX_RATE, MAX_RATE)
            for block in mixdown.blocks(file, rate):
                blocks.append(block)
                count += len(block)
                if count > MAX_SECONDS * rate:
                    raise too_long
    except EmoError:
        raise
    except (av.FFmpegError, ValueError) as error:
        raise damaged from error
    nearly_all_lost = count < MIN_SECONDS * rate and stated > 2 * MIN_SECONDS
    if not count or nearly_all_lost or mixdown.bad_bytes > mixdown.good_bytes:
        raise damaged
    return np.concatenate(blocks), rate


def decode(path: Path, name: str) -> tuple[np.ndarray, int]:
    """The mean of the channels, and its rate. A file with a channel of inverted polarity is mixed a second time."""
    plain = _Mixdown({})
    sound = _mixed(path, name, plain)
    signs = {channels: polarity(gram) for channels, gram in plain.grams.items()}
    if all((each > 0).all() for each in signs.values()):
        return sound
    del sound
    return _mixed(path, name, _Mixdown(signs))


class Clip:
    """A named sound, identified by its content and decoded only when its samples are needed."""

    def __init__(self, name: str, digest: str, read: Callable[[], tuple[np.ndarray, int]]) -> None:
        self.name, self.digest, self._read = name, digest, read
        self._sound: tuple[np.ndarray, int] | None = None
        self._resampled: dict[int, np.ndarray] = {}
        self._levels: np.ndarray | None = None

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

    @property
    def levels(self) -> np.ndarray:
        """`silence.levels`, which are cached so that a clip that was heard before need not be decoded.

        Raises EmoError if too little is left without the silences.
        """
        if self._levels is None:
            key = f"levels/{VERSION}/{self.digest}"
            self._levels = cache.get(key)
            if self._levels is None:
                self._levels = silence.levels(self.at(silence.RATE))
                cache.put(key, self._levels)
        if not self._levels.any():
            raise EmoError(f"{self.name}: silent, or nothing but steady noise")
        if np.count_nonzero(self._levels) < MIN_SECONDS * silence.FRAMES_PER_SECOND:
            raise EmoError(f"{self.name}: has less than {MIN_SECONDS:g} s of sound")
        return self._levels

    def audible(self) -> Clip:
        """This clip without its silences."""
        sounding = self.levels > 0
        if sounding.all():
            return self
        kept = self.changed("audible", lambda samples, rate: silence.removed(samples, rate, sounding))
        kept._levels = self.levels[sounding]
        return kept
