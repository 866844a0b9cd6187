import pytest

from skillctl.skillfile.needs import find_needs
from skillctl.skillfile.reader import parse_bytes
from tests.helpers import skill_text


def needs(known=(), **fields):
    skill = parse_bytes(skill_text("a", **fields).encode(), "a/SKILL.md")
    return [need.name for need in find_needs(skill, known)]


@pytest.mark.parametrize(
    "body",
    [
        "REQUIRED SUB-SKILL: Use kit:b",
        "- **REQUIRED SUB-SKILL:** Use kit:b, then run `make`.",
        "**Required skill**: `b`",
        "REQUIRED SUB-SKILL: Use b.",
        "**REQUIRED BACKGROUND:** You MUST understand kit:b first.",
        "## Required skills\r\n\r\n- **kit:b** sets things up\r\n",
        "This requires the `b` skill.",
        "Read [this](../b/SKILL.md) first.",
        "Read `../../other/b/SKILL.md`.",
        "> **PREREQUISITE:** Read `../b/SKILL.md` for the flags. If it is missing, stop.",
        "You MUST read [the rules](../b/SKILL.md) first.",
        "Read [the rules for logging in](../b/SKILL.md).",
        "You must read the shared rules in `../b/SKILL.md`.",
        "Before you start, read [the house rules](../b/SKILL.md).",
        "You MUST read these files:\n\n1. [Style](style.md)\n2. [The rules](../b/SKILL.md)",
        "**动手前 MUST 用工具读取 [`../b/SKILL.md`](../b/SKILL.md)，里面有规则**",
        "请先阅读[共同规则](../b/SKILL.md)。",
        "## Prerequisites\n\n- [b](../b/SKILL.md)",
    ],
)
def test_words_that_can_only_mean_a_skill(body):
    assert needs(body=body) == ["b"]


@pytest.mark.parametrize(
    "body",
    [
        "See [notes](../b/notes.md).",
        "```sh\npython ${CLAUDE_SKILL_DIR}/../b/scripts/go.py\n```",
        "Run ${CLAUDE_PLUGIN_ROOT}/skills/b/go.sh",
        "Run ~/.claude/skills/b/go.sh",
        "Run a `/b` session.",
        "Invoke the b skill.",
        "> **PREREQUISITE:** Load these first: `b`",
    ],
)
def test_words_that_count_only_for_a_known_skill(body):
    assert needs(body=body) == []
    assert needs(["b"], body=body) == ["b"]


@pytest.mark.parametrize(
    "body",
    [
        "For tables, see the b skill.",
        "For tables, see [b](../b/SKILL.md).",
        "If nothing is set up, read\n[b](../b/SKILL.md) first.",
        "You must not read [the old rules](../b/SKILL.md).",
        "You must read the input, unlike [the other one](../b/SKILL.md).",
        "Other tools:\n\n- [Read tables](../b/SKILL.md)",
        "如果登录失败，先阅读[共同规则](../b/SKILL.md)。",
        "先阅读输入。表格另有[一个技能](../b/SKILL.md)。",
        "Versions must match, as in [b](../b/SKILL.md).",
        "## Related skills\n\n- Read [b](../b/SKILL.md) and [its notes](../b/notes.md)",
        "Good: `REQUIRED SUB-SKILL: Use kit:b`",
        "```\nREQUIRED SUB-SKILL: Use kit:b\n```",
        "Do not invoke the `b` skill.",
        "Optionally run the `/b` skill.",
        "Run `b` to build it.",
        "Read ../../b/notes.md and ../a/SKILL.md.",
    ],
)
def test_a_mention_or_an_example_is_no_need(body):
    assert needs(["a", "b"], body=body) == []


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ("metadata:\n  openclaw:\n    requires:\n      bins: [c]\n      skills: [b]\n", ["b"]),
        ("requires: [skill:b, git]\n", ["b"]),
        ("dependencies: c, numpy\n", ["c"]),
    ],
)
def test_the_frontmatter_may_list_them(extra, expected):
    assert needs(["c"], extra=extra) == expected


@pytest.mark.parametrize("folder", ["My_Skill", "翻译"])
def test_a_known_folder_may_have_any_name(folder):
    assert needs([folder], body=f"Read ../{folder}/notes.md") == [folder]
