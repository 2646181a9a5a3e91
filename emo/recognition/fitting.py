"""From an encoder's name to an installed head."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from emo.encoders.base import Encoder
from emo.encoders.registry import Registry
from emo.encoders.timed import TimedEncoder
from emo.errors import EmoError
from emo.paths import home_dir
from emo.progress import Progress, part, quiet
from emo.recognition import augmentation, corpus, hearing, regression
from emo.recognition.ensemble import Stack
from emo.recognition.head import Head, file_name
from emo.recognition.labels import Example
from emo.recognition.regression import Design


def _candidates(encoder: Encoder, name: str) -> list[str]:
    """The variants that a head may read. A timed encoder's rows are kept whole, so only one is embedded."""
    if isinstance(encoder, TimedEncoder):
        return [encoder.head_variant or name if name == encoder.name else name]
    return [variant for variant in encoder.variants if f"{variant}-".startswith(f"{name}-")]


def design(encoder: Encoder, name: str, examples: Sequence[Example], progress: Progress) -> tuple[str, Design]:
    """The variant that validates best, and the examples as it hears them."""
    labels, clips = corpus.labels_of(examples), [example.clip for example in examples]
    heard = corpus.embed(encoder, _candidates(encoder, name), clips, part(progress, 0, 0.9, name))
    variant = min(heard, key=lambda each: regression.linear_error(heard[each], labels))
    if not np.ptp([clip.features.mean(0) for clip in heard[variant]], axis=0).any():
        raise EmoError(f"{name}: hears no difference between the clips, so there is nothing to learn")
    copies = augmentation.degraded(examples) if hearing.slides(encoder) else {}
    degraded = corpus.embed(encoder, [variant], list(copies.values()), part(progress, 0.9, 0.1, f"{name}, degraded"))
    return variant, Design.of(heard[variant], dict(zip(copies, degraded[variant], strict=True)), labels)


def fit(
    registry: Registry,
    encoder_name: str,
    progress: Progress = quiet,
    labels: str | Path | None = None,
    out: str | Path | None = None,
) -> dict[str, Any]:
    """Fit a head on the public data sets, or on the CSV `labels` alone, and install it or write it in the folder `out`.

    A head that is already there is replaced only once the new one is whole.
    """
    encoder = registry.family(encoder_name)
    path = home_dir() / file_name(encoder_name)
    path = path if out is None else Path(out) / path.name
    identity = encoder.identity  # weights that cannot be had end it here, before any data set is fetched
    reading = part(progress, 0, 0.1, "Data")
    examples = corpus.public(reading) if labels is None else corpus.own(Path(labels), reading)
    truth = corpus.labels_of(examples)
    heard = corpus.affordable(encoder, truth)
    variant, sound = design(encoder, encoder_name, list(compress(examples, heard)), part(progress, 0.1, 0.8, "Hearing"))
    progress(0.9, f"{encoder_name}: fitting")
    fitted = regression.fit(sound, truth[heard])
    answers = np.full((len(heard), fitted.out_of_fold.shape[1]), np.nan, np.float16)
    answers[heard] = fitted.out_of_fold
    head = Head(encoder_name, variant, identity, fitted.regressors[-1], truth, answers)
    accuracy = Stack([head]).accuracy
    head.save(path, accuracy)
    progress(1, f"{encoder_name}: done")
    return {
        "encoder": encoder_name,
        "variant": variant,
        "path": str(path),
        "clips": int(heard.sum()),
        "accuracy": accuracy,
    }
