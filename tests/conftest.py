from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from browsing import browser, visit  # noqa: F401
from serving import serving

from emo import Studio, notes, synth
from emo.audio import Clip
from emo.encoders import embeddings
from emo.encoders.registry import Registry
from emo.paths import cache_dir

SAMPLE = Path(__file__).parents[2] / "shared/data/sample"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a server, or the sample's embeddings, go to one worker. So do those of each other file."""
    for item in items:
        together = item.path.stem.replace("test_tracking", "test_recognition")
        item.add_marker(pytest.mark.xdist_group("app" if "server" in item.fixturenames else together))


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    """Tests see the shipped checkpoints, never the user's; and a cache that holds only the downloaded weights."""
    weights, cache = cache_dir() / "weights", tmp_path_factory.mktemp("cache")
    weights.mkdir(parents=True, exist_ok=True)
    (cache / "weights").symlink_to(weights)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EMO_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("EMO_CACHE", str(cache))
        yield


@pytest.fixture(scope="session")
def registry():
    return Registry(torch.device("cpu"))


@pytest.fixture(scope="session")
def sample():
    """20 Emomusic test clips in folders Q1 to Q4."""
    if not SAMPLE.is_dir():
        pytest.skip("the sample of Emomusic is not here")
    return SAMPLE


def embedded(registry, clip):
    """Whether Whisper has heard the clip to its end."""
    encoder = registry.family("whisper-small-enc")
    return bool(embeddings._cached("rows", encoder, clip, [encoder.name]))


def tune_notes(kind, seconds, seed=0):
    """Broken chords: "bright" is fast, loud and major; "dark" is slow, soft and minor."""
    rng = np.random.default_rng(seed)
    step, velocity, third, low = {"bright": (0.12, 105, 4, 60), "dark": (0.7, 45, 3, 45)}[kind]
    start = np.arange(0, seconds, step)
    root = np.array([0, 5, 7, 0])[(start // 2).astype(int) % 4]
    pitch = low + root + rng.choice([0, third, 7, 12, 12 + third], len(start))
    return notes.make(start, step * 1.5, pitch, velocity + rng.integers(-8, 8, len(start)))


@pytest.fixture(scope="session")
def tune():
    """tune(kind, seconds, seed) is a piano Clip; `.sound` gives its samples and rate."""

    def clip(kind="bright", seconds=4, seed=0) -> Clip:
        return synth.notes_clip(tune_notes(kind, seconds, seed), f"{kind}-{seed}", seconds)

    return clip


@pytest.fixture(scope="module")
def folders(tmp_path_factory, tune):
    """Five bright clips and five dark ones."""
    root = tmp_path_factory.mktemp("music")
    for kind in ("bright", "dark"):
        (root / kind).mkdir()
        for seed in range(5):
            soundfile.write(root / kind / f"{seed}.wav", *tune(kind, 4, seed).sound)
    return root / "bright", root / "dark"


@pytest.fixture(scope="session")
def studio(registry):
    made = Studio("cpu")
    made.registry = registry
    return made


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of a running app."""
    with serving(tmp_path_factory.mktemp("server")) as (url, _):
        yield url
