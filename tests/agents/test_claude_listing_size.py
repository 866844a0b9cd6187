"""The size of Claude Code's listing, to the character. The figures are the real program's."""

import pytest

from skillctl.catalog.budget import listing_cost
from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from tests.helpers import write_tree

BUDGET = "SLASH_COMMAND_TOOL_CHAR_BUDGET"
WITHOUT_DESCRIPTION = 6454
"""The built-in skills and `- a: `."""


def cost_of(home, description, more=""):
    text = f"---\nname: a\ndescription: {description}\n{more}\n---\nBody\n"
    write_tree(home, {".claude/skills/a/SKILL.md": text})
    return listing_cost(Snapshot(Env.from_process(), named_agents=["claude-code"]).views[0])


@pytest.mark.parametrize(
    ("description", "room"),
    [
        ("plain", 5),
        ("a—→↔…", 5),
        ("文字ｱ", 5),
        ("e\u0301e\u0301", 2),
        ("😀✅⚠️", 6),
        ("👩\u200d💻🇩🇪", 4),
        ("👍🏽", 2),
        ("हिन्दी", 5),
        ("ภาษาไทยที่", 8),
    ],
)
def test_the_smallest_budget_that_keeps_every_description(home, monkeypatch, description, room):
    monkeypatch.setenv(BUDGET, str(WITHOUT_DESCRIPTION + room))
    assert not cost_of(home, description).over_budget
    monkeypatch.setenv(BUDGET, str(WITHOUT_DESCRIPTION + room - 1))
    assert cost_of(home, description).over_budget


@pytest.mark.parametrize(
    ("description", "more", "sent"),
    [
        ("Hi.", "when_to_use: [a, b, [c, d], 3]", "Hi. - a,b,c,d,3"),
        ("Hi.", "when_to_use: {a: b}", "Hi. - [object Object]"),
        ("Hi.", "when_to_use: 1.0", "Hi. - 1"),
        ("Hi.", "when_to_use: []", "Hi."),
        ("a\u200db ⚠️ 👩\u200d💻", "", "a b ⚠️ 👩\u200d💻"),
        ("x" * 1536, "", "x" * 1536),
        ("x" * 1537, "", "x" * 1535 + "…"),
        ("😀" * 900, "", "😀" * 767 + "\ufffd…"),
    ],
    ids=["list", "mapping", "number", "empty", "joiner", "longest", "too-long", "two-units"],
)
def test_the_text_of_an_entry(home, description, more, sent):
    (entry,) = cost_of(home, description, more).entries.values()
    assert entry.wanted == f"- a: {sent}\n"
