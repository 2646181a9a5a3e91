"""What holds for every encoder: its windows, its memory, its errors, and the same rows for the same sound."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import torch

from emo.audio import Clip
from emo.encoders import FAMILIES
from emo.encoders.check import self_check
from emo.encoders.descriptors import Descriptors
from emo.encoders.registry import Registry
from emo.errors import EmoError

CPU = torch.device("cpu")
TIMED = ["descriptors", "musicnn", "whisper-small-enc"]
REAL = [*TIMED, "w2v2-base", "cdpam-acoustic"]


def noise(count):
    return np.random.default_rng(0).random(count, np.float32) - 0.5


@pytest.mark.parametrize(
    ("name", "samples", "lengths"),
    [
        ("descriptors", 16_000, [80_000]),
        ("descriptors", 15 * 16_000 + 7999, [80_000] * 3),
        ("descriptors", 15 * 16_000 + 8000, [80_000] * 4),
        ("vggish", 16_000, [15_600]),
        ("vggish", 15_600 + 2 * 15_360 - 1, [15_600] * 2),
        ("vggish", 15_600 + 2 * 15_360, [15_600] * 3),
        ("clap-2023", 9 * 44_100, [7 * 44_100] * 9),
        ("clap-2023", 9 * 44_100 + 1, [7 * 44_100] * 10),
        ("clap-laion-music", 48_000, [480_000]),
        ("cdpam-acoustic", 2 * 22_050, [22_050] * 2),
        ("cdpam-acoustic", 2 * 22_050 + 1, [22_050, 22_050, 1]),
        ("w2v2-base", 360 * 16_000 + 200, [360 * 16_000]),
        ("w2v2-base", 361 * 16_000, [360 * 16_000, 16_000]),
        ("encodec-emb", 180 * 24_000, [180 * 24_000]),
        ("dac-44kHz", 220_500, [220_500] * 3),
        ("dac-44kHz", 220_501, [220_500] * 5),
    ],
)
def test_no_window_is_lost_or_counted_twice_at_an_edge(registry, name, samples, lengths):
    assert [len(window) for window in registry.family(name).windows(noise(samples))] == lengths


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_a_long_clip_reaches_the_network_in_bounded_batches(family):
    encoder, sizes = family(CPU), []
    encoder.loaded, encoder._run = True, lambda batch, _: sizes.append(batch.size / encoder.rate)
    samples = noise(400 * encoder.rate)
    tracemalloc.start()
    list(encoder.stream(samples, [encoder.name]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert max(sizes) <= {"w2v2-base": 360, "MERT-v1-95M": 360, "encodec-emb": 180}.get(encoder.name, 15)
    assert sum(sizes) >= 399
    assert peak < 3.2 * samples.nbytes  # CLAP's windows, were they copies, would be ten times the clip


@pytest.mark.parametrize(("name", "rows"), list(zip(REAL, [10, 10, 50, 49, 1], strict=True)))
def test_the_shortest_clip_gives_a_table_that_no_batch_mate_changes(registry, tune, name, rows):
    encoder = registry.family(name)
    samples = encoder.samples(Clip.from_samples(tune("bright", 2).at(44_100)[:44_100], 44_100))
    alone = encoder.embed(samples)[name]
    assert (alone.ndim, len(alone), alone.dtype) == (2, rows, np.float16)
    np.testing.assert_array_equal(encoder.embed(samples, encoder.variants)[name], alone)
    (window,) = encoder.windows(samples)
    first, second = (encoder._run(np.stack([window, noise(len(window)) * gain]), [name])[name] for gain in (2, 0))
    np.testing.assert_array_equal(first[:rows], second[:rows])
    assert np.linalg.norm(first[:rows].astype(float) - alone) < 0.02 * np.linalg.norm(alone.astype(float))
    with pytest.raises(EmoError, match=f"{name}: needs at least 1 s"):
        encoder.embed(samples[:200])


@pytest.mark.parametrize("name", TIMED)
def test_a_clip_cut_in_two_gives_the_rows_of_the_whole(registry, tune, name):
    encoder = registry.family(name)
    samples = encoder.samples(tune("bright", 10))[:160_000]
    halves = [encoder.embed(half)[name] for half in np.split(samples, 2)]
    np.testing.assert_allclose(np.vstack(halves), encoder.embed(samples)[name], atol=0.01)


@pytest.mark.parametrize("name", TIMED)
def test_the_level_makes_no_difference_where_that_is_promised(registry, tune, name):
    encoder = registry.family(name)
    samples = encoder.samples(tune("dark", 2))
    assert encoder.level_blind
    np.testing.assert_array_equal(encoder.embed(samples / 8)[name], encoder.embed(samples)[name])


def test_musicnn_gives_what_its_authors_code_gave_in_tensorflow(registry):
    stored = json.loads((Path(__file__).parent / "reference/musicnn_rows.json").read_text())
    t = np.arange(186 * 256) / 16_000  # one patch; the signal is that of musicnn_rows.py
    samples = 0.2 * np.sin(2 * np.pi * 220 * t * (1 + t)) * np.exp(-9 * (t % 0.4)) + 0.03 * np.sin(4e4 * t * t)
    shared, exact = registry.family("musicnn"), type(registry.family("musicnn"))(CPU)
    exact.dtype = torch.float32
    for encoder in (exact, shared):
        encoder.load()
        rows = encoder._run(samples[None], list(stored))
        for name, expected in stored.items():
            error = np.linalg.norm(rows[name][0] - expected) / np.linalg.norm(expected - np.mean(expected))
            assert error < (0.005 if encoder.dtype == torch.float32 else 0.05)


def described(pitches, beat):
    t = np.arange(8 * 16_000) / 16_000
    tones = np.sin(2 * np.pi * np.outer(440 * 2 ** ((np.array(pitches) - 69) / 12), t)).sum(0)
    samples = tones * (np.exp(-12 * (t % beat)) if beat else 1)
    return np.median(Descriptors(CPU).embed(samples.astype(np.float32))["descriptors"].astype(float), 0)


def test_descriptors_measure_known_signals():
    onsets, tempo, mode, roughness, register = 27, 28, 44, 49, 51
    for beats in (96, 120, 160):
        row = described([60, 64, 67], 60 / beats)
        assert 120 * 2 ** (row[tempo] / 2) == pytest.approx(beats, rel=0.03)
        assert row[onsets] * 120 == pytest.approx(beats, rel=0.1)
    assert described([60, 64, 67], 0)[mode] > 0 > described([60, 63, 67], 0)[mode]
    assert described([69, 70], 0)[roughness] > described([69, 76], 0)[roughness] + 2
    assert 69 + 6 * described([81], 0)[register] == pytest.approx(81, abs=0.3)


def raising(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize("step", ["build", "forward"])
@pytest.mark.parametrize(
    "fail",
    [raising(MemoryError()), raising(torch.OutOfMemoryError("CUDA out of memory")), lambda *_: torch.empty(2**60)],
    ids=["python", "cuda", "cpu"],
)
def test_running_out_of_memory_is_said_and_leaves_the_encoder_usable(step, fail):
    encoder = Descriptors(CPU)
    setattr(encoder, step, fail)
    with pytest.raises(EmoError, match="descriptors: ran out of memory"):
        encoder.embed(noise(16_000))
    delattr(encoder, step)
    assert len(encoder.embed(noise(16_000))["descriptors"]) == 10


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        (lambda: torch.ones(1, 4, 8), "the same numbers for a chord and for noise"),
        (lambda: torch.rand(1, 4, 8), "other numbers each time"),
        (lambda: torch.full((1, 4, 8), 1e6), "not finite"),
        (raising(RuntimeError("an illegal memory access")), "failed on cpu .an illegal memory access"),
    ],
)
def test_the_self_check_finds_a_faulty_encoder(forward, message):
    encoder = Descriptors(CPU)
    self_check(encoder)
    encoder.forward = lambda *_: {encoder.name: forward()}
    with pytest.raises(EmoError, match=message):
        self_check(encoder)


def test_variants_are_grouped_by_their_pass_cheapest_first(registry):
    chosen = registry.select(["cdpam-content", "w2v2-base-3", "descriptors", "w2v2-base", "w2v2-base-3"])
    assert [(encoder.name, variants) for encoder, variants in chosen] == [
        ("descriptors", ["descriptors"]),
        ("w2v2-base", ["w2v2-base-3", "w2v2-base"]),
        ("cdpam-acoustic", ["cdpam-content"]),
    ]
    assert [encoder.name for encoder, _ in registry.select()] == TIMED


def test_only_cuda_adds_encoders_to_the_default_and_only_those_with_a_shipped_head(tmp_path, monkeypatch):
    (tmp_path / "heads").mkdir()
    (tmp_path / "heads/w2v2-base.safetensors").touch()
    monkeypatch.setattr("emo.encoders.registry.CHECKPOINTS", tmp_path)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    assert Registry(torch.device("cuda")).default == [*TIMED, "w2v2-base"]
    assert Registry(CPU).default == Registry(torch.device("mps")).default == TIMED


@pytest.mark.parametrize(("names", "message"), [([], "at least one"), (["clap"], "no encoder 'clap'; choose from")])
def test_a_wrong_choice_is_refused(registry, names, message):
    with pytest.raises(EmoError, match=message):
        registry.select(names)
