"""The TOML editor changes lists of tables and plain values, and nothing else."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillctl.settingsfile import toml

RULE = '[[skills.config]]\nname = "{}"\nenabled = false\n'
PARTS = [
    RULE.format("one"),
    "[[ skills . \"config\" ]]  # mine\n  path = 'C:\\a#b'\n\n  enabled = true # why\n",
    "# about servers\n[servers.a]\nargs = [\n  [1],\n]\n",
    "[skills]\nmax_context_tokens = 1_000\n",
    "# a note\n",
    "\n",
]


def edited(text, change):
    wanted = tomllib.loads(text)
    change(wanted.setdefault("skills", {}).setdefault("config", []))
    result = toml.rewrite(text, wanted)
    assert tomllib.loads(result).get("skills", {}).get("config", []) == wanted["skills"]["config"]
    return result


def add(name):
    return lambda rules: rules.append({"name": name, "enabled": False})


@given(st.lists(st.sampled_from(PARTS), unique=True), st.text(max_size=6), st.booleans(), st.data())
def test_adding_then_removing_gives_the_original_text(parts, name, crlf, data):
    text = "".join(parts)
    text = text.rstrip("\n") if data.draw(st.booleans()) else text
    text = text.replace("\n", "\r\n") if crlf else text
    added = edited(text, add(name))
    assert edited(added, list.pop) == text
    assert "\r\n" not in text or "\n" not in added.replace("\r\n", "")


def test_a_new_block_goes_below_the_last_and_above_the_next_tables_comment():
    rest = "\n# servers\n[servers.a]\n"
    result = edited(RULE.format("a") + rest, add("b"))
    assert result == RULE.format("a") + "\n" + RULE.format("b") + rest


def test_a_changed_value_keeps_its_comment():
    text = "[[skills.config]]\nname='a'\nenabled  = false  # slow\n"
    assert edited(text, lambda rules: rules[0].update(enabled=True)) == text.replace(
        "false", "true"
    )


def test_a_dropped_block_leaves_its_comments():
    text = '[[skills.config]]\nname = "a#"  # slow\n# really\nenabled = false\n\n# next\n[x]\n'
    assert edited(text, list.clear) == "# slow\n# really\n\n# next\n[x]\n"


@pytest.mark.parametrize(
    "text",
    [
        "# top\n[skills]\nconfig = []  # none\n",
        '# top\nskills.config = [{ name = "a", enabled = false }]\n',
        '# top\n[skills]\nconfig = [\n  { name = "a", enabled = false },  # why\n]\n',
        "# top\nskills = { max_context_tokens = 5 }\n",
        "# top\nskills.max_context_tokens = 5\n",
        '# top\nnote = """\n[[skills.config]]\n"""\n',
    ],
)
def test_other_spellings_of_the_list(text):
    result = edited(text, add("b"))
    assert result.startswith("# top\n")
    assert result.count("#") == text.count("#")


def with_plugin(text, table):
    wanted = tomllib.loads(text)
    wanted.setdefault("plugins", {}).pop("kit@shop", None)
    wanted["plugins"] |= {} if table is None else {"kit@shop": table}
    result = toml.rewrite(text, wanted)
    assert tomllib.loads(result).get("plugins", {}) == wanted["plugins"]
    return result


@given(st.lists(st.sampled_from(PARTS), unique=True), st.booleans(), st.booleans())
def test_a_table_comes_and_goes_with_its_only_value(parts, crlf, unfinished):
    text = "".join(parts).rstrip("\n") if unfinished else "".join(parts)
    text = text.replace("\n", "\r\n") if crlf else text
    assert with_plugin(with_plugin(text, {"enabled": False}), None) == text


@pytest.mark.parametrize(
    "text",
    [
        '[plugins."kit@shop"]\nenabled = true # why\n\n[x]\n[plugins."other@shop"]\n',
        "[plugins]\r\n'kit@shop'.enabled = true\r\n",
        'plugins = {"kit@shop" = {enabled = true}} # why\n',
    ],
)
def test_a_plain_value_changes_where_it_is_written(text):
    assert with_plugin(text, {"enabled": False}) == text.replace("true", "false")


def test_an_empty_table_stays_when_its_added_value_goes():
    text = '[plugins."kit@shop"]\n\n# next\n[x]\n'
    assert with_plugin(with_plugin(text, {"enabled": False}), {}) == text


def test_a_list_and_a_value_change_together():
    wanted = tomllib.loads(RULE.format("a") + '[plugins."kit@shop"]\nenabled = false\n')
    assert tomllib.loads(toml.rewrite("# mine\n", wanted)) == wanted
