"""`add --exclude`, `--all` and `--as`."""

import pytest

from skillctl.skillfile.renaming import with_name
from tests.helpers import commit, git, in_terminal, read_tree, remove_tree, skill_text, write_tree
from tests.install.support import installed, lock, skills, statuses


def test_exclude_leaves_skills_out_even_if_they_are_needed(cli, project, upstream, url):
    commit(upstream, skills("docx", body="REQUIRED SUB-SKILL: Use kit:xlsx\n"))
    result = cli("add", url, "-p", "--exclude", "x*", "--exclude", "pfd", "--with-needed", "--json")
    assert result.code == 0
    assert installed(project) == ["docx", "pdf"]
    assert [(one["name"], one["code"]) for one in result.json["left_out"]] == [("xlsx", "excluded")]
    assert "no skill pfd to exclude" in result.out


def test_excluding_everything_is_an_error(cli, project, url):
    assert cli("add", url, "-p", "--exclude", "*").code == 1
    assert installed(project) == []


def test_all_does_not_ask_which(project, url):
    assert in_terminal("add", url, "-p", "--all", typed="y\n").code == 0
    assert installed(project) == ["pdf", "xlsx"]


@pytest.mark.parametrize(
    "flags",
    [
        ["--as", "ours"],
        ["-s", "pdf", "--as", "../ours"],
        ["-s", "pdf", "--as", "Our PDF"],
        ["-s", "pdf", "--as", ""],
        ["-s", "pdf", "--as", "ours", "--link"],
        ["-s", "pdf", "--all"],
    ],
)
def test_bad_flags_install_nothing(cli, project, upstream, flags):
    assert cli("add", upstream, "-p", *flags).code == 2
    assert installed(project) == []


def test_a_new_name_lasts(cli, project, upstream, url, claude):
    folder = project / ".agents/skills/ours"
    body = "One.\n\nTwo.\n\nThree.\n"
    commit(upstream, skills("pdf", body=body))
    assert cli("add", url, "-p", "-s", "pdf", "--as", "ours").code == 0
    assert cli("add", url, "-p", "-s", "pdf").code == 0
    assert (folder / "SKILL.md").read_text("utf-8") == skill_text("ours", body=body)
    for agent in ("claude-code", "codex"):
        seen = cli("list", "--agent", agent, "--json").json["skills"]
        assert {"ours", "pdf"} <= {skill["name"] for skill in seen}
    assert statuses(cli("update", "--json")) == {"ours": "unchanged", "pdf": "unchanged"}

    write_tree(folder, {"SKILL.md": skill_text("ours", body=body.replace("One", "Mine"))})
    assert cli("patch", "ours").code == 0
    assert "+name" not in (project / ".skillctl/patches/ours.patch").read_text("utf-8")
    patched = read_tree(folder)
    git(upstream, "mv", "skills", "office")
    commit(upstream, skills("pdf", under="office", body=body.replace("Three", "New")))
    assert cli("update", "-y").code == 0
    merged = read_tree(folder)
    assert merged["SKILL.md"].decode() == skill_text("ours", body="Mine.\n\nTwo.\n\nNew.\n")
    assert cli("undo", "-y").code == 0
    assert read_tree(folder) == patched
    assert cli("update", "-y").code == 0

    remove_tree(folder)
    assert cli("sync").code == 0
    assert read_tree(folder) == merged
    assert cli("remove", "ours", "-y").code == 0
    assert cli("restore", "ours").code == 0
    assert lock(project)["ours"]["source_name"] == "pdf"
    assert cli("sync", "--check").code == 0


@pytest.mark.parametrize(
    ("before", "name", "after"),
    [
        ("name: a\ndescription: d\n", "b", "name: b\ndescription: d\n"),
        ("description: d\nname: >-\n  a\n# Note\n", "b", "description: d\nname: b\n# Note\n"),
        ("name: 'a'\n\ndescription: d\n", "2048", 'name: "2048"\n\ndescription: d\n'),
        ("description: d\n", "b", "name: b\ndescription: d\n"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_only_the_name_changes(before, name, after, end):
    def file(frontmatter):
        return f"\ufeff---\n{frontmatter}---\nname: a\n".replace("\n", end).encode()

    assert with_name(file(before), name) == file(after)
