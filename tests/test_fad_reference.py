"""Against real fadtk, in the reference environment."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

from emo import cache, fad
from emo.fad.distance import Gaussian, frechet

PYTHON = Path(__file__).parents[1] / ".venv-reference/bin/python"
SHAPES = {"small": (600, 128), "wide": (1500, 512), "few-rows": (300, 512)}
ENCODERS = ["w2v2-base", "w2v2-base-6", "cdpam-acoustic", "cdpam-content"]

pytestmark = [pytest.mark.reference, pytest.mark.skipif(not PYTHON.exists(), reason="needs tests/reference/setup.sh")]


@pytest.fixture(scope="module")
def both(tmp_path_factory, registry, tune):
    """Our answers and fadtk's, from one start of it."""
    root, rng = tmp_path_factory.mktemp("fadtk"), np.random.default_rng(0)
    ours, jobs = {}, {}
    for label, (rows, size) in SHAPES.items():
        a, b = (rng.normal(size=(rows, size)) @ (rng.normal(size=(size, size)) / size + np.eye(size)) for _ in "ab")
        np.savez(root / f"{label}.npz", a=a, b=b)
        ours[label] = frechet(Gaussian.of(a), Gaussian.of(b))
        jobs[label] = {"job": "distance", "file": root / f"{label}.npz"}
    for kind in ("bright", "dark"):
        (root / kind).mkdir()
        for seed in range(2):
            soundfile.write(root / kind / f"{seed}.wav", *tune(kind, 2, seed).sound)
    sets = fad.open_sets([root / "bright", root / "dark"], root)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cache, "get", lambda key: None)  # today's encoders, not the rows that an earlier run left
        (result,) = fad.compare(registry, sets, ENCODERS)
    ours["audio"] = {name: own["fad"] for name, own in result["encoders"].items()}
    for music in sets:
        fad.save_statistics(registry, music, root / f"{music.name}.npz", ENCODERS)
    jobs["audio"] = {"job": "score", "encoders": ENCODERS, "a": root / "bright", "b": root / "dark"}
    jobs["saved"] = {"job": "score", "encoders": ENCODERS[:1], "a": root / "bright.npz", "b": root / "dark.npz"}
    (root / "jobs.json").write_text(json.dumps(list(jobs.values()), default=str))
    script = Path(__file__).parent / "reference/fadtk_fad.py"
    subprocess.run([PYTHON, script, root / "jobs.json", root / "answers.json"], check=True)
    answers = json.loads((root / "answers.json").read_text())
    return ours, {label: answer["fad"] for label, answer in zip(jobs, answers, strict=True)}


@pytest.mark.parametrize("label", SHAPES)
def test_the_same_embeddings_give_fadtks_distance(both, label):
    ours, theirs = both
    assert ours[label] == pytest.approx(theirs[label], rel=1e-6)


@pytest.mark.parametrize("encoder", ENCODERS)
def test_the_same_files_give_fadtks_score(both, encoder):
    ours, theirs = both
    assert ours["audio"][encoder] == pytest.approx(theirs["audio"][encoder], rel=0.01)


def test_fadtk_reads_our_statistics(both):
    ours, theirs = both
    assert ours["audio"]["w2v2-base"] == pytest.approx(theirs["saved"]["w2v2-base"], rel=1e-6)


def test_the_statistics_that_fadtk_ships_load_here(tmp_path):
    path = next(PYTHON.parents[1].glob("lib/*/site-packages/fadtk/stats/fma_pop.npz"))
    statistics = fad.open_sets([path], tmp_path)[0].saved.statistics
    with np.load(path) as theirs:
        assert len(statistics) == len(theirs.files) // 2
        np.testing.assert_array_equal(statistics["vggish"].gaussian.cov, theirs["vggish.cov"])
