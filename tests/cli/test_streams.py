"""Streams that are closed, full or not UTF-8, and input that is nested past all reason."""

import os
import signal
import subprocess
import sys

import pytest

from tests.helpers import spawn, write_skill, write_tree
from tests.needs import needs, require_program


@needs("/dev/full")
@pytest.mark.parametrize("args", [["list"], ["list", "--json"], ["use", "demo"], ["--version"]])
def test_a_full_disk_is_one_line(project, args):
    write_skill(project / ".agents/skills")
    with open("/dev/full", "w") as full:
        result = spawn(*args, stdout=full)
    assert result.code == 1
    assert result.err == "error: cannot write to standard output: No space left on device\n"


@needs("fork")
@pytest.mark.parametrize(("command", "closed"), [("list", 1), ("serve", 0)])
def test_a_closed_stream_that_is_needed_is_one_line(command, closed):
    result = spawn(command, preexec_fn=lambda: os.close(closed))
    assert result.code == 1
    assert result.err.endswith(": it is closed\n")
    assert result.err.count("\n") == 1


@needs("fork")
def test_closed_streams_that_are_not_needed_change_nothing(home):
    def close():
        os.close(0)
        os.close(2)

    result = spawn("add", write_skill(home.parent), "--json", preexec_fn=close)
    assert result.code == 0
    assert result.json["skills"][0]["status"] == "installed"


def test_ctrl_c_during_start_up_is_one_line():
    program = (
        "import os, signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "def hook(event, details):\n"
        "    if event == 'import' and details[0] == 'typer':\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "sys.addaudithook(hook)\n"
        "from skillctl.__main__ import run\n"
        "run()\n"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (128 + signal.SIGINT, b"error: interrupted\n")


@pytest.mark.parametrize("file", [".gemini/settings.json", ".copilot/settings.json"])
def test_settings_that_are_nested_too_deeply_are_named_and_left(cli, home, file):
    write_skill(home / ".agents/skills")
    nested = '{"x":' * 600 + "1" + "}" * 600
    write_tree(home, {file: nested})
    assert "limit of 100 levels" in cli("off", "demo").text
    assert (home / file).read_text("utf-8") == nested


@needs("long paths")
def test_a_skill_with_1200_nested_folders(cli, home):
    rm = require_program("rm")
    cli("add", write_skill(home.parent))
    folder = str(home / ".agents/skills/demo")
    for _ in range(1200):
        os.mkdir(folder := f"{folder}/d")
    try:
        assert cli("show", "demo").code == 0
        assert cli("use", "demo").code == 0
        assert cli("doctor").code == 0
        assert cli("remove", "demo").code == 0
    finally:
        # Python's own rmtree, with which pytest tidies, recurses.
        subprocess.run([rm, "-rf", *home.iterdir()], check=True)
