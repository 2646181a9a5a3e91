import http.server
import os
import threading
import time
from pathlib import Path

import httpx
import psutil
import pytest
import soundfile
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError

from emo.ui import files

FAST = ["descriptors"]


@pytest.fixture(scope="module")
def client(server, tmp_path_factory):
    return Client(server, verbose=False, download_files=tmp_path_factory.mktemp("downloads"))


@pytest.fixture
def wav(tmp_path, tune):
    def write(kind, seed=0, name=None):
        soundfile.write(path := tmp_path / (name or f"{kind}{seed}.wav"), *tune(kind, 6, seed).sound, format="WAV")
        return path

    return write


def test_only_the_four_jobs_are_public(client):
    described = client.view_api(return_format="dict")
    assert set(described["named_endpoints"]) == {"/generate", "/recognize", "/track", "/fad"}


def test_each_endpoint_gives_what_python_gives(client, studio, wav):
    midi, _, about = client.predict(valence=0.5, arousal=-0.5, seconds=6, seed=4, api_name="/generate")
    take = studio.generate(0.5, -0.5, seconds=6, seed=4)
    assert (Path(midi).read_bytes(), about["key"]) == (take.midi(), take.key)
    song = wav("bright", name="песня 曲.TXT")
    heard = client.predict(handle_file(song), FAST, api_name="/recognize")
    assert heard["file"] == song.name
    assert heard["ensemble"]["arousal"] == pytest.approx(studio.recognize(song, FAST)["ensemble"]["arousal"])
    assert client.predict(handle_file(song), api_name="/track")["arousal"] == pytest.approx(
        studio.track(song)["arousal"]
    )
    sets = [[wav(kind, seed) for seed in range(2)] for kind in ("bright", "dark")]
    (pair,) = client.predict(*([handle_file(path) for path in side] for side in sets), encoders=FAST, api_name="/fad")
    assert pair["average"] == pytest.approx(studio.fad(sets, FAST)[0]["average"])


@pytest.mark.parametrize("valence", [2, "junk", None, [0.5], True])
def test_a_bad_argument_is_named(client, valence):
    with pytest.raises(AppError, match="valence must be a number"):
        client.predict(valence=valence, arousal=0, api_name="/generate")


def test_a_bad_file_is_named(client, tmp_path):
    (tmp_path / "notes.mp3").write_text("not a song")
    with pytest.raises(AppError, match=r"notes\.mp3: cannot be decoded"):
        client.predict(handle_file(tmp_path / "notes.mp3"), api_name="/track")


def test_a_visitor_cannot_name_a_url_or_a_file_of_the_server(server, client, wav):
    asked = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        with pytest.raises(AppError, match="fetches no URL"):
            client.predict(handle_file(f"http://127.0.0.1:{other.server_port}/a.wav"), api_name="/recognize")
        other.shutdown()
    assert not asked
    private = {"path": str(wav("dark")), "meta": {"_type": "gradio.FileData"}}
    event = httpx.post(f"{server}gradio_api/call/recognize", json={"data": [private, FAST]}).json()["event_id"]
    assert "event: error" in httpx.get(f"{server}gradio_api/call/recognize/{event}", timeout=60).text


PIECE = {"path": [[0, 0, 0]], "wgt_q": 0.5, "seconds": 5, "seed": 1, "model": "piano"}


@pytest.mark.parametrize(
    ("route", "body", "message"),
    [
        ("piece", PIECE | {"path": "a.csv"}, "a path is a list"),
        ("piece", PIECE | {"opening": "a.mid"}, "notes must be"),
        ("piece", PIECE | {"seconds": 1e6}, "seconds must be"),
        ("piece", PIECE | {"until": "all"}, "seconds to make"),
        ("piece", {"junk": 1}, "not a valid request"),
        ("piece", [1], "not a valid request"),
        ("wav", {"played": [[0, 1, 60, 64, 0]] * 5000}, "at most 400 a second"),
        ("midi", {"played": [[0, 1, 200, 64, 0]], "signature": 0}, "notes must be"),
        ("opening", {}, "cannot be read as MIDI"),
    ],
)
def test_the_stage_routes_check_what_they_are_sent(server, route, body, message):
    reply = httpx.post(f"{server}emo/{route}", json=body, timeout=60)
    assert reply.status_code == 400
    assert message in reply.json()["error"]


def test_a_piece_that_nobody_waits_for_is_given_up(server):
    """The work is counted in processor time, against that of the same piece made to its end."""

    def work():
        return sum(sum(child.cpu_times()[:2]) for child in workers)

    long = PIECE | {"model": "band", "path": [[0, 0.5, 0.9]], "seconds": 200}
    httpx.post(f"{server}emo/piece", json=long | {"seconds": 61}, timeout=90).raise_for_status()
    children = psutil.Process().children(recursive=True)
    workers = [child for child in children if "--multiprocessing-fork" in child.cmdline()]
    before = work()
    httpx.post(f"{server}emo/piece", json=long, timeout=90).raise_for_status()
    whole = work() - before
    with pytest.raises(httpx.ReadTimeout):
        httpx.post(f"{server}emo/piece", json=long | {"seconds": 600}, timeout=0.3)
    httpx.post(f"{server}emo/piece", json=long | {"seconds": 61}, timeout=90).raise_for_status()
    assert work() - before - whole < 1.5 * whole


def test_temporary_files_go_oldest_first_and_expire(tmp_path):
    for name in "abc":
        (tmp_path / name).mkdir()
        (tmp_path / name / "song").write_bytes(bytes(100_000))
        time.sleep(0.02)
    files.sweep(tmp_path, most_bytes=250_000)
    assert sorted(os.listdir(tmp_path)) == ["b", "c"]
    with files.spared([tmp_path / "b"]):
        files.sweep(tmp_path, keep_seconds=0)
    assert os.listdir(tmp_path) == ["b"]
