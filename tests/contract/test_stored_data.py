"""Version 1 of each file that skillctl keeps, spelled out. Every later release must open these."""

import json
import os
from hashlib import sha256

import pytest

from tests.helpers import CONFIG, DATA, STATE, read_tree, skill_text, write_skill, write_tree
from tests.install.support import trashed
from tests.web_server import zipped


def digest(text):
    return sha256(str(text).encode()).hexdigest()


def document(**keys):
    return json.dumps({"version": 1, **keys})


ENTRY = {
    "source": "https://example.com/team/kit",
    "ref": "v2",
    "commit": "0123456789abcdef0123456789abcdef01234567",
    "path": "skills/demo",
    "files": {"SKILL.md": digest(skill_text())},
}


def test_choices_and_trust(cli, home, project):
    for name in ("a", "b", "c"):
        write_skill(project / ".agents/skills", name)
    write_tree(project, {".skillctl/skills.json": document(on=["b"], off=[])})
    state = {
        "trusted.json": document(projects=[str(project)]),
        f"conversations/{digest('chat')[:32]}.json": document(on=[], off=["c"]),
    }
    write_tree(home / STATE, state)
    write_tree(home, {f"{CONFIG}/skills.json": document(on=["a", "c"], off=["b"])})
    skills = cli("list", "--json", "--conversation", "chat").json["skills"]
    assert [tuple(skill["state"].values()) for skill in skills] == [
        (True, "global"),
        (True, "project"),
        (False, "conversation"),
    ]


def test_the_lock(cli, project):
    write_skill(project / ".agents/skills")
    write_tree(project, {".skillctl/lock.json": document(skills={"demo": ENTRY})})
    assert cli("sync", "--check").code == 0
    assert cli("show", "demo", "--json").json["skill"]["origin"]["commit"] == ENTRY["commit"]


def test_a_patch_and_a_link(cli, project):
    patch = "--- /dev/null\n+++ b/notes.md\n@@ -0,0 +1 @@\n+Ours.\n"
    folder = {**ENTRY, "source": "./kit", "ref": None, "commit": None, "path": "demo"}
    files = {**ENTRY["files"], "notes.md": digest("Ours.\n")}
    skills = {
        "demo": {**folder, "patch": {"sha256": digest(patch), "files": files}},
        "live": {**folder, "path": "live", "files": {}, "link": True},
    }
    for name in skills:
        write_skill(project / "kit", name)
    stored = {"lock.json": document(skills=skills), "patches/demo.patch": patch}
    write_tree(project / ".skillctl", stored)
    assert cli("sync").code == 0
    assert (project / ".agents/skills/demo/notes.md").read_text() == "Ours.\n"
    assert (project / ".agents/skills/live").resolve() == project / "kit/live"


def test_the_lock_entry_of_an_archive(cli, project):
    entry = ENTRY | {"source": "./a.zip", "ref": None, "commit": None, "sha256": "1" * 64}
    archive = zipped({"SKILL.md": skill_text()})
    write_tree(project, {"a.zip": archive, ".skillctl/lock.json": document(skills={"demo": entry})})
    assert cli("sync").code == 0
    assert cli("show", "demo", "--json").json["skill"]["origin"]["sha256"] == entry["sha256"]


def test_the_trash_and_the_lock_as_written(cli, home, project):
    record = document(
        name="demo",
        project=str(project),
        reason="removed",
        at="2026-12-25T12:00:00+00:00",
        expires=None,
        locked=ENTRY,
    )
    item = home / f"{DATA}/trash/20261225T120000-abcdef-demo"
    write_tree(item, {"record.json": record, "files/SKILL.md": skill_text()})
    assert cli("restore", "demo").code == 0
    assert read_tree(project / ".agents/skills") == {"demo/SKILL.md": skill_text().encode()}
    lock = json.loads((project / ".skillctl/lock.json").read_text())
    assert lock == {"version": 1, "skills": {"demo": ENTRY}}


def test_the_undo_record(cli, home, project):
    write_skill(home / ".claude/skills")
    settings = home / ".claude/settings.json"
    settings.write_text('{"model": "x", "skillOverrides": {"demo": "user-invocable-only"}}')
    record = document(
        agent="claude-code",
        file={"path": str(settings), "syntax": "json", "in_project": False, "seed": ""},
        entries=[
            [None, "demo", False, [[], "skillOverrides", None, {}, None, True]],
            [
                None,
                "demo",
                False,
                [["skillOverrides"], "demo", None, "user-invocable-only", None, False],
            ],
        ],
        created=[],
        rewind=[digest(settings.read_text()), 13, len(settings.read_text()) - 1, ""],
    )
    files = {
        f"{STATE}/undo/{digest(settings)[:32]}.json": record,
        f"{CONFIG}/skills.json": document(on=[], off=["demo"]),
    }
    write_tree(home, files)
    assert cli("reset", "demo").code == 0
    assert settings.read_text() == '{"model": "x"}'


def test_the_record_of_copies(cli, home, project):
    write_skill(project / ".agents/skills")
    copy = write_skill(project / ".claude/skills")
    write_tree(project, {".skillctl/lock.json": document(skills={"demo": ENTRY})})
    folder = home / f"{STATE}/installs" / digest(project)[:32]
    write_tree(folder, {"copies.json": document(copies=[str(copy)])})
    assert (cli("remove", "demo").code, copy.exists()) == (0, False)


def test_the_receipts(cli, home, project):
    write_skill(project / ".agents/skills")
    newer = {**ENTRY, "files": {"SKILL.md": digest("newer")}}
    write_tree(project, {".skillctl/lock.json": document(skills={"demo": newer})})
    folder = home / f"{STATE}/installs" / digest(project)[:32]
    write_tree(folder, {"receipts.json": document(skills={"demo": ENTRY})})
    assert cli("sync", "--check", "--json").json["skills"][0]["status"] == "stale"
    assert not any(cli("show", "demo", "--json").json["skill"]["edits"].values())


OLD, NEW, NOTES = skill_text(), skill_text(body="New.\n"), "Mine."
ITEM = f"{DATA}/trash/20261225T120000-abcdef-demo"
SKILL, COPY = ".agents/skills/demo", ".claude/skills/demo"
STAGES = ".agents/.skillctl-staging-0123456789ab/0", ".claude/.skillctl-staging-0123456789ab/1"
NEW_ENTRY = {**ENTRY, "files": {"SKILL.md": digest(NEW)}}


@pytest.mark.parametrize(
    ("phase", "edited", "old_copy", "new"),
    [
        ("staging", SKILL, COPY, [f"{STAGES[0]}.new"]),
        ("swapping", SKILL, COPY, [f"{STAGES[0]}.new", f"{STAGES[1]}.new"]),
        ("swapping", f"{STAGES[0]}.old", COPY, [f"{STAGES[0]}.new", f"{STAGES[1]}.new"]),
        ("swapping", f"{STAGES[0]}.old", f"{STAGES[1]}.old", [SKILL, f"{STAGES[1]}.new"]),
        ("swapping", f"../home/{ITEM}/files", f"{STAGES[1]}.old", [SKILL, COPY]),
        ("done", f"../home/{ITEM}/files", f"{STAGES[1]}.old", [SKILL, COPY]),
    ],
)
def test_the_journal(cli, home, project, phase, edited, old_copy, new):
    """`update --force` of an edited skill with a copy, killed with the folders at these places."""
    moves = [
        {
            "target": str(project / path),
            "stage": str(project / stage),
            "installs": True,
            "displaces": True,
            "is_link_place": path == COPY,
            "trash_item": None if path == COPY else str(home / ITEM),
            "reason": "" if path == COPY else "replaced",
            "old_entry": None if path == COPY else ENTRY,
        }
        for path, stage in zip((SKILL, COPY), STAGES, strict=True)
    ]
    journal = document(moves=moves, entries={"demo": NEW_ENTRY}, spent=[], new_folders=[])
    state = {
        f"unfinished-{phase}.json": journal,
        "copies.json": document(copies=[str(project / COPY)]),
        "receipts.json": document(skills={"demo": ENTRY}),
    }
    write_tree(home / f"{STATE}/installs" / digest(project)[:32], state)
    if ITEM in edited:
        fields = {"name": "demo", "project": str(project), "reason": "replaced", "edited": True}
        record = document(**fields, at="2026-12-25T12:00:00+00:00", expires=None, locked=ENTRY)
        write_tree(home / ITEM, {"record.json": record})
    files = {f"{edited}/SKILL.md": OLD, f"{edited}/notes.md": NOTES, f"{old_copy}/SKILL.md": OLD}
    lock = document(skills={"demo": NEW_ENTRY if phase == "done" else ENTRY})
    write_tree(project, files | {f"{path}/SKILL.md": NEW for path in new})
    write_tree(project, {".skillctl/lock.json": lock})

    assert "an older skillctl was cut short while it changed demo" in cli("adopt").err
    assert list(project.glob(".*/.skillctl-*")) == []
    if any("staging" in path for path in new):
        assert {"SKILL.md": NEW.encode()} in trashed()
    if edited != SKILL:
        assert cli("restore", "demo", "--yes").code == 0
    assert read_tree(project / SKILL) == {"SKILL.md": OLD.encode(), "notes.md": NOTES.encode()}


def test_the_record_of_a_removal(cli, home, project):
    write_tree(project, {".skillctl/skills.json": document(on=[], off=["Demo"])})
    record = document(folders=["demo"], names=["Demo"], agents=True, named=[])
    folder = home / f"{STATE}/installs" / digest(project)[:32]
    write_tree(folder, {"unfinished-removal.json": record})
    assert "a command was cut short" in cli("adopt").err
    assert not (folder / "unfinished-removal.json").exists()
    assert json.loads((project / ".skillctl/skills.json").read_text())["off"] == ["Demo"]


def test_a_moved_project_and_a_trash_item_from_another_path(cli, home, project):
    os.utime(project / ".git/config", ns=(0, 1_700_000_000_123_456_700))
    old = str(project.with_name("old"))
    projects = document(projects={old: [".git/config 1700000000123456700"]})
    fields = {"name": "demo", "project": old, "reason": "removed", "path": COPY}
    record = document(**fields, at="2026-12-25T12:00:00+00:00", expires=None, locked=None)
    write_tree(home, {f"{STATE}/projects.json": projects})
    write_tree(home / ITEM, {"record.json": record, "files/SKILL.md": OLD})
    cli("restore", "demo")
    assert read_tree(project) == {f"{COPY}/SKILL.md": OLD.encode()}


def test_the_config(cli, project):
    config = """
        agents = ["codex"]
        dirs = ["skills"]
        [doctor]
        ignore = ["body-size"]
        exclude = ["drafts"]
        strict = true
        [doctor.per-path-ignores]
        "skills/old" = ["name-mismatch"]
    """
    files = {".skillctl/config.toml": config, "skills/old/SKILL.md": skill_text(body="x\n" * 600)}
    write_tree(project, {**files, "drafts/x/SKILL.md": ""})
    assert cli("list", "--json").json["skills"][0]["agents"] == {"codex": "unseen"}
    assert cli("doctor", "--json").json["findings"] == []
