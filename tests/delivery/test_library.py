import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import skillctl
from skillctl import Scope, Severity, SkillctlError, State, discover, parse_skill
from tests.helpers import ROOT, Link, read_tree, set_home, skill_text, write_skill, write_tree

EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text("utf-8"), re.S)


def python(*args, **options):
    options.setdefault("env", os.environ | {"PYTHONIOENCODING": "utf-8"})
    done = subprocess.run(
        [sys.executable, *args], capture_output=True, encoding="utf-8", check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def names(skills):
    return [skill.name for skill in skills]


def test_the_examples_in_the_docs_run(cli, skills):
    write_skill(skills, "chart")
    on_disk, in_memory = (python("-c", example) for example in EXAMPLES)
    listed = cli("prompt", "--conversation", "chat-7").out
    assert "<name>chart</name>" in listed
    assert on_disk == f"{listed}\n{cli('use', 'chart', 'plot sales.csv').out}\n"
    assert in_memory == (
        '<skill name="haiku" dir="db/haiku">\nCount syllables.\n</skill>\n\nabout rain\n\n'
    )


@pytest.mark.slow
def test_the_examples_pass_a_strict_type_check(tmp_path):
    # Strict mode reports an ignore that is not needed, so these prove that mistakes are caught.
    mistakes = (
        "skillctl.discovr  # type: ignore[attr-defined]\n"
        "skillctl.discover(precedence='x')  # type: ignore[arg-type]\n"
        "skillctl.skill_prompt(object(), 'x')  # type: ignore[arg-type]\n"
    )
    script = write_tree(tmp_path, {"agent.py": "".join(EXAMPLES) + mistakes}) / "agent.py"
    args = ["--strict", "--follow-imports=silent", f"--cache-dir={tmp_path / 'cache'}", script]
    assert "Success" in python("-m", "mypy", *args, cwd=ROOT)


def test_importing_costs_nothing_and_using_loads_no_command_line(skills):
    write_skill(skills)
    script = (
        "import sys; old = set(sys.modules); import skillctl; print(*set(sys.modules) - old)\n"
        "from skillctl import *; discover().choose('demo', 'on'); print(*sys.modules)"
    )
    imported, used = map(str.split, python("-c", script).splitlines())
    assert imported == ["skillctl"]
    assert not {"typer", "rich", "git", "mcp", "textual"} & set(used)


def test_the_public_names():
    assert all(getattr(skillctl, name).__name__ == name for name in skillctl.__all__)
    assert set(skillctl.__all__) < set(dir(skillctl))
    assert not hasattr(skillctl, "discovr")
    assert isinstance(discover(), skillctl.SkillSource)


def test_a_catalog_reads_bodies_files_and_findings(skills):
    write_tree(write_skill(skills), {"a/b.md": "text", "out": Link("../broken/SKILL.md")})
    write_tree(skills, {"broken/SKILL.md": "no frontmatter"})
    catalog = discover()
    assert names(catalog.skills) == ["demo"]
    assert catalog.body("demo") == "Draw the chart.\n"
    assert catalog.files("demo") == ["a/b.md"]
    assert catalog.read_file("demo", "a/b.md") == "text"
    assert [(f.path, f.severity) for f in catalog.findings] == [
        (str(skills / "broken/SKILL.md"), Severity.ERROR)
    ]
    with pytest.raises(SkillctlError, match="outside the skill's folder"):
        catalog.read_file("demo", "out")
    with pytest.raises(SkillctlError, match="no skill is named dmeo") as caught:
        skillctl.skill_prompt(catalog, "dmeo")
    assert caught.value.hint == "did you mean demo?"


def test_project_and_user_are_a_path_the_usual_one_or_none(project, skills):
    write_skill(skills, "mine")
    write_skill(project / ".agents/skills", "ours")
    write_skill(project / "sub/.claude/skills", "other")
    assert names(discover().skills) == ["ours", "mine"]
    assert names(discover(project=None).skills) == ["mine"]
    assert names(discover(user=False).skills) == ["ours"]
    assert names(discover(project="sub", user=None).skills) == ["other"]
    assert names(discover(project=False, user=project / "sub").skills) == ["other"]
    assert names(discover(project=False, user=False, dirs="sub/.claude/skills").skills) == ["other"]


def test_precedence(project):
    write_skill(project / ".agents/skills", body="project")
    write_skill(project / "tree/.agents/skills", body="workspace")
    assert discover(workspaces=["tree"]).body("demo") == "project"
    assert discover(workspaces=["tree"], precedence="workspace").body("demo") == "workspace"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"precedence": "user"}, "precedence must be 'project' or 'workspace', not 'user'"),
        *(({key: "absent"}, "no such folder") for key in ("project", "user", "dirs", "workspaces")),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(SkillctlError, match=message):
        discover(**arguments)


def test_another_home_takes_nothing_from_the_process(cli, home, skills, choices, monkeypatch):
    other = home.parent / "other"
    write_skill(other / ".agents/skills", "theirs")
    write_skill(skills, "mine")
    write_skill(home / "claude/skills", "by-variable")
    choices(on=["theirs"])
    before = read_tree(home)
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDE_CONFIG_DIR", str(home / "claude"))
        patch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
        catalog = discover(user=other)
        assert (names(catalog.skills), catalog.enabled()) == (["theirs"], ())
        catalog.choose("theirs", "on")
        catalog.choose("theirs", "off", conversation="chat")
    assert read_tree(home) == before
    set_home(monkeypatch, other)
    assert "theirs" in cli("prompt").out
    assert cli("prompt", "--conversation", "chat").out == ""


def test_choices_are_made_and_read_afresh(skills):
    for name in ("a-one", "a-two", "b"):
        write_skill(skills, name)
    catalog = discover()
    assert catalog.state("b") == State(False, None)
    assert catalog.choose("a-*", "on") == dict.fromkeys(["a-one", "a-two"], (True, Scope.GLOBAL))
    catalog.choose(["a-one"], "off", conversation="chat")
    assert names(catalog.enabled()) == ["a-one", "a-two"]
    assert names(catalog.enabled(conversation="chat")) == ["a-two"]
    overridden = catalog.choose("a-one", "on", scope="project", conversation="chat")
    assert overridden == {"a-one": State(False, Scope.CONVERSATION)}
    assert catalog.state("a-one") == State(True, Scope.PROJECT)
    with pytest.raises(SkillctlError, match="choice must be 'on' or 'off' or 'reset'"):
        catalog.choose("b", True)


def test_a_choice_reaches_the_agents_unless_told_not_to(home, skills):
    write_skill(skills)
    settings = write_tree(home, {".codex/config.toml": ""}) / ".codex/config.toml"
    discover().choose("demo", "off", agents=False)
    assert settings.read_text("utf-8") == ""
    discover().choose("demo", "off")
    assert "enabled = false" in settings.read_text("utf-8")
    settings.write_bytes(b"[broken")
    with pytest.raises(SkillctlError, match=r"config\.toml"):
        discover().choose("demo", "on")
    assert discover().state("demo").enabled


def test_findings_are_graded_wherever_they_come_from(skills):
    file = write_skill(skills, description="Plots: charts") / "SKILL.md"
    [finding] = parse_skill(file.read_text("utf-8"), file).findings
    assert (finding.rule, finding.severity) == ("yaml-syntax", Severity.ERROR)
    assert "copilot" in finding.agents
    assert discover().findings == discover().skills[0].findings == (finding,)


@given(st.text(st.characters()) | st.binary() | st.text('-:\n["\ud800 a').map(skill_text))
def test_parsing_never_raises(text):
    skill = parse_skill(text, "memory/demo/SKILL.md")
    assert skill.description or skill.findings[0].severity is Severity.ERROR
    assert bool(skillctl.catalog_prompt([skill])) != skill.skipped
