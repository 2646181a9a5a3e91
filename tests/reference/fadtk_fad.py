"""Run in .venv-reference: real fadtk's answers to the jobs in a JSON file, with the seconds that each took.

Arguments: the jobs, the file for the answers, and optionally the clock (perf_counter or process_time).

{"job": "distance", "file": F}                      the arrays `a` and `b` of an .npz, as rows
{"job": "score", "encoders": [...], "a": A, "b": B}  folders, which fadtk writes into, or statistics files
"""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np

np.float = float  # cdpam uses the removed alias
os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # for the checkpoint inside the cdpam wheel

from fadtk import fad, model_loader  # noqa: E402

clock = getattr(time, (*sys.argv, "perf_counter")[3])


def loader(name):
    family, kind, *layer = name.split("-")
    if family == "cdpam":
        return model_loader.CdpamModel(kind)
    return model_loader.W2V2Model(kind, layer=int(layer[0]) if layer else 12)


def distance(file, repeats=1):
    with np.load(file) as rows:
        moments = [*fad.calc_embd_statistics(rows["a"]), *fad.calc_embd_statistics(rows["b"])]
    times = []
    for _ in range(repeats):
        start = clock()
        value = fad.calc_frechet_distance(*moments)
        times.append(clock() - start)
    return {"fad": float(np.real(value)), "seconds": min(times)}


def score(encoders, a, b):
    """Loading the models is not timed."""
    sides, values, seconds = (Path(a), Path(b)), {}, 0.0
    files = [file for side in sides if side.is_dir() for file in sorted(side.glob("*.*"))]
    for name in encoders:
        scorer = fad.FrechetAudioDistance(loader(name), load_model=bool(files))
        start = clock()
        for file in files:
            scorer.cache_embedding_file(file)
        values[name] = float(scorer.score(*sides))
        seconds += clock() - start
    return {"fad": values, "seconds": seconds}


if __name__ == "__main__":
    jobs = json.loads(Path(sys.argv[1]).read_text())
    answers = [{"distance": distance, "score": score}[job.pop("job")](**job) for job in jobs]
    Path(sys.argv[2]).write_text(json.dumps(answers))
