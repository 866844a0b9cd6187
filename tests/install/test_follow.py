"""`[[follow]]`: the config is the wish, and `update` brings the lock in line."""

import json
import shutil
import tomllib

import pytest

from skillctl.shell import command_line
from tests.helpers import CONFIG, Link, commit, git, read_tree, write_skill, write_tree
from tests.install.support import (
    at_rename_to,
    installed,
    kill,
    lock,
    skills,
    statuses,
    trashed,
    with_hook,
)

FILE = ".skillctl/config.toml"


def tables(project):
    return tomllib.loads((project / FILE).read_text("utf-8")).get("follow", [])


def follow(project, source, more=""):
    write_tree(project, {FILE: f'[[follow]]\nsource = "{source}"\n{more}\n'})


def release(repo, tag, *new, without=()):
    for name in without:
        shutil.rmtree(repo / "skills" / name)
    commit(repo, skills(*new))
    git(repo, "tag", tag)


def update(cli, *args):
    result = cli("update", "--yes", "--json", *args)
    return result.code, statuses(result)


def test_a_range_takes_and_drops_skills_and_only_names_the_next_major(
    cli, project, claude, upstream, url
):
    release(upstream, "v1.0.0")
    cli("add", url, "-p", "--follow", "--ref", "^1")
    assert tables(project) == [{"source": url, "ref": "^1"}]
    release(upstream, "v1.1.0", "docx", without=["xlsx"])
    release(upstream, "v2.0.0", "pptx", without=["pdf"])
    before = read_tree(project)
    assert update(cli, "--check") == (
        1,
        {"pdf": "unchanged", "docx": "outdated", "xlsx": "outdated"},
    )
    assert cli("update", "--json").json["error"]["code"] == "needs-consent"
    cli("update", "--dry-run", "--diff")
    assert read_tree(project) == before
    result = cli("update", "--yes")
    assert result.code == 0
    assert "v2.0.0" in result.text
    assert (
        installed(project)
        == sorted(path.name for path in project.glob(".claude/skills/*"))
        == ["docx", "pdf"]
    )
    assert {entry["tag"] for entry in lock(project).values()} == {"v1.1.0"}
    assert len(trashed()) == 1
    assert (cli("sync", "--check").code, cli("update", "--check").code) == (0, 0)
    cli("undo", "--yes")
    assert read_tree(project) == before
    assert update(cli, "--latest")[0] == 0
    assert installed(project) == ["docx", "pptx"]
    assert tables(project)[0]["ref"] == lock(project)["docx"]["ref"] != "^1"
    assert cli("update", "docx", "--ref", "^1").code == 2
    assert update(cli, url, "--ref", "^1")[0] == 0
    assert (installed(project), tables(project)[0]["ref"]) == (["docx", "pdf"], "^1")


@pytest.mark.parametrize(
    ("wish", "names"),
    [
        ('exclude = ["x*"]', ["docx", "pdf"]),
        ('skills = ["pdf"]', ["pdf"]),
        ('skills = ["pdf", "xlsx", "docx"]', ["docx", "pdf", "xlsx"]),
        ('skills = ["*", "xlsx"]\nexclude = ["*"]', ["xlsx"]),
        ('ref = "v1.0.0"', ["pdf", "xlsx"]),
        ('agents = ["codex"]', ["docx", "pdf", "xlsx"]),
    ],
)
def test_a_check_sees_a_changed_wish_offline(cli, project, claude, upstream, url, wish, names):
    release(upstream, "v1.0.0")
    follow(project, url)
    assert cli("sync", "--check").code == 1
    assert update(cli) == (0, {"pdf": "installed", "xlsx": "installed"})
    commit(upstream, skills("docx"))
    away = upstream.rename(upstream.with_name("away"))
    assert cli("sync", "--check").code == 0
    follow(project, url, wish)
    assert cli("sync", "--check", "--json").json["error"]["code"] == "not-as-followed"
    assert cli("sync").code == 0
    away.rename(upstream)
    assert update(cli)[0] == 0
    assert installed(project) == names
    assert sorted(path.name for path in project.glob(".claude/skills/*")) == (
        [] if "agents" in wish else names
    )
    assert cli("sync", "--check").code == 0


@pytest.mark.parametrize("fault", ["unreachable", "empty"])
@pytest.mark.parametrize("is_git", [True, False])
def test_a_source_that_fails_removes_nothing(cli, home, upstream, url, fault, is_git):
    cli("add", url if is_git else upstream, "--follow")
    if fault == "empty":
        release(upstream, "v1.0.0", without=["pdf", "xlsx"])
    else:
        upstream.rename(upstream.with_name("away"))
    assert update(cli, "--force") == (1, {"pdf": "unknown", "xlsx": "unknown"})
    assert installed(home) == ["pdf", "xlsx"]
    cli("remove", url if is_git else upstream)
    assert (installed(home), (home / CONFIG / "config.toml").read_text("utf-8")) == ([], "")


def test_an_edited_or_patched_skill_is_kept(cli, project, upstream, url):
    commit(upstream, skills("docx", "pptx"))
    cli("add", url, "-p", "--follow")
    write_tree(
        project, {f".agents/skills/{name}/a.md": "Mine." for name in ("pdf", "xlsx", "docx")}
    )
    cli("patch", "pdf")
    release(upstream, "v1.0.0", without=["pdf", "xlsx"])
    follow(project, url, 'exclude = ["docx"]')
    assert update(cli) == (
        1,
        {"docx": "edited", "pdf": "gone", "xlsx": "gone", "pptx": "unchanged"},
    )
    assert len(installed(project)) == 4
    assert update(cli, "--force")[0] == 0
    assert installed(project) == ["pptx"]


def test_remove_and_add_edit_the_table_and_keep_comments(cli, project, upstream, url):
    commit(upstream, skills("docx"))
    text = f'# Ours\n[[follow]]  # kit\nsource = "{url}"  # why\n\n[doctor]\nstrict = true\n'
    write_tree(project, {FILE: text})
    update(cli)
    cli("remove", "pdf")
    with_exclude = text.replace("# why\n", '# why\nexclude = ["pdf"]\n')
    assert (project / FILE).read_text("utf-8") == with_exclude
    write_tree(project, {FILE: with_exclude.replace('["pdf"]', '[\n  "pdf",  # big\n]')})
    cli("remove", "xlsx")
    assert tables(project)[0]["exclude"] == ["pdf", "xlsx"]
    assert update(cli) == (0, {"docx": "unchanged"})
    cli("restore", "xlsx")
    assert update(cli) == (0, {"docx": "unchanged", "xlsx": "unchanged"})
    before = read_tree(project)
    cli("remove", url)
    assert (tables(project), installed(project)) == ([], [])
    assert all(word in (project / FILE).read_text("utf-8") for word in ("Ours", "big", "strict"))
    cli("undo", "--yes")
    assert read_tree(project) == before
    cli("add", url, "-p", "-s", "pdf")
    assert (update(cli)[0], installed(project)) == (0, ["docx", "pdf", "xlsx"])


def test_a_source_with_no_skill_left_can_be_removed(cli, project, url):
    cli("add", url, "-p", "--follow")
    cli("remove", "*")
    assert (update(cli), cli("sync", "--check").code) == ((0, {}), 0)
    cli("remove", url)
    assert tables(project) == []


def test_add_writes_what_was_asked_and_takes_nothing_away(cli, project, upstream, url):
    commit(upstream, skills("docx", "doc-old", "pptx"))
    cli("add", url, "-p", "-s", "pdf")
    words = ("-s", "doc*", "--exclude", "*-old", "--agent", "codex", "--agent", "claude-code")
    cli("add", url, "-p", "--follow", *words)
    wish = {"skills": ["doc*", "pdf"], "exclude": ["*-old"], "agents": ["claude-code", "codex"]}
    assert tables(project) == [{"source": url, **wish}]
    cli("add", url, "-p", "-s", "doc-old")
    cli("add", url, "-p", "-s", "xlsx", "--as", "sheets")
    assert cli("add", url, "-p", "-s", "pptx", "--ref", "main").code == 2
    cli("remove", "docx", "--agent", "codex")
    assert update(cli)[0] == 0
    assert installed(project) == ["doc-old", "docx", "pdf", "sheets"]
    assert lock(project)["docx"]["without_agents"] == ["codex"]
    assert cli("sync", "--check").code == 0


def test_a_folder_below_the_home_folder_is_followed_portably(cli, home):
    write_tree(home / "dotfiles", skills("a"))
    cli("add", "~/dotfiles", "--follow")
    assert (home / CONFIG / "config.toml").read_text(
        "utf-8"
    ) == '[[follow]]\nsource = "~/dotfiles"\n'
    write_tree(home / "dotfiles", skills("b"))
    assert update(cli) == (0, {"a": "unchanged", "b": "installed"})


def test_a_followed_skill_replaces_no_other(cli, project, folder, url):
    cli("add", write_skill(folder, "pdf", body="Other.\n"), "-p")
    write_skill(project / ".agents/skills", "xlsx", body="Mine.\n")
    before = read_tree(project / ".agents")
    follow(project, url)
    result = cli("update", "--yes", "--force")
    assert (result.code, result.err.count("another skill has that name")) == (1, 2)
    assert read_tree(project / ".agents") == before


def test_a_clones_table_takes_nothing_from_outside_unasked(cli, project, folder):
    write_tree(folder, skills("a"))
    follow(project, folder.as_posix())
    assert cli("sync").code == 0
    result = cli("update")
    assert (result.code, installed(project)) == (1, [])
    assert "from outside it" in result.text


def test_a_config_that_links_out_of_the_project_is_not_written(cli, project, home, url):
    write_tree(home, {"other.toml": ""})
    write_tree(project, {FILE: Link(str(home / "other.toml"))})
    assert cli("add", url, "-p", "--follow", "--json").json["error"]["code"] == "outside-project"
    assert ((home / "other.toml").read_text("utf-8"), installed(project)) == ("", [])


@pytest.mark.parametrize(
    "text",
    [
        'follow = "a/b"',
        "[[follow]]",
        '[[follow]]\nsource = "~/skills"',
        '[[follow]]\nsource = "--upload-pack=x"',
        '[[follow]]\nsource = "ext::sh -c x"',
        '[[follow]]\nsource = "URL"\nref = "--x"',
        '[[follow]]\nsource = "URL"\nref = 1',
        '[[follow]]\nsource = "URL"\nskills = []',
        '[[follow]]\nsource = "URL"\nskill = ["a"]',
        '[[follow]]\nsource = "URL"\nagents = ["nobody"]',
        '[[follow]]\nsource = "URL"\n[[follow]]\nsource = "URL.git"',
    ],
)
def test_a_bad_table_is_named(cli, project, url, text):
    write_tree(project, {FILE: text.replace("URL", url)})
    error = cli("update", "--yes", "--json").json["error"]
    assert (error["code"], "config.toml" in error["message"]) == ("bad-config", True)


def test_every_dependency_is_followed_and_one_that_is_not_installed_keeps_its_skills(cli, project):
    def install(package, *names):
        shutil.rmtree(project / "node_modules" / package, ignore_errors=True)
        files = {"package.json": '{"version": "1.0.0"}', **skills(*names)}
        write_tree(project / "node_modules" / package, files)

    write_tree(project, {"package.json": json.dumps({"dependencies": {"one": "1", "two": "1"}})})
    install("one", "a", "b")
    install("two", "c")
    cli("add", "npm:*", "--follow")
    assert cli("add", "npm:one", "--follow").code == 2
    install("one", "a", "d")
    shutil.rmtree(project / "node_modules/two")
    assert update(cli) == (1, {"a": "unchanged", "b": "removed", "c": "unknown", "d": "installed"})
    cli("remove", "npm:two")
    assert tables(project) == [{"source": "npm:*", "exclude": ["c"]}]
    assert (update(cli)[0], cli("sync", "--check").code) == (0, 0)


def test_a_ref_in_the_address_is_not_contradicted(cli, project, upstream, url):
    release(upstream, "v1.0.0")
    follow(project, f"{url}#v1.0.0")
    assert (update(cli)[0], cli("sync", "--check").code) == (0, 0)
    before = read_tree(project)
    assert cli("update", "--ref", "main", "--yes").code == 2
    assert read_tree(project) == before


@pytest.mark.parametrize("file", ["config.toml", "lock.json"])
def test_the_table_and_the_lock_agree_after_a_kill(cli, project, url, file):
    cli("add", url, "-p", "--follow")
    assert with_hook(["remove", "pdf"], at_rename_to(file, kill)) < 0
    cli("sync")
    assert cli("sync", "--check").code == 0
    assert ("pdf" in installed(project)) == ("exclude" not in tables(project)[0])


def test_a_read_only_config_stops_a_removal_that_would_not_last(cli, user, project, url):
    cli("add", url, "-p", "--follow")
    (project / FILE).chmod(0o444)
    before = read_tree(project)
    for flags in (["--dry-run"], []):
        result = user("remove", "pdf", *flags)
        assert (result.code, "config.toml" in result.err) == (1, True)
    assert read_tree(project) == before


def test_list_and_show_name_the_tag_that_a_range_gave(cli, project, upstream, url):
    release(upstream, "v1.0.0")
    assert cli("add", url, "-p", "--ref", "^1").code == 0
    assert "v1.0.0 for ^1" in cli("list").text
    assert "v1.0.0 for ^1" in cli("show", "pdf").text


def test_the_hint_for_a_newer_release_names_the_followed_source(cli, project, upstream, url):
    release(upstream, "v1.0.0")
    assert cli("add", url, "-p", "--follow", "--ref", "^1").code == 0
    write_tree(project, {".agents/skills/xlsx/mine.md": "Mine.\n"})
    release(upstream, "v1.1.0", without=["xlsx"])
    release(upstream, "v2.0.0", "docx")
    assert command_line("update", url, "--latest") in cli("update", "--yes").text
    assert update(cli, url, "--latest")[1]["docx"] == "installed"


@pytest.mark.parametrize("command", ["update", "sync"])
def test_a_private_file_is_named_when_its_skill_goes_unasked(cli, project, upstream, url, command):
    assert cli("add", url, "-p", "-s", "pdf").code == 0
    without = (project / ".skillctl/lock.json").read_bytes()
    assert cli("add", url, "-p", "--follow").code == 0
    write_tree(project, {".agents/skills/xlsx/.env": "KEY=1\n"})
    if command == "sync":
        write_tree(project, {".skillctl/lock.json": without})
    else:
        release(upstream, "v1.1.0", without=["xlsx"])
    assert ".env: it is private" in cli(command, "--yes").text
    assert installed(project) == ["pdf"]
