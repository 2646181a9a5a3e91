"""One visitor cannot stall the rest or swell the server, and what nobody waits for is given up."""

import errno
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pytest
from conftest import embedded, tune_notes
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from serving import serving

from emo import EmoError, cli, synth
from emo.generation import exports
from emo.paths import cache_dir
from emo.ui import room
from emo.ui.routes import HEARD_SECONDS, rows, sent_notes


def cached_arrays():
    return sum(1 for _ in (cache_dir() / "arrays").rglob("*.val"))


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def unheard(tmp_path):
    """A zip of two folders of pieces that no cache holds."""
    rng = np.random.default_rng()
    for number in range(80):
        (folder := tmp_path / "sets" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.mid").write_bytes(exports.midi(tune_notes("dark", 10, rng), 0))
    return shutil.make_archive(tmp_path / "sets", "zip", tmp_path / "sets")


def test_the_room_turns_away_those_that_it_cannot_supply_until_others_leave():
    now = [0]
    hall = room.Room(lambda: now[0])
    assert hall.enter("first", band=False) == room.USUAL
    stretches = [hall.enter(str(number), band=False) for number in range(room.PLACES - 2)]
    assert stretches[-1] == room.THRIFTY
    with pytest.raises(EmoError, match=r"full just now\. The piano still has room"):
        hall.enter("late", band=True)
    hall.enter("last", band=False)
    now[0] += room.IDLE_SECONDS - 1
    with pytest.raises(EmoError, match="full"):
        hall.enter("late", band=False)
    hall.enter("first", band=False)
    now[0] += 2
    assert hall.enter("late", band=True) == room.USUAL


def test_a_huge_path_is_refused_unread(server, tmp_path):
    (tmp_path / "path.csv").write_text("time,valence,arousal\n" + "0,0,0\n" * 3_000_000)
    with pytest.raises(AppError, match=r"path\.csv: larger than the limit of 2 MB"):
        Client(server, verbose=False).predict(path=handle_file(tmp_path / "path.csv"), seconds=1, api_name="/generate")


@pytest.mark.parametrize("route", ["gradio_api/queue/join", "gradio_api/call/fad", "emo/wav"])
def test_a_huge_request_is_refused_even_if_it_does_not_state_its_size(server, route):
    chunks = iter([b'{"data": ["', *[b"x" * 2**20] * 30, b'"]}'])
    reply = httpx.post(server + route, content=chunks, headers={"Content-Type": "application/json"}, timeout=60)
    assert reply.status_code in (400, 413)
    assert len(reply.content) < 200


@pytest.mark.parametrize("note", [[1800, 1800, 60, 64, 0], [0, 900, 60, 64, 0]])
def test_one_note_cannot_ask_for_a_long_rendering(server, note):
    reply = httpx.post(f"{server}emo/wav", json={"played": [note]}, timeout=60)
    assert "a take lasts at most 20 minutes" in reply.json()["error"]


def test_long_renderings_lock_out_neither_midi_nor_short_sound(server):
    long, short = ({"played": rows(tune_notes("dark", seconds))} for seconds in (400, 5))
    with ThreadPoolExecutor(4) as pool:
        renderings = [pool.submit(httpx.post, f"{server}emo/wav", json=long, timeout=90) for _ in range(4)]
        wait_until(lambda: sum(each.done() for each in renderings) >= 3)
        assert httpx.post(f"{server}emo/midi", json=short | {"signature": 0}, timeout=60).status_code == 200
        assert httpx.post(f"{server}emo/wav", json=short, timeout=60).status_code == 200
    assert sorted(each.result().status_code for each in renderings) == [200, 503, 503, 503]


def test_an_abandoned_listen_back_stops_before_the_end(server, registry):
    take, brief = (rows(tune_notes("dark", seconds, np.random.default_rng())) for seconds in (300, 2))
    with pytest.raises(httpx.ReadTimeout):
        httpx.post(f"{server}emo/listen", json={"played": take, "timed": True}, timeout=0.5)
    wait_until(lambda: httpx.post(f"{server}emo/listen", json={"played": brief, "timed": False}, timeout=60).is_success)
    assert embedded(registry, synth.notes_clip(sent_notes(brief), "", HEARD_SECONDS))
    assert not embedded(registry, synth.notes_clip(sent_notes(take), ""))


def test_an_abandoned_call_of_fad_stops(server, unheard):
    with open(unheard, "rb") as file:
        (path,) = httpx.post(f"{server}gradio_api/upload", files={"files": file}).json()
    data = [[{"path": path, "meta": {"_type": "gradio.FileData"}}], None, None, None]
    event, before = httpx.post(f"{server}gradio_api/call/fad", json={"data": data}).json()["event_id"], cached_arrays()
    with httpx.stream("GET", f"{server}gradio_api/call/fad/{event}", timeout=60):
        wait_until(lambda: cached_arrays() > before + 1)
    time.sleep(2)
    count = cached_arrays()
    time.sleep(4)
    assert cached_arrays() <= count + 1 < before + 80  # the clip in hand is finished


def test_a_terminated_command_leaves_no_temporary_files(unheard, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    process = subprocess.Popen([sys.executable, "-m", "emo", "fad", unheard], env=os.environ | {"TMPDIR": str(scratch)})
    wait_until(lambda: any(scratch.rglob("*.mid")))
    process.terminate()
    assert process.wait() == 143
    assert not any(scratch.rglob("*.mid"))


def test_a_full_disk_leaves_no_empty_piece(tmp_path, monkeypatch):
    def full(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(SystemExit, match=r"\.mid: cannot be written \(No space left"):
        cli.main(["generate", "--valence", "0", "--arousal", "0", "--seconds", "5", "--out", str(tmp_path)])
    assert not any(tmp_path.iterdir())


# While the file `full` exists, nothing can be opened for writing.
FULL_DISK = """
import errno, os, sys
def refuse(event, args):
    if event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) and os.path.exists("full"):
        raise OSError(errno.ENOSPC, "No space left on device")
sys.addaudithook(refuse)
"""


def test_a_full_disk_and_an_expired_upload_are_named(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(FULL_DISK)
    with serving(tmp_path, PYTHONPATH=str(tmp_path)) as (url, _):
        client = Client(url, verbose=False, download_files=tmp_path)
        client.predict(valence=0, arousal=0, seconds=5, api_name="/generate")
        (path,) = httpx.post(f"{url}gradio_api/upload", files={"files": ("song.wav", os.urandom(9))}).json()
        Path(path).unlink()
        data = [{"path": path, "meta": {"_type": "gradio.FileData"}}, None]
        event = httpx.post(f"{url}gradio_api/call/recognize", json={"data": data}).json()["event_id"]
        assert "song.wav has expired" in httpx.get(f"{url}gradio_api/call/recognize/{event}", timeout=60).text
        (tmp_path / "full").touch()
        reply = httpx.post(f"{url}gradio_api/upload", files={"files": ("song.wav", b"sound")})
        assert (reply.status_code, reply.json()["error"]) == (507, "The server's disk is full.")
        with pytest.raises(AppError, match="disk is full"):
            client.predict(valence=0, arousal=0, seconds=5, api_name="/generate")
