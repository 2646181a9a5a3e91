"""The one rule for what is silence: nothing at all, or the steady noise of a room, a tape or a microphone.

A level alone cannot tell hiss from a quiet passage. So a quiet stretch is noise only if it has neither partials nor
onsets. Samples are at RATE, and are judged in frames of 50 ms.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

RATE = 16_000
FRAMES_PER_SECOND = 20
FRAME = RATE // FRAMES_PER_SECOND
FLOOR = 1e-5  # RMS: -100 dB of full scale
INAUDIBLE = 1e-3  # 60 dB under the loudest frame
QUIET, QUIET_RATIO = 0.01, 0.18  # noise lies under -40 dB of full scale, or 15 dB under the loudest frame
PARTIAL = 4.0  # a spectral peak has 6 dB more power than the median of the bins round it
ONSET = 3.0  # a frame's power is 5 dB from the median of the frames round it
ALL_NOISE = 0.9  # a sound with this share of noise has no music to measure the noise against
PAUSE, PADDING = 1.0, 0.2  # seconds; a shorter silence is left, inside the music and at its ends
_SPAN = FRAMES_PER_SECOND // 2  # frames that are judged together
_BAND = slice(280 // FRAMES_PER_SECOND, 3400 // FRAMES_PER_SECOND)  # above mains hum, and within a telephone's range
_NEIGHBOURS = 15
_BLOCK = 2000  # spans at a time, which bounds the memory


def _bass(power: np.ndarray) -> np.ndarray:
    """For each of (spans, bins, frames), whether it has a partial below _BAND that rises and falls, as hum does not."""
    bins = np.arange(1, 2 * _BAND.start)
    spectrum = np.log(power[:, bins].mean(2))
    slope, offset = np.polyfit(np.log(bins), spectrum.T, 1)
    above_envelope = spectrum - np.outer(slope, np.log(bins)) - offset[:, None]
    level = power[:, 2 : _BAND.start].sum(1)
    return (above_envelope[:, 1 : _BAND.start - 1].max(1) > np.log(PARTIAL)) & (level.max(1) > ONSET * level.min(1))


def _steady_noise(spans: np.ndarray) -> np.ndarray:
    """For each of (spans, FRAME, _SPAN) samples, whether it lacks both partials and onsets."""
    spectra = np.fft.rfft(spans * np.hanning(FRAME).astype(np.float32)[:, None], axis=1)
    whole = np.abs(spectra[:, : _BAND.stop]) ** 2 + 1e-20
    power = whole[:, _BAND]
    spectrum = power.mean(2)
    padded = np.pad(spectrum, ((0, 0), (_NEIGHBOURS // 2,) * 2), "reflect")
    envelope = np.median(sliding_window_view(padded, _NEIGHBOURS, axis=1), axis=2)
    loudness = (power / envelope[..., None]).mean(1)
    swing = np.abs(np.log(loudness / np.median(loudness, axis=1, keepdims=True))).max(1)
    return ((spectrum / envelope).max(1) < PARTIAL) & (swing < np.log(ONSET)) & ~_bass(whole)


def _runs(mask: np.ndarray) -> np.ndarray:
    """(runs, 2): where each run of true values starts and stops."""
    return np.flatnonzero(np.diff(np.r_[False, mask, False])).reshape(-1, 2)


def _noise(frames: np.ndarray, quiet: np.ndarray) -> np.ndarray:
    """The frames that lie in some quiet span of steady noise."""
    noise = np.zeros(len(frames), bool)
    if len(frames) < _SPAN:
        return noise
    spans = sliding_window_view(frames, _SPAN, axis=0)
    starts = np.flatnonzero(sliding_window_view(quiet, _SPAN).all(1))
    for first in range(0, len(starts), _BLOCK):
        block = starts[first : first + _BLOCK]
        noise[block[_steady_noise(spans[block])][:, None] + np.arange(_SPAN)] = True
    return noise


def levels(samples: np.ndarray, loudest: float = 0.0) -> np.ndarray:
    """The RMS of each whole frame, or 0 where it is silence. In a stream, `loudest` is the greatest one so far."""
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    level = frames.std(1)
    loudest = level.max(initial=loudest)
    empty = level < max(FLOOR, INAUDIBLE * loudest)
    quiet = level < max(QUIET, QUIET_RATIO * loudest)
    noise = _noise(frames, quiet)
    if (noise | empty).sum() < ALL_NOISE * len(level):
        noise &= level < loudest / 3  # what is as loud as the music is part of it: a wall of guitars, turned down
    silent = np.zeros(len(level), bool)
    for start, stop in _runs(noise | empty):
        least = PADDING if start == 0 or stop == len(level) else PAUSE
        silent[start:stop] = stop - start >= least * FRAMES_PER_SECOND
    for start, stop in _runs(~silent):
        silent[start:stop] = stop - start < _SPAN and quiet[start:stop].all()  # a click or a breath in the noise
    return np.where(silent, 0, level.clip(FLOOR))


def removed(samples: np.ndarray, rate: int, sounding: np.ndarray) -> np.ndarray:
    """The samples, at any rate, of the frames that are `sounding`. What is left over goes with the last frame."""
    edges = _runs(sounding) * rate // FRAMES_PER_SECOND
    if sounding[-1]:
        edges[-1, 1] = len(samples)
    return np.concatenate([samples[start:stop] for start, stop in edges])
