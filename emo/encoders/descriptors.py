"""Signal descriptors that need no download: level, timbre, flux, tempo, pulse, mode and dissonance.

Each is scaled to vary by about 1 across music, so that no single one decides a distance.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.fft import dct
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from emo import harmony
from emo.encoders.spectra import magnitudes, mel_filters
from emo.encoders.timed import TimedEncoder

RATE, FPS, BANDS, LONG_FFT = TimedEncoder.rate, 64, 40, 4096
PER_ROW = FPS // 2


def _by_row(frames: np.ndarray, size: int = PER_ROW) -> np.ndarray:
    return frames.reshape(-1, size, *frames.shape[1:])


def _timbre(mel: np.ndarray, decibels: np.ndarray) -> np.ndarray:
    """Level and its swing, centroid, spread, flatness and 12 cepstral coefficients."""
    level = _by_row(20 * np.log10(np.linalg.norm(mel, axis=1) + 1e-3))
    share, band = mel / mel.sum(1, keepdims=True), np.arange(BANDS)
    centroid = share @ band
    spread = np.sqrt(np.maximum(share @ band**2 - centroid**2, 0))
    flatness = np.log(mel).mean(1) - np.log(mel.mean(1))
    cepstrum = dct(decibels, norm="ortho")[:, 1:13] / (24 / np.sqrt(np.arange(1, 13)))
    shape = _by_row(np.column_stack([centroid / 4, spread / 2, flatness * 2, cepstrum]))
    return np.column_stack([level.mean(1) / 5, np.log(level.std(1) + 0.3) * 2, shape.mean(1), shape.std(1)[:, :5] * 3])


def _rhythm(decibels: np.ndarray) -> np.ndarray:
    """Flux in four registers; over 6 s, onset rate, tempo, pulse clarity and the speed of the modulation."""
    rise = np.maximum(np.diff(decibels, axis=0, prepend=decibels[:1]), 0)
    flux = np.log(_by_row(rise.reshape(len(rise), 4, -1).mean(2)).mean(1) + 0.1) * 3
    onset = rise.mean(1)
    peaks = (onset == maximum_filter1d(onset, 7)) & (onset > uniform_filter1d(onset, FPS) + 0.4)
    rate = uniform_filter1d(_by_row(peaks).sum(1).astype(float), 6)

    padded = np.pad(onset - onset.mean(), 3 * FPS)
    spans = np.lib.stride_tricks.sliding_window_view(padded, 6 * FPS)[PER_ROW // 2 :: PER_ROW]
    power = np.abs(np.fft.rfft(spans * np.hanning(6 * FPS), 16 * FPS)) ** 2 + 1e-6
    correlation = np.fft.irfft(power)
    lags = np.arange(FPS // 4, 3 * FPS // 2)
    pulse = correlation[:, lags] / correlation[:, :1]
    octaves = np.log2(FPS / 2 / lags)  # from 120 beats a minute
    tempo = octaves[(pulse * np.exp(-(octaves**2) / 2)).argmax(1)]
    modulation = np.log(np.add.reduceat(power, [8, 16, 32, 64, 128, 256], axis=1))
    modulation -= modulation.mean(1, keepdims=True)
    punch = np.log(_by_row(onset).std(1) + 0.05) * 2
    return np.column_stack([flux, punch, rate, tempo * 2, pulse.max(1) * 5, modulation * 1.5])


def _tonality(spectrum: np.ndarray) -> np.ndarray:
    """From the spectrum's peaks at 8 Hz: chord colour, mode, harmonic change, roughness, pitchedness and register."""
    hz = np.arange(spectrum.shape[1]) * RATE / LONG_FFT
    inside = (hz > 60) & (hz < 3000)
    spectrum, hz = spectrum[:, inside], hz[inside]
    peaks = np.maximum(spectrum - uniform_filter1d(spectrum, 15), 0) * (spectrum == maximum_filter1d(spectrum, 3))
    pitch = 69 + 12 * np.log2(hz / 440)
    pitch -= np.angle(peaks.sum(0) @ np.exp(2j * np.pi * pitch)) / (2 * np.pi)  # the recording's tuning
    chroma = _by_row(peaks @ np.eye(12)[np.round(pitch).astype(int) % 12], 4).mean(1) + 1e-6
    chroma /= chroma.sum(1, keepdims=True)
    colour = harmony.colour(chroma) * [8, 6, 40, 40, 40, 40, 30, 40]
    modes = [harmony.mode(uniform_filter1d(chroma, rows, axis=0)) * [8, 6] for rows in (6, 30)]
    change = np.abs(np.diff(chroma, axis=0, prepend=chroma[1:2])).sum(1) * 4

    share = peaks / (peaks.sum(1, keepdims=True) + 1e-6)
    apart = np.abs(hz - hz[:, None]) * 0.24 / (0.021 * np.minimum(hz, hz[:, None]) + 19)  # Sethares's dissonance curve
    curve = (np.exp(-3.5 * apart) - np.exp(-5.75 * apart)).astype(np.float32)
    roughness = np.log(((share @ curve) * share).sum(1) + 1e-3) * 2
    pitched = peaks.sum(1) / (spectrum.sum(1) + 1e-6) * 15
    fine = _by_row(np.column_stack([roughness, pitched, share @ (pitch - 69) / 6]), 4).mean(1)
    return np.column_stack([colour, *modes, change, fine])


class Descriptors(TimedEncoder):
    name = "descriptors"
    licence = "MIT"
    cost = 0.001
    cpu_batch = 15
    proof = "no weights; known signals"

    def __init__(self, device: torch.device) -> None:
        super().__init__(torch.device("cpu"))

    def build(self, path: Path) -> None:
        self.filters = mel_filters(RATE, 1024, BANDS, 30, 7000) * 30

    def forward(self, batch: torch.Tensor, variants: Sequence[str]) -> dict[str, torch.Tensor]:
        mels = (self.filters @ magnitudes(batch, 1024, RATE // FPS)[..., :-1]).mT.numpy() + 0.01
        spectra = magnitudes(batch, LONG_FFT, RATE // 8)[..., :-1].mT.numpy()
        rows = [
            np.hstack([_timbre(mel, decibels), _rhythm(decibels), _tonality(spectrum)])
            for mel, decibels, spectrum in zip(mels, 20 * np.log10(mels), spectra, strict=True)
        ]
        return {self.name: torch.from_numpy(np.stack(rows))}
