"""Each way of running git, with the variables of a git hook and with a command that hangs."""

import os
import subprocess

import pytest

from skillctl.git import USERS_SETTINGS, GitTimeout, cause_in, fetching, isolated, run_git
from tests.helpers import commit, git, read_tree
from tests.install.support import installed


@pytest.fixture(params=["user's settings", "isolated", "fetching"])
def mode(request, home, project):
    return {
        "user's settings": USERS_SETTINGS,
        "isolated": isolated(home, seconds=60, memory=1 << 30),
        "fetching": fetching(str(project / ".git"), seconds=60, interactive=False),
    }[request.param]


def test_only_isolated_git_misses_the_user_s_settings(tmp_path, home, project):
    git(home, "config", "--global", "alias.mine", "status")
    ask = ("config", "--default=unset", "alias.mine")
    remote = fetching(str(project / ".git"), seconds=60, interactive=False)
    assert run_git(USERS_SETTINGS, project, *ask) == b"status\n"
    assert run_git(remote, project, *ask) == b"status\n"
    assert run_git(isolated(tmp_path, seconds=60, memory=1 << 30), project, *ask) == b"unset\n"


def test_every_mode_has_a_time_limit(mode, project):
    with pytest.raises(GitTimeout, match="over 0 seconds"):
        run_git(mode._replace(seconds=0), project, "status")


def test_a_hook_s_variables_are_hidden_from_git_alone(cli, monkeypatch, home, project, url):
    commit(project, {"notes.txt": "mine"})
    before = read_tree(project / ".git")
    hook = {
        "GIT_DIR": str(project / ".git"),
        "GIT_INDEX_FILE": str(project / ".git/index"),
        "GIT_OBJECT_DIRECTORY": str(project / ".git/objects"),
        "GIT_WORK_TREE": str(project),
    }
    for name, value in hook.items():
        monkeypatch.setenv(name, value)
    start, ours_at_start = subprocess.Popen.__init__, []

    def watch(*args, **options):
        ours_at_start.append({name: os.environ.get(name) for name in hook})
        start(*args, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", watch)
    assert cli("add", url, "-g", "--skill", "pdf").code == 0
    assert installed(home) == ["pdf"]
    assert read_tree(project / ".git") == before
    assert ours_at_start
    assert all(variables == hook for variables in ours_at_start)


def test_a_warning_is_not_taken_for_the_cause():
    assert cause_in("warning: odd\nhint: try\n\nfatal: bad object\nmore\n") == "bad object"
    assert cause_in("") == "git failed"
