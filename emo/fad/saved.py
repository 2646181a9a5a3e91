"""Statistics in an .npz file. `ENCODER.mu` and `ENCODER.cov` are fadtk's format; the other keys are ours.

`emo` is JSON with the format's version, the clips' names, and each encoder's identity and noise. `ENCODER.sketches`
and `ENCODER.rows` describe the clips. The built-in references hold `ENCODER.root`, a Cholesky factor in float16, in
place of the covariance: an eighth of the size, and still positive semi-definite.

Format 2 adds the folds that the jackknife needs. `ENCODER.folds` holds the triangle of each fold's Cholesky factor in
float32, and `ENCODER.pivots` the order of its rows; `ENCODER.origin` and `ENCODER.weights` are those of `Folds`.
"""

import io
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from emo.errors import EmoError
from emo.fad.archives import MAX_FILES, ZIP_FAULTS, is_zip, open_zip, plain, shown
from emo.fad.distance import Gaussian, pivoted_cholesky
from emo.fad.statistics import FOLDS, Folds, Measured, Statistics, directions
from emo.stored import write_whole

VERSION = 2
MAX_BYTES = 2**29  # unpacked
MAX_DIMENSIONS = 2048


def _folds_fit(dimensions: Iterable[int], clips: int) -> bool:
    """Whether the folds of these encoders, in memory, are within the limit."""
    return sum(8 * min(clips, FOLDS) * (size + 1) ** 2 for size in dimensions) <= MAX_BYTES


def _packed(folds: Folds) -> dict[str, np.ndarray]:
    """Rounding a factor, unlike rounding the moments, adds no spread in directions where a small set has none."""
    factors = [pivoted_cholesky(moments) for moments in folds.moments]
    triangle = np.tril_indices(len(folds.origin) + 1)
    return {
        "folds": np.array([lower[triangle] for lower, _, _ in factors], np.float32),
        "pivots": np.array([order for _, order, _ in factors]),
        "origin": folds.origin,
        "weights": np.array(folds.weights),
    }


def save(path: Path, measured: Measured, compact: bool = False) -> bool:
    """Returns whether the file holds the folds. Those of very many layers are left out, so that it can be read."""
    whole = measured.statistics.values()
    with_folds = not compact and all(statistics.folds for statistics in whole)
    with_folds &= _folds_fit((len(statistics.gaussian.mean) for statistics in whole), len(measured.clips or ()))
    arrays: dict[str, Any] = {}
    for name, statistics in measured.statistics.items():
        arrays[f"{name}.mu"] = statistics.gaussian.mean
        if compact:
            lower, order, rank = statistics.gaussian.cholesky
            arrays[f"{name}.root"] = np.tril(lower)[np.argsort(order), :rank].astype(np.float16)
        else:
            arrays[f"{name}.cov"] = statistics.gaussian.cov
        arrays[f"{name}.sketches"] = statistics.sketches.astype(np.float16 if compact else np.float32)
        arrays[f"{name}.rows"] = statistics.rows
        if with_folds and statistics.folds:
            arrays |= {f"{name}.{key}": array for key, array in _packed(statistics.folds).items()}
    encoders = {name: {"identity": s.identity, "noise": s.noise} for name, s in measured.statistics.items()}
    arrays["emo"] = np.array(json.dumps({"version": VERSION, "clips": measured.clips, "encoders": encoders}).encode())
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    write_whole(path, buffer.getvalue())
    return with_folds


def holds_statistics(path: Path) -> bool:
    """By name, or by content: a zip of nothing but arrays."""
    if path.suffix.lower() == ".npz":
        return True
    try:
        with open_zip(path) as archive:
            names = archive.namelist()
    except (*ZIP_FAULTS, OSError):
        return False
    return any(name.endswith(".mu.npy") for name in names) and all(name.endswith(".npy") for name in names)


def load(path: Path) -> Measured:
    try:
        if not is_zip(path):
            raise ValueError("it is no .npz file" if path.exists() else "no such file")
        with open_zip(path) as archive:
            if sum(info.file_size for info in archive.infolist()) > MAX_BYTES or not all(
                map(plain, archive.infolist())
            ):
                raise ValueError(f"it is encrypted, or unpacks to more than the limit of {MAX_BYTES >> 20} MB")
        with np.load(path, allow_pickle=False) as file:
            header: dict[str, Any] = json.loads(file["emo"].item()) if "emo" in file else {"clips": None}
            if header.get("version", VERSION) > VERSION:
                raise ValueError(f"its format {header['version']} needs a newer Emo")
            clips = None if header["clips"] is None else [shown(name) for name in header["clips"]]
            if clips is not None and not 0 < len(clips) <= MAX_FILES:
                raise ValueError(f"it must hold 1 to {MAX_FILES:,} clips")
            names = [key.removesuffix(".mu") for key in file if key.endswith(".mu")]
            if not names:
                raise ValueError("it holds no ENCODER.mu and ENCODER.cov")
            means = {name: _numbers(file, f"{name}.mu", -1) for name in names}
            if sum(8 * len(mean) ** 2 for mean in means.values()) > MAX_BYTES:
                raise ValueError(f"its covariances take more than the limit of {MAX_BYTES >> 20} MB")
            if not _folds_fit((len(means[name]) for name in names if f"{name}.folds" in file), len(clips or ())):
                raise ValueError(f"its folds take more than the limit of {MAX_BYTES >> 20} MB")
            return Measured({name: _statistics(file, name, means[name], header) for name in names}, clips)
    except (*ZIP_FAULTS, OSError, KeyError, TypeError, AttributeError, MemoryError, RecursionError) as error:
        raise EmoError(f"{path.name}: cannot be read as statistics: {error!s:.200}") from error


def _numbers(file: Any, key: str, *shape: int, most: int = MAX_DIMENSIONS) -> np.ndarray:
    """The array, if it has that shape; -1 stands for any length up to `most`."""
    array = file[key]
    fits = array.ndim == len(shape) and all(
        got <= most if wanted < 0 else got == wanted for got, wanted in zip(array.shape, shape, strict=True)
    )
    if not fits or array.dtype.kind not in "fiu" or not (np.abs(array, dtype=float) < 1e15).all():
        raise ValueError(f"{key} has the wrong shape or numbers that are not finite")
    return array.astype(float)


def _folds(file: Any, name: str, size: int, clips: int) -> Folds:
    folds = Folds(_numbers(file, f"{name}.origin", size))
    folds.weights = _numbers(file, f"{name}.weights", -1, most=clips).clip(1).astype(int).tolist()
    count, triangle = min(len(folds.weights), FOLDS), np.tril_indices(size + 1)
    factors = _numbers(file, f"{name}.folds", count, len(triangle[0]))
    for factor, order in zip(factors, _numbers(file, f"{name}.pivots", count, size + 1), strict=True):
        lower = np.zeros((size + 1, size + 1))
        lower[triangle] = factor
        root = lower[np.argsort(order)]
        folds.moments.append(root @ root.T)
    if not count or min(moments[-1, -1] for moments in folds.moments) < 0.5:
        raise ValueError(f"{name}.folds has a fold without rows")
    return folds


def _statistics(file: Any, name: str, mean: np.ndarray, header: dict[str, Any]) -> Statistics:
    size = len(mean)
    if f"{name}.root" in file:
        root = _numbers(file, f"{name}.root", size, -1)
        cov = root @ root.T
    else:
        cov = _numbers(file, f"{name}.cov", size, size)
    deviation = np.sqrt(np.abs(cov.diagonal()))
    slack = 1e-5 * deviation.max() ** 2
    faults = (np.abs(cov - cov.T), np.abs(cov) - np.outer(deviation, deviation), -cov.diagonal())
    if max(fault.max() for fault in faults) > slack:
        raise ValueError(f"{name}.cov is no covariance")
    if header["clips"] is None:
        return Statistics.without_clips(Gaussian(mean, cov))
    clips, about = len(header["clips"]), header["encoders"][name]
    sketches = _numbers(file, f"{name}.sketches", clips, 2, directions(size).shape[1]).astype(np.float32)
    rows = np.maximum(_numbers(file, f"{name}.rows", clips), 1)
    folds = _folds(file, name, size, clips) if f"{name}.folds" in file else None
    return Statistics(Gaussian(mean, cov), str(about["identity"]), sketches, rows, abs(float(about["noise"])), folds)
