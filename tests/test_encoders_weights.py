"""Getting weights, from a server of the test's own."""

import hashlib
import io
import socket
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import torch
from huggingface_hub import constants

from emo.encoders import FAMILIES, base
from emo.encoders.cdpam import Cdpam
from emo.encoders.registry import Registry
from emo.encoders.vggish import Vggish
from emo.encoders.weights import HubFile, UrlFile, WheelFile, read_checkpoint
from emo.errors import EmoError

CPU = torch.device("cpu")
CONTENT = bytes(range(256)) * 1024


def sha256(content):
    return hashlib.sha256(content).hexdigest()


@pytest.fixture(autouse=True)
def _nothing_downloaded(tmp_path, monkeypatch):
    monkeypatch.setenv("EMO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("EMO_WEIGHTS", str(tmp_path / "own"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)


class Publisher(BaseHTTPRequestHandler):
    """Serves CONTENT whole, or as the server's `mood` says: "broken" and "stalled" stop halfway, "dead" hangs up."""

    def do_GET(self):
        self.server.requests += 1
        if self.server.mood == "dead":
            return
        self.send_response(200)
        self.send_header("Content-Length", len(CONTENT))
        self.end_headers()
        self.wfile.write(CONTENT if self.server.mood == "well" else CONTENT[: len(CONTENT) // 2])
        if self.server.mood == "stalled":
            self.server.halfway.set()
            self.server.over.wait(120)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.requests, server.mood, server.url = 0, "well", f"http://127.0.0.1:{server.server_port}"
        server.halfway, server.over = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.over.set()
        server.shutdown()


def needing(weights):
    encoder = Vggish(CPU)
    encoder.weights = weights
    return encoder


@pytest.fixture
def encoder(server):
    return needing(UrlFile("net.bin", server.url, sha256(CONTENT)))


def own_file(tmp_path, encoder, content):
    path = tmp_path / "own" / encoder.name / encoder.weights.file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_weights_are_downloaded_once_however_many_ask(server, encoder):
    assert encoder.state == "not downloaded"
    with ThreadPoolExecutor() as pool:
        paths = set(pool.map(lambda _: needing(encoder.weights).weights_file(), range(4)))
    assert [path.read_bytes() for path in paths] == [CONTENT]
    assert (server.requests, encoder.state) == (1, "downloaded")


@pytest.mark.parametrize(("mood", "content"), [("broken", CONTENT), ("well", b"other")], ids=["cut", "changed"])
def test_a_file_other_than_the_published_one_is_not_kept(server, tmp_path, mood, content):
    server.mood, encoder = mood, needing(UrlFile("net.bin", server.url, sha256(content)))
    with pytest.raises(EmoError, match=r"vggish: its weights could not be downloaded \(the SHA-256 of net\.bin"):
        encoder.weights_file()
    assert [path.name for path in (tmp_path / "cache/weights").iterdir() if path.suffix != ".lock"] == []


def test_a_killed_download_is_not_taken_for_the_file_and_blocks_no_other(server, encoder, tmp_path):
    server.mood = "stalled"
    code = f"from emo.encoders.weights import UrlFile; {encoder.weights!r}.download()"
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        started = server.halfway.wait(300)
        process.kill()
    assert started
    assert encoder.state == "not downloaded"
    server.mood = "well"
    assert encoder.weights_file().read_bytes() == CONTENT
    assert not list(tmp_path.rglob("*.part"))


def test_a_failed_download_is_tried_again_only_after_a_pause(server, encoder, monkeypatch):
    server.mood = "dead"
    for attempt in (encoder.load, encoder.weights_file, lambda: encoder.identity):
        with pytest.raises(EmoError, match=r"could not be downloaded .* \$EMO_WEIGHTS/vggish/net\.bin"):
            attempt()
    assert server.requests == 1
    server.mood, later = "well", base.time.monotonic() + base.RETRY_SECONDS
    monkeypatch.setattr(base.time, "monotonic", lambda: later)
    assert encoder.weights_file().read_bytes() == CONTENT


def test_an_unreachable_hub_is_asked_once(server, monkeypatch):
    server.mood = "dead"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", server.url + "/{repo_id}/{revision}/{filename}")
    with pytest.raises(EmoError, match="vggish: its weights could not be downloaded"):
        needing(HubFile("net.bin", "some/repo", "0" * 40)).load()
    assert server.requests == 1


def test_a_file_comes_out_of_its_wheel(tmp_path, monkeypatch):
    wheel = tmp_path / "net-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("net/net.bin", CONTENT)
        archive.writestr("net-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: net\nVersion: 1\n")
        archive.writestr("net-1.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    digest = sha256(wheel.read_bytes())
    with pytest.raises(EmoError, match=r"pip: .*net==2"):
        needing(WheelFile("net.bin", "net==2", "net/net.bin", digest)).weights_file()
    assert needing(WheelFile("net.bin", "net==1", "net/net.bin", digest)).weights_file().read_bytes() == CONTENT


@pytest.fixture
def no_network(monkeypatch):
    def refuse(*_, **__):
        pytest.fail("the network was used")

    for owner, name in ((socket, "getaddrinfo"), (socket.socket, "connect"), (subprocess, "Popen")):
        monkeypatch.setattr(owner, name, refuse)


@pytest.mark.usefixtures("no_network")
@pytest.mark.parametrize("family", [family for family in FAMILIES if family.weights], ids=lambda family: family.name)
def test_offline_no_source_is_asked(family, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(EmoError, match=f"{family.name}: its weights could not be downloaded .HF_HUB_OFFLINE is set"):
        family(CPU).load()


@pytest.mark.usefixtures("no_network")
def test_the_list_of_encoders_says_what_is_here(tmp_path):
    registry = Registry(CPU)
    registry.family("descriptors").load()
    own_file(tmp_path, registry.family("vggish"), CONTENT)
    listed = {entry["name"]: entry for entry in registry.describe()}
    states = {name: entry["state"] for name, entry in listed.items()}
    assert states == dict.fromkeys(listed, "not downloaded") | {"descriptors": "loaded", "vggish": "downloaded"}
    mert = listed["MERT-v1-95M"]
    assert set(mert) == {"name", "variants", "hears", "state", "megabytes", "licence", "cost", "proof"}
    assert (len(mert["variants"]), mert["licence"]) == (12, "CC BY-NC 4.0")


def test_the_users_file_comes_first_and_is_another_identity(server, encoder, tmp_path):
    published = encoder.identity
    path = own_file(tmp_path, encoder, b"mine")
    assert needing(encoder.weights).weights_file() == path
    assert needing(encoder.weights).identity != published


def test_a_damaged_file_is_named_and_can_be_replaced(encoder, tmp_path, monkeypatch):
    own_file(tmp_path, encoder, b"damaged")
    damaged = encoder.identity
    with pytest.raises(EmoError, match=r"own.vggish.net\.bin does not hold its weights"):
        encoder.load()
    own_file(tmp_path, encoder, CONTENT)
    monkeypatch.setattr(encoder, "build", lambda _: None)
    encoder.load()
    assert damaged != encoder.identity == f"v1-{sha256(CONTENT)[:16]}"


@pytest.mark.parametrize(("family", "reason"), [(Vggish, "Weights only load failed"), (Cdpam, "SHA-256")])
def test_a_checkpoint_that_holds_objects_is_not_opened(tmp_path, family, reason):
    encoder, buffer = family(CPU), io.BytesIO()
    torch.save({"state": Fraction(1, 3)}, buffer)
    own_file(tmp_path, encoder, buffer.getvalue())
    with pytest.raises(EmoError, match=reason):
        encoder.load()


def test_numpy_numbers_in_a_checkpoint_are_read(tmp_path):
    torch.save({"lr": np.float64(0.5)}, tmp_path / "net.pt")
    assert read_checkpoint(tmp_path / "net.pt") == {"lr": 0.5}
