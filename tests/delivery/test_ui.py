import json
from contextlib import asynccontextmanager

import pytest

from skillctl.cli import options
from skillctl.cli.ui.app import SkillsApp
from tests.helpers import native, write_skill, write_tree

pytestmark = pytest.mark.anyio


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.app.workers.wait_for_complete()
        await self.pilot.pause()

    def lines(self, selector):
        widget = self.app.screen.query_one(selector)
        lines = (widget.render_line(y).text for y in range(widget.size.height))
        return [" ".join(line.split()) for line in lines if line.strip()]

    def text(self, selector):
        return " ".join(self.lines(selector))

    def highlighted(self):
        widget = self.app.query_one("SkillTable")
        lines = map(widget.render_line, range(widget.size.height))
        return [line.text.split()[1] for line in lines if any(part.style.reverse for part in line)]

    def row(self, name):
        return next(line for line in self.lines("SkillTable") if line.split()[1:2] == [name])


@asynccontextmanager
async def screen(size=(80, 24), touch_agents=True, conversation=None):
    app = SkillsApp(options.snapshot(options.Where(conversation)), touch_agents=touch_agents)
    async with app.run_test(size=size) as pilot:
        await pilot.pause()
        yield Driver(pilot)


def state(cli, *args):
    return tuple(cli("list", "--json", *args).json["skills"][0]["state"].values())


async def test_rows_show_choices_costs_tools_and_warnings(home, skills, choices):
    (home / ".copilot").mkdir()
    write_skill(skills, description="Plots: charts", extra="allowed-tools: Read Grep\n")
    write_skill(skills, "z" * 64)
    choices(on=["demo"])
    choices("project", off=["demo"])
    async with screen() as ui:
        assert ui.lines("SkillTable")[:5] == [
            "Tokens in Tokens",
            "State Skill every request when used Loaded by",
            "off demo 4 3 turned off in this …",
            'copilot skips it: unquoted ": " in description',
            "on " + "z" * 64,
        ]
        assert "turned off in this project; turned on globally (not in" in ui.text("#detail")
        assert "asks to use without your approval: Read, Grep" in ui.lines("#detail")
        assert 'copilot skipped unquoted ": " in description' in ui.lines("#detail")


async def test_space_turns_off_and_shows_each_agents_outcome(home, skills):
    write_skill(skills)
    settings = write_tree(home, {".codex/config.toml": "# mine\n"}) / ".codex/config.toml"
    async with screen() as ui:
        await ui.press("space")
        assert ui.row("demo").startswith("off ")
        assert (
            ui.text("#total") == "1 skill, 1 turned off Estimated tokens in every request: codex 0"
        )
        assert native("~/.codex/config.toml") in ui.text("#detail")
        assert "enabled = false" in settings.read_text("utf-8")
        await ui.press("space")
        assert ui.row("demo").startswith("on ")
    assert settings.read_text("utf-8") == "# mine\n"


async def test_a_chooses_for_one_agent_at_a_time(cli, home, skills):
    write_skill(skills)
    write_tree(home, {".codex/config.toml": "", ".gemini/settings.json": "{}"})
    async with screen() as ui:
        await ui.press("a")
        assert "switching for codex" in ui.text("#total")
        await ui.press("space")
        assert ui.row("demo").startswith("off ")
        await ui.press("a")
        assert ui.row("demo").startswith("on ")
        await ui.press("a")
        assert ui.row("demo").startswith("mixed ")
    assert cli("list", "--json").json["skills"][0]["agents"] == {"codex": "off", "gemini": "on"}


@pytest.mark.parametrize(
    ("globally", "in_project"),
    [({"off": ["demo"]}, {}), ({}, {"off": ["demo"]}), ({"off": ["demo"]}, {"off": ["demo"]})],
)
async def test_space_switches_whichever_scope_has_it_off(skills, choices, globally, in_project):
    write_skill(skills)
    choices(**globally)
    choices("project", **in_project)
    async with screen() as ui:
        for word in ("on ", "off ", "on "):
            await ui.press("space")
            assert ui.row("demo").startswith(word)


async def test_each_scope_has_its_key(cli, skills):
    write_skill(skills)
    async with screen(conversation="chat", size=(140, 30)) as ui:
        await ui.press("G", "p", "o")
        assert ui.row("demo").endswith("turned on in this conversation")
    assert state(cli) == (False, "project")
    assert state(cli, "--conversation", "chat") == (True, "conversation")


async def test_a_cloned_projects_on_is_confirmed_first(cli, project, choices):
    write_skill(project / ".agents/skills")
    choices("project", on=["demo"])
    async with screen() as ui:
        assert "until this project is trusted" in ui.text("#detail")
        await ui.press("o")
    assert state(cli) == (True, "project")


async def test_no_agents(home, skills):
    write_skill(skills)
    (home / ".codex").mkdir()
    async with screen(touch_agents=False) as ui:
        await ui.press("g")
        assert ui.row("demo").startswith("off ")
    assert not list((home / ".codex").iterdir())


async def test_the_filter_takes_every_letter_and_changes_nothing(skills, choices):
    write_skill(skills, "alpha", description="Signs with gpg.")
    write_skill(skills, "beta")
    write_skill(skills, "gpg-keys")
    file = choices()
    async with screen() as ui:
        await ui.press("/", "g", "p", "g", "q")
        assert "No skill matches" in ui.text("#detail")
        await ui.press("backspace", "enter")
        assert [line.split()[1] for line in ui.lines("SkillTable")[2:]] == ["gpg-keys", "alpha"]
        assert ui.text("#filter") == "/ gpg 2 matches · esc clears"
        assert json.loads(file.read_text("utf-8")) == {}
        await ui.press("o")
        await ui.press("escape")
        assert len(ui.lines("SkillTable")) == 5
        assert ui.text("#detail").startswith("gpg-keys ")
        assert "turned on globally" in ui.lines("#detail")


async def test_moving_sorting_and_reloading_a_long_list(skills):
    for number in range(60):
        write_skill(skills, f"s{number:02}", body="word " * 99 * (number == 7))
    async with screen() as ui:
        await ui.press("end", "up")
        assert ui.lines("SkillTable")[-1].startswith("on s59 ")
        assert ui.highlighted() == ["s58"]
        assert ui.text("#detail").startswith("s58 ")
        write_skill(skills, "new")
        await ui.press("r")
        assert "61 skills" in ui.text("#total")
        assert ui.text("#detail").startswith("s58 ")
        await ui.press("s")
        assert ui.lines("SkillTable")[2].startswith("on s07 ")
        await ui.pilot.click("SkillTable", offset=(4, 4))
        await ui.press()
        assert ui.text("#detail").startswith("s00 ")


async def test_a_skills_text_stays_text(cli, skills):
    text = (
        '---\nname: "[/x]\\e[2J"\ndescription: "[b]b[/b] \\u202e"\n---\n[@click=quit]\x1b]0;t\x07'
    )
    write_tree(skills, {"odd/SKILL.md": text})
    async with screen(size=(80, 50)) as ui:
        assert ui.row("[/x]\\x1b[2J")
        assert "[b]b[/b] \\u202e" in ui.lines("#detail")
        await ui.press("enter", "space", "g")
        assert "[@click=quit]\\x1b]0;t\\x07" in ui.lines("#reader")
        await ui.press("q")
        assert ui.row("[/x]\\x1b[2J")
    assert state(cli) == (False, None)


async def test_failures_are_shown_and_the_screen_stays(home, skills, choices, monkeypatch):
    write_skill(skills)
    file = choices()
    monkeypatch.chdir(home)
    async with screen() as ui:
        await ui.press("p")
        assert "error: there is no project here" in ui.text("#detail")
        file.write_bytes(b"{")
        await ui.press("space")
        assert "it is not valid JSON" in ui.text("#detail")
    assert file.read_text("utf-8") == "{"


async def test_with_no_skills_every_key_is_harmless(project):
    async with screen() as ui:
        await ui.press("enter", "space", "p", "v", "s", "down", "end", "pagedown")
        assert "No skills found" in ui.text("#detail")


@pytest.mark.parametrize(("key", "code"), [("q", 0), ("ctrl+c", 130)])
async def test_quitting_finishes_the_changes_first(cli, skills, key, code):
    write_skill(skills)
    async with screen() as ui:
        await ui.press("G", "g", key)
    assert ui.app.return_code == code
    assert state(cli) == (False, "global")


def test_with_no_terminal_it_refuses(cli):
    result = cli("ui")
    assert result.code == 1
    assert result.out == ""
    assert result.err.startswith("error: skillctl ui needs a terminal\nhint: ")


async def test_a_name_wider_than_the_screen_is_not_cut(skills):
    name = "a" * 40 + "字" * 30
    write_skill(skills, name)
    async with screen() as ui:
        assert "".join(ui.lines("SkillTable")[2:4]) == f"on {name}"


async def test_help_names_the_keys_and_changes_nothing(cli, skills):
    write_skill(skills)
    async with screen() as ui:
        await ui.press("?", "g")
        assert "p, g Turn it off in the project, or globally" in ui.lines("#reader")
        await ui.press("?")
        assert ui.row("demo")
    assert state(cli) == (False, None)


async def test_list_agents_ui_and_add_give_one_total_that_falls(cli, home, skills, tmp_path):
    async def total():
        (tokens,) = cli("list", "--json").json["totals"].values()
        assert cli("agents", "--json").json["agents"][0]["catalog"]["tokens"] == tokens
        assert str(tokens) in cli("agents").out.splitlines()[2].split()
        for args in ([], ["--agent", "gemini"], ["new"]):
            assert f"tokens in every request: gemini {tokens}" in cli("list", *args).text
        async with screen() as ui:
            assert ui.text("#total").endswith(f"gemini {tokens}")
        return tokens

    (home / ".gemini").mkdir()
    write_skill(skills, "old")
    added = cli("add", write_skill(tmp_path / "source", "new"), "--json").json
    before = await total()
    assert added["totals"] == {"gemini": before}
    cli("off", "old")
    assert 0 < await total() < before
