"""Claude Code's `skillOverrides`: subfolders, built-in skills and files that it ignores."""

import json
from hashlib import sha256

import pytest

from tests.helpers import STATE, git, native, skill_text, write_skill, write_tree

USER = SHARED = ".claude/settings.json"
LOCAL = ".claude/settings.local.json"


@pytest.fixture
def choose(cli):
    def run(*args):
        result = cli(*args, "--agent", "claude-code", "--json")
        found = result.json["skills"][0]["agents"]["claude-code"]
        return found["verdict"], found["reason"]

    return run


@pytest.fixture
def verdict_in(cli):
    def ask(folder):
        folder.mkdir(parents=True, exist_ok=True)
        shown = cli("-C", folder, "show", "demo", "--agent", "claude-code", "--json")
        return shown.json["skill"]["agents"]["claude-code"]

    return ask


def test_a_projects_choices_hold_in_its_subfolders(home, project, choose, verdict_in):
    write_skill(home / ".claude/skills")
    choose("off", "demo", "--project")
    assert verdict_in(project / "below") == "manual"
    choose("off", "demo", "--global")
    choose("on", "demo", "--project")
    assert verdict_in(project / "below") == "on"


def test_on_outranks_the_start_folders_own_settings(home, project, choose):
    write_skill(home / ".claude/skills")
    write_tree(project / "below", {LOCAL: '{"skillOverrides": {"demo": "off"}}'})
    assert choose("-C", project / "below", "on", "demo", "--project") == ("on", None)


def test_off_reaches_a_skill_that_waits_for_a_path(home, choose):
    write_skill(home / ".claude/skills", extra="paths: src/**\n")
    assert choose("off", "demo", "--global") == ("manual", None)
    assert choose("on", "demo", "--global")[0] == "conditional"


def test_a_worktrees_choice_leaves_the_main_checkout_alone_and_says_so(home, project, choose):
    write_skill(home / ".claude/skills")
    write_tree(project, {".git/worktrees/tree/commondir": "../..\n"})
    tree = write_tree(project.parent / "tree", {".git": f"gitdir: {project}/.git/worktrees/tree"})
    why = "in a subfolder of this worktree it reads the main checkout's settings"
    assert choose("-C", tree, "off", "demo", "--project") == ("manual", why)
    assert not (project / ".claude").exists()


@pytest.mark.parametrize(
    ("folder", "extra", "scope"),
    [
        ("project/.claude/skills/code-review", "", "--global"),
        ("project/.claude/skills/claude-api", "", "--project"),
        ("project/below/.claude/skills/simplify", "", "--project"),
        ("home/.claude/skills/verify", "paths: src/**\n", "--global"),
    ],
)
def test_off_never_hides_a_built_in_skill(folder, extra, scope, project, cli):
    write_tree(project.parent / folder, {"SKILL.md": skill_text(extra=extra)})
    (project / "below").mkdir(exist_ok=True)
    result = cli("-C", "below", "off", "demo", scope, "--agent", "claude-code", "--json")
    assert result.json["changes"] == []


def test_a_skill_that_replaces_a_built_in_one_can_go_off(project, choose):
    write_skill(project / ".claude/skills", "code-review")
    assert choose("off", "code-review", "--project") == ("manual", None)
    choose("reset", "code-review", "--project")
    why = "its setting would also hide the built-in skill code-review"
    assert choose("off", "code-review", "--global") == ("on", why)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('{"model": 5}', "model must be a string"),
        ('{"skillOverrides": {"old": false}}', "skillOverrides.old must be"),
        ('{"model": "opus",}', "no trailing comma"),
    ],
)
@pytest.mark.usefixtures("project")
def test_a_file_that_it_ignores_is_reported_and_never_rewritten(text, fault, home, cli, choose):
    write_skill(home / ".claude/skills")
    write_tree(home, {USER: text})
    assert fault in cli("list", "--json").json["warnings"][0]["message"]
    refused = cli("off", "demo", "--global", "--json")
    assert refused.code == 1
    assert "Claude Code ignores the whole file" in refused.json["error"]["message"]
    assert (home / USER).read_text("utf-8") == text
    assert choose("off", "demo", "--project") == ("manual", None)


BEFORE = '{\r\n\t"model" : "opus"\r\n}'
AFTER = (
    '{\r\n\t"model" : "opus",\r\n\t"skillOverrides": {\r\n'
    '\t\t"code-review": "user-invocable-only",\r\n\t\t"reviewer": "user-invocable-only"\r\n\t}\r\n}'
)
RECORD = (
    '{"version": 1, "agent": "claude-code", "file": {"path": "ROOT/.claude/settings.json", '
    '"syntax": "json", "in_project": true, "seed": ""}, "entries": ['
    '["ROOT", "code-review", false, [[], "skillOverrides", null, {}, null, true]], '
    '["ROOT", "code-review", false, '
    '[["skillOverrides"], "code-review", null, "user-invocable-only", null, false]], '
    '["ROOT", "code-review", false, '
    '[["skillOverrides"], "reviewer", null, "user-invocable-only", null, false]]], "created": [], '
    '"rewind": ["cdb8f2cd8dc5a14ab777c3146bc8368d29fd9c907849caa5b7b20d24b2323861", 20, 125, ""]}'
)


@pytest.mark.parametrize("between", [(), ("sync", "--project"), ("on", "code-review", "--project")])
def test_what_the_first_release_wrote_resets_byte_for_byte(between, home, project, cli):
    """It set both the name and the folder, and only in the shared file."""
    write_tree(
        project,
        {
            ".claude/skills/reviewer/SKILL.md": skill_text("code-review"),
            ".skillctl/skills.json": json.dumps({"version": 1, "on": [], "off": ["code-review"]}),
            SHARED: AFTER.encode(),
        },
    )
    digest = sha256(bytes(project / SHARED)).hexdigest()[:32]
    record = f"{STATE}/undo/{digest}.json"
    write_tree(
        home,
        {
            record: RECORD.replace(
                "ROOT/.claude/", json.dumps(native(f"{project}/.claude/"))[1:-1]
            ).replace('"ROOT"', json.dumps(str(project)))
        },
    )
    if between:
        assert cli(*between).code == 0
    assert cli("reset", "code-review", "--project").code == 0
    assert (project / SHARED).read_bytes() == BEFORE.encode()
    assert not (project / LOCAL).exists()
    assert not (home / record).exists()


def test_outside_git_a_projects_choice_says_where_it_holds(home, tmp_path, choose):
    write_skill(home / ".claude/skills")
    (folder := tmp_path / "plain").mkdir()
    why = "outside a git repository, this holds only when it is started in this folder"
    assert choose("-C", folder, "off", "demo", "--project") == ("manual", why)
    assert choose("-C", folder, "on", "demo", "--project") == ("on", None)


def test_the_remedy_for_a_choice_outside_git_works(home, tmp_path, choose, verdict_in):
    write_skill(home / ".claude/skills")
    (folder := tmp_path / "plain").mkdir()
    choose("-C", folder, "off", "demo", "--project")
    git(folder, "init", "--quiet")
    choose("-C", folder, "off", "demo", "--project")
    assert verdict_in(folder / "below") == "manual"
