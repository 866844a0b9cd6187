"""Hermes's switch, and with it the editing of YAML."""

import random

import pytest

from skillctl.errors import SkillctlError
from skillctl.settingsfile.files import SettingsFile, Syntax, parse_settings, rewrite_settings
from tests.helpers import HERMES, skill_text, write_skill, write_tree

SECRET = "sk-made-up-1234"
LAYOUTS = {
    "": "skills:\n  disabled:\n    - a\n",
    "# only this": "# only this\nskills:\n  disabled:\n    - a",
    "---\nx: { b: null }\r\n": None,
    "---\n# nothing\n": None,
    "name: café 📈\nskills:\n    disabled:\n        - 'old'  # gone\n\n# end\n": (
        "name: café 📈\nskills:\n    disabled:\n        - 'old'  # gone\n        - a\n\n# end\n"
    ),
    "skills:\r\n  disabled:\r\n  - old\r\nx: 1\r\n": (
        "skills:\r\n  disabled:\r\n  - old\r\n  - a\r\nx: 1\r\n"
    ),
    "skills:  # mine\n  # later\n": "skills:  # mine\n  disabled:\n    - a\n  # later\n",
    "skills:\n  disabled: []  # none\n": "skills:\n  disabled: [a]  # none\n",
    "skills:\n  disabled: ~\n": "skills:\n  disabled: [a]\n",
    "skills: {}\n": "skills: {disabled: [a]}\n",
    "skills: {disabled: }\n": None,
    "{skills: {disabled: [old, ]}}": "{skills: {disabled: [old, a, ]}}",
    "skills:\n  disabled: [\n    old,  # why\n    older  # too\n  ]\n": None,
    "skills:\n  note: |\n    # it's text\n\nx: 2026-01-02\n1: .nan\n": None,
    "base: &b {x: 1}\nskills:\n  other: *b\n": None,
    "\ufeff  x: 1\n": None,
}


@pytest.fixture
def config(home):
    for name in "abc":
        write_skill(home / HERMES / "skills", name)
    return home / HERMES / "config.yaml"


@pytest.fixture
def choose(cli):
    def run(verb, *names):
        result = cli(verb, *names, "--global", "--agent", "hermes")
        assert result.code == 0, result.text
        return result

    return run


def turned_off(cli):
    skills = cli("list", "--agent", "hermes", "--json").json["skills"]
    return {skill["name"] for skill in skills if skill["agents"]["hermes"] == "off"}


@pytest.mark.parametrize(("before", "after"), LAYOUTS.items(), ids=range(len(LAYOUTS)))
def test_off_adds_only_the_name_and_reset_gives_back_the_bytes(before, after, config, choose, cli):
    config.write_bytes(before.encode())
    choose("off", "a")
    assert after in (None, config.read_bytes().decode())
    choose("off", "b", "c")
    assert turned_off(cli) == {"a", "b", "c"}
    for left, name in ((2, "b"), (1, "a"), (0, "c")):
        choose("reset", name)
        assert len(turned_off(cli)) == left
    assert config.read_bytes() == before.encode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("skills:\n  disabled:\n  - a  # why\n  - b\n", "skills:\n  disabled:\n  # why\n  - b\n"),
        ("skills:\n  disabled:\n    - ' a'\nx: 1\n", "skills:\n  disabled: []\nx: 1\n"),
        ("skills: {disabled: [a, b, a]}\n", "skills: {disabled: [b]}\n"),
        ("skills:\n  disabled: a\n", "skills: {}\n"),
    ],
)
def test_on_lifts_the_users_own_block_until_reset(before, after, config, choose):
    config.write_bytes(before.encode())
    choose("on", "a")
    assert config.read_bytes() == after.encode()
    choose("reset", "a")
    assert config.read_bytes() == before.encode()


def test_on_lifts_a_block_by_folder(config, choose, cli):
    write_tree(config.parent / "skills/folder", {"SKILL.md": skill_text("named")})
    config.write_bytes(b"skills: {disabled: [folder]}\n")
    assert turned_off(cli) == {"named"}
    choose("on", "named")
    assert turned_off(cli) == set()


def test_reset_keeps_what_was_written_since(config, choose):
    config.write_bytes(b"# mine\nx: 1\n")
    choose("off", "a")
    config.write_bytes(config.read_bytes() + b"y: 2  # new\n")
    choose("reset", "a")
    assert config.read_bytes() == b"# mine\nx: 1\ny: 2  # new\n"


@pytest.mark.parametrize(
    "text",
    [
        f"key: {SECRET}\nskills:\n  disabled: [old]  # {SECRET}\n",
        f"skills: {{note: it's {SECRET}, disabled: [old], key: '{SECRET}'}}\n",
        f"skills: {{disabled: [a], url: 'https://u:{SECRET}@host/#x'}}\n",
        f"key: {SECRET}: [\n",
        f"key: !{SECRET} x\n",
        f"key: !!int {SECRET}\n",
        f"key: *{SECRET}\n",
    ],
)
def test_no_other_value_is_printed_or_stored(text, config, cli, tmp_path):
    config.write_bytes(text.encode())
    for verb in ("on", "off", "reset"):
        for flags in (["--dry-run"], ["--dry-run", "--json"], []):
            assert SECRET not in cli(verb, "a", "--global", "--agent", "hermes", *flags).text
        files = (path for path in tmp_path.rglob("*") if path.is_file())
        assert [path for path in files if SECRET.encode() in path.read_bytes()] == [config]
    assert config.read_bytes() == text.encode()


@pytest.mark.parametrize(
    "text",
    [
        "skills: [\n",
        "- a list\n",
        "x: 1\n---\ny: 2\n",
        "loop: &a [*a]\n",
        "skills:\n  disabled: old\n",
        "shared: &s [old]\nskills:\n  disabled: *s\n",
        "skills:\n  disabled: &s [old]\nshared: *s\n",
        "l0: &l0 [x]\n" + "".join(f"l{n + 1}: &l{n + 1} [*l{n}, *l{n}]\n" for n in range(40)),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_edited_safely_is_named_and_kept(text, config, cli):
    config.write_bytes(text.encode())
    assert "config.yaml" in cli("off", "a", "--global", "--agent", "hermes").text
    assert config.read_bytes() == text.encode()
    assert turned_off(cli) == set()


def test_any_names_can_be_added_and_removed_in_any_layout(tmp_path):
    names = ["a", "no", "1.0", "null", "a: b", "#x", "it's", 'q"', "-", "é📈", "a\nb", "[", "\x85"]
    file, chance = SettingsFile(tmp_path / "config.yaml", Syntax.YAML), random.Random(1)
    for text in (layout.removeprefix("\ufeff") for layout in LAYOUTS):
        edited = text
        for _ in range(30):
            settings = parse_settings(file, edited)
            listed = chance.sample(names, chance.randrange(5))
            wanted = {**settings, "skills": {**(settings.get("skills") or {}), "disabled": listed}}
            try:
                edited = rewrite_settings(file, edited, wanted)
            except SkillctlError:
                pytest.fail(f"cannot put {listed} in {edited!r}")
            assert parse_settings(file, edited)["skills"]["disabled"] == listed


def test_it_gets_no_link_where_it_reads_the_shared_folder(config, cli, tmp_path):
    config.write_bytes(b"skills:\n  external_dirs: [~/.agents/skills]\n")
    assert cli("add", write_skill(tmp_path / "source"), "--global", "--agent", "hermes").code == 0
    assert not (config.parent / "skills/demo").exists()
    skills = cli("list", "--agent", "hermes", "--json").json["skills"]
    assert {skill["name"]: skill["agents"]["hermes"] for skill in skills}["demo"] == "on"
