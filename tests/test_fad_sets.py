import os
import unicodedata
import zipfile

import pytest

from emo.errors import EmoError
from emo.fad import archives, open_sets


def zipped(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return path


def contents(music):
    return [(member.name, member.path.read_bytes()) for member in music.members]


def test_a_macos_zip_splits_by_emotion_without_its_strays(tmp_path):
    name = unicodedata.normalize("NFD", "Mélancolie 悲.MP3").encode()
    stand_in = "x" * len(name)
    strays = ["set/.DS_Store", "__MACOSX/set/sad/._a.mp3", "set/labels.csv", "set/art/cover.JPG", "set/empty/"]
    files = [(f"set/sad/{stand_in}", b"1"), ("set/happy/live/a.wav", b"2"), ("set/happy/a.wav", b"3")]
    path = zipped(tmp_path / "set.zip", files + [(stray, b"") for stray in strays])
    path.write_bytes(path.read_bytes().replace(stand_in.encode(), name))  # UTF-8 without the flag
    happy, sad = open_sets([path], tmp_path / "scratch")
    assert (happy.name, sad.name) == ("happy", "sad")
    assert contents(happy) == [("set/happy/a.wav", b"3"), ("set/happy/live/a.wav", b"2")]
    assert contents(sad) == [("set/sad/Mélancolie 悲.MP3", b"1")]


def test_a_windows_zip_under_any_name_splits_at_backslashes(tmp_path):
    path = zipped(tmp_path / "upload.bin", [("Q1\\cafX.wav", b"1"), ("Q1\\Thumbs.db", b""), ("Q2\\b.wav", b"2")])
    path.write_bytes(path.read_bytes().replace(b"cafX", "café".encode("cp437")))
    found = open_sets([("mine", [str(path)])], tmp_path / "scratch")
    assert [contents(music) for music in found] == [[("Q1/café.wav", b"1")], [("Q2/b.wav", b"2")]]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_equal_names_and_names_that_lead_outside_stay_apart_and_inside(tmp_path):
    names = ["a.wav", "a.wav", "A.wav", "../../out.wav", f"{tmp_path}/absolute.wav", "..\\..\\back.wav", "x" * 900]
    path = zipped(tmp_path / "odd.zip", [(name, bytes([n])) for n, name in enumerate(names)])
    first, second = open_sets([path, path], tmp_path / "scratch")
    assert (first.name, second.name) == ("odd", "odd (2)")
    assert sorted(content for _, content in contents(first)) == [bytes([n]) for n in range(len(names))]
    assert sorted(file.name for file in tmp_path.iterdir()) == ["odd.zip", "scratch"]


def test_a_damaged_or_oddly_packed_file_costs_only_itself(tmp_path):
    path = zipped(tmp_path / "a.zip", [("bad.wav", b"before"), ("good.wav", b"fine")], zipfile.ZIP_STORED)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("odd.wav", b"x")
    path.write_bytes(path.read_bytes().replace(b"before", b"after!"))
    bad, good, odd = open_sets([path], tmp_path / "scratch")[0].members
    assert good.path.read_bytes() == b"fine"
    for member, cause in ((bad, r"bad\.wav: is damaged"), (odd, r"odd\.wav: .*other than Deflate")):
        with pytest.raises(EmoError, match=cause):
            member.clip()
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(EmoError, match=r"a\.zip: the zip is damaged"):
        open_sets([path], tmp_path / "scratch")


@pytest.mark.parametrize(
    ("limits", "count", "size", "cause"),
    [
        ({"MAX_FILES": 100}, 101, 1, "limit of 100 files"),
        ({"MAX_FILES": 100}, 3000, 1, "holds more than the limit"),
        ({"MAX_UNPACKED": 2**20}, 2, 2**20, "unpacks to more than"),
        ({}, 5, 2**26, "100 times its size"),
    ],
)
def test_limits_refuse_before_anything_is_written(tmp_path, monkeypatch, limits, count, size, cause):
    for name, limit in limits.items():
        monkeypatch.setattr(archives, name, limit)
    path = zipped(tmp_path / "big.zip", ((f"{n}.wav", bytes(size)) for n in range(count)))
    with pytest.raises(EmoError, match=cause):
        open_sets([path], tmp_path / "scratch")
    assert not (tmp_path / "scratch").exists()


def test_a_folder_is_read_nested_without_what_fadtk_left_and_without_looping(tmp_path):
    root = tmp_path / "music"
    for name in ("a.wav", "cd2/a.wav", "convert/16000/a.wav", "embeddings/x/a.npy", ".git/HEAD", "...and more.mp3"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"x")
    os.symlink(root, root / "cd2/loop")
    (music,) = open_sets([root], tmp_path)
    assert [member.name for member in music.members] == ["...and more.mp3", "a.wav", "cd2/a.wav"]


def test_text_is_never_a_path_and_a_path_is_never_a_reference(tmp_path):
    (tmp_path / "emopia").mkdir()
    (tmp_path / "emopia/a.wav").write_bytes(b"x")
    for text in (str(tmp_path / "emopia"), "../references/emopia-Q1", "emo"):
        with pytest.raises(EmoError, match="there is no reference"):
            open_sets([text], tmp_path)
    assert not open_sets([tmp_path / "emopia"], tmp_path)[0].reference


def test_sources_that_hold_nothing_say_so(tmp_path):
    for source, cause in (
        (tmp_path, "holds no audio"),
        (("left", []), "left: holds no audio"),
        (tmp_path / "gone", "gone: no such file"),
        (("left", [3]), "neither a path nor a clip"),
        (None, "a set is a path"),
    ):
        with pytest.raises(EmoError, match=cause):
            open_sets([source], tmp_path)
