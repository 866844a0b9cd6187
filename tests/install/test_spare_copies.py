"""A folder is spare only if another is seen to hold all that it has."""

import os

import pytest

from skillctl.files.compare import FolderFiles
from skillctl.files.edits import has_same_files, is_kept_in
from tests.helpers import Link, write_tree
from tests.needs import needs


def is_spare(original, copy):
    return is_kept_in(original, copy) or has_same_files(FolderFiles(original), FolderFiles(copy))


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ({}, {"more.md": "b"}, True),
        ({"__pycache__/a.pyc": "a"}, {}, True),
        ({"a": Link("../b")}, {"a": Link("../b")}, True),
        ({".git/HEAD": "a"}, {".git/HEAD": "a"}, True),
        ({"more.md": ""}, {}, False),
        ({"a.md": "a\r\n"}, {"a.md": "a\n"}, False),
        ({".env": "a"}, {".env": "b"}, False),
        ({".git/HEAD": "a"}, {".git/HEAD": "b"}, False),
        ({"__pycache__/SKILL.md": "a"}, {}, False),
        ({"a": Link("SKILL.md")}, {"a": Link("./SKILL.md")}, False),
        ({"a": "text"}, {"a": Link("SKILL.md")}, False),
        ({"a/b": "text"}, {"a": Link("../original/a")}, False),
    ],
)
def test_what_makes_a_folder_spare(tmp_path, ours, theirs, expected):
    original = write_tree(tmp_path / "original", {"SKILL.md": "text"} | ours)
    copy = write_tree(tmp_path / "copy", {"SKILL.md": "text"} | theirs)
    assert is_spare(original, copy) is expected


def test_what_is_not_there_is_not_spare(tmp_path):
    assert not is_spare(tmp_path / "original", tmp_path / "copy")


@needs("pipes")
def test_a_pipe_holds_nothing_to_keep(tmp_path):
    original, copy = (write_tree(tmp_path / name, {"SKILL.md": "text"}) for name in "ab")
    os.mkfifo(original / "pipe")
    assert is_spare(original, copy)
