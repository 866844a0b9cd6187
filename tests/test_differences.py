import difflib
import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from skillctl.differences import differing_runs, matching_pairs, unified_diff

LINES = st.lists(st.sampled_from("abcdefg"), max_size=30)


@given(LINES, LINES)
def test_the_runs_turn_the_old_sequence_into_the_new_one(old, new):
    patched = list(old)
    for was, now in reversed(differing_runs(old, new)):
        patched[was.start : was.stop] = new[now.start : now.stop]
    assert patched == new
    assert all(old[was] == new[now] for was, now in matching_pairs(old, new))


@settings(max_examples=25)
@given(LINES, LINES)
def test_git_applies_the_diff(project, old, new):
    old, new = ([f"{line}\n" for line in lines] for lines in (old, new))
    (project / "file").write_bytes("".join(old).encode())
    if diff := "".join(unified_diff(old, new, ("a/file", "b/file"), "\n")):
        command = ["git", "-c", "core.autocrlf=false", "apply"]
        subprocess.run(command, input=diff.encode(), check=True)
    assert (project / "file").read_bytes() == "".join(new).encode()


def test_hunks_are_laid_out_as_usual():
    old = [f"line {number}" for number in range(40)]
    new = ["first", *old[:5], *old[6:12], "changed", *old[13:20], *old[21:39]]
    expected = difflib.unified_diff(old, new, "old", "new", lineterm="")
    assert list(unified_diff(old, new, ("old", "new"))) == list(expected)


def test_two_edits_among_repeated_lines_are_two_small_runs():
    old = ["yes", "no"] * 500
    new = [*old[:100], "maybe", *old[100:900], "maybe", *old[900:]]
    assert differing_runs(old, new) == [
        (range(100, 100), range(100, 101)),
        (range(900, 900), range(901, 902)),
    ]
