"""A head and a tracker that 0.2.0 stored give what they gave then. `released/make_models.py` made them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from released.sine_tunes import write_tunes

from emo.tracking import METHODS

RELEASED = Path(__file__).parent / "released"
THEN = json.loads((RELEASED / "results-0.2.0.json").read_text())


@pytest.fixture(scope="module")
def tunes(tmp_path_factory):
    return write_tunes(tmp_path_factory.mktemp("released") / "tunes")


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("EMO_HOME", str(tmp_path))

    def copy(name, place):
        (tmp_path / place).parent.mkdir()
        shutil.copy(RELEASED / name, tmp_path / place)

    return copy


def test_a_head_of_version_1_gives_the_same_points_and_joins_the_new_heads(studio, tunes, install):
    install("head-0.2.0.safetensors", "heads/descriptors.safetensors")
    results = [studio.recognize(tunes / f"{number}.wav", ["descriptors", "musicnn"]) for number in range(5)]
    points = [[result["encoders"]["descriptors"][axis] for axis in ("valence", "arousal")] for result in results]
    np.testing.assert_allclose(points, THEN["points"], atol=0.002)
    assert all(list(result["ensemble"]["weights"]) == ["descriptors", "musicnn"] for result in results)


def test_a_head_of_version_1_leaves_tracking_as_it_is(studio, tunes, install):
    before = studio.track(tunes / "1.wav")
    install("head-0.2.0.safetensors", "heads/descriptors.safetensors")
    assert studio.track(tunes / "1.wav") == before


@pytest.mark.parametrize("method", METHODS)
def test_a_tracker_of_version_1_gives_the_same_curves(studio, tunes, install, method):
    install("tracker-0.2.0.safetensors", "tracker/descriptors.safetensors")
    result = studio.track(tunes / "4.wav", method)
    curves = [result[key][::6] for key in ("valence", "arousal", "valence_band")]
    np.testing.assert_allclose(curves, THEN["curves"][method], atol=0.002)
