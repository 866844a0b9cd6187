"""What cannot be read is reported, and is never taken for a lack of uses."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from skillctl.agents.shared import transcripts
from tests.helpers import Link, read_tree, spawn, write_tree
from tests.needs import needs
from tests.usage import records
from tests.usage.records import codex_file, codex_person, codex_start, write_lines


def unused(result):
    return {skill["name"]: skill["unused"] for skill in result.json["skills"]}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda row: json.dumps(row)[:-20],
        lambda row: json.dumps(row)[:-20] + "\n",
        lambda row: json.dumps(row)[:-20] + '{"next": 1}\n',
        lambda row: {**row, "timestamp": None},
        lambda row: {"body": row},
    ],
    ids=["being written", "cut off", "run together", "bad time", "unknown shape"],
)
def test_a_bad_line_spares_the_skill_that_it_names(skills, home, cli, spoil):
    bad = spoil(codex_person(skills / "chart"))
    write_lines(codex_file(home), codex_start(home), codex_person(skills / "pdf"), bad)
    result = cli("usage", "--json")
    assert unused(result) == {"pdf": False, "chart": None, "idle": True}
    assert [warning["code"] for warning in result.json["warnings"]] == ["unreadable-record"]
    assert result.json["agents"][0]["unreadable"] == 1
    assert "Secret" not in result.out + result.err


def test_a_line_too_long_to_parse_is_damage_only_if_it_may_be_a_use(skills, home, cli, monkeypatch):
    monkeypatch.setattr(transcripts, "LONGEST_LINE", 1000)
    rows = [codex_start(home), {"image": "A" * 5000}, codex_person(skills / "pdf")]
    write_lines(codex_file(home), *rows)
    assert cli("usage", "--json").json["warnings"] == []
    write_lines(codex_file(home), *rows, {"image": "A" * 2990, **codex_person(skills / "chart")})
    assert unused(cli("usage", "--json")) == {"pdf": False, "chart": None, "idle": True}


def test_a_bom_and_crlf_change_nothing(skills, home, counts):
    file = write_lines(codex_file(home), codex_start(home), "\n", codex_person(skills / "pdf"))
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert counts() == {"pdf": (1, 0, 1)}


def test_an_older_codex_call_with_no_outcome_spares_its_skill(skills, home, cli):
    call = {"payload": {"type": "function_call", "arguments": "cat chart/SKILL.md"}}
    write_lines(codex_file(home), codex_start(home, history_mode="legacy"), call)
    assert unused(cli("usage", "--json")) == {"pdf": True, "chart": None, "idle": True}


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("rollout-b.jsonl.zst", b"\x28\xb5\x2f\xfd", "compressed"),
        ("rollout-b.jsonl", b'{"Secret": 1}\n', "unknown shape"),
        ("rollout-b.jsonl", b"[1]\n", "unknown shape"),
        ("rollout-b.jsonl", b'{"type": "session_me', "cut off"),
        ("rollout-b.jsonl", b"\xff\x00Secret", "cut off"),
    ],
)
def test_an_unreadable_file_spares_all_until_it_is_old(skills, home, cli, name, content, reason):
    write_lines(codex_file(home), codex_start(home), codex_person(skills / "pdf"))
    file = write_tree(codex_file(home).parent, {name: content}) / name
    result = cli("usage", "--json")
    assert unused(result) == {"pdf": False, "chart": None, "idle": None}
    assert reason in result.json["warnings"][0]["message"]
    assert "Secret" not in result.out + result.err
    assert cli("off", "--unused", "--yes", "--json").json["skills"] == []
    records.backdate(file)
    assert cli("usage", "--since", "30d", "--json").json["warnings"] == []


def test_an_empty_file_is_reported_and_hides_no_use(skills, home, cli):
    write_lines(codex_file(home), codex_start(home))
    write_tree(codex_file(home).parent, {"rollout-b.jsonl": "", "rollout-b.jsonl.lock": "1"})
    result = cli("usage", "--json")
    assert set(unused(result).values()) == {True}
    assert result.json["agents"][0]["unreadable"] == 1


def test_linked_folders_are_read_once(skills, home, counts):
    write_lines(home / "moved/rollout-a.jsonl", codex_start(home), codex_person(skills / "pdf"))
    write_tree(home, {".codex/sessions/2026": Link(home / "moved"), "moved/loop": Link(".")})
    assert counts() == {"pdf": (1, 0, 1)}


@needs("pipes")
def test_a_pipe_is_not_opened(skills, home, cli):
    codex_file(home).parent.mkdir(parents=True)
    os.mkfifo(codex_file(home))
    assert "not a file" in cli("usage").text


@pytest.fixture
def database(skills, home):
    (home / ".config/opencode").mkdir(parents=True)
    return records.write_tables(
        records.opencode_file(home),
        session=[records.opencode_session("one", home)],
        part=[records.opencode_part(records.opencode_call("pdf"))],
        message=records.opencode_messages(),
    )


def test_a_locked_database_spares_what_another_agent_has_not_used(database, home, cli):
    write_lines(codex_file(home), codex_start(home))
    with closing(sqlite3.connect(database)) as other:
        other.execute("BEGIN EXCLUSIVE")
        result = cli("usage", "--agent", "codex", "--agent", "opencode", "--json")
    assert set(unused(result).values()) == {None}
    assert "opencode.db: locked" in result.json["warnings"][0]["message"]


def test_a_log_without_its_index_is_reported_and_gets_none(database, cli):
    log = database.with_name("opencode.db-wal")
    with closing(sqlite3.connect(database)) as crashed:
        crashed.executescript("PRAGMA journal_mode = WAL; CREATE TABLE later (id)")
        left = {file: file.read_bytes() for file in (database, log)}
    for file, data in left.items():
        file.write_bytes(data)
    assert "not closed properly" in cli("usage", "--json").json["warnings"][0]["message"]
    assert set(database.parent.iterdir()) == set(left)


def test_a_damaged_database_is_reported_once(database, cli):
    database.write_bytes(database.read_bytes()[:5000])
    assert len(cli("usage", "--json").json["warnings"]) == 1


def test_a_row_that_is_cut_off_spares_its_skill(database, cli):
    cut = json.dumps(records.opencode_call("chart"))[:-5]
    records.write_tables(database, part=[records.opencode_part(cut)])
    assert unused(cli("usage", "--json")) == {"pdf": False, "chart": None, "idle": True}


def test_no_log_is_created_beside_a_closed_database(database, home, counts):
    with closing(sqlite3.connect(database)) as other:
        other.execute("PRAGMA journal_mode = WAL")
    before = read_tree(home)
    assert counts() == {"pdf": (1, 1, 0)}
    assert read_tree(home) == before


def test_the_log_of_a_running_opencode_is_read_and_left_alone(database, home):
    with closing(sqlite3.connect(database)) as running:
        running.execute("PRAGMA journal_mode = WAL")
        running.execute("SELECT * FROM part").fetchall()
        records.write_tables(database, part=[records.opencode_part(records.opencode_call("chart"))])
        before = read_tree(home)
        assert unused(spawn("usage", "--json")) == {"pdf": False, "chart": False, "idle": True}
        assert read_tree(home) == before


@pytest.mark.parametrize("before", [[], [records.claude_row("Hello.")]])
def test_a_claude_code_row_of_a_new_type_is_not_taken_for_no_use(skills, home, cli, before):
    write_tree(home, {".claude/skills": Link(skills)})
    use = records.claude_folder(skills / "pdf", sessionId="one") | {"type": "human"}
    write_lines(home / ".claude/projects/p/one.jsonl", records.claude_row("Hello."))
    write_lines(home / ".claude/projects/p/two.jsonl", *before, use)
    result = cli("usage", "--json")
    assert unused(result)["pdf"] is None
    assert [warning["code"] for warning in result.json["warnings"]] == ["unreadable-record"]
