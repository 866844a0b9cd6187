"""`add` on a terminal: the picker and the questions."""

import re

import pytest

from tests.helpers import in_terminal, write_tree
from tests.install.support import installed, skills

PICKER, DOWN, ESCAPE, CTRL_A, CTRL_C = "Type to filter", "\x1b[B", "\x1b", "\x01", "\x03"


@pytest.fixture
def kit(folder):
    files = {
        **skills("alpha", extra="allowed-tools: Bash\n"),
        **skills("beta", description="Edits 表格 files.", body="Requires the `alpha` skill.\n"),
        **skills("gamma-one", "gamma-two"),
    }
    return write_tree(folder, files)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (f" {DOWN}{DOWN} \r", ["alpha", "gamma-one"]),
        ("zz \x7f\x7ftwo\r", ["gamma-two"]),
        ("two\r", ["gamma-two"]),
        (f"gamma{CTRL_A}\r", ["gamma-one", "gamma-two"]),
        ("zz\r\x7f\x7falp \x7f\x7f\x7f表格 \r", ["alpha", "beta"]),
    ],
)
def test_only_what_is_picked_is_installed(home, kit, keys, expected):
    assert in_terminal("add", kit, replies={PICKER: keys, "[y/N]": "y\n"}).code == 0
    assert installed(home) == expected


def test_a_filter_that_matches_nothing_shows_no_row(home, kit):
    # The screen is redrawn only where it changes, so a row that came back is there twice.
    replies = {PICKER: "two", "...": "z", "twoz": "\x7f\r", "[y/N]": "y\n"}
    screen = in_terminal("add", kit, replies=replies).out
    assert screen.count("beta") == 1
    assert "No skill matches" in screen
    assert installed(home) == ["gamma-two"]


def test_a_name_comes_before_a_description(home, folder):
    write_tree(folder, {**skills("art", description="Saves a PDF."), **skills("a-pdf", "pdf")})
    in_terminal("add", folder, replies={PICKER: "pdf\r", "[y/N]": "y\n"})
    assert installed(home) == ["pdf"]


@pytest.mark.parametrize(
    ("replies", "code"),
    [
        ({PICKER: f" {ESCAPE}"}, 1),
        ({PICKER: f" {CTRL_C}"}, 130),
        ({PICKER: "\r", "[y/N]": "\n"}, 1),
    ],
)
def test_backing_out_changes_nothing(home, kit, replies, code):
    result = in_terminal("add", kit, replies=replies)
    assert result.code == code
    assert "Traceback" not in result.out
    assert installed(home) == []


def test_capabilities_and_totals_come_before_the_question(claude, kit):
    screen = in_terminal("add", kit, "--skill", "alpha", replies={"[y/N]": "y\n"}).out
    assert PICKER not in screen
    assert screen.index("Bash") < screen.index("0 → ") < screen.index("Install 1 skill?")
    assert screen.count("when used") == screen.count("0 → ") == 1


def test_a_row_has_the_cost_and_whole_words_and_the_filter_has_the_rest(home, folder):
    long = skills("b", description=f"{'Spreadsheets ' * 30}zebra", body="word " * 4000)
    write_tree(folder, {**skills("a"), **long})
    screen = in_terminal("add", folder, replies={"…": "zebra\r", "[y/N]": "y\n"}).out
    assert re.search(r"b +\d+ / \d\.\dk +(Spreadsheets )+…", screen)
    assert installed(home) == ["b"]


@pytest.mark.parametrize(("answer", "expected"), [("\n", ["alpha", "beta"]), ("n\n", ["beta"])])
def test_a_needed_skill_is_offered(home, kit, answer, expected):
    in_terminal("add", kit, "--skill", "beta", replies={"[Y/n]": answer, "[y/N]": "y\n"})
    assert installed(home) == expected


@pytest.mark.parametrize("flag", ["--yes", "--json"])
def test_a_script_on_a_terminal_is_asked_nothing(home, kit, flag):
    assert in_terminal("add", kit, flag).code == 0
    assert len(installed(home)) == 4


def test_a_skills_text_stays_text(folder):
    description = r'"\e]0;owned\a <b>x</b> [red] \u202e"'
    write_tree(folder, skills("a", "b", description=description))
    screen = in_terminal("add", folder, replies={"[red]": ESCAPE}).out
    assert r"\x1b]0;owned\x07 <b>x</b> [red] \u202e" in screen
    assert "\x1b]0;" not in screen
