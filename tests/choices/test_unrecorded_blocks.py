"""A block goes with its choice, also where this machine has no record of writing it."""

import shutil

import pytest

from tests.helpers import CONFIG, STATE, commit, forget_state, git, write_skill, write_tree

pytestmark = pytest.mark.usefixtures("skills")

CLAUDE, CODEX = ".claude/settings.json", ".codex/config.toml"
OTHER_AGENTS = [".factory", ".pi/agent", ".qwen", ".openclaw", ".config/kilo"]


def forget_blocks(home):
    """Delete skillctl's state, but for its records of the copies that stand in for links."""
    copies = {file: file.read_bytes() for file in (home / STATE).rglob("copies.json")}
    forget_state(home)
    write_tree(home, copies)


@pytest.fixture
def run(cli):
    def run(*args):
        result = cli(*args)
        assert result.code == 0, result.text
        return result

    return run


@pytest.fixture
def second_machine(skills, run, home):
    """The settings and the choices have come with dotfiles, and the undo records have not."""
    for folder in OTHER_AGENTS:
        (home / folder).mkdir(parents=True)
    write_tree(home, {CLAUDE: '{\n  "model": "x"\n}\n', CODEX: "# why\nmodel = 'x'\n"})
    run("off", "mine")
    forget_blocks(home)


@pytest.mark.usefixtures("second_machine")
@pytest.mark.parametrize(
    "first", [("on", "mine"), ("sync", "-g"), ("off", "mine"), ("off", "other")]
)
def test_a_block_from_dotfiles_goes_with_its_choice(run, home, verdicts, first):
    run(*first)
    assert "but" not in run("reset", "mine").text
    assert set(verdicts("mine").values()) == {"on"}
    run("reset", "other")
    assert (home / CLAUDE).read_text("utf-8") == '{\n  "model": "x"\n}\n'
    assert (home / CODEX).read_text("utf-8") == "# why\nmodel = 'x'\n"


@pytest.mark.usefixtures("second_machine")
def test_without_its_choice_a_block_comes_back_and_the_first_line_says_so(run, home, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    (home / CONFIG / "skills.json").unlink()
    run("on", "mine")
    first_line = run("reset", "mine").out.splitlines()[0]
    assert ", but still off in claude-code, codex, " in first_line


def test_the_first_line_names_an_agent_that_stays_on(run):
    assert "in this project, but still on in codex" in run("off", "mine", "--project").text


def test_a_block_that_comes_back_with_its_branch_goes(run, project, verdicts):
    commit(project, {".gitignore": "settings.local.json\n"})
    git(project, "switch", "--create", "quiet")
    run("off", "ours")
    commit(project)
    for branch in ("main", "quiet"):
        git(project, "switch", branch)
        run("sync", "--project")
    assert "on" not in verdicts("ours").values()
    run("reset", "ours")
    assert set(verdicts("ours").values()) == {"on"}
    assert "ours" not in (project / CLAUDE).read_text("utf-8")


@pytest.mark.parametrize("between", [("sync", "-g"), ("on", "mine"), ("off", "other")])
@pytest.mark.usefixtures("second_machine")
def test_a_block_that_is_older_than_its_choice_stays(run, home, snapshot, between):
    (home / CONFIG / "skills.json").unlink()
    before = snapshot()
    run("off", "mine")
    run(*between)
    run("reset", "mine", "other")
    assert snapshot() == before
    assert not list((home / STATE / "undo").iterdir())


def test_a_rule_that_off_would_not_write_stays(run, home):
    files = {
        CLAUDE: '{"skillOverrides": {"mine": "off"}}',
        ".config/opencode/opencode.json": '{"permission": {"skill": {"m*": "deny"}}}',
    }
    write_tree(home, {**files, f"{CONFIG}/skills.json": '{"off": ["mine"]}'})
    assert "but still off in claude-code and opencode" in run("reset", "mine").text
    assert {file: (home / file).read_text("utf-8") for file in files} == files


def test_a_projects_reset_leaves_the_global_block(run, home, verdicts):
    run("off", "ours", "--global")
    run("off", "ours", "--project")
    forget_blocks(home)
    run("reset", "ours", "--project")
    assert "on" not in verdicts("ours").values()
    run("reset", "ours", "--global")
    assert set(verdicts("ours").values()) == {"on"}


@pytest.mark.parametrize("scope", ["--global", "--project"])
@pytest.mark.usefixtures("second_machine")
def test_a_block_goes_when_its_skill_is_removed(run, home, tmp_path, verdicts, scope):
    source = write_skill(tmp_path / "source", "new")
    run("add", source, scope)
    run("off", "new", scope)
    shutil.rmtree(home / STATE / "undo")
    run("remove", "new", scope)
    run("add", source, scope)
    assert not {"off", "manual"} & set(verdicts("new").values())


@pytest.mark.usefixtures("second_machine")
def test_a_block_goes_when_its_skill_is_not_on_this_machine(run, home, snapshot):
    shutil.rmtree(home / ".agents/skills/mine")
    shutil.rmtree(home / ".claude/skills/mine", ignore_errors=True)  # If it is a copy.
    run("reset", "mine")
    assert [path for path, data in snapshot().items() if b"mine" in bytes(data)] == []
