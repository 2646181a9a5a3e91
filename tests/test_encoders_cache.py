"""The cache of embeddings: what counts as the same, and what happens when it fails."""

import errno
import sqlite3

import diskcache
import numpy as np
import pytest
import soundfile
import torch

from emo.audio import Clip
from emo.encoders import embeddings
from emo.encoders.base import Encoder

RATE = 16_000


class Counting(Encoder):
    """Its rows are the samples, or their negatives."""

    name, extra_variants = "plus", ("minus",)
    rate, licence, cost, cpu_batch = RATE, "", 0.0, 1
    passes = 0

    def build(self, path):
        pass

    def windows(self, samples):
        self.passes += 1
        return samples.reshape(-1, RATE)

    def forward(self, batch, variants):
        return {"plus": batch.view(len(batch), 2, -1), "minus": -batch.view(len(batch), 2, -1)}


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    monkeypatch.setenv("EMO_CACHE", str(tmp_path / "cache"))
    return Counting(torch.device("cpu"))


def noise(seed):
    return np.random.default_rng(seed).integers(-1000, 1000, 3 * RATE) / 1024


def check(encoder, seed, clip=None):
    rows = embeddings.rows(encoder, clip or Clip.from_samples(noise(seed), RATE), encoder.variants)
    np.testing.assert_array_equal(rows["plus"].ravel(), noise(seed))
    np.testing.assert_array_equal(rows["minus"].ravel(), -noise(seed))


def test_the_content_is_the_key_and_not_the_name(encoder, tmp_path):
    for name, seed, passes in (("a.wav", 0, 1), ("b.wav", 0, 1), ("a.wav", 1, 2)):
        soundfile.write(tmp_path / name, noise(seed), RATE, "FLOAT")
        check(encoder, seed, Clip.from_file(tmp_path / name))
        assert encoder.passes == passes


def test_a_new_version_does_not_get_the_old_rows(encoder):
    check(encoder, 0)
    same, newer = Counting(encoder.device), Counting(encoder.device)
    newer.version += 1
    check(same, 0)
    check(newer, 0)
    assert (same.passes, same.loaded, newer.passes) == (0, False, 1)


def test_rows_summaries_and_streams_share_one_pass(encoder):
    clip, expected = Clip.from_samples(noise(0), RATE), noise(0).reshape(6, -1)
    next(embeddings.stream(encoder, clip, "plus"))  # one that is left halfway must store nothing
    assert [len(block) for block in embeddings.stream(encoder, clip, "plus")] == [2, 2, 2]
    np.testing.assert_array_equal(embeddings.rows(encoder, clip, ["plus"])["plus"], expected)
    summary = embeddings.summaries(encoder, clip, ["plus"])["plus"]
    np.testing.assert_allclose(summary, np.r_[expected.mean(0), expected.std(0)], atol=1e-6)
    assert encoder.passes == 2


def test_the_oldest_entries_make_room(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("EMO_CACHE_GB", str(2 / 1024))
    for seed in range(40):  # 7.7 MB
        check(encoder, seed)
    assert sum(file.stat().st_size for file in (tmp_path / "cache").rglob("*.val")) <= 2 * 2**20
    check(encoder, 39)
    assert encoder.passes == 40
    check(encoder, 0)
    assert encoder.passes == 41


@pytest.mark.parametrize("damage", [lambda data: data[:-9] + bytes(9), lambda data: data[:99], lambda _: b"", None])
def test_a_damaged_or_lost_entry_is_made_again(encoder, tmp_path, damage):
    check(encoder, 0)
    for file in (tmp_path / "cache").rglob("*.val"):
        file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    check(encoder, 0)
    check(encoder, 0)
    assert encoder.passes == 2


def test_a_damaged_index_costs_only_time(encoder, tmp_path):
    (tmp_path / "cache/arrays").mkdir(parents=True)
    (tmp_path / "cache/arrays/cache.db").write_bytes(b"junk" * 1000)
    check(encoder, 0)


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), sqlite3.OperationalError("disk is full")])
def test_a_full_disk_costs_only_time(encoder, monkeypatch, error):
    def full(*_, **__):
        raise error

    check(encoder, 0)
    monkeypatch.setattr(diskcache.Disk, "store", full)
    for seed in (1, 1, 0):
        check(encoder, seed)
    assert encoder.passes == 3
