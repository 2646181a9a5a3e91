"""What Emo keeps on disk: checkpoints, which must never be lost, and the cache, which may be."""

import errno
import json
import pickle
from pathlib import Path

import diskcache
import numpy as np
import pytest
from safetensors.numpy import save as serialise

from emo import cache, stored
from emo.errors import EmoError

ARRAYS = {"turned": np.arange(6.0).reshape(2, 3).T, "half": np.float16([1.5]), "one": np.array(3)}
LARGE = np.arange(20_000.0)  # diskcache keeps it in a file of its own


def full_disk(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def with_header(header):
    return serialise({"a": np.zeros(1)}, {"emo": json.dumps(header)})


def test_arrays_and_info_come_back_as_they_were(tmp_path):
    stored.save(tmp_path / "new/a", "head", ARRAYS, {"name": "é", "scores": [0.5]})
    arrays, info = stored.load(tmp_path / "new/a", "head")
    assert info == {"name": "é", "scores": [0.5]}
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(arrays[name], array, strict=True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (with_header({"kind": "tracker", "version": 1, "info": {}}), "holds a tracker, not a head"),
        (with_header({"kind": "head", "version": 99, "info": {}}), "has head format 99, which needs a newer Emo"),
        (with_header({"kind": "head", "version": 1, "info": {}})[:-3], "cannot be read as an Emo head"),
        (with_header({"kind": "head", "version": "1", "info": {}}), "cannot be read"),
        (with_header({"kind": "head"}), "cannot be read"),
        (with_header([]), "cannot be read"),
        (serialise({"a": np.zeros(1)}), "cannot be read"),
        (pickle.dumps(ARRAYS), "cannot be read"),
        (b"", "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_other_file_is_refused(tmp_path, content, cause):
    (tmp_path / "mine").write_bytes(content)
    with pytest.raises(EmoError, match=f"^mine {cause}"):
        stored.load(tmp_path / "mine", "head")


def test_a_full_disk_is_named_and_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    stored.save(tmp_path / "a", "head", ARRAYS, {"old": True})
    monkeypatch.setattr(Path, "write_bytes", lambda path, _: full_disk(path.write_text("half")))
    with pytest.raises(EmoError, match=r"a: cannot be written \(No space left"):
        stored.save(tmp_path / "a", "head", ARRAYS, {})
    assert stored.load(tmp_path / "a", "head")[1] == {"old": True}
    assert list(tmp_path.iterdir()) == [tmp_path / "a"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EMO_CACHE", str(tmp_path))
    return tmp_path / "arrays"


@pytest.mark.parametrize(
    "damage", [lambda old: old[:-9], lambda old: old[:-1] + b"x", lambda old: b""], ids=["cut", "changed", "emptied"]
)
def test_a_damaged_entry_costs_only_itself(folder, damage):
    cache.put("large", LARGE)
    cache.put("small", LARGE[:3])
    (file,) = folder.rglob("*.val")
    file.write_bytes(damage(file.read_bytes()))
    assert cache.get("large") is None
    assert cache.get("small").tolist() == [0, 1, 2]
    cache.put("large", LARGE)
    np.testing.assert_array_equal(cache.get("large"), LARGE)


def test_a_full_cache_only_misses_and_a_damaged_one_starts_again(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(diskcache.Disk, "store", full_disk)
        cache.put("a", LARGE)
    assert cache.get("a") is None
    (folder / "other/arrays").mkdir(parents=True)
    (folder / "other/arrays/cache.db").write_bytes(b"no database" * 999)
    monkeypatch.setenv("EMO_CACHE", str(folder / "other"))
    cache.put("a", LARGE)
    assert np.array_equal(cache.get("a"), LARGE)


def test_the_cache_is_bounded_in_size_and_age(folder, monkeypatch):
    monkeypatch.setenv("EMO_CACHE_GB", str(4 / 1024))
    for n in range(60):
        cache.put(str(n), LARGE)
    assert sum(file.stat().st_size for file in folder.rglob("*.val")) <= 4 * 2**20
    assert cache.get("0") is None
    assert cache.get("59") is not None
    monkeypatch.setattr(cache, "KEEP_SECONDS", -1)
    cache.put("old", LARGE)
    assert cache.get("old") is None
