import json
import os
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest
import soundfile
import yaml
from gradio_client import Client, handle_file
from packaging.requirements import Requirement
from serving import serving

from emo.encoders.weights import HubFile

ROOT = Path(__file__).parents[1]
DEPENDENCIES = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]

# Like ZeroGPU's, it passes arguments and results through pickle. Each call leaves a line in a log.
SPACES = """
import functools, inspect, pickle
def GPU(duration):
    def decorate(job):
        copied = lambda value: pickle.loads(pickle.dumps(value))
        def enter(args, named):
            print(job.__name__, file=open("gpu.log", "a"), flush=True)
            return job(*copied(args), **copied(named))
        def generator(*args, **named):
            yield from map(copied, enter(args, named))
        plain = lambda *args, **named: copied(enter(args, named))
        return functools.wraps(job)(generator if inspect.isgeneratorfunction(job) else plain)
    return decorate
"""

# Any attempt to reach or look up another machine leaves a line in a log, and fails.
NO_NETWORK = """
import sys
def refuse(event, args):
    host = args[0] if event == "socket.getaddrinfo" else args[1][0] if event == "socket.connect" else None
    if host not in (None, "127.0.0.1", "localhost", "/"):
        print(host, file=open("network.log", "a"), flush=True)
        raise OSError("no network")
sys.addaudithook(refuse)
"""


@pytest.fixture
def song(tmp_path, tune):
    soundfile.write(tmp_path / "song.wav", *tune("bright", 5, 11).sound)
    return handle_file(tmp_path / "song.wav")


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


def test_with_no_network_a_prepared_zerogpu_app_spends_quota_on_encoders_only(tmp_path, song, studio):
    studio.warm_up()
    assert not studio.faults
    (tmp_path / "spaces.py").write_text(SPACES)
    (tmp_path / "sitecustomize.py").write_text(NO_NETWORK)
    with serving(tmp_path, [ROOT / "app.py"], PYTHONPATH=str(tmp_path), SPACES_ZERO_GPU="true") as (url, _):
        client = Client(url, verbose=False, download_files=tmp_path)
        midi, *_ = client.predict(valence=0.5, arousal=0.5, seconds=5, api_name="/generate")
        assert not (tmp_path / "gpu.log").exists()
        assert list(client.predict(song, api_name="/recognize")["encoders"]) == studio.registry.default
        assert len(client.predict(song, api_name="/track")["time"]) == 10
        assert client.predict([song], [handle_file(midi)], api_name="/fad")[0]["average"] > 0
    assert (tmp_path / "gpu.log").read_text().split() == ["recognizing", "tracking", "fad"]
    assert "Running on local URL:  http://127.0.0.1" in (tmp_path / "server.log").read_text()
    assert not (tmp_path / "network.log").exists()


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
