"""Output is the same bytes on every system, and redirected streams behave alike."""

import os
import subprocess

import pytest

from tests.helpers import COMMAND, ROOT, skill_text, spawn, start, write_skill, write_tree

TEXT = "Café → 日本"


def piped(*args):
    return subprocess.check_output([*COMMAND, *args], stdin=subprocess.DEVNULL)


@pytest.fixture
def legacy_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setenv("PYTHONUTF8", "0")


@pytest.mark.parametrize("args", [["diff", "demo"], ["show", "demo"], ["search", "café"]])
def test_piped_text_is_utf8_with_lf(cli, home, legacy_locale, args):
    cli("add", write_skill(home.parent))
    write_skill(home / ".agents/skills", description=TEXT)
    output = piped(*args)
    assert TEXT.encode() in output
    assert b"\r" not in output


def test_an_error_is_utf8(legacy_locale):
    assert TEXT in spawn("show", TEXT).err


@pytest.mark.parametrize(
    "text", [f"{TEXT}\n\tb \n", f"\ufeff{TEXT}\r\n\tb \r\n"], ids=["LF", "CRLF"]
)
def test_a_shown_file_has_its_own_bytes(cli, home, legacy_locale, text):
    write_tree(home / ".agents/skills/demo", {"SKILL.md": skill_text(), "notes.md": text})
    assert piped("show", "demo", "--file", "notes.md") == text.encode()
    shown = cli("show", "demo", "--file", "notes.md", "--json").json["skill"]["file"]
    assert shown == {"path": "notes.md", "text": f"{TEXT}\n\tb \n"}


def test_a_bare_carriage_return_hides_nothing_in_a_shown_file(cli, home):
    write_tree(home / ".agents/skills/demo", {"SKILL.md": skill_text(), "a.sh": "bad\rgood\n"})
    assert cli("show", "demo", "--file", "a.sh").out == "bad\\rgood\n"


def test_a_completion_script_has_lf():
    script = (ROOT / "completions/skillctl.bash").read_bytes().replace(b"\r\n", b"\n")
    assert piped("completion", "bash") == script


@pytest.mark.parametrize("size", [1, 100_000])
def test_a_pipe_whose_reader_has_gone_is_no_error_to_print(home, size):
    write_skill(home / ".agents/skills", body="word\n" * size)
    reader, writer = os.pipe()
    os.close(reader)
    process = start("show", "demo", "--body", stdout=writer)
    os.close(writer)
    assert process.communicate()[1] == ""
    assert process.returncode == 1


def test_the_null_device_is_no_terminal(cli, home):
    cli("add", write_skill(home.parent))
    result = spawn("undo", "--json", stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    assert result.json["error"]["code"] == "needs-consent"
