"""People's settings files come back as they were, and a broken one is left alone."""

import itertools
import json
import stat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillctl.changes import disk
from tests.helpers import CONFIG, STATE, Link, native, read_tree, write_tree
from tests.needs import needs

pytestmark = pytest.mark.usefixtures("skills")

CLAUDE, CODEX, GEMINI = ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json"
OPENCODE, COPILOT = ".config/opencode/opencode.jsonc", ".copilot/settings.json"

HAND_KEPT = {
    CLAUDE: '{\n  "model": "opus",\n  "skillOverrides": {\n    "other": "off"\n  }\n}\n',
    CODEX: '# mine\nmodel = "o"\n\n[[skills.config]]\nname = "other" # slow\nenabled = false\n'
    "\n# servers\n[mcp_servers.a]\ncommand = 'a'\n",
    GEMINI: '{\n  // mine\n  "skills": {\n    "disabled": [\n      "OTHER", // slow\n'
    '      "\\u0078"\n    ]\n  }\n}\n',
    OPENCODE: '{\n  "permission": {\n    "skill": {\n      "other": "deny", /* slow */\n'
    '      "m*": "ask",\n    },\n  },\n}\n',
    COPILOT: '{"disabledSkills": [ "other" ]} // mine\n',
}
SAVED_AS = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "tabs, no last newline": lambda text: text.replace("  ", "\t").rstrip(),
    "empty": lambda text: "",
    "bare": lambda text: "{\n}" if text[0] == "{" else "\n",
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize("order", [("mine", "other", "ours"), ("ours", "other", "mine")])
def test_reset_gives_back_the_original_bytes(cli, home, snapshot, verdicts, save, order):
    files = {file: save(text) for file, text in HAND_KEPT.items()}
    files[GEMINI] = files[GEMINI].removeprefix("\ufeff")
    write_tree(home, files)
    before = snapshot()
    assert cli("off", "mine").code == cli("on", "other").code == cli("off", "ours").code == 0
    assert set(verdicts("mine").values()) == set(verdicts("ours").values()) == {"off", "manual"}
    assert set(verdicts("other").values()) == {"on"}
    for file, saved in files.items():
        written = (home / file).read_bytes().decode()
        assert written.startswith("\ufeff") == saved.startswith("\ufeff")
        assert "\r" not in saved or "\n" not in written.replace("\r\n", "")
        assert written.count("slow") == saved.count("slow")
    for name in order:
        assert cli("reset", name).code == 0
    assert snapshot() == before


@pytest.mark.parametrize("order", list(itertools.permutations(["mine", "ours", "spare"]))[::2])
def test_files_and_folders_that_were_made_are_removed(cli, snapshot, order):
    before = snapshot()
    cli("off", "ours", "mine", "spare", "-p")
    cli("off", "mine")
    cli("on", "mine", "-p")
    for name in order:
        cli("reset", name, "-p")
    cli("reset", "mine")
    assert snapshot() == before


COMMANDS = st.tuples(
    st.sampled_from(["off", "on", "reset"]),
    st.sampled_from(["mine", "other", "ours", "o*"]),
    st.sampled_from(["-g", "-p", "-gacodex", "-paopencode", "-gaclaude-code", "-pagemini"]),
)


@settings(max_examples=15)
@given(st.lists(COMMANDS, min_size=2, max_size=6), st.permutations(["-g", "-p"]))
@pytest.mark.slow
def test_any_run_of_commands_is_told_truly_and_can_be_undone(cli, home, snapshot, commands, scopes):
    write_tree(home, HAND_KEPT)
    before = snapshot()
    for command in commands:
        told = cli(*command, "--json").json["skills"]
        listed = {skill["name"]: skill["agents"] for skill in cli("list", "--json").json["skills"]}
        for skill in told:
            verdicts = {agent: outcome["verdict"] for agent, outcome in skill["agents"].items()}
            assert verdicts.keys() == set(skill["for_agents"] or listed[skill["name"]])
            assert verdicts.items() <= listed[skill["name"]].items()
    for scope in scopes:
        assert cli("reset", "*", scope).code == 0
    assert snapshot() == before


def test_a_file_of_only_comments_comes_back_as_it_was(cli, home):
    file = home / ".gemini/settings.json"
    write_tree(file.parent, {file.name: "// Nothing yet.\n"})
    cli("off", "*")
    assert "disabled" in file.read_text("utf-8")
    cli("reset", "*")
    assert file.read_text("utf-8") == "// Nothing yet.\n"


def test_an_undetected_agent_is_undetected_again(cli, home, verdicts):
    (home / ".codex").rmdir()
    cli("off", "mine", "--agent", "codex")
    assert verdicts("mine") == dict.fromkeys(verdicts("other"), "on") | {"codex": "off"}
    write_tree(home, {f"{CONFIG}/config.toml": 'agents = ["gemini"]'})
    cli("reset", "mine")
    assert not (home / ".codex").exists()


def test_repeating_a_choice_changes_nothing(cli, snapshot):
    cli("off", "mine", "other", "ours")
    before = snapshot()
    assert cli("off", "mine", "ours", "--json").json["changes"] == []
    assert snapshot() == before


def test_on_after_off_takes_the_edits_back(cli, snapshot):
    before = snapshot()
    cli("off", "mine", "ours")
    cli("on", "mine", "ours")
    assert snapshot() == before


def test_a_block_that_was_there_before_outlasts_reset(cli, home, snapshot):
    write_tree(home, HAND_KEPT)
    before = snapshot()
    assert cli("off", "other", "--json").json["changes"] == []
    assert (
        native("disabledSkills in ~/.copilot/settings.json blocks it") in cli("reset", "other").text
    )
    assert snapshot() == before


def test_a_value_changed_since_is_left_alone(cli, home):
    cli("off", "mine")
    changes = {CLAUDE: ("user-invocable-only", "name-only"), CODEX: ("false", "true")}
    changed = {
        file: (home / file).read_text("utf-8").replace(*pair) for file, pair in changes.items()
    }
    write_tree(home, changed)
    assert cli("reset", "mine").text.count("was changed since") == 2
    assert {file: (home / file).read_text("utf-8") for file in changed} == changed
    assert not (home / GEMINI).exists()


def test_other_changes_made_since_are_kept(cli, home):
    write_tree(home, HAND_KEPT)
    cli("off", "mine")

    def meddle(text):
        return text.replace("{", '{ "theme": 1,', 1) if text[0] == "{" else text + "# later\n[z]\n"

    write_tree(home, {file: meddle((home / file).read_text("utf-8")) for file in HAND_KEPT})
    cli("off", "spare", "-g")
    cli("reset", "mine", "spare", "-g")
    for file, text in HAND_KEPT.items():
        assert (home / file).read_text("utf-8") == meddle(text)


def test_a_file_that_was_made_stays_once_it_holds_something_else(cli, home):
    cli("off", "mine")
    write_tree(home, {GEMINI: '{"skills": {"disabled": ["mine" /* why */]}}'})
    write_tree(home, {COPILOT: '{"disabledSkills": ["mine", "theirs"]}'})
    cli("reset", "mine")
    assert "/* why */" in (home / GEMINI).read_text("utf-8")
    assert (home / COPILOT).read_text("utf-8") == '{"disabledSkills": ["theirs"]}'


@needs("modes")
def test_a_dotfiles_link_and_the_mode_are_kept(cli, home):
    write_tree(home, {"dotfiles/claude.json": "{}", CLAUDE: Link("../dotfiles/claude.json")})
    write_tree(home, {GEMINI: Link("../dotfiles/not-yet.json")})
    target = home / "dotfiles/claude.json"
    target.chmod(0o600)
    cli("off", "mine")
    assert json.loads(target.read_text("utf-8")) == {
        "skillOverrides": {"mine": "user-invocable-only"}
    }
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    cli("reset", "mine")
    assert read_tree(home / "dotfiles") == {"claude.json": b"{}"}
    assert (home / CLAUDE).is_symlink()
    assert (home / GEMINI).is_symlink()


def test_the_undo_record_holds_no_other_setting(cli, home):
    write_tree(home, {CLAUDE: '{"env": {"KEY": "secret"}}', CODEX: 'key = "secret"\n'})
    cli("off", "mine")
    records = read_tree(home / f"{STATE}/undo").values()
    assert [b"secret" in record for record in records] == [False] * 5


@pytest.mark.parametrize(
    ("agent", "file", "text", "cause"),
    [
        ("claude-code", CLAUDE, "{\n// note\n}", "accepts no comments: line 2"),
        ("claude-code", CLAUDE, '{"a": 1,}', "accepts no trailing comma"),
        ("claude-code", CLAUDE, '{"skillOverrides": []}', "skillOverrides must be an object"),
        ("gemini", GEMINI, '{"a": [1, /* b */]}', "accepts no trailing comma"),
        ("gemini", GEMINI, '{"skills": {"disabled": "a"}}', "skills.disabled is not a list"),
        ("codex", CODEX, "model = ", "not valid TOML"),
        ("codex", CODEX, '[[skills.config]]\nname = "a"\n', "needs enabled"),
        ("codex", CODEX, "skills = 1\n", "skills is not"),
        ("opencode", OPENCODE, "[]", "not a JSON object"),
        ("copilot", COPILOT, "{}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_broken_file_is_named_and_the_others_change(cli, home, agent, file, text, cause):
    before = (write_tree(home, {file: text}) / file).read_bytes()
    result = cli("off", "mine", "--json")
    assert result.code == 1
    assert result.err.startswith(f"error: cannot read {home / file}: ")
    assert cause in result.json["error"]["message"]
    assert (home / file).read_bytes() == before
    outcomes = result.json["skills"][0]["agents"]
    assert outcomes.pop(agent)["error"]["code"] == "damaged-file"
    assert [o["verdict"] in ("off", "manual") for o in outcomes.values()] == [True] * 4


def test_reset_finishes_once_a_broken_file_is_repaired(cli, home):
    cli("off", "mine")
    written = (home / COPILOT).read_text("utf-8")
    write_tree(home, {COPILOT: written + "}"})
    assert cli("reset", "mine").code == 1
    write_tree(home, {COPILOT: written})
    assert cli("reset", "mine").code == 0
    assert not (home / COPILOT).exists()


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("writes", range(1, 5))
def test_a_run_that_stops_part_way_can_be_reset(cli, monkeypatch, snapshot, failure, writes):
    before, write, count = snapshot(), disk.write_atomic, itertools.count()

    def failing(path, data):
        if next(count) >= writes:
            raise failure
        write(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(disk, "write_atomic", failing)
        assert cli("off", "ours").code in (1, 130)
    assert cli("reset", "ours").code == 0
    assert snapshot() == before


@pytest.mark.parametrize("link", [".gemini", ".github", ".claude/settings.json", "opencode.json"])
def test_a_projects_link_never_carries_a_write_outside(cli, project, tmp_path, link):
    outside = write_tree(tmp_path / "outside", {"settings.json": "{}"})
    write_tree(project, {link: Link(outside / "settings.json" if "json" in link else outside)})
    result = cli("off", "ours", "--json")
    assert result.code == 1
    assert result.json["error"]["code"] == "outside-project"
    assert len({change["agent"] for change in result.json["changes"]}) == 4
    assert read_tree(outside) == {"settings.json": b"{}"}


def test_nor_does_a_link_that_appears_before_reset(cli, project, tmp_path):
    cli("off", "ours")
    (project / ".gemini").rename(tmp_path / "outside")
    write_tree(project, {".gemini": Link(tmp_path / "outside")})
    before = read_tree(tmp_path / "outside")
    assert cli("reset", "ours").code == 1
    assert read_tree(tmp_path / "outside") == before


def test_agents_can_be_picked_or_left_out(cli, snapshot, verdicts):
    before = snapshot()
    assert cli("off", "mine", "--no-agents", "--json").json["skills"][0]["agents"] == {}
    assert snapshot() == before
    cli("reset", "mine")
    cli("off", "mine", "-a", "codex", "-a", "gemini")
    cli("reset", "mine", "-a", "gemini")
    assert [agent for agent, verdict in verdicts("mine").items() if verdict == "off"] == ["codex"]
    cli("reset", "mine")
    assert snapshot() == before


def test_two_spellings_of_a_settings_file_share_one_record(cli, home, snapshot, monkeypatch):
    write_tree(home.parent, {"alias": Link(home)})
    before = snapshot()
    monkeypatch.setenv("CODEX_HOME", str(home.parent / "alias/.codex"))
    assert cli("off", "mine").code == 0
    monkeypatch.delenv("CODEX_HOME")
    assert cli("on", "mine").code == cli("reset", "mine").code == 0
    assert snapshot() == before


def test_a_file_that_is_saved_during_the_edit_is_not_overwritten(cli, home, monkeypatch):
    write_tree(home, {CODEX: 'model = "old"\n'})
    write = disk.write_atomic

    def save_meanwhile(path, data):
        if path.name == "journal-staging.json":
            write_tree(home, {CODEX: 'model = "new"\n'})
        write(path, data)

    monkeypatch.setattr(disk, "write_atomic", save_meanwhile)
    result = cli("off", "mine", "--agent", "codex")
    assert result.code == 0
    assert (home / CODEX).read_text("utf-8").startswith('model = "new"\n')
    assert 'name = "mine"' in (home / CODEX).read_text("utf-8")
    monkeypatch.setattr(disk, "write_atomic", write)
    assert cli("reset", "mine").code == 0
    assert (home / CODEX).read_text("utf-8") == 'model = "new"\n'
