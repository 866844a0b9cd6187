"""A large run is shared with other processes, and nothing but the time may show it."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

from skillctl.doctor import workers
from skillctl.doctor.linter import Linter
from skillctl.doctor.workers import shared_map
from tests.helpers import skill_text, write_tree

TOKEN = "ghp_" + "Zq7Kd2Xw9Lm4" * 3
SKILLS = {
    "skills/links/SKILL.md": skill_text("links", body="See [it](gone.md) and [it](Guide.md).\n"),
    "skills/links/guide.md": f"Use {TOKEN}.\n",
    "skills/café/SKILL.md": "---\nname: café\ndescription: Use it: now\n---\nIt costs $1.50.\n",
    "skills/quiet/SKILL.md": skill_text("quiet", body="See [it](gone.md).\n"),
    ".agents/skills/context/SKILL.md": skill_text("context"),
    ".claude/skills/context/SKILL.md": skill_text("context", body="Another text.\n"),
    ".skillctl/config.toml": '[doctor.per-path-ignores]\n"skills/quiet" = ["broken-link"]\n',
}


@pytest.fixture
def started(monkeypatch):
    """The workers. There are two, however short the list and however few the cores."""
    processes = []

    class Popen(subprocess.Popen):
        def __init__(self, command, **options):
            super().__init__(command, **options)
            if command[0] == sys.executable:
                processes.append(self)

    monkeypatch.setattr(workers, "JOBS_PER_WORKER", 1)
    monkeypatch.setattr(workers, "spare_cores", lambda: 2)
    monkeypatch.setattr(subprocess, "Popen", Popen)
    return processes


@pytest.fixture
def workers_first(started, monkeypatch):
    """Each worker has ended before this process takes its first item."""
    start = threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda self: start(self) or self.join())


@pytest.mark.usefixtures("workers_first")
@pytest.mark.parametrize("form", [["--json"], ["--all"]])
def test_workers_find_what_one_process_finds(cli, project, monkeypatch, form):
    write_tree(project, SKILLS)
    with monkeypatch.context() as patch:
        patch.setattr(workers, "spare_cores", lambda: 0)
        alone = cli("-C", str(project), "doctor", *form)
    for rule in ("broken-link", "link-case", "private-file", "yaml-syntax", "builtin-name"):
        assert rule in alone.out
    monkeypatch.setattr(Linter, "check_file", lambda *_: pytest.fail("no worker checked it"))
    shared = cli("-C", str(project), "doctor", *form)
    assert (shared.code, shared.out, shared.err) == (alone.code, alone.out, alone.err)


@pytest.mark.usefixtures("workers_first")
def test_a_workers_error_is_raised_here_in_its_turn(capfd):
    found = []
    with shared_map(int, [*"123", "x", *"5" * 50, "y"]) as results:
        with pytest.raises(ValueError, match="'x'"):
            found.extend(results)
        assert found == [1, 2, 3]
    assert capfd.readouterr() == ("", "")


def test_what_a_killed_worker_leaves_is_done_here(started):
    with shared_map(str, range(100)) as results:
        started[0].kill()
        assert list(results) == list(map(str, range(100)))


def test_a_system_that_allows_no_worker(started, monkeypatch, project):
    monkeypatch.setattr(sys, "executable", str(project / "missing"))
    with shared_map(str, range(3)) as results:
        assert (list(results), started) == (["0", "1", "2"], [])


def test_ctrl_c_ends_every_worker(started):
    with suppress(KeyboardInterrupt), shared_map(time.sleep, [3600] * 4):
        assert [process.poll() for process in started] == [None, None]
        raise KeyboardInterrupt
    assert None not in [process.poll() for process in started]


@pytest.mark.usefixtures("workers_first")
def test_a_worker_runs_no_file_of_the_checked_folder(doctor, started, home, project, monkeypatch):
    ran, names = home / "ran", ("skillctl", "pickle", "sitecustomize", "re")
    write_tree(project, {f"{name}.py": f"open({str(ran)!r}, 'w').close()\n" for name in names})
    monkeypatch.setenv("PYTHONPATH", ".")
    monkeypatch.setattr(sys, "path", [path for path in sys.path if os.path.isabs(path)])
    assert doctor(SKILLS)
    assert len(started) == 2
    assert not ran.exists()
