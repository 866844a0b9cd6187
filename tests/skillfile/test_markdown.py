import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillctl.skillfile.markdown import code_blocks, region_at

PIECES = ["a", " ", "\n", "\n\n", "`", "``", "```", "~~~", "    ", "\t", "<!--", "-->", "- ", "> "]


@pytest.mark.parametrize(
    ("body", "region"),
    [
        ("`one` HERE `two`", "prose"),
        ("one `HERE`", "code span"),
        ("```\nHERE\n```", "code block"),
        ("1. Run:\n\n   ~~~\n   HERE\n   ~~~", "code block"),
        ("Run:\n\n    HERE", "code block"),
        ("<!-- HERE -->", "comment"),
        ("<example>\n```sh\nls\n\nHERE\n```\n</example>", "code block"),
        ("<details>\n`HERE`\n</details>", "code span"),
        ("- a stray `\n- HERE `", "prose"),
        ("\\`HERE\\`", "prose"),
        pytest.param("- item\n" * 20_000 + "\n```\nHERE\n```", "code block", id="far down"),
    ],
)
def test_a_place_is_prose_code_or_a_comment(body, region):
    text = f"---\nname: ```\n---\n{body}\n"
    assert region_at(text, text.index(body), text.index("HERE")) == region


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from("é表🙂\udc80"))
def test_offsets_count_characters_and_not_bytes(body, letter):
    offsets = range(len(body))
    plain = [region_at(body, 0, offset) for offset in offsets]
    assert [region_at(body.replace("a", letter), 0, offset) for offset in offsets] == plain


def test_code_blocks_hold_the_code_as_written():
    text = "Café `no`\n\n> ```sh\n> a?b=[1]&c\n> ```\n\n<!--\n```\ncat <é\n```\n-->\n"
    assert list(code_blocks(text)) == ["a?b=[1]&c\n", "cat <é\n"]
