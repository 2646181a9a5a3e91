"""What each downloaded encoder costs, with all its variants: python benchmarks/encoders.py [NAME...]"""

import argparse
import time

import numpy as np
import torch

from emo.audio import Clip
from emo.compute import pick_device
from emo.encoders.registry import Registry

RATE, SECONDS = 44_100, 15


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="by default, every encoder whose weights are here")
    registry = Registry(pick_device())
    here = [entry["name"] for entry in registry.describe() if entry["state"] != "not downloaded"]
    noise = np.random.default_rng(0).normal(0, 0.1, SECONDS * RATE)
    print(f"Device: {registry.device}; threads: {torch.get_num_threads()}\n")
    print(f"| Encoder | Load | {SECONDS} s of audio | Core-seconds for a second | Listed cost |\n|---|---|---|---|---|")
    for encoder, _ in registry.select(parser.parse_args().names or here):
        _ = encoder.identity  # downloading and hashing happen once, and are not timed
        start = time.perf_counter()
        encoder.load()
        load = time.perf_counter() - start
        encoder.embed(encoder.samples(Clip.from_samples(noise[:RATE], RATE)))
        start, used = time.perf_counter(), time.process_time()
        encoder.embed(encoder.samples(Clip.from_samples(noise, RATE)), encoder.variants)
        spent, cost = time.perf_counter() - start, (time.process_time() - used) / SECONDS
        print(f"| {encoder.name} | {load:.2f} s | {spent:.2f} s | {cost:.3f} | {encoder.cost:g} |", flush=True)


if __name__ == "__main__":
    main()
