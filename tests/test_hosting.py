import json
import os
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import version
from pathlib import Path

import yaml
from packaging.requirements import Requirement

from emo.encoders.weights import HubFile

ROOT = Path(__file__).parents[1]
DEPENDENCIES = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]


def test_requirements_are_those_of_pyproject():
    assert (ROOT / "requirements.txt").read_text().splitlines()[1:] == DEPENDENCIES


def test_the_front_matter_describes_this_app(registry):
    space = yaml.safe_load((ROOT / "README.md").read_text().split("---\n")[1])
    ranges = {(each := Requirement(line)).name: each.specifier for line in DEPENDENCIES}
    assert space["sdk_version"] in ranges["gradio"]
    assert version("gradio") in ranges["gradio"]
    assert "2.11.0" in ranges["torch"]  # the newest that ZeroGPU lists
    assert (ROOT / space["app_file"]).exists()
    assert len(space["short_description"]) <= 60
    hub = [w for name in registry.default if isinstance(w := registry.family(name).weights, HubFile)]
    assert space["preload_from_hub"] == [f"{w.repo} {w.file} {w.revision}" for w in hub]


def test_the_wheel_does_all_four_jobs_away_from_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    before = sorted(site.rglob("*"))
    code = """
import json, emo, emo.paths
studio = emo.Studio("cpu")
joyful, sad = (studio.generate(v, v, seconds=6, seed=1) for v in (0.8, -0.8))
heard, tracked = studio.recognize(joyful, ["descriptors"]), studio.track(sad)
pairs = studio.fad([[sad], "emopia"], ["descriptors"])
print(json.dumps([str(emo.paths.ASSETS), heard["ensemble"]["arousal"] - tracked["arousal"][4], len(pairs)]))
"""
    environment = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
    out = subprocess.run([sys.executable, "-c", code], cwd=site, env=environment, stdout=subprocess.PIPE, check=True)
    assets, livelier, pairs = json.loads(out.stdout)
    assert (Path(assets), livelier > 0, pairs) == (site / "emo/assets", True, 4)
    assert (site / "emo/assets/js/stage.js").exists()
    assert sorted(site.rglob("*")) == before
