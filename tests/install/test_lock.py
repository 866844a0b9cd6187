"""The lock as a file that people merge, edit and share."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillctl.errors import SkillctlError
from skillctl.skillfile.names import folder_name
from skillctl.state.lock import entry_json, parse_entry
from skillctl.state.lock_format import KEYS
from skillctl.state.syntax import is_folder_name
from tests.helpers import commit, git, write_tree
from tests.install.support import installed, lock, skills

ENTRY = {"source": "https://example.com/kit", "path": "pdf", "files": {"SKILL.md": "0" * 64}}
VALUES = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"skills": {\n<<<<<<< HEAD\n=======\n>>>>>>> theirs\n}}', "merge conflict"),
        ('{"version": 3}', "upgrade"),
        ('{"skills": []}', "must be an object"),
        ('{"skills": {"pdf": {}}}', '"source" of pdf'),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_damaged_lock_is_named_and_never_overwritten(cli, project, url, text, cause):
    file = write_tree(project, {".skillctl/lock.json": text}) / ".skillctl/lock.json"
    before = file.read_bytes()
    result = cli("add", url, "-p", "-y")
    assert result.code == 1
    assert str(file) in result.err
    assert cause in result.err
    assert file.read_bytes() == before
    assert installed(project) == []


def test_unknown_keys_survive_and_so_do_a_bom_and_crlf(cli, project, upstream, url):
    cli("add", url, "-p", "-s", "xlsx")
    document = {"note": 1, "skills": {"xlsx": lock(project)["xlsx"] | {"reviewed": True}}}
    text = "\ufeff" + json.dumps(document, indent=4).replace("\n", "\r\n")
    write_tree(project, {".skillctl/lock.json": text})
    commit(upstream, skills("xlsx", body="Second.\n"))
    assert cli("add", url, "-p", "-y").code == 0
    saved = json.loads((project / ".skillctl/lock.json").read_text("utf-8"))
    assert saved["version"] == 1
    assert saved["note"] == 1
    assert saved["skills"]["xlsx"]["reviewed"] is True
    assert list(saved["skills"]) == ["pdf", "xlsx"]


def test_it_is_the_same_whatever_the_order_and_the_links(cli, home, project, claude, url):
    git(home, "init", other := home.parent / "other")
    cli("add", url, "-p", "--copy")
    for name in ("xlsx", "pdf"):
        cli("-C", other, "add", url, "-p", "-s", name, "--no-agents")
    assert len({(folder / ".skillctl/lock.json").read_bytes() for folder in (project, other)}) == 1


def test_a_password_typed_into_it_is_not_repeated(tmp_path):
    entry = ENTRY | {"source": "https://login:secret@example.com/kit"}
    assert parse_entry("pdf", entry, tmp_path).source == ENTRY["source"]


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("value", [7, "../\udcff", [["nested"]], {"sha256": "short"}])
def test_a_wrong_value_is_named_by_its_skill_and_key(tmp_path, key, value):
    if key == "source" and isinstance(value, str):
        value = "\udcff"
    with pytest.raises(SkillctlError, match=f'"{key}" of pdf must be'):
        parse_entry("pdf", ENTRY | {key: value}, tmp_path)


def test_a_file_name_that_is_not_utf8_is_kept(tmp_path):
    entry = ENTRY | {"files": {"caf\udce9": "0" * 64}, "executable": ["caf\udce9"]}
    assert entry_json(parse_entry("pdf", entry, tmp_path)).items() >= entry.items()


@given(key=st.sampled_from(list(KEYS)), value=VALUES)
def test_any_entry_is_refused_or_round_trips(tmp_path, key, value):
    try:
        locked = parse_entry("pdf", ENTRY | {key: value}, tmp_path)
    except SkillctlError:
        return
    assert parse_entry("pdf", entry_json(locked), tmp_path) == locked


@given(st.text())
def test_any_name_gives_a_folder_that_the_lock_accepts(name):
    folder = folder_name(name)
    assert folder == "" or is_folder_name(folder)
