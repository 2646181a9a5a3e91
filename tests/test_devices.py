"""The care that MPS needs, on a stand-in: the CPU under an index, declared fragile."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from emo import compute
from emo.encoders.base import Encoder

FRAGILE = torch.device("cpu", 0)
SOUND = np.sin(np.arange(72_000, dtype=np.float32))


class Frames(Encoder):
    name, rate, fault = "frames", 24_000, None
    busy = threading.Lock()

    def build(self, path):
        pass

    def windows(self, samples):
        return [samples]

    def forward(self, batch, variants):
        assert self.busy.acquire(blocking=False), "two threads at once"
        time.sleep(0.01)
        self.busy.release()
        if self.device == FRAGILE and self.fault == "raises":
            raise RuntimeError("output channels > 65536 not supported")
        if self.device == FRAGILE and self.fault == "miscomputes":
            batch = batch * (torch.arange(batch.shape[1]) < 65_536)
        return {self.name: batch.unflatten(1, (-1, 100))}


@pytest.fixture(autouse=True)
def _fragile(monkeypatch):
    monkeypatch.setattr(compute, "FRAGILE", ("cpu",))


@pytest.mark.parametrize("fault", [None, "raises", "miscomputes"])
def test_an_encoder_keeps_its_device_only_if_it_agrees_with_the_cpu(fault):
    encoder = Frames(FRAGILE)
    encoder.fault = fault
    np.testing.assert_allclose(encoder.embed(SOUND)["frames"].ravel(), SOUND, atol=1e-3)
    assert (encoder.device == FRAGILE) == (fault is None)


def test_threads_take_turns_on_the_device():
    with ThreadPoolExecutor(4) as pool:
        embedded = list(pool.map(lambda _: Frames(FRAGILE).embed(SOUND), range(8)))
    assert len(embedded) == 8


def test_building_for_cuda_turns_tf32_off(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    encoder = Frames(FRAGILE)
    encoder.device = torch.device("cuda")
    encoder.load()
    assert not torch.backends.cudnn.allow_tf32
