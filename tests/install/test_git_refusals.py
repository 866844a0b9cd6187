"""A server that refuses git: trying ssh, and naming the cause. A script stands in for ssh."""

import shutil

import pytest

from tests.helpers import git, in_terminal, make_link, write_tree
from tests.install.support import git_server, lock, statuses
from tests.needs import needs

pytestmark = needs("scripts")


@pytest.fixture
def ssh(home, monkeypatch):
    def stand_in(script):
        write_tree(home, {"ssh.sh": script})
        monkeypatch.setenv("GIT_SSH_COMMAND", f"sh '{home}/ssh.sh'")
        monkeypatch.setenv("GIT_SSH_VARIANT", "simple")

    return stand_in


@pytest.fixture
def private(home, upstream):
    """GitHub's addresses lead to a server that wants a password. This is its folder."""
    with git_server(upstream.parent.parent, login="ann:secret") as server:
        git(home, "config", "--global", f"url.{server.url}/.insteadOf", "https://github.com/")
        make_link(upstream.parent / "kit.git", "kit")
        yield upstream.parent.parent


def test_a_private_repository_is_fetched_with_an_ssh_key(cli, project, ssh, private):
    ssh(f'[ "$1" = git@github.com ] && cd "{private}" && eval "git ${{2#git-}}"')
    assert statuses(cli("add", "team/kit@pdf", "--project", "--json")) == {"pdf": "installed"}
    assert lock(project)["pdf"]["source"] == "https://github.com/team/kit"
    shutil.rmtree(project / ".agents")
    assert statuses(cli("sync", "--json")) == {"pdf": "installed"}
    assert statuses(cli("update", "--json")) == {"pdf": "unchanged"}


def test_without_a_key_the_hint_has_the_ssh_address(cli, ssh, private):
    ssh("echo 'git@github.com: Permission denied (publickey).' >&2; exit 255")
    error = cli("add", "team/kit", "--json").json["error"]
    assert error["code"] == "no-access"
    assert "git@github.com:team/kit.git" in error["hint"]


RULE = "remote: \nremote: " + "=" * 40 + "\nremote: \n"


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        (f"{RULE}remote: ERROR: No such project here.\n\n{RULE}", "No such project here."),
        (
            "Warning: Permanently added 'a.invalid' (ED25519) to the list of known hosts.\r\n"
            "ERROR: Repository not found.\n",
            "Repository not found.",
        ),
        (
            "** WARNING: an old key exchange is in use.\n** The server may need an upgrade.\n"
            "Staff only. Use is logged.\ngit@a.invalid: Permission denied (publickey).\n",
            "(git@a.invalid: Permission denied (publickey).)",
        ),
        (
            "@@@@@@\n@  WARNING: A KEY HAS CHANGED  @\n@@@@@@\nAsk your administrator.\n"
            "Host key verification failed.\n",
            "git@a.invalid:team/kit: Host key verification failed.",
        ),
    ],
)
def test_the_cause_is_found_among_banners_and_warnings(cli, home, ssh, printed, cause):
    write_tree(home, {"printed": printed})
    ssh(f"cat '{home}/printed' >&2; exit 255")
    assert cli("add", "git@a.invalid:team/kit", "--json").json["error"]["message"].endswith(cause)


def test_on_a_terminal_git_asks_for_a_password_only_after_ssh(home, ssh, private, monkeypatch):
    ssh(f"echo ssh >> '{home}/order'; exit 255")
    script = f"""#!/bin/sh
    [ "$GIT_TERMINAL_PROMPT" = 0 ] && exit 1
    echo asked >> '{home}/order'
    case "$1" in Username*) echo ann;; *) echo secret;; esac
    """
    (write_tree(home, {"ask.sh": script}) / "ask.sh").chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(home / "ask.sh"))
    assert in_terminal("add", "team/kit", "--list").code == 0
    assert (home / "order").read_text("utf-8").split()[:2] == ["ssh", "asked"]
