"""Spectrograms and mel filters for the encoders' front ends."""

import numpy as np
import torch


def magnitudes(batch: torch.Tensor, size: int, hop: int) -> torch.Tensor:
    """(windows, bins, frames): centred Hann frames, with reflection at the edges."""
    spectrum = torch.stft(batch, size, hop, window=torch.hann_window(size, device=batch.device), return_complex=True)
    return (spectrum.real.square() + spectrum.imag.square()).sqrt()


def mel_filters(rate: int, size: int, bands: int, low: float, high: float) -> torch.Tensor:
    """(bands, bins): triangles of equal area on Slaney's mel scale."""
    step = np.log(6.4) / 27
    ends = [hz * 3 / 200 if hz < 1000 else 15 + np.log(hz / 1000) / step for hz in (low, high)]
    mels = np.linspace(ends[0], ends[1], bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    bins = np.fft.rfftfreq(size, 1 / rate)
    triangles = [np.interp(bins, edges[i : i + 3], [0, 2 / (edges[i + 2] - edges[i]), 0]) for i in range(bands)]
    return torch.tensor(np.array(triangles), dtype=torch.float32)
