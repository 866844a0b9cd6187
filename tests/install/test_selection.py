"""Which of a source's skills are taken."""

import json

import pytest

from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.install.fetch import preview
from skillctl.sources import Fetcher
from tests.helpers import Link, git, read_tree, skill_text, write_tree
from tests.install.support import installed, skills

HELD_BACK = {
    **skills("dependency", under="node_modules/kit/skills"),
    **skills("fixture", under="tests/fixtures"),
    **skills("internal", extra="metadata:\n  internal: true\n"),
    **skills("borrowed", "theirs", under=".agents/skills"),
    ".skillctl/lock.json": json.dumps({"skills": {"borrowed": {}}}),
    "skills-lock.json": json.dumps({"skills": {"theirs": {}, "plain": {}}}),
}


@pytest.fixture
def offered(cli, folder):
    def run(files, *flags):
        listing = cli("add", write_tree(folder, files), "--list", "--json", *flags).json
        left_out = {item["source_path"]: item["code"] for item in listing["left_out"]}
        return [skill["source_path"] for skill in listing["skills"]], left_out

    return run


def test_what_is_not_meant_for_installing_is_left_out_and_reported(offered):
    taken, left_out = offered({**skills("plain", "test"), **HELD_BACK})
    assert taken == ["skills/plain", "skills/test"]
    assert sorted(f"{path}/SKILL.md" for path in left_out) == sorted(list(HELD_BACK)[:5])


@pytest.mark.parametrize("name", ["dependency", "fixture", "internal", "borrowed"])
def test_naming_takes_it_anyway(cli, home, folder, name):
    assert cli("add", write_tree(folder, HELD_BACK), "--skill", name).code == 0
    assert installed(home) == [name]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("pdf", ["skills/pdf"]),
        ("pdf*", ["skills/pdf", "extra/forms"]),
        ("PDF Forms", ["extra/forms"]),
        ("pdf, forms", ["skills/pdf", "extra/forms"]),
        ("./extra", ["extra/forms"]),
        ("forms", ["extra/forms"]),
        ("./extra/forms/SKILL.md", ["extra/forms"]),
        ("skills/*", ["skills/pdf"]),
        ("*", ["skills/pdf", "extra/forms"]),
    ],
)
def test_a_name_glob_or_path_selects(offered, pattern, expected):
    files = {**skills("pdf"), "extra/forms/SKILL.md": skill_text("PDF Forms"), **HELD_BACK}
    assert offered(files, "-s", pattern) == (expected, {})


def test_a_nested_skill_travels_with_its_parent_unless_named(cli, home, folder):
    write_tree(folder, {**skills("outer"), **skills("inner", under="skills/outer")})
    assert "nested skills: inner" in cli("add", folder, "--list").out
    cli("add", folder)
    assert set(read_tree(home / ".agents/skills")) == {"outer/SKILL.md", "outer/inner/SKILL.md"}
    cli("add", folder, "-s", "inner")
    assert installed(home) == ["inner", "outer"]


def test_a_broken_parent_hides_no_skill(offered):
    files = {"SKILL.md": "An index, with no frontmatter.", **skills("pdf")}
    assert offered(files) == (["skills/pdf"], {".": "skipped-skill"})


def test_a_copy_outside_the_agents_folders_wins(offered):
    files = {**skills("pdf"), **skills("pdf", under=".claude/skills", body="Other.\n")}
    assert offered(files) == (["skills/pdf"], {".claude/skills/pdf": "duplicate-name"})


def test_equal_copies_are_one_skill_and_a_link_is_no_copy(offered):
    files = {**skills("pdf"), **skills("pdf", under="plugin/skills"), "alias": Link("skills")}
    assert offered(files) == (["skills/pdf"], {"plugin/skills/pdf": "duplicate-name"})


def test_differing_copies_are_both_left_out_until_one_is_picked(cli, home, folder, offered):
    files = {**skills("pdf", under="a"), **skills("pdf", under="b"), "b/pdf/more.md": ""}
    assert offered(files) == ([], {"a/pdf": "duplicate-name", "b/pdf": "duplicate-name"})
    assert cli("add", folder, "-s", "pdf").code == 1
    assert cli("add", folder, "-s", "b/pdf").code == 0
    assert (home / ".agents/skills/pdf/more.md").exists()


def test_an_unloadable_skill_stops_no_other(cli, home, folder):
    broken = {"a/SKILL.md": "No frontmatter.", "b/SKILL.md": b"\xff\xfe-\0", "c/skill.md": ""}
    result = cli("add", write_tree(folder, {**skills("good"), **broken}))
    assert result.code == 0
    assert installed(home) == ["good"]
    assert "UTF-16" in result.out
    assert "named skill.md, not SKILL.md" in result.text
    assert cli("add", folder, "-s", "a").code == 1


def test_a_linked_skill_outside_the_source_is_reported(cli, home, folder):
    write_tree(folder.parent, skills("far", under="elsewhere"))
    write_tree(folder, {**skills("near"), "skills/far": Link("../../elsewhere/far")})
    result = cli("add", folder)
    assert result.code == 0
    assert installed(home) == ["near"]
    assert "skills/far: " in result.text
    assert "behind a link that leads out of the source" in result.text


def test_a_source_without_skills_fails(cli, folder):
    result = cli("add", write_tree(folder, {"README.md": ""}), "--json")
    assert result.code == 1
    assert result.json["error"]["code"] == "no-skills"


def test_a_root_skill_without_a_name_takes_the_sources(cli, home, folder):
    cli("add", write_tree(folder, {"SKILL.md": "---\ndescription: Charts.\n---\n"}))
    assert installed(home) == ["source"]


def test_preview_holds_one_skill_for_a_while(home, upstream, url):
    env = Env.from_process()
    with preview(env, url, "pdf", None, Fetcher(env)) as (folder, entry):
        assert read_tree(folder) == read_tree(upstream / "skills/pdf")
    assert entry.source == url
    assert entry.ref is None
    assert entry.commit == git(upstream, "rev-parse", "HEAD")
    assert entry.path == "skills/pdf"
    assert not folder.exists()
    assert read_tree(home) == {}
    with (
        pytest.raises(SkillctlError, match="has no skill"),
        preview(env, url, "x", None, Fetcher(env)),
    ):
        pass
