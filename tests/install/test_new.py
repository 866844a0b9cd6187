import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from skillctl.agents import AGENTS
from skillctl.agents.shared.parsing import read_as
from skillctl.skillfile.reader import parse_bytes
from skillctl.skillfile.template import new_skill_text
from tests.helpers import Link, has_skill, native, read_tree, write_skill, write_tree


@pytest.fixture(autouse=True)
def agents(home):
    for folder in (".claude", ".codex"):
        (home / folder).mkdir()


@pytest.mark.parametrize("scope", ["--project", "--global"])
def test_every_detected_agent_loads_it(cli, project, scope):
    assert cli("new", "charts", scope).code == 0
    for agent in ("claude-code", "codex"):
        assert "charts" in cli("list", "--agent", agent).out
    findings = cli("doctor", "--spec", scope, "--json").json["findings"]
    assert [finding["rule"] for finding in findings] == ["template-description"]


def test_it_goes_into_the_project_and_into_no_lock(cli, project):
    assert cli("new", "charts", "--json").json["agents"] == {"claude-code": "on", "codex": "on"}
    outside = [path for path in read_tree(project) if not path.startswith(".claude/skills/charts")]
    assert outside == [".agents/skills/charts/SKILL.md"]
    assert has_skill(project, "charts")


def test_in_a_folder_it_gets_no_links_until_its_hint_is_run(cli, project):
    hint = cli("new", "charts", "--in", "my/skills").text.rpartition("skillctl ")[2]
    assert list(read_tree(project)) == ["my/skills/charts/SKILL.md"]
    assert cli(*hint.split()).code == 0
    assert "charts" in cli("list", "--agent", "claude-code").out


@pytest.mark.parametrize("where", [[], ["--in", "skills"]])
def test_a_dry_run_writes_nothing(cli, project, where):
    assert cli("new", "charts", "--dry-run", *where).out.startswith("Would create ")
    assert read_tree(project) == {}


@given(st.text(st.sampled_from("a -:#'\"\\\n\t{[&*!|>%@`,\x85\u2028\xa0é📈") | st.characters()))
@example("before --- after\n---\nname: other")
@example("No")
@example("2024-01-01")
def test_every_agent_reads_any_description_as_it_was_given(text):
    text = text.encode(errors="replace").decode().strip() or "x"
    written = new_skill_text("demo", text)
    skill = parse_bytes(written.encode(), "demo/SKILL.md")
    assert skill.findings == ()
    assert yaml.safe_load(written.split("---")[1]) == {"name": "demo", "description": text}
    assert [agent.id for agent in AGENTS.values() if read_as(agent.parser, skill).dropped_for] == []


@pytest.mark.parametrize("name", ["2048", "true", "no", "1e3", "2024-01-01", "tests"])
def test_a_name_that_looks_like_something_else_passes(cli, project, name):
    cli("new", name, "--description", "Use when: a #tag or {braces} are seen")
    assert cli("doctor", "--strict", "--spec").code == 0


@pytest.mark.parametrize(
    "args",
    [
        *(
            [name]
            for name in ("My Skill", "../up", "a--b", "", "d" * 65, "con", "synced", "claude-api")
        ),
        *(["a", "--description", text] for text in (" ", "x" * 1025, "a\x1b[2Jb", "a\udcffb")),
        ["a", "--in", "skills", "--global"],
    ],
    ids=lambda args: ascii(args)[:40],
)
def test_what_could_not_pass_is_refused(cli, project, args):
    assert cli("new", *args).code == 2
    assert read_tree(project) == {}


@pytest.mark.parametrize(
    ("files", "where"),
    [
        ({".agents/skills/charts/notes.md": "mine"}, []),
        ({".agents/skills/charts": Link("nowhere")}, []),
        ({".claude/skills/charts/SKILL.md": "mine"}, []),
        ({"skills/charts": "mine"}, ["--in", "skills"]),
    ],
)
def test_it_never_overwrites(cli, project, files, where):
    before = read_tree(write_tree(project, files))
    assert cli("new", "charts", "--json", *where).json["error"]["code"] == "in-the-way"
    assert read_tree(project) == before


@pytest.mark.parametrize(
    ("link", "where"),
    [(".agents", []), (".agents/skills", []), (".claude/skills", []), ("s", ["--in", "s/more"])],
)
def test_a_projects_link_cannot_lead_it_outside(cli, project, link, where):
    (outside := project.parent / "outside").mkdir()
    write_tree(project, {link: Link(outside)})
    assert "leads out of the project" in cli("new", "charts", *where).text
    assert list(outside.iterdir()) == []


def test_a_namesake_in_the_other_scope_is_named(cli, home, project):
    write_skill(home / ".agents/skills", "charts")
    assert (
        native("another skill has this name: ~/.agents/skills/charts") in cli("new", "charts").text
    )
