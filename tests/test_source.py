"""Downloads of data sets, from a server of the test's own."""

import hashlib
import http.server
import io
import random
import shutil
import tarfile
import threading

import pytest

from emo.datasets.source import Archive, Source
from emo.errors import EmoError

SONG = random.Random(0).randbytes(50_000)


class Publisher(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        if self.path not in site.files:
            return self.send_error(404)
        start = int(self.headers["Range"][6:-1]) if site.resumes else 0
        body = site.files[self.path][start:]
        self.send_response(206 if site.resumes else 200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        site.sent.append(len(body[: site.stops_at]))
        self.wfile.write(body[: site.stops_at])

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("EMO_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips/1.mp3").write_bytes(SONG)
    for kind in ("zip", "gztar"):
        shutil.make_archive(tmp_path / "a", kind, tmp_path, "clips")
    with http.server.HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.files = {f"/{file.name}": file.read_bytes() for file in tmp_path.glob("a.*")}
        server.resumes, server.stops_at, server.sent = True, None, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def source(site, path, checked=True):
    digest = hashlib.sha256(site.files[path]).hexdigest() if checked else None
    archive = Archive(f"http://127.0.0.1:{site.server_port}{path}", digest)
    return Source("songs", "Its authors", "CC BY-NC", "clips/1.mp3", (archive,))


@pytest.mark.parametrize("path", ["/a.zip", "/a.tar.gz"])
def test_a_set_is_downloaded_once_with_its_licence_shown(site, path):
    reports = []
    folder = source(site, path).folder(lambda *report: reports.append(report))
    assert (folder / "clips/1.mp3").read_bytes() == SONG
    assert [entry.name for entry in folder.iterdir()] == ["clips"]
    assert reports[-1] == (1, "Downloading songs (Its authors; licence: CC BY-NC)")
    assert source(site, path).folder() == folder
    assert len(site.sent) == 1


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_goes_on_where_it_stopped_if_the_server_can(site, resumes):
    songs, site.stops_at, site.resumes = source(site, "/a.zip"), 30_000, resumes
    with pytest.raises(EmoError, match=r"songs could not be downloaded .* Try again, which resumes"):
        songs.folder()
    assert not songs.present
    site.stops_at = None
    assert (songs.folder() / "clips/1.mp3").read_bytes() == SONG
    assert site.sent == [30_000, len(site.files["/a.zip"]) - 29_999 * resumes]


@pytest.mark.parametrize(
    ("path", "checked", "damage"),
    [
        ("/a.zip", True, lambda good: good + b"x"),
        ("/a.zip", False, lambda good: good[:9000] + b"xx" + good[9002:]),
        ("/a.zip", False, lambda good: b"<html>Please log in</html>"),
        ("/a.tar.gz", False, lambda good: good[:9000]),
    ],
    ids=["checksum", "changed", "a page", "cut"],
)
def test_a_bad_download_is_not_installed_and_not_kept(site, path, checked, damage):
    songs, good = source(site, path, checked), site.files[path]
    site.files[path] = damage(good)
    with pytest.raises(EmoError, match="does not match its checksum" if checked else "is damaged"):
        songs.folder()
    assert not songs.present
    site.files[path] = good
    assert (songs.folder() / "clips/1.mp3").read_bytes() == SONG


def test_a_set_that_has_moved_says_where_to_put_it_by_hand(site, tmp_path):
    songs = source(site, "/a.zip")
    site.files.clear()
    with pytest.raises(EmoError, match=rf"404.* unpack http://.*/a\.zip in {tmp_path}/data/songs"):
        songs.folder()


def test_an_archive_cannot_write_outside_its_folder(site, tmp_path):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.add(tmp_path / "clips/1.mp3", "../../../outside")
    site.files["/a.tar.gz"] = buffer.getvalue()
    with pytest.raises(EmoError, match="outside the destination"):
        source(site, "/a.tar.gz").folder()
    assert not list(tmp_path.rglob("outside"))
