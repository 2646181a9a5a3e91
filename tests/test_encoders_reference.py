"""From a sound file to its embedding, against the reference packages in their own environment."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch

from emo.audio import Clip, levelled
from emo.encoders import FAMILIES
from emo.encoders.registry import Registry
from emo.errors import EmoError

PYTHON = Path(__file__).parents[1] / ".venv-reference/bin/python"
WHISPER = "whisper-small-enc"
# The rate and the samples of each encoder's files. Most end just past a window's edge, or exactly on one.
REAL = {"w2v2-base": [(44_100, 100_000)], "cdpam-acoustic": [(44_100, 45_000)]}
RANDOM = {
    "vggish": [(44_100, 44_100), (16_000, 30_959), (16_000, 30_960), (48_000, 200_000)],
    "clap-2023": [(48_000, 7 * 48_000)],
    "clap-laion-audio": [(44_100, 10 * 44_100 + 1)],
    "clap-laion-music": [(48_000, 140_000)],
    "MERT-v1-95M": [(44_100, 70_000)],
    "encodec-emb": [(44_100, 200_000), (24_000, 48_001)],
    "encodec-emb-48k": [(44_100, 100_000), (48_000, 48_001)],
    "dac-44kHz": [(48_000, 130_000)],
}
TOLERANCE = 0.002
# Trained networks magnify the few samples that two resamplers round to different 16-bit steps.
REAL_TOLERANCE = {torch.float32: 0.02, torch.bfloat16: 0.1}

pytestmark = [pytest.mark.reference, pytest.mark.skipif(not PYTHON.exists(), reason="needs tests/reference/setup.sh")]


def sound(rate, count):
    """Stereo: plucked tones of changing pitch and level over faint noise, then a stretch quiet enough to be gated."""
    rng, t = np.random.default_rng(count), np.arange(count) / rate
    note = (t * 4).astype(int)
    pitch, level = 110 * 2 ** rng.uniform(0, 5, (3, note[-1] + 1)), rng.uniform(0.02, 0.2, note[-1] + 1)
    tones = np.sin(2 * np.pi * pitch[:, note] * t).sum(0) * level[note] * np.exp(-8 * (t % 0.25))
    return (tones[:, None] * [1, 0.5] + rng.normal(0, 0.005, (count, 2))) * np.where(t % 3 > 2, 0.05, 1)[:, None]


def error(ours, theirs):
    """The difference as a share of how much the rows vary, which is what a distance or a head sees."""
    assert ours.shape == theirs.shape
    ours, theirs = ours.astype(float), theirs.astype(float)
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs - theirs.mean(0))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A folder for each encoder, with sounds, the reference's embeddings of them and any random weights."""
    root = tmp_path_factory.mktemp("reference")
    for name, files in (REAL | RANDOM).items():
        (root / name).mkdir()
        for rate, count in files:
            soundfile.write(root / name / f"{count}.wav", sound(rate, count), rate)
    (root / WHISPER).mkdir()
    soundfile.write(root / WHISPER / "0.wav", levelled(sound(16_000, 40_000)[:, 0]), 16_000, "FLOAT")
    script = Path(__file__).parent / "reference/fadtk_rows.py"
    subprocess.run([PYTHON, script, root, *REAL, WHISPER, *RANDOM], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EMO_WEIGHTS", str(root))
        yield root
    shutil.rmtree(root)


def fresh(name, dtype=torch.float32):
    encoder = Registry(torch.device("cpu")).family(name)
    encoder.dtype = dtype
    return encoder


@pytest.fixture(scope="module")
def random(folder):
    return cache(fresh)


def errors(encoder, folder):
    """For each variant that the reference gave."""
    files = sorted((folder / encoder.name).glob("*.wav"))
    theirs = {path.name: path for path in (folder / encoder.name / "embeddings").iterdir()}
    assert encoder.name in theirs
    ours = [encoder.embed(encoder.samples(Clip.from_file(file)), list(theirs)) for file in files]
    for name, path in theirs.items():
        expected = [np.load(path / f"{file.stem}.npy") for file in files]
        assert [len(rows[name]) for rows in ours] == [len(rows) for rows in expected]
        yield error(np.vstack([rows[name] for rows in ours]), np.vstack(expected))


def test_each_proof_that_is_claimed_is_here():
    assert {family.name for family in FAMILIES if family.proof.startswith("random")} == set(RANDOM)
    assert {family.name for family in FAMILIES if family.proof.startswith("real")} == {*REAL, WHISPER, "musicnn"}


@pytest.mark.parametrize("name", RANDOM)
def test_random_weights_give_fadtks_rows(folder, random, name):
    assert max(errors(random(name), folder)) < TOLERANCE


@pytest.mark.parametrize("dtype", REAL_TOLERANCE, ids=str)
@pytest.mark.parametrize("name", REAL)
def test_real_weights_give_fadtks_rows(folder, registry, name, dtype):
    if dtype == torch.bfloat16 != registry.family(name).dtype:
        pytest.skip("this processor does not compute in bfloat16")
    assert max(errors(fresh(name, dtype), folder)) < REAL_TOLERANCE[dtype]


def test_whisper_gives_the_hidden_states_of_transformers(folder, registry):
    states = np.load(folder / WHISPER / "states.npy")
    normed = (states - states.mean(2, keepdims=True)) / states.std(2, keepdims=True)
    pooled = normed.reshape(13, -1, 5, 768).mean(2)
    expected = {WHISPER: pooled[5:11].mean(0)} | {f"{WHISPER}-{layer}": pooled[layer] for layer in range(1, 13)}
    for encoder in (fresh(WHISPER), registry.family(WHISPER)):
        encoder.load()
        window = levelled(Clip.from_file(folder / WHISPER / "0.wav").at(encoder.rate))  # as transformers was given it
        ours = encoder._run(window[None], encoder.variants)
        worst = max(error(ours[name], rows) for name, rows in expected.items())
        assert worst < (TOLERANCE if encoder.dtype == torch.float32 else REAL_TOLERANCE[encoder.dtype])


@pytest.mark.parametrize("name", RANDOM)
def test_a_window_gives_the_same_rows_again_and_beside_another(random, name):
    encoder = random(name)
    encoder.load()
    size = 4096 if name.startswith("dac") else len(encoder.windows(np.ones(encoder.rate, np.float32))[0])
    quiet, loud = sound(encoder.rate, size)[:, 0], np.random.default_rng(0).uniform(-1, 1, size)
    alone, again, both = (encoder._run(np.stack(batch), [name])[name] for batch in ([quiet], [quiet], [quiet, loud]))
    np.testing.assert_array_equal(alone, again)
    np.testing.assert_allclose(both[: len(alone)], alone, atol=2e-3 * np.abs(alone).max())


@pytest.mark.parametrize("fault", ["Missing", "Unexpected"])
@pytest.mark.parametrize("name", RANDOM)
def test_a_key_too_few_or_too_many_is_an_error(folder, monkeypatch, name, fault):
    encoder = fresh(name)
    module = sys.modules[type(encoder).__module__]
    content = module.read_checkpoint(encoder.weights_file())
    state = content.get("state_dict", content.get("model", content))
    key = next(key for key in state if key.endswith("bias"))
    if fault == "Missing":
        del state[key]
    else:
        state[f"{key}2"] = state[key]
    monkeypatch.setattr(module, "read_checkpoint", lambda _: content)
    with pytest.raises(EmoError, match=f"(?s){name}: .* does not hold its weights.*{fault} key"):
        encoder.load()
    assert not encoder.loaded
