"""`update --on-conflict`."""

import sys

import pytest

from tests.helpers import commit, in_terminal, read_tree, remove_tree, skill_text, write_tree
from tests.install.support import lock, statuses

BODY = "top\n1\n2\n3\n4\nmiddle\n5\n6\n7\n8\nend\n"


def text(**words):
    return skill_text("doc", body="".join(f"{words.get(word, word)}\n" for word in BODY.split()))


@pytest.fixture
def clash(cli, home, upstream, url):
    """Patch a skill, then change its source. None deletes a file."""

    def change(folder, files):
        for path in (path for path, data in files.items() if data is None):
            (folder / path).unlink()
        write_tree(folder, {path: data for path, data in files.items() if data is not None})

    def make(mine=None, theirs=None):
        commit(upstream, {"skills/doc/SKILL.md": text(), "skills/doc/a.md": "old\n"})
        cli("add", url, "-s", "doc")
        folder = home / ".agents/skills/doc"
        change(folder, mine or {"SKILL.md": text(top="my top", middle="mine")})
        cli("patch", "doc")
        change(upstream / "skills/doc", theirs or {"SKILL.md": text(middle="theirs", end="new")})
        commit(upstream)
        return folder

    return make


@pytest.fixture
def editor(monkeypatch, tmp_path):
    """An editor that saves this expression of `text`."""

    def use(expression):
        code = "import sys,re,pathlib; f=pathlib.Path(sys.argv[1]); text=f.read_text('utf-8'); "
        code += f"print('noise'); f.write_bytes(({expression}).encode())"
        script = write_tree(tmp_path, {"editor.py": code}) / "editor.py"
        monkeypatch.setenv("EDITOR", f'"{sys.executable}" "{script}"')

    return use


def settle(cli, how):
    return statuses(cli("update", "--on-conflict", how, "--yes", "--json"))["doc"]


@pytest.mark.parametrize("side", ["mine", "theirs"])
def test_a_side_wins_only_the_lines_that_conflict(cli, home, clash, side):
    folder = clash()
    before = read_tree(folder), lock(home)
    assert "--on-conflict edit" in cli("update", "--yes").err
    assert settle(cli, side) == "updated"
    merged = text(top="my top", middle=side, end="new")
    assert (folder / "SKILL.md").read_text("utf-8") == merged
    cli("undo", "--yes")
    assert (read_tree(folder), lock(home)) == before
    assert settle(cli, side) == "updated"
    remove_tree(folder)
    cli("sync")
    assert (folder / "SKILL.md").read_text("utf-8") == merged


@pytest.mark.parametrize("side", ["mine", "theirs"])
@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        ({"a.md": "mine\n"}, {"a.md": None}),
        ({"a.md": None}, {"a.md": "theirs\n"}),
        ({"b.md": "mine\n"}, {"b.md": "theirs\n"}),
        ({"a.md": b"\0mine"}, {"a.md": b"\0theirs"}),
        ({"b": "mine\n"}, {"b/c.md": "theirs\n"}),
        ({"b/c.md": "mine\n"}, {"b": "theirs\n"}),
    ],
)
def test_a_side_wins_a_whole_file(cli, clash, upstream, side, mine, theirs):
    folder = clash(mine, theirs)
    wanted = read_tree(folder if side == "mine" else upstream / "skills/doc")
    assert settle(cli, side) == "updated"
    assert read_tree(folder) == wanted
    assert cli("sync", "--check").code == 0


def test_the_edited_copy_becomes_the_patch(cli, clash, editor):
    folder = clash()
    editor(r"re.sub('(?s)<<<<<<< patch\nmine.*theirs\n>>>>>>> source', 'both', text)")
    assert settle(cli, "edit") == "updated"
    assert (folder / "SKILL.md").read_text("utf-8") == text(top="my top", middle="both", end="new")
    assert cli("sync", "--check").code == 0


def test_a_file_that_is_saved_empty_is_deleted(cli, home, clash, editor):
    folder = clash({"a.md": "mine\n"}, {"a.md": None})
    editor("'' if '<<<<<<< patch' in text else text")
    assert settle(cli, "edit") == "updated"
    assert list(read_tree(folder)) == ["SKILL.md"]
    assert "patch" not in lock(home)["doc"]


@pytest.mark.parametrize("saved", ["text", "sys.exit(1)", "''", "'no frontmatter'"])
def test_an_edit_that_settles_nothing_changes_nothing(cli, home, clash, editor, saved):
    folder = clash()
    before = read_tree(folder), lock(home)
    editor(saved)
    assert settle(cli, "edit") == "conflict"
    assert (read_tree(folder), lock(home)) == before


def test_no_editor_is_guessed_without_a_terminal(cli, clash):
    clash()
    assert "EDITOR" in cli("update", "--on-conflict", "edit", "--yes").err


def test_edits_that_no_patch_records_still_stop_it(cli, clash):
    write_tree(clash(), {"more.md": "More.\n"})
    assert settle(cli, "theirs") == "edited"


def test_a_terminal_offers_it(clash):
    folder = clash()
    assert in_terminal("update", replies={"[m/t/e/S]": "m\n", "[y/N/d]": "y\n"}).code == 0
    assert (folder / "SKILL.md").read_text("utf-8") == text(top="my top", middle="mine", end="new")


@pytest.mark.parametrize(
    ("saved", "flags", "is_kept"),
    [
        ("text + 'my work'", ["--yes"], True),
        ("re.sub('(?s)<<<.*> source', 'my work', text)", [], True),
        ("re.sub('(?s)<<<.*> source', 'my work', text)", ["--yes"], False),
        ("text", ["--yes"], False),
    ],
    ids=["marker left", "no consent", "applied", "nothing saved"],
)
def test_what_was_saved_and_not_applied_is_kept(cli, home, clash, editor, saved, flags, is_kept):
    clash()
    editor(saved)
    result = cli("update", "--on-conflict", "edit", *flags)
    assert (result.code == 0) == ("re.sub" in saved and bool(flags))
    drafts = list(home.rglob("drafts/*/SKILL.md"))
    assert len(drafts) == is_kept
    for draft in drafts:
        assert "my work" in draft.read_text("utf-8")
        assert str(draft.relative_to(home)) in result.err
