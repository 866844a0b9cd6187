import os

import pytest

from skillctl import fs
from skillctl.changes import disk
from tests.helpers import write_tree

OWN, OTHERS, FOLDER = (f".skillctl-{name}.tmp" for name in ("a.json-1", "b.json-1", "a.json-2"))


def test_a_write_deletes_only_the_drafts_of_its_own_file(tmp_path):
    folder = write_tree(tmp_path / "state", {OWN: "", OTHERS: "", f"{FOLDER}/x": ""})
    disk.write_atomic(folder / "a.json", b"{}")
    assert set(os.listdir(folder)) == {"a.json", OTHERS, FOLDER}


def refusing(monkeypatch, times, code):
    """Make renames fail as on Windows. Returns the list of the tries."""
    tries, replace = [], os.replace

    def refuse(source, destination):
        tries.append(source)
        if len(tries) > times:
            return replace(source, destination)
        error = PermissionError(13, "in use")
        error.winerror = code
        raise error

    monkeypatch.setattr(os, "replace", refuse)
    monkeypatch.setattr(disk.time, "sleep", lambda seconds: None)
    return tries


def test_a_rename_waits_for_a_file_that_is_open_elsewhere(tmp_path, monkeypatch):
    refusing(monkeypatch, times=3, code=32)
    disk.write_atomic(tmp_path / "a.json", b"{}")
    assert (tmp_path / "a.json").read_bytes() == b"{}"


@pytest.mark.parametrize(("code", "count"), [(32, 7), (None, 1)])
def test_a_rename_gives_up(tmp_path, monkeypatch, code, count):
    tries = refusing(monkeypatch, times=99, code=code)
    with pytest.raises(PermissionError):
        disk.write_atomic(tmp_path / "a.json", b"{}")
    assert len(tries) == count


@pytest.mark.needs("links")
@pytest.mark.parametrize(
    "path",
    ["a/b", "a/b/none/deeper", "a/.", "to-b", "to-b/..", "to-b/../b/file", "a/to-file", "gone/x"],
)
def test_many_real_paths_are_as_each_alone(tmp_path, path):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/file").touch()
    (tmp_path / "to-b").symlink_to(tmp_path / "a/b")
    (tmp_path / "a/to-file").symlink_to(tmp_path / "to-b/file")
    (tmp_path / "gone").symlink_to(tmp_path / "nothing")
    whole = f"{tmp_path}/{path}"
    assert fs.RealPaths().of(whole) == str(fs.real_path(whole))
