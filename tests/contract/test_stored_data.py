"""Version 1 of each file that skillctl keeps, spelled out. Every later release must open these."""

import json
import os
from datetime import UTC, datetime
from hashlib import sha256

import pytest

from tests.helpers import (
    CONFIG,
    DATA,
    STATE,
    Link,
    commit,
    git,
    has_skill,
    read_tree,
    skill_text,
    write_skill,
    write_tree,
)
from tests.install.support import trashed
from tests.needs import has, needs
from tests.web_server import zipped


def digest(text):
    return sha256(str(text).encode()).hexdigest()


def document(**keys):
    return json.dumps({"version": 1, **keys})


def state_folder(home, key):
    return home / STATE / "installs" / digest(key)[:32]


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
    assert (project / ".agents/skills/demo/notes.md").read_text("utf-8") == "Ours.\n"
    assert has_skill(project, "live", "kit")
    assert (project / ".agents/skills/live").is_symlink() == has("links")


def test_the_lock_entry_of_an_archive(cli, project):
    entry = ENTRY | {"source": "./a.zip", "ref": None, "commit": None, "sha256": "1" * 64}
    archive = zipped({"SKILL.md": skill_text()})
    write_tree(project, {"a.zip": archive, ".skillctl/lock.json": document(skills={"demo": entry})})
    assert cli("sync").code == 0
    assert cli("show", "demo", "--json").json["skill"]["origin"]["sha256"] == entry["sha256"]


DOWNLOAD = {"ref": None, "commit": None, "sha256": "1" * 64}


@pytest.mark.parametrize(
    ("keys", "version"),
    [
        ({"ref": "kit:>=1.2,<2", "tag": "kit-v1.4.0"}, 2),
        ({"ref": "latest", "tag": "v1.4.0"}, 2),
        ({"ref": "latest"}, 1),
        ({"source_name": "pdf"}, 2),
        ({"source_license": {"path": "LICENSE", "name": "MIT", "sha256": "1" * 64}}, 1),
        ({"source": "pypi:kit", "ref": None, "commit": None, "version": "1.0"}, 2),
        (DOWNLOAD | {"source": "https://example.com/a.zip", "ref": f"sha256={'1' * 64}"}, 2),
        (DOWNLOAD | {"source": "https://example.com/demo/SKILL.md"}, 2),
        (DOWNLOAD | {"source": "https://example.com/a.zip"}, 1),
    ],
)
def test_the_lock_has_version_2_only_while_an_entry_needs_it(cli, project, keys, version):
    file, entry = project / ".skillctl/lock.json", ENTRY | keys
    write_skill(project / ".agents/skills")
    write_tree(project, {".skillctl/lock.json": document(version=2, skills={"demo": entry})})
    assert cli("sync", "--check").code == 0
    assert cli("remove", "demo", "-y").code == 0
    assert json.loads(file.read_text("utf-8")) == {"version": 1, "skills": {}}
    assert cli("restore", "demo").code == 0
    assert json.loads(file.read_text("utf-8")) == {"version": version, "skills": {"demo": entry}}


def test_the_lock_entry_of_a_package(cli, project):
    origin = {"source": "npm:@acme/kit", "ref": None, "commit": None, "version": "1.2.0"}
    lock = {"version": 2, "skills": {"demo": ENTRY | origin | {"path": "skills/demo"}}}
    package = {"package.json": '{"version": "1.2.0"}', "skills/demo/SKILL.md": skill_text()}
    write_tree(project / "node_modules/@acme/kit", package)
    write_tree(project, {".skillctl/lock.json": json.dumps(lock)})
    assert cli("sync").code == 0
    assert cli("show", "demo", "--json").json["skill"]["origin"]["version"] == "1.2.0"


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
    lock = json.loads((project / ".skillctl/lock.json").read_text("utf-8"))
    assert lock == {"version": 1, "skills": {"demo": ENTRY}}


def test_the_undo_record(cli, home, project):
    write_skill(home / ".claude/skills")
    settings = home / ".claude/settings.json"
    settings.write_bytes(b'{"model": "x", "skillOverrides": {"demo": "user-invocable-only"}}')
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
        rewind=[digest(settings.read_text("utf-8")), 13, len(settings.read_text("utf-8")) - 1, ""],
    )
    files = {
        f"{STATE}/undo/{digest(settings)[:32]}.json": record,
        f"{CONFIG}/skills.json": document(on=[], off=["demo"]),
    }
    write_tree(home, files)
    assert cli("reset", "demo").code == 0
    assert settings.read_text("utf-8") == '{"model": "x"}'


def test_the_record_of_copies(cli, home, project):
    write_skill(project / ".agents/skills")
    copy = write_skill(project / ".claude/skills")
    write_tree(project, {".skillctl/lock.json": document(skills={"demo": ENTRY})})
    folder = state_folder(home, project)
    write_tree(folder, {"copies.json": document(copies=[str(copy)])})
    assert (cli("remove", "demo").code, copy.exists()) == (0, False)


def test_the_record_of_copies_with_details(cli, home, project):
    skill = write_skill(project / ".agents/skills", body="Newer.\n")
    copy = write_skill(project / ".claude/skills")
    text = skill_text().encode()
    as_made = sha256(b"SKILL.md\x0032\x00" + sha256(text).digest()).hexdigest()
    details = {str(copy): {"of": str(skill), "as_made": as_made, "hidden": False}}
    record = document(copies=[str(copy)], details=details)
    write_tree(state_folder(home, project), {"copies.json": record})
    assert cli("sync").code == 0
    assert b"Newer." in (copy / "SKILL.md").read_bytes()


def test_the_receipts(cli, home, project):
    write_skill(project / ".agents/skills")
    newer = {**ENTRY, "files": {"SKILL.md": digest("newer")}}
    write_tree(project, {".skillctl/lock.json": document(skills={"demo": newer})})
    folder = state_folder(home, project)
    write_tree(folder, {"receipts.json": document(skills={"demo": ENTRY})})
    assert cli("sync", "--check", "--json").json["skills"][0]["status"] == "stale"
    assert not any(cli("show", "demo", "--json").json["skill"]["edits"].values())


OLD, NEW, NOTES = skill_text(), skill_text(body="New.\n"), "Mine."
ITEM = f"{DATA}/trash/20261225T120000-abcdef-demo"
SKILL, COPY, LOCK = ".agents/skills/demo", ".claude/skills/demo", ".skillctl/lock.json"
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
    write_tree(state_folder(home, project), state)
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


def test_what_a_killed_release_had_half_written(cli, home, project):
    write_skill(project / ".agents/skills")
    move = {"target": str(project / SKILL), "stage": str(project / STAGES[0]), "installs": False}
    journal = document(
        moves=[move | {"displaces": True, "trash_item": str(home / ITEM), "old_entry": ENTRY}],
        entries={"demo": None},
        patches=[{"name": "demo", "old": None, "new": "x"}],
    )
    write_tree(state_folder(home, project), {"unfinished-swapping.json": journal})
    write_tree(home / ITEM, {".skillctl-record.json-0123456789ab.tmp": "{"})
    lock = document(skills={"demo": ENTRY})
    drafts = ".skillctl-lock.json-0123456789ab.tmp", "patches/.skillctl-demo.patch-0123456789ab.tmp"
    write_tree(project / ".skillctl", {"lock.json": lock, **dict.fromkeys(drafts, "{")})
    assert cli("sync").code == 0
    assert read_tree(project / ".skillctl") == {"lock.json": lock.encode()}
    assert not (home / ITEM).exists()


@pytest.mark.parametrize("new", [None, "--- /dev/null\n+++ b/notes.md\n@@ -0,0 +1 @@\n+Next.\n"])
def test_a_patch_that_a_killed_release_swapped_before_the_lock(cli, home, project, new):
    old = "--- /dev/null\n+++ b/notes.md\n@@ -0,0 +1 @@\n+Ours.\n"
    files = {**ENTRY["files"], "notes.md": digest("Ours.\n")}
    entry = ENTRY | {"patch": {"sha256": digest(old), "files": files}}
    write_tree(project / SKILL, {"SKILL.md": OLD, "notes.md": "Ours.\n"})
    write_tree(project, {LOCK: document(skills={"demo": entry})})
    if new:
        write_tree(project, {".skillctl/patches/demo.patch": new})
    journal = document(moves=[], entries={}, patches=[{"name": "demo", "old": old, "new": new}])
    write_tree(state_folder(home, project), {"unfinished-swapping.json": journal})
    assert cli("sync").code == 0
    assert (project / ".skillctl/patches/demo.patch").read_text("utf-8") == old
    kept = [file.read_text("utf-8") for file in (home / DATA).glob("trash/patches/*.patch")]
    assert kept == ([new] if new else [])


def test_the_record_of_a_removal(cli, home, project):
    write_tree(project, {".skillctl/skills.json": document(on=[], off=["Demo"])})
    record = document(folders=["demo"], names=["Demo"], agents=True, named=[])
    folder = state_folder(home, project)
    write_tree(folder, {"unfinished-removal.json": record})
    assert "a command was cut short" in cli("adopt").err
    assert not (folder / "unfinished-removal.json").exists()
    assert json.loads((project / ".skillctl/skills.json").read_text("utf-8"))["off"] == ["Demo"]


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


@pytest.mark.parametrize("member", ["0", digest(OLD)])
def test_the_originals(cli, home, project, member):
    """9ab37e6 numbers the zip's members. The source has moved on, so only the zip has the base."""
    write_tree(project, {"kit/skills/demo/SKILL.md": NEW, f"{SKILL}/SKILL.md": OLD + "Mine.\n"})
    entry = ENTRY | {"source": "./kit", "ref": None, "commit": None}
    write_tree(project, {".skillctl/lock.json": document(skills={"demo": entry})})
    write_tree(state_folder(home, project), {"originals/demo.zip": zipped({member: OLD})})
    lines = cli("diff", "demo").out.splitlines()
    assert [line for line in lines if line[:1] in "+-" and line[1:2].isalpha()] == ["+Mine."]


def test_a_git_skill_of_a6c99a6_takes_a_patch_and_an_update(cli, project, tmp_path):
    """That release kept no originals, and its entries have neither `sha256` nor `equivalent`."""
    git(tmp_path, "init", source := tmp_path / "kit")
    commit(source, {"skills/demo/SKILL.md": OLD})
    origin = {"source": source.as_uri(), "ref": None, "commit": git(source, "rev-parse", "HEAD")}
    lock = document(skills={"demo": ENTRY | origin})
    write_tree(project / SKILL, {"SKILL.md": OLD, "notes.md": NOTES})
    write_tree(project, {".skillctl/lock.json": lock})
    commit(source, {"skills/demo/SKILL.md": NEW})
    assert (cli("patch", "demo", "--yes").code, cli("update", "--yes").code) == (0, 0)
    assert read_tree(project / SKILL) == {"SKILL.md": NEW.encode(), "notes.md": NOTES.encode()}


def test_the_ids_of_projects(cli, home, project):
    """The project has moved. A bad entry and unknown keys do no harm, and they stay."""
    key = str(project.with_name("first-place"))
    ids = {"0" * 32: {"key": 7}, "1" * 32: {"key": key, "path": key, "note": "kept"}}
    state = {"projects.json": document(ids=ids, other=1), "trusted.json": document(projects=[key])}
    write_tree(home / STATE, state)
    choices = document(on=["demo"], off=[])
    write_tree(project, {".git/skillctl-id": "1" * 32 + "\n", ".skillctl/skills.json": choices})
    write_skill(project / ".agents/skills")
    [skill] = cli("list", "--json").json["skills"]
    assert tuple(skill["state"].values()) == (True, "project")
    assert cli("off", "demo", "--project").code == 0
    ids["1" * 32]["path"] = str(project)
    assert json.loads((home / STATE / "projects.json").read_text("utf-8")) == json.loads(
        document(ids=ids, other=1)
    )


def test_a_trash_item_with_its_choice_its_links_and_its_ignored_files(cli, home, project):
    record = document(
        name="demo",
        project=str(project),
        reason="removed",
        edited=False,
        at="2026-12-25T12:00:00.123456+00:00",
        expires=None,
        locked=ENTRY,
        choice=["demo", False],
        links={"claude-code": True},
        ignored=["mine.txt"],
    )
    files = {"files/SKILL.md": OLD, "files/mine.txt": NOTES}
    write_tree(home / ITEM, {"record.json": record, **files})
    assert cli("restore", "demo", "--yes").code == 0
    assert json.loads((project / ".skillctl/skills.json").read_text("utf-8"))["off"] == ["demo"]
    assert not (project / COPY).is_symlink()
    assert (project / COPY / "SKILL.md").read_text("utf-8") == OLD
    assert (project / SKILL / "mine.txt").read_text("utf-8") == NOTES
    assert "mine.txt" not in git(project, "status", "--porcelain", "--untracked-files=all")


def test_the_undo_record_with_splices(cli, home, project):
    write_skill(home / ".claude/skills")
    text = '{"skillOverrides": {"demo": "off", "other": "off"}}'
    settings = write_tree(home / ".claude", {"settings.json": text}) / "settings.json"
    fields = {
        "agent": "claude-code",
        "file": {"path": str(settings), "syntax": "json", "in_project": False, "seed": ""},
        "entries": [[None, "demo", False, [["skillOverrides"], "demo", None, "off", None, False]]],
        "created": [],
        "splices": [digest(text), [[20, 49, ["  ", [35, 42], ':"off"']]]],
        "note": "kept",
    }
    record = home / f"{STATE}/undo/{digest(settings)[:32]}.json"
    write_tree(record.parent, {record.name: document(**fields)})
    write_tree(home, {f"{CONFIG}/skills.json": document(on=[], off=["demo"])})
    write_skill(home / ".claude/skills", "more")
    assert cli("off", "more").code == 0
    assert json.loads(record.read_text("utf-8"))["note"] == "kept"
    assert cli("reset", "demo", "more").code == 0
    assert settings.read_text("utf-8") == '{"skillOverrides": {  "other":"off"}}'


def change_id():
    """The history reaches back only 30 days, so the time cannot be spelled out."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-abcdef"


def test_the_journal_of_steps(cli, home, project):
    """`add`, killed when the skill was staged."""
    steps = [
        {"kind": "place", "skill": "demo", "path": SKILL, "before": None, "after": {"kind": "new"}},
        {"kind": "lock", "skill": "demo", "path": LOCK, "before": None, "after": ENTRY},
        {"kind": "installed", "skill": "demo", "before": None, "after": ENTRY},
    ]
    journal = document(id=change_id(), command=["add", "kit"], steps=steps, stages=[STAGES[0]])
    write_tree(state_folder(home, project), {"journal-swapping.json": journal})
    write_tree(project, {f"{STAGES[0]}.new/SKILL.md": OLD})
    assert "a command was cut short" in cli("adopt").err
    assert read_tree(project / ".agents") == {"skills/demo/SKILL.md": OLD.encode()}
    assert json.loads((project / LOCK).read_text("utf-8"))["skills"] == {"demo": ENTRY}
    assert "add kit" in cli("undo", "--list").out


@needs("modes")
def test_a_history_entry_with_every_kind_of_step(cli, home, project):
    id_, settings, choices = change_id(), ".claude/settings.json", ".skillctl/skills.json"
    kept = home / DATA / "trash/for-undo" / id_
    switched = '{"skillOverrides": {"demo": "off"}}'
    edit = [["skillOverrides"], "demo", None, "off", None, False]
    entries = [[str(project), "demo", False, edit]]
    file = [settings, "json", True, ""]

    def step(kind, path, before, after, **more):
        return {
            "kind": kind,
            "skill": "demo",
            "path": path,
            "before": before,
            "after": after,
        } | more

    def side(entries, text, splice):
        record = ["claude-code", file, entries, [], None]
        return {"record": record, "exists": True, "to_other_side": [digest(text), [splice]]}

    trashed_one = {"kind": "trash", "locked": ENTRY, "item": str(home / ITEM)}
    copy = {"kind": "copy", "of": str(kept / "1"), "is_agents": True}
    link = {"kind": "link", "text": "../../.agents/skills/demo"}
    folder_mark = sha256(b"SKILL.md\0%d\0%s" % (32, sha256(NEW.encode()).digest())).hexdigest()
    link_mark = digest(f"\0{30}\0link {link['text']}")
    steps = [
        step("place", SKILL, trashed_one, {"kind": "new"}, written=folder_mark),
        step("place", COPY, copy, link, is_extra=True, written=link_mark),
        step("file", "notes.md", digest("Before."), digest("After.")),
        step("mode", "run.sh", 0o644, 0o755),
        step("lock", LOCK, ENTRY, NEW_ENTRY),
        {"kind": "installed", "skill": "demo", "before": ENTRY, "after": NEW_ENTRY},
        step("choice", choices, None, False),
        step("choice", choices, None, True, agent="codex"),
        {"kind": "trust", "before": False, "after": True},
        {
            "kind": "settings",
            "path": settings,
            "before": side([], '{"skillOverrides": { }}', [20, 21, ['"demo": "off"']]),
            "after": side(entries, switched, [20, 33, [" "]]),
        },
    ]
    undo_record = document(
        agent="claude-code",
        file={"path": str(project / settings), "syntax": "json", "in_project": True, "seed": ""},
        entries=entries,
        created=[],
    )
    change = document(id=id_, command=["update"], steps=steps, stages=STAGES)
    write_tree(state_folder(home, project), {f"history/{id_}.json": change})
    state = {
        "trusted.json": document(projects=[str(project)]),
        f"undo/{digest(project / settings)[:32]}.json": undo_record,
    }
    write_tree(home / STATE, state)
    fields = {"name": "demo", "project": str(project), "reason": "replaced", "locked": ENTRY}
    record = document(**fields, at="2026-12-25T12:00:00+00:00", expires=None)
    write_tree(home / ITEM, {"record.json": record, "files/SKILL.md": OLD})
    write_tree(kept, {"1/SKILL.md": OLD, digest("Before."): "Before."})
    files = {
        f"{SKILL}/SKILL.md": NEW,
        COPY: Link(link["text"]),
        "notes.md": "After.",
        "run.sh": "",
        LOCK: document(skills={"demo": NEW_ENTRY}),
        choices: document(on=[], off=["demo"], agents={"codex": {"on": ["demo"], "off": []}}),
        settings: switched,
    }
    write_tree(project, files)
    (project / "run.sh").chmod(0o755)

    assert cli("undo", "--yes").code == 0
    after = read_tree(project)
    assert after[f"{SKILL}/SKILL.md"] == after[f"{COPY}/SKILL.md"] == OLD.encode()
    assert (after["notes.md"], after[settings]) == (b"Before.", b'{"skillOverrides": { }}')
    assert (project / "run.sh").stat().st_mode & 0o777 == 0o644
    assert json.loads(after[LOCK])["skills"] == {"demo": ENTRY}
    assert b"demo" not in after.get(choices, b"")
    assert json.loads((home / STATE / "trusted.json").read_text("utf-8"))["projects"] == []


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


def test_a_global_lock_with_paths_below_the_home_folder(cli, home):
    write_skill(home / "dotfiles/skills")
    entry = ENTRY | {"source": "~/dotfiles", "ref": None, "commit": None}
    write_tree(home, {f"{CONFIG}/lock.json": document(version=2, skills={"demo": entry})})
    [skill] = cli("sync", "--json").json["skills"]
    assert skill["status"] == "installed"
    assert skill["origin"]["source"] == (home / "dotfiles").as_posix()


def test_a_follow_table(cli, project):
    config = """
        [[follow]]
        source = "https://example.com/team/kit"
        ref = "v2"
        skills = ["de*"]
        exclude = ["oncall"]
        agents = ["codex"]
    """
    lock = document(version=2, skills={"demo": ENTRY | {"agents": ["codex"]}})
    write_tree(project, {".skillctl/config.toml": config, ".skillctl/lock.json": lock})
    write_skill(project / ".agents/skills")
    assert cli("sync", "--check", "--no-agents").code == 0
