import subprocess
import sys

import pytest

from skillctl.shell import Hint, command_line, skillctl_command
from tests.helpers import skill_text, write_tree
from tests.needs import require, require_program

WORDS = ["plain", "two words", "it's", 'say "hi"', "$(id)", "`id`", "back\\", "a\\'; id", "*", ""]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_a_shell_reads_back_every_word(shell, monkeypatch):
    require("scripts")
    program = require_program(shell)
    monkeypatch.setenv("SHELL", program)
    line = command_line("printf", "%s\\n", *WORDS)
    done = subprocess.run([program, "-c", line], capture_output=True, encoding="utf-8", check=True)
    assert done.stdout.splitlines() == WORDS


def test_the_home_folder_is_left_for_the_shell_to_expand(monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/bash")
    assert command_line("~/my skills") == "~/'my skills'"


@pytest.mark.parametrize(
    ("variables", "word", "quoted"),
    [
        ({}, r"C:\skills\pdf", r"C:\skills\pdf"),
        ({}, r"C:\My Skills\pdf", r'"C:\My Skills\pdf"'),
        ({}, "a&b", '"a&b"'),
        ({}, "it's $(id)", "'it''s $(id)'"),
        ({"PROMPT": "$P$G"}, 'a$ "b"', '"a$ ""b"""'),
        ({}, "-notes.md", '"-notes.md"'),
        ({}, "--chmod=+x", "--chmod=+x"),
        ({}, "C:\\My Skills\\", '"C:\\My Skills\\\\"'),
        ({"PROMPT": "$P$G"}, "50%", '"50%"'),
        ({"PROMPT": "$P$G"}, "%PATH%", '""^%"PATH"^%""'),
        ({"SHELL": "/usr/bin/bash"}, r"C:\skills", r"'C:\skills'"),
    ],
)
def test_quoting_on_windows(monkeypatch, variables, word, quoted):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr("skillctl.shell._runs_in_powershell", lambda: False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert command_line(word) == quoted


def test_a_name_that_looks_like_an_option_goes_last():
    assert Hint(skillctl_command("off", "-x", flags=("--global",))) == "skillctl off --global -- -x"


def test_a_hint_quotes_a_path_from_a_source(cli, home):
    files = {f"my {n}/pdf/SKILL.md": skill_text("pdf", body=f"{n}\n") for n in ("one", "two")}
    result = cli("add", write_tree(home.parent / "kit", files), "--global", "--skill", "pdf")
    assert f"--skill {command_line('./my two/pdf')}" in result.text
