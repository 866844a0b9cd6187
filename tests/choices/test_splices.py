"""A patch gives a text back exactly, and spells out only what the other text lacks."""

import json

from hypothesis import given
from hypothesis import strategies as st

from skillctl.settingsfile.files import Syntax
from skillctl.settingsfile.splices import TextPatch
from skillctl.state.records import as_record

TOKENS = st.lists(st.sampled_from(['"a"', '"b"', '"c"', "1", "{", "}", ",", "\r\n", "/* d */"]))
TEXTS = st.text("ab\"'\\#/*{},= \r\né", max_size=30)


def stored(old, new, syntax=Syntax.JSONC):
    text = json.dumps(TextPatch.between(old, new, syntax))
    assert as_record(json.loads(text), TextPatch).apply(old) == new
    return text


@given(TEXTS, TEXTS, st.sampled_from(Syntax))
def test_any_text_comes_back_but_only_from_the_other(old, new, syntax):
    stored(old, new, syntax)
    assert TextPatch.between(old, new, syntax).apply(old + " ") is None


@given(TOKENS, TOKENS, TOKENS, TOKENS)
def test_a_value_that_both_texts_have_is_never_spelled_out(one, two, three, four):
    old, new = " ".join([*one, '"SECRET"', *two]), " ".join([*three, '"SECRET"', *four])
    assert "SECRET" not in stored(old, new)


def test_ten_thousand_edits_are_as_many_small_splices():
    old, new = (
        json.dumps({f"skill-{n}": {"key": f"SECRET{n}", "on": on} for n in range(10_000)})
        for on in (True, False)
    )
    assert "SECRET" not in stored(old, new)
    splices = TextPatch.between(old, new, Syntax.JSON).splices
    assert [splice.parts for splice in splices] == [("false",)] * 10_000
