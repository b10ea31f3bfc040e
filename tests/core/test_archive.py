import errno
import os

import numpy as np
import pytest

from rlexp.core.archive import load_tree, save_tree
from rlexp.core.errors import InputError


def test_a_tree_comes_back_and_needs_no_pickle(tmp_path):
    records = np.zeros(2, [("x", "f8"), ("ring", "f4", (3,))])
    save_tree(tmp_path / "a.npz", {"list": [records, {"big": 2**100}], "scalar": np.float32(0.5)})
    tree = load_tree(tmp_path / "a.npz")
    assert tree["list"][0].dtype == records.dtype
    assert (tree["list"][1], tree["scalar"]) == ({"big": 2**100}, 0.5)
    assert all(a.dtype != object for a in np.load(tmp_path / "a.npz", allow_pickle=False).values())


def test_pickled_content_is_refused(tmp_path):
    index = np.frombuffer(b'{"format": 1, "a": {"__array__": "array0"}}', np.uint8)
    np.savez(tmp_path / "a.npz", json=index, array0=np.array([{}], object))
    with pytest.raises(InputError, match="damaged"):
        load_tree(tmp_path / "a.npz")


def test_a_newer_format_says_so(tmp_path):
    save_tree(tmp_path / "a.npz", {"format": 99})
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        load_tree(tmp_path / "a.npz")


def test_a_full_disk_leaves_the_last_good_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    save_tree(tmp_path / "a.npz", {"steps": 1})
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save_tree(tmp_path / "a.npz", {"steps": 2})
    assert load_tree(tmp_path / "a.npz") == {"steps": 1}
    assert [path.name for path in tmp_path.iterdir()] == ["a.npz"]


def test_keys_that_json_would_change_are_refused(tmp_path):
    with pytest.raises(TypeError, match="keys are strings"):
        save_tree(tmp_path / "a.npz", {"tables": [{0: 1.0}]})
