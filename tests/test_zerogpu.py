"""The app under the real `spaces` package, with stand-ins on loopback for its scheduler and for the Hub."""

import json
import os
import re
import shlex
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing import get_context
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
import soundfile
from conftest import tune_notes
from gradio_client import Client, handle_file
from serving import serving

from emo import synth
from emo.ui import quota

ROOT = Path(__file__).parents[1]
ANONYMOUS_SECONDS = 120

# Only the card is left out: the encoders stay on the CPU. Any attempt to reach another machine is logged, and fails.
LAUNCHER = f"""
import runpy, sys

def refuse(event, args):
    host = args[0] if event == "socket.getaddrinfo" else args[1][0] if event == "socket.connect" else None
    if host not in (None, "127.0.0.1", "localhost", "/"):
        print(host, file=open("network.log", "a"), flush=True)
        raise OSError("no network")

sys.addaudithook(refuse)
if __name__ == "__main__":
    import torch
    torch.version.cuda = torch.version.cuda or "13.0"
    torch._C._cuda_init = getattr(torch._C, "_cuda_init", None)
    torch.cuda._is_in_bad_fork = bool
    import spaces.zero.torch
    spaces.zero.torch.init = spaces.zero.torch.move = lambda *args, **named: None
    torch.cuda.is_available = lambda: False
    runpy.run_path({str(ROOT / "app.py")!r}, run_name="__main__")
"""


@contextmanager
def stand_in(answer):
    """The address of a server that replies with `answer(path, arguments)`, and the list of those calls."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            calls.append((url.path, dict(parse_qsl(url.query)) | json.loads(body or "{}")))
            status, reply = answer(*calls[-1])
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", calls
        server.shutdown()


def scheduler(path, arguments):
    if int(arguments.get("durationSeconds", 0)) > ANONYMOUS_SECONDS:
        return 429, {"left": ANONYMOUS_SECONDS, "wait": -1}
    return 200, {"idle": True, "nvidiaIndex": 0, "nvidiaUUID": "card", "allowToken": "token"}


@pytest.mark.skipif(sys.platform != "linux", reason="`spaces` reads /proc")
def test_with_no_network_an_anonymous_visitor_can_run_every_job_and_spends_quota_on_encoders_only(
    tmp_path, tune, studio
):
    studio.warm_up()
    assert not studio.faults
    soundfile.write(tmp_path / "song.wav", *tune("bright", 5, 11).sound)
    song = handle_file(tmp_path / "song.wav")
    (tmp_path / "launch.py").write_text(LAUNCHER)
    (tmp_path / "cgroup").write_text("0::/space")
    zero = {"SPACES_ZERO_GPU": "true", "ZEROGPU_PROC_SELF_CGROUP_PATH": "cgroup", "ZEROGPU_OFFLOAD_DIR": "tensors"}
    with (
        stand_in(scheduler) as (address, calls),
        serving(tmp_path, ["launch.py"], SPACES_ZERO_DEVICE_API_URL=address, **zero) as (url, _),
    ):
        client = Client(url, verbose=False, download_files=tmp_path)
        midi, *_ = client.predict(valence=0.5, arousal=0.5, seconds=5, api_name="/generate")
        assert [path for path, _ in calls] == ["/startup-report"]
        assert list(client.predict(song, api_name="/recognize")["encoders"]) == studio.registry.default
        assert len(client.predict(song, api_name="/track")["time"]) == 10
        assert client.predict([song], [handle_file(midi)], api_name="/fad")[0]["average"] > 0
    reserved = [int(arguments["durationSeconds"]) for path, arguments in calls if path == "/schedule"]
    assert len(reserved) == 3
    assert sum(reserved) < ANONYMOUS_SECONDS / 2
    assert "Running on local URL:  http://127.0.0.1" in (tmp_path / "server.log").read_text()
    assert not (tmp_path / "network.log").exists()


def test_the_reservation_grows_with_the_job_but_stays_within_an_anonymous_quota(tmp_path):
    def reserved(count):
        with zipfile.ZipFile(path := tmp_path / f"{count}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for number in range(count):
                archive.writestr(f"{number}.mp3", bytes(100_000))
        return quota.duration([path, "emopia"], None)

    assert reserved(2) < reserved(40) < reserved(500) <= ANONYMOUS_SECONDS / 1.5


def test_weights_are_downloaded_before_the_gpu_is_asked_for(studio, monkeypatch, tmp_path):
    from emo.ui.jobs import Jobs

    events = []
    monkeypatch.setattr(studio.registry.family("vggish"), "weights_file", lambda: events.append("download"))
    jobs = Jobs(studio, None, lambda duration: lambda job: lambda *args: events.append("gpu"))
    jobs.recognizing(tmp_path / "song.wav", ["vggish"])
    assert events == ["download", "gpu"]


@pytest.mark.parametrize("holder", ["synthesiser", "encoder"])
def test_a_fork_does_not_inherit_a_lock_that_another_thread_holds(registry, holder):
    encoder, held, forked = registry.family("descriptors"), threading.Event(), threading.Event()

    def hold():
        with synth._lock if holder == "synthesiser" else encoder._lock:
            held.set()
            forked.wait(0.5)

    threading.Thread(target=hold).start()
    held.wait()
    child = get_context("fork").Process(target=lambda: (encoder.identity, synth.render(tune_notes("dark", 1))))
    child.start()
    forked.set()
    child.join(30)
    code = child.exitcode
    child.kill()
    assert code == 0


def test_the_documented_command_creates_the_space_on_zerogpu(tmp_path):
    command = re.search(r"\.venv/bin/hf (repos create .*)", (ROOT / "docs/hosting.md").read_text())[1]
    with stand_in(lambda *_: (200, {"url": f"{address}/spaces/USER/emo"})) as (address, calls):
        own = {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path), "HF_TOKEN": "none", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
        subprocess.run([Path(sys.executable).with_name("hf"), *shlex.split(command)], env=os.environ | own, check=True)
    path, created = calls[0]
    assert (path, created["type"], created["sdk"]) == ("/api/repos/create", "space", "gradio")
    assert created["hardware"] == "zero-a10g"
