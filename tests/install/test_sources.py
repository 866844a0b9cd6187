"""Every way to name a source, and every way for git to fail."""

import os
import shutil
import signal
import socket
import subprocess
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from skillctl.env import Env
from skillctl.sources import parse_source
from skillctl.sources.git import GitSource
from tests.helpers import (
    commit,
    git,
    in_terminal,
    native,
    read_tree,
    skill_text,
    spawn,
    start,
    write_tree,
)
from tests.install.support import git_server, installed, lock, serving, skills, statuses
from tests.needs import needs

KIT = "https://github.com/team/kit"


@pytest.fixture
def hosts(home, upstream):
    for prefix in ("https://github.com/", "https://gitlab.com/", "git@example.com:"):
        folder = upstream.parent.parent.as_uri()
        git(home, "config", "--global", "--add", f"url.{folder}/.insteadOf", prefix)


@pytest.fixture
def silent_server():
    """Accepts connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        yield server, f"http://127.0.0.1:{server.getsockname()[1]}/kit"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("team/kit", GitSource(KIT)),
        (" team/kit/ \n", GitSource(KIT)),
        ("team/kit#feat/x", GitSource(KIT, "feat/x")),
        ("team/kit#HEAD", GitSource(KIT)),
        ("team/kit@pdf#v1", GitSource(KIT, "v1", skill="pdf")),
        ("team/kit/skills/pdf/SKILL.md", GitSource(KIT, path="skills/pdf")),
        ("github.com/team/kit", GitSource(KIT)),
        ("gitlab:a/b/kit#v1", GitSource("https://gitlab.com/a/b/kit", "v1")),
        ("git@github:team/kit", GitSource("git@github:team/kit")),
        ("team/kit#feat%2Fx@pdf", GitSource(KIT, "feat/x", skill="pdf")),
        (f"{KIT}?tab=readme-ov-file#usage", GitSource(KIT)),
        (
            f"{KIT}/blob/main/a%20b/SKILL.md?plain=1#L3",
            GitSource(KIT, ref_and_path="main/a b/SKILL.md"),
        ),
        (
            "https://h.example/a/b/tree/-/tree/v1",
            GitSource("https://h.example/a/b/tree", ref_and_path="v1"),
        ),
        ("git@example.com:team/kit.git#v1", GitSource("git@example.com:team/kit.git", "v1")),
        ("work:kit", GitSource("work:kit")),
        ("ssh://git@example.com:2222/kit", GitSource("ssh://git@example.com:2222/kit")),
        ("https://example.com/$HOME/kit", GitSource("https://example.com/$HOME/kit")),
    ],
)
def test_reading_a_source(typed, expected):
    assert parse_source(Env.from_process(), typed) == expected


@pytest.mark.parametrize(
    ("args", "code"),
    [
        (["./missing"], "not-found"),
        (["pdf"], "bad-source"),
        (["ext::sh -c id"], "bad-source"),
        (["ftp://example.invalid/kit"], "bad-source"),
        (["ssh://-oProxyCommand=id/kit"], "bad-source"),
        (["--", "--upload-pack=id:x"], "bad-source"),
        ([""], "usage"),
        (["file:///kit", "--ref=--upload-pack=id"], "usage"),
        (["file:///kit#main:refs/heads/x"], "usage"),
        (["file:///kit#v1", "--ref", "v2"], "usage"),
        ([".", "--ref", "v1"], "bad-source"),
    ],
)
def test_what_is_no_source_is_refused(cli, args, code):
    assert cli("add", "--json", *args).json["error"]["code"] == code


@pytest.mark.parametrize(
    "typed",
    [
        "team/kit@pdf",
        "team/kit/skills/pdf",
        "team/kit#main@pdf",
        "team/kit#@pdf",
        "github:team/kit@pdf",
        "github:team/kit/skills/pdf#main",
        "gitlab:team/kit#main@pdf",
        f"{KIT}/tree/main/skills/pdf",
        f"{KIT}/blob/main/skills/pdf/SKILL.md",
        "https://gitlab.com/team/kit/-/tree/main/skills/pdf?ref_type=heads",
        "https://gitlab.com/team/kit/-/blob/main/skills/pdf/SKILL.md",
    ],
)
def test_a_source_that_means_one_skill(cli, home, hosts, typed):
    assert statuses(cli("add", typed, "--json")) == {"pdf": "installed"}
    assert lock(home)["pdf"]["source"] in (KIT, "https://gitlab.com/team/kit")


@pytest.mark.parametrize("tag", ["kit@1.2", "@team/kit@1.2"])
def test_a_tag_may_hold_an_at_sign(cli, home, hosts, upstream, tag):
    git(upstream, "tag", tag)
    assert cli("add", f"team/kit#{tag}").code == 0
    assert [entry["ref"] for entry in lock(home).values()] == [tag, tag]


@pytest.fixture
def work_settings(home, project, upstream):
    """Only in the project does git know where file:///work leads."""
    server = f"url.{upstream.parent.as_uri()}/.insteadOf"
    git(home, "config", "--file", "work.inc", server, "file:///work/")
    git(home, "config", "--global", f"includeIf.gitdir:**/{project.name}/.path", "work.inc")


def test_git_settings_for_the_projects_folder_apply(cli, work_settings):
    assert cli("add", "file:///work/kit").code == 0


def test_git_settings_for_another_folder_are_named(cli, home, work_settings):
    hint = cli("-C", home, "add", "file:///work/kit", "--json").json["error"]["hint"]
    assert native("home/work.inc only in") in hint


def test_a_repositorys_own_git_settings_do_not_apply(cli, project, upstream):
    server = f"url.{upstream.parent.as_uri()}/.insteadOf"
    git(project, "config", "--file", "own.inc", server, "file:///work/")
    git(project, "config", "includeIf.gitdir:**.path", project / "own.inc")
    assert cli("add", "file:///work/kit").code == 1


def test_a_repository_of_another_user_has_a_hint_that_works(cli, monkeypatch, url):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    hint = cli("add", url, "--json").json["error"]["hint"]
    subprocess.run(hint.partition(" run ")[2] or "false", shell=True, check=True)
    assert cli("add", url).code == 0


def test_scp_style(cli, home, hosts):
    cli("add", "git@example.com:team/kit")
    assert lock(home)["pdf"]["source"] == "git@example.com:team/kit"


def test_a_pasted_branch_may_hold_a_slash(cli, home, hosts, upstream):
    git(upstream, "tag", "feat")
    git(upstream, "switch", "--create", "feat/x")
    head = commit(upstream, skills("pdf", body="On the branch.\n"))
    git(upstream, "switch", "main")
    cli("add", f"{KIT}/tree/feat/x/skills/pdf")
    entry = lock(home)["pdf"]
    assert (entry["ref"], entry["commit"], entry["path"]) == ("feat/x", head, "skills/pdf")


def test_an_existing_path_wins_over_shorthand(cli, home, project):
    write_tree(project, skills("pdf"))
    for typed in ("skills/pdf", "skills/pdf/SKILL.md"):
        assert cli("add", typed).code == 0
        assert lock(home)["pdf"]["source"] == (project / "skills/pdf").as_posix()


@pytest.mark.parametrize("kind", ["branch", "tag", "commit", "short commit", "permalink", "folder"])
def test_refs(cli, home, hosts, upstream, url, kind):
    old = git(upstream, "rev-parse", "HEAD")
    git(upstream, "branch", "stable")
    git(upstream, "tag", "--annotate", "--message=first", "v1")
    commit(upstream, skills("later"))
    args = {
        "branch": [f"{url}#stable"],
        "tag": [url, "--ref", "v1"],
        "commit": [url, "--ref", old],
        "short commit": [f"{url}#{old[:8]}"],
        "permalink": [f"{KIT}/tree/{old}/skills"],
        "folder": [upstream, "--ref", "v1"],
    }
    assert cli("add", *args[kind]).code == 0
    assert installed(home) == ["pdf", "xlsx"]
    assert lock(home)["pdf"]["commit"] == old


@pytest.mark.parametrize("protocol", ["0", "2"])
@pytest.mark.parametrize("id_length", [0, 8, 64])
def test_a_repository_with_sha256_ids(cli, home, project, folder, protocol, id_length):
    git(home, "config", "--global", "protocol.version", protocol)
    git(home, "init", "--object-format=sha256", "--initial-branch=main", folder)
    head = commit(folder, skills("pdf"))
    commit(folder, skills("pdf", body="Second.\n") if id_length else {"README.md": "A kit."})
    assert cli("add", folder.as_uri(), "-p", "--ref", head[:id_length] or "main").code == 0
    first = read_tree(project)
    assert first[".agents/skills/pdf/SKILL.md"] == skill_text("pdf").encode()
    shutil.rmtree(project / ".agents")
    assert cli("sync").code == 0
    assert read_tree(project) == first


def test_the_users_default_hash_does_not_count(cli, monkeypatch, home, url):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    git(home, "config", "--global", "init.defaultObjectFormat", "sha256")
    assert cli("add", url).code == 0
    assert installed(home) == ["pdf", "xlsx"]


def test_a_bare_repository_is_a_git_source(cli, home, upstream, folder):
    git(home, "clone", "--bare", upstream, folder)
    cli("add", folder)
    assert lock(home)["pdf"]["source"] == folder.as_uri()


@pytest.mark.parametrize(("ref", "hint"), [("mian", "did you mean main?"), ("a" * 40, "main")])
def test_an_unknown_ref(cli, url, ref, hint):
    error = cli("add", url, "--ref", ref, "--json").json["error"]
    assert error["code"] == "unknown-ref"
    assert hint in error["hint"]


def test_an_unknown_folder(cli, hosts):
    assert "did you mean skills/pdf" in cli("add", "team/kit/skills/pfd").err


def test_an_empty_repository(cli, home, folder):
    git(home, "init", folder)
    assert "is an empty repository" in cli("add", folder.as_uri()).err


@pytest.mark.parametrize("id_length", [0, 8, 40])
def test_a_server_of_plain_files(cli, monkeypatch, home, upstream, id_length):
    monkeypatch.setenv("SKILLCTL_GIT_TIMEOUT", "15")
    ref = git(upstream, "rev-parse", "HEAD")[:id_length] or "main"
    git(upstream, "update-server-info")
    handler = partial(SimpleHTTPRequestHandler, directory=upstream)
    with serving(handler) as server:
        assert cli("add", f"{server.url}/.git#{ref}").code == 0
    assert read_tree(home / ".agents/skills") == read_tree(upstream / "skills")


def test_a_server_of_plain_files_with_sha256_ids(cli, home, folder):
    git(home, "init", "--object-format=sha256", folder)
    commit(folder, skills("pdf"))
    git(folder, "update-server-info")
    with serving(partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        assert cli("add", f"{server.url}/.git").code == 0
    assert installed(home) == ["pdf"]


def test_a_password_is_used_and_never_kept_or_shown(cli, home, upstream):
    with git_server(upstream.parent, "login:s3cr/et") as server:
        secret = server.url.replace("//", "//login:s3cr%2Fet@")
        results = [
            cli("add", f"{secret}/kit", "--json"),
            cli("add", f"{secret}/kit", "--list"),
            cli("add", f"{secret}/kit#nothing"),
            cli("add", f"{secret}/missing"),
            cli("add", f"{secret.replace('login', 'other')}/kit"),
            cli("add", f"{secret.replace('%2F', '/')}/kit"),
        ]
    results.append(cli("add", f"{secret}/kit"))
    assert [result.code for result in results] == [0, 0, 1, 1, 1, 1, 1]
    assert lock(home)["pdf"]["source"] == f"{server.url}/kit"
    assert not any("s3cr" in result.text for result in results)
    assert not any(b"s3cr" in data for data in read_tree(home).values())


def test_a_private_repository_fails_at_once_or_uses_the_users_helper(cli, home, upstream):
    with git_server(upstream.parent, "login:secret") as server:
        error = spawn("add", f"{server.url}/kit", "--json").json["error"]
        assert error["code"] == "no-access"
        assert "credential helper" in error["hint"]
        write_tree(home, {".git-credentials": server.url.replace("//", "//login:secret@") + "\n"})
        git(home, "config", "--global", "credential.helper", "store")
        assert cli("add", f"{server.url}/kit").code == 0


def test_a_server_that_is_down(cli, home, upstream):
    with git_server(upstream.parent) as server:
        pass
    result = cli("add", f"{server.url}/kit", "--json")
    assert result.code == 1
    assert result.json["error"]["code"] == "unreachable"
    assert read_tree(home) == {}
    assert len(result.err.splitlines()) == 2


@pytest.mark.parametrize("run", [spawn, in_terminal])
def test_a_server_that_stalls(monkeypatch, silent_server, run):
    monkeypatch.setenv("SKILLCTL_GIT_TIMEOUT", "1")
    result = run("add", silent_server[1])
    assert result.code == 1
    assert "limit of 1 s" in result.text


@needs("signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_while_fetching_leaves_nothing(home, tmp_path, monkeypatch, silent_server, name):
    server, url = silent_server
    number = signal.Signals[name]
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setenv("SKILLCTL_GIT_TIMEOUT", "30")
    # A pasted page makes it wait idle. Python may drop a signal that lands in an import.
    page = f"{url}/-/tree/main/skills"
    process = start("add", page, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    with server.accept()[0] as connection:
        assert connection.recv(4096).startswith(b"GET")
        process.send_signal(number)
        assert process.communicate()[1] == "error: interrupted\n"
        assert process.returncode == 128 + number
        connection.settimeout(60)
        while connection.recv(4096):  # Ends only once git is gone.
            pass
    assert read_tree(home) == {}
    assert os.listdir(scratch) == []


@needs("pkill")
def test_on_a_terminal_too_no_part_of_git_outlives_the_command(monkeypatch, silent_server):
    server, url = silent_server
    monkeypatch.setenv("SKILLCTL_GIT_TIMEOUT", "3")
    in_terminal("add", f"{url}/-/tree/main/skills")
    with server.accept()[0] as connection:
        connection.settimeout(20)
        assert connection.recv(4096).startswith(b"GET")
        assert connection.recv(4096) == b""


@needs("signals")
def test_under_nohup_a_hangup_changes_nothing(silent_server):
    server, url = silent_server
    process = start("add", url, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    with server, server.accept()[0]:
        process.send_signal(signal.SIGHUP)
    assert "cannot fetch" in process.communicate()[1]


def test_without_git_only_git_sources_fail(monkeypatch, home, upstream, url):
    monkeypatch.setenv("PATH", str(home))
    assert spawn("add", url, "--json").json["error"]["code"] == "no-git"
    assert spawn("add", upstream).code == 0


def test_inside_a_git_hook_the_users_repository_is_untouched(
    cli, monkeypatch, home, project, upstream, url
):
    hook = write_tree(home, {"hooks/reference-transaction": '#!/bin/sh\ntouch "$HOME/ran"\n'})
    Path(hook, "hooks/reference-transaction").chmod(0o755)
    git(home, "config", "--global", "core.hooksPath", home / "hooks")
    short = git(upstream, "rev-parse", "--short=9", "HEAD")
    before = sorted((project / ".git").rglob("*"))
    for name, path in {"DIR": "", "INDEX_FILE": "index", "OBJECT_DIRECTORY": "objects"}.items():
        monkeypatch.setenv(f"GIT_{name}", str(project / ".git" / path))
    assert cli("add", f"{url}#{short}", "-p").code == 0
    assert sorted((project / ".git").rglob("*")) == sorted([*before, project / ".git/skillctl-id"])
    assert not (home / "ran").exists()
