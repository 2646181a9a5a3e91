"""From an encoder's name to an installed head."""

from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from emo.encoders.base import Rows
from emo.encoders.registry import Registry
from emo.errors import EmoError
from emo.paths import home_dir
from emo.progress import Progress, part, quiet
from emo.recognition import corpus, regression
from emo.recognition.ensemble import Panel
from emo.recognition.head import Head, file_name
from emo.recognition.labels import Labels


def _best(features: Rows, labels: Labels) -> str:
    return min(features, key=lambda variant: regression.linear_error(features[variant], labels))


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
    variants = [name for name in encoder.variants if f"{name}-".startswith(f"{encoder_name}-")]
    features = corpus.embed(encoder, variants, examples, part(progress, 0.1, 0.85, encoder_name))
    progress(0.95, f"{encoder_name}: fitting")
    heard = corpus.affordable(encoder, truth)
    variant = _best(features, truth[heard])
    if not np.ptp(features[variant], axis=0).any():
        raise EmoError(f"{encoder_name}: hears no difference between the clips, so there is nothing to learn")
    levels = corpus.levels(compress(examples, heard))
    regressor, unseen = regression.fit(features[variant], levels, truth, heard)
    head = Head(encoder_name, variant, identity, regressor, truth, unseen)
    accuracy = Panel([head]).accuracy
    head.save(path, accuracy)
    progress(1, f"{encoder_name}: done")
    return {
        "encoder": encoder_name,
        "variant": variant,
        "path": str(path),
        "clips": int(heard.sum()),
        "accuracy": accuracy,
    }
