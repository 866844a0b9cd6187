"""Two copies are identical only if their whole folders are."""

import os

import pytest

from tests.helpers import Link, skill_text, write_tree
from tests.needs import needs

BASE = {"SKILL.md": skill_text(), "scripts/x.py": "print(1)\n"}
LARGE = b"x" * 3_000_000


@pytest.fixture
def copies(project, home):
    def write(ours, theirs):
        pairs = ((project, ours), (home, theirs))
        return [write_tree(base / ".agents/skills/demo", BASE | files) for base, files in pairs]

    return write


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {"scripts/x.py": "print(2)\n"}),
        ({}, {"notes.md": ""}),
        ({"notes.md": ""}, {}),
        ({"a.bin": b"\0\r\n"}, {"a.bin": b"\0\n"}),
        ({"a.bin": LARGE + b"1"}, {"a.bin": LARGE + b"2"}),
        ({"run": Link("scripts/x.py")}, {"run": Link("SKILL.md")}),
        ({"run": Link("scripts/x.py")}, {"run": "print(1)\n"}),
        ({"shared": Link("../shared")}, {"shared": Link("../shared")}),
    ],
)
def test_copies_that_differ(cli, copies, ours, theirs):
    copies(ours, theirs)
    assert "(differs" in cli("list").out
    assert "(differs" in cli("show", "demo").out


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {"scripts/x.py": "print(1)\r\n"}),
        ({}, {"scripts/__pycache__/x.pyc": "", ".DS_Store": "", ".git/HEAD": ""}),
        ({"a.bin": LARGE}, {"a.bin": LARGE}),
        ({"run": Link("scripts/x.py")}, {"run": Link("./scripts/x.py")}),
    ],
)
def test_copies_that_are_identical(cli, copies, ours, theirs):
    copies(ours, theirs)
    assert "(identical" in cli("list").out


@needs("modes")
def test_an_execute_bit_is_a_difference(cli, copies):
    (copies({}, {})[0] / "scripts/x.py").chmod(0o755)
    assert "(differs" in cli("list").out


@needs("pipes")
def test_a_pipe_is_not_read(cli, copies):
    for folder in copies({}, {}):
        os.mkfifo(folder / "pipe")
    assert "(differs" in cli("list").out


ADDED_RULES = "\n# Private files, listed by skillctl\n/notes\n# End of private files\n"


@pytest.mark.parametrize(
    ("ours", "theirs", "is_same"),
    [
        ({"shared.md": Link("../shared.md")}, {"shared.md": Link("../shared.md")}, False),
        ({"run": Link("scripts/x.py")}, {"run": Link("./scripts/x.py")}, True),
        ({"run": Link("scripts/x.py")}, {"run": "a link to scripts/x.py\n"}, False),
        ({}, {"SKILL.md": skill_text().replace("\n", "\r\n")}, True),
        ({}, {"SKILL.md": "\ufeff" + skill_text()}, False),
        ({}, {".gitignore": ADDED_RULES}, True),
        ({".gitignore": "a\n"}, {".gitignore": "a\n" + ADDED_RULES}, True),
        ({}, {".gitignore": "a\n" + ADDED_RULES}, False),
    ],
)
def test_list_and_diff_agree(cli, copies, ours, theirs, is_same):
    folders = copies(ours, theirs)
    for number, folder in enumerate(folders):
        (folder.parent / "shared.md").write_bytes(f"text {number}\n".encode())
    assert ("(identical" if is_same else "(differs") in cli("list").out
    result = cli("diff", *map(str, folders))
    assert result.code == 0
    assert ("the same" in result.out) == is_same
