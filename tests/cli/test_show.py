import os
import shutil

import pytest

from tests.helpers import (
    FIXTURES,
    commit,
    git,
    native,
    read_tree,
    remove_tree,
    skill_text,
    write_skill,
    write_tree,
)
from tests.needs import has


@pytest.fixture
def chart(project):
    return shutil.copytree(FIXTURES / "skills/chart-maker", project / ".agents/skills/chart-maker")


def test_the_page(cli, home, chart):
    write_tree(home, {".claude/x": "", ".codex/x": "", ".gemini/x": ""})
    page = (FIXTURES / "show.txt").read_text(encoding="utf-8")
    if not has("modes"):
        page = page.replace("  executable", "")
    assert cli("show", "chart-maker").out.replace(os.sep, "/") == page


@pytest.mark.parametrize("target", ["chart-maker", ".agents/skills/chart-maker/", "{}/SKILL.md"])
def test_by_name_or_path(cli, chart, target):
    skill = cli("show", target.format(chart), "--json").json["skill"]
    assert (skill["path"], skill["scope"]) == (str(chart), "project")


def test_a_skill_outside_the_catalog(cli, project):
    write_skill(project / "skills")
    skill = cli("show", "skills/demo", "--agent", "codex", "--json").json["skill"]
    assert skill["agents"] == {"codex": "unseen"}
    assert skill["reasons"]["codex"]["reason"] == "it does not read skills"


def test_a_skipped_skill_shows_why(cli, project):
    write_skill(project / ".agents/skills", description="")
    assert "the description is empty" in cli("show", "demo").text


def test_it_tells_which_copy_an_agent_loads_instead(cli, home, chart):
    write_skill(home / ".claude/skills", "chart-maker")
    assert (
        native("it loads ~/.claude/skills/chart-maker instead") in cli("show", "chart-maker").text
    )


def test_body_is_the_source(cli, project):
    body = "<!-- unseen when rendered -->\n\tindented  \n" + "long " * 40 + "\n"
    write_skill(project / ".agents/skills", body=body)
    assert cli("show", "demo", "--body").out == body
    assert cli("show", "demo", "--body", "--json").json["skill"]["body"] == body


def test_a_large_tree_is_folded(cli, chart):
    write_tree(chart, {f"assets/{n}.txt": "x" for n in range(200)})
    assert "assets/ 200 B 200 files" in cli("show", "chart-maker").text
    assert len(cli("show", "chart-maker", "--json").json["skill"]["files"]) == 202


@pytest.mark.parametrize("letter", ["a", "文", "\u0301"])
def test_a_long_field_is_cut_however_wide_its_letters(cli, project, letter):
    text = f"---\nname: demo\ndescription: A demo.\nnote: a{letter * 8000}\n---\n"
    write_tree(project, {".claude/skills/demo/SKILL.md": text})
    shown = cli("show", "demo").out
    assert "…" in shown
    assert shown.count(letter) < 1000


def test_a_mistyped_name_gets_the_closest(cli, chart):
    result = cli("show", "chart-makr")
    assert (result.code, result.out) == (1, "")
    assert result.err == "error: no skill is named chart-makr\nhint: did you mean chart-maker?\n"


@pytest.fixture
def source(project):
    repo = project.parent / "source"
    commit(repo, {"skills/demo/SKILL.md": skill_text(), "skills/demo/a.md": "a"})
    return repo


def test_the_origin_and_edits_of_an_installed_skill(cli, project, source):
    cli("add", source.as_uri(), "--project")
    folder = write_tree(project / ".agents/skills/demo", {"a.md": "edited", "b.md": "new"})
    skill = cli("show", "demo", "--json").json["skill"]
    assert skill["origin"] == {
        "installer": "skillctl",
        "source": source.as_uri(),
        "ref": None,
        "tag": None,
        "commit": git(source, "rev-parse", "HEAD"),
        "path": "skills/demo",
        "sha256": None,
        "version": None,
    }
    assert skill["edits"] == {"changed": ["a.md"], "added": ["b.md"], "deleted": []}
    assert "changed here a.md added here b.md" in cli("show", "demo").text

    remove_tree(folder)
    assert cli("show", "demo", "--json").json["error"]["code"] == "missing"
    assert [row["name"] for row in cli("list", "--json").json["missing"]] == ["demo"]
    assert "missing demo" in cli("list").out


def test_the_origin_that_another_installer_recorded(cli, project):
    record = "metadata:\n  github-repo: https://example.com/team/skills\n  github-path: demo\n"
    write_skill(project / ".agents/skills", extra=record)
    assert "example.com/team/skills, demo, by gh skill" in cli("show", "demo").text


def test_from_a_source_installs_nothing(cli, project, source):
    before = read_tree(project.parent)
    assert "as the source has it" in cli("show", "demo", "--from", source.as_uri()).text
    assert cli("show", "demo", "--from", source, "--body").out == "Draw the chart.\n"
    assert cli("show", "absent", "--from", source).code == 1
    assert read_tree(project.parent) == before


def test_findings_reach_into_the_body_where_those_of_list_do_not(cli, project):
    write_skill(project / ".agents/skills", extra="licence: MIT\n", body="[x](references/x.md)")
    (listed,) = cli("list", "--json").json["skills"]
    shown = cli("show", "demo", "--json").json["skill"]
    assert [finding["rule"] for finding in listed["findings"]] == ["key-typo"]
    assert [finding["rule"] for finding in shown["findings"]] == ["key-typo", "broken-link"]


def test_an_installed_skill_reached_through_its_link_is_not_edited(cli, source):
    cli("add", source, "--project", "--agent", "claude-code")
    assert "here" not in cli("show", "demo", "--dir", ".claude/skills").out.split()


def test_a_pinned_commit_is_named_once(cli, home, project):
    pinned = commit(home / "kit", {"demo/SKILL.md": skill_text()})[:7]
    cli("add", home / "kit", "--ref", pinned)
    assert f"kit, demo, pinned to commit {pinned} " in cli("show", "demo").text


@pytest.mark.parametrize(
    ("agent", "listed", "said"),
    [
        ("copilot", ["full", "name-only"], "lists the name without the description"),
        ("cogitator", ["unknown", "unknown"], "whether this description stays is not known"),
    ],
)
def test_what_the_budget_leaves_of_a_skill(cli, project, agent, listed, said):
    for n in range(16):
        write_skill(project / ".agents/skills", f"s{n:02}", description="x" * 1000)
    shown = [cli("show", name, "-a", agent, "--json").json["skill"] for name in ("s00", "s15")]
    assert [skill["listed"][agent] for skill in shown] == listed
    assert said in cli("show", "s15", "-a", agent).text


def test_the_state_is_shown_once_there_is_one(cli, home, project):
    write_skill(home / ".codex/skills")
    assert "\nstate " not in cli("show", "demo").out
    assert cli("off", "demo", "--global").code == 0
    assert "codex off set by skills.config in" in cli("show", "demo").text
    assert cli("on", "demo", "--project").code == 0
    state = "state turned on in this project; turned off globally (not in effect)"
    assert state in cli("show", "demo").text
