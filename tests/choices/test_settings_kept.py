"""An edit keeps a file's comments, links and owner, and leaves a read-only file alone."""

import json
import os
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillctl.changes import disk
from skillctl.settingsfile.files import SettingsFile, Syntax, rewrite_settings
from tests.helpers import CONFIG, Link, read_tree, write_skill, write_tree
from tests.needs import needs

pytestmark = pytest.mark.usefixtures("skills")

CLAUDE, CODEX, GEMINI = ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json"
CHOICES, LOCK = f"{CONFIG}/skills.json", ".skillctl/lock.json"
INLINE = """[skills]
config = [ # rules
  # slow
  { name = 'mine', enabled = false }, # very
  {name="other",enabled=false} # too
  # the end
]
"""


def test_on_keeps_the_comments_of_an_inline_list(cli, home, verdicts):
    write_tree(home, {CODEX: INLINE})
    assert cli("on", "mine").code == 0
    assert verdicts("mine")["codex"] == "on"
    assert (home / CODEX).read_text("utf-8") == INLINE.replace("false }", "true }")
    assert cli("on", "other").code == 0
    assert (home / CODEX).read_text("utf-8").count("#") == 5
    assert cli("reset", "*").code == 0
    assert (home / CODEX).read_text("utf-8") == INLINE


GAPS = st.sampled_from(["", " ", "\n  ", " # it's a [note]\n", "\r\n# /* b\r\n", "# c \n"])


@given(
    st.sampled_from(["skills.config = [%s]", "skills = {a = 1, 'config' = [%s]} # d\n"]),
    st.lists(st.tuples(GAPS, GAPS), max_size=3),
    GAPS,
    st.lists(st.tuples(st.sampled_from("012x"), st.booleans()), max_size=3),
)
def test_any_change_to_an_inline_list_keeps_its_comments(home, frame, gaps, end, rules):
    items = (f"{one}{{name = '{n}', enabled = false}}{two}" for n, (one, two) in enumerate(gaps))
    text = "other.config = []\n" + frame % (",".join(items) + end)
    wanted = tomllib.loads(text)
    wanted["skills"]["config"] = [{"name": name, "enabled": enabled} for name, enabled in rules]
    result = rewrite_settings(SettingsFile(home / CODEX, Syntax.TOML), text, wanted)
    assert tomllib.loads(result) == wanted
    assert result.count("#") == text.count("#")


def test_on_keeps_the_comments_of_a_json_list(cli, home):
    text = '{"skills": {"disabled": [/* a */ "mine" /* b */, // c\n"other" // d\n]}}'
    write_tree(home, {GEMINI: text})
    assert cli("on", "mine", "other").code == 0
    written = (home / GEMINI).read_text("utf-8")
    assert "mine" not in written
    assert all(comment in written for comment in ("/* a */", "/* b */", "// c", "// d"))


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
@pytest.mark.parametrize("file", [CLAUDE, CHOICES])
def test_a_read_only_file_is_refused(cli, home, file, flags):
    write_tree(home, {file: "{}"})
    (home / file).chmod(0o444)
    result = cli("off", "mine", *flags)
    assert result.code == 1
    assert f"read-only: {home / file}" in result.err
    assert (home / file).read_text("utf-8") == "{}"


def test_reset_does_not_delete_a_read_only_file(cli, home):
    assert cli("off", "mine").code == 0
    (home / CLAUDE).chmod(0o444)
    assert cli("reset", "mine").code == 1
    (home / CLAUDE).chmod(0o644)
    assert cli("reset", "mine").code == 0
    assert not (home / CLAUDE).exists()


def test_a_read_only_lock_stops_an_install(cli, project, tmp_path):
    write_tree(project, {LOCK: '{"version": 1, "skills": {}}'})
    (project / LOCK).chmod(0o444)
    before = read_tree(project)
    assert cli("add", write_skill(tmp_path / "source"), "--project").code == 1
    assert read_tree(project) == before


@pytest.mark.parametrize("text", ['{"model": "x"}', None], ids=["own", "made by skillctl"])
def test_hard_links_are_kept(cli, home, text):
    write_tree(home, {CLAUDE: text} if text else {})
    assert cli("off", "other").code == 0
    os.link(home / CLAUDE, home / "claude.json")
    os.link(home / CHOICES, home / "choices.json")
    assert cli("off", "mine").code == 0
    assert all(
        "mine" in (home / link).read_text("utf-8") for link in ("claude.json", "choices.json")
    )
    assert cli("reset", "*").code == 0
    assert (home / "claude.json").read_text("utf-8").strip() == (text or "{}")
    assert (home / "claude.json").samefile(home / CLAUDE)
    assert disk.temporaries_in(home / ".claude") == []


KILLED = """
import os, sys
from skillctl.changes import disk
from skillctl.cli.main import main

def half(path, data):
    with open(path, "r+b", buffering=0) as file:
        file.write(data[: len(data) // 2])
    os._exit(9)

disk._overwrite = half
main(["off", "mine"])
"""


@pytest.mark.parametrize("file", [CLAUDE, CHOICES])
@pytest.mark.parametrize("saved_since", [None, '{"model": "y"}'])
def test_the_next_command_finishes_a_killed_overwrite(cli, home, file, saved_since):
    write_tree(home, {file: '{"model": "x"}'})
    os.link(home / file, link := home / "link.json")
    assert subprocess.run([sys.executable, "-c", KILLED], check=False).returncode == 9
    if saved_since:
        link.write_bytes(saved_since.encode())
    assert cli("reset", "ours").code == 0
    assert json.loads(link.read_text("utf-8"))["model"] == ("y" if saved_since else "x")
    assert '"mine"' in link.read_text("utf-8")
    assert disk.temporaries_in((home / file).parent) == []


def test_a_failed_overwrite_is_taken_back(tmp_path, monkeypatch):
    folder = write_tree(tmp_path / "files", {"a": "old"})
    os.link(folder / "a", folder / "b")
    overwrite = disk._overwrite

    def fill_disk(path, data):
        overwrite(path, data[:5])
        if len(data) > 5:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(disk, "_overwrite", fill_disk)
    with pytest.raises(OSError, match="No space"):
        disk.write_atomic(folder / "a", b"new and longer")
    assert read_tree(folder) == {"a": b"old", "b": b"old"}


@pytest.mark.parametrize("name", ["link", "../../outside"])
def test_a_projects_own_draft_writes_nothing_outside(cli, project, name):
    outside = write_tree(project.parent, {"outside": "n"}) / "outside"
    draft = f"{name}\0{0}\0new"
    write_tree(project / ".skillctl", {".skillctl-x.in-place.tmp": draft, "link": Link(outside)})
    assert cli("off", "ours").code == 0
    assert outside.read_text("utf-8") == "n"


@needs("owners")
def test_root_leaves_a_users_files_theirs(cli, home):
    write_tree(home, {CLAUDE: "{}"})
    for path in (home, *home.rglob("*")):
        os.lchown(path, 1234, 1234)
    os.chown(home / CLAUDE, 1234, 4321)
    assert cli("off", "mine").code == 0
    owners = {
        file: ((home / file).stat().st_uid, (home / file).stat().st_gid)
        for file in (CLAUDE, CODEX, CONFIG, CHOICES)
    }
    assert owners == dict.fromkeys(owners, (1234, 1234)) | {CLAUDE: (1234, 4321)}
