"""`diff`, `patch`, and what the other commands do with a patch."""

import json
import os
import shutil
from hashlib import sha256
from itertools import count

import pytest

from skillctl import limits
from tests.helpers import (
    DATA,
    STATE,
    Link,
    commit,
    git,
    has_skill,
    read_tree,
    remove_tree,
    skill_text,
    write_tree,
)
from tests.install.support import at_step, everything, kill, lock, statuses, trashed, with_hook
from tests.needs import needs

PATCH = ".skillctl/patches/pdf.patch"


def text(first="First.", last="Last."):
    return skill_text("pdf", body=f"{first}\n\nOne.\nTwo.\nThree.\n\n{last}\n")


GUIDE = "".join(f"Line {n} of the guide.\n" for n in range(20))
FILES = {"SKILL.md": text(), "guide.md": GUIDE, "old.md": "Old.\n", "logo.png": b"\0\1\r\n"}


def release(upstream, files):
    commit(upstream, {f"skills/pdf/{path}": content for path, content in files.items()})


def forget_this_machine(home, project):
    """What is left is what a teammate's clone has, where git ignores the skills."""
    shutil.rmtree(project / ".agents")
    for folder in (STATE, DATA):
        if (home / folder).exists():
            remove_tree(home / folder)


def set_patch(project, patch, files):
    """As a stranger may commit it: a patch, and a lock that agrees with it."""
    entries = lock(project)
    hashes = {path: sha256(content.encode()).hexdigest() for path, content in files.items()}
    entries["pdf"]["patch"] = {
        "sha256": sha256(patch.encode()).hexdigest(),
        "files": entries["pdf"]["files"] | hashes,
    }
    write_tree(project, {PATCH: patch, ".skillctl/lock.json": json.dumps({"skills": entries})})


@pytest.fixture
def skill(cli, project, upstream, url):
    release(upstream, FILES)
    cli("add", url, "-p", "-s", "pdf")
    return project / ".agents/skills/pdf"


@pytest.fixture
def patched(cli, skill):
    write_tree(skill, {"SKILL.md": text(last="Ours.")})
    assert cli("patch", "pdf").code == 0
    return skill


def test_diff_shows_the_edits_and_writes_nothing(cli, home, skill):
    assert cli("diff", "pdf").out == "pdf has no local edits.\n"
    write_tree(skill, {"SKILL.md": text(last="Ours."), "new.md": "New.\n"})
    (skill / "old.md").unlink()
    before = everything(home.parent)
    result = cli("diff", "pdf", "--json")
    assert result.code == 0
    edits = {"changed": ["SKILL.md"], "added": ["new.md"], "deleted": ["old.md"]}
    assert result.json["edits"] == edits
    assert "-Last.\n+Ours.\n" in result.json["diff"]
    assert everything(home.parent) == before


@pytest.mark.parametrize("command", ["diff", "patch", "update", "remove"])
@pytest.mark.parametrize("path", [".agents/skills/pdf/", ".agents/skills/pdf/SKILL.md"])
def test_an_installed_skills_path_serves_as_its_name(cli, skill, command, path):
    flags = ["--json"] if command == "diff" else ["--json", "--dry-run"]
    result = cli(command, path, *flags)
    assert result.code == 0
    assert result.json == cli(command, "pdf", *flags).json


def test_diff_starts_from_the_patch_or_from_another_copy(cli, upstream, patched):
    assert "no edits beyond its patch" in cli("diff", "pdf").text
    write_tree(patched, {"SKILL.md": text(last="More.")})
    assert "-Ours.\n+More.\n" in cli("diff", "pdf").out
    assert "-Last.\n+More.\n" in cli("diff", "pdf", upstream / "skills/pdf").out


@needs("modes", "odd names")
def test_every_kind_of_edit_reaches_a_clone_and_the_next_version(
    cli, home, project, upstream, skill
):
    edits = {
        "SKILL.md": text(last="Ours."),
        "logo.png": b"\0\2\r\n",
        'new "é" file.md': "No line end",
        "run.bat": b"echo\r\n",
        "empty": "",
    }
    write_tree(skill, edits)
    (skill / "old.md").unlink()
    (skill / "guide.md").chmod(0o755)
    (skill / "scripts/run.sh").chmod(0o644)
    wanted = read_tree(skill)
    assert "skillctl patch pdf --project" in cli("sync", "--check").text
    assert statuses(cli("patch", "pdf", "--json")) == {"pdf": "patched"}
    assert b"-Last.\n+Ours.\n" in (project / PATCH).read_bytes()
    assert cli("sync", "--check").code == 0
    forget_this_machine(home, project)
    assert cli("sync").code == 0
    assert read_tree(skill) == wanted

    release(upstream, {"SKILL.md": text(first="Theirs.")})
    assert cli("update", "-y", "--json").json["skills"][0]["patch"] == "merged"
    wanted["SKILL.md"] = text("Theirs.", "Ours.").encode()
    assert read_tree(skill) == wanted
    forget_this_machine(home, project)
    assert cli("sync").code == 0
    assert read_tree(skill) == wanted
    assert [path for path in wanted if os.access(skill / path, os.X_OK)] == ["guide.md"]


def test_a_crlf_checkout_changes_nothing(cli, home, project, upstream, patched):
    patch = (project / PATCH).read_bytes()
    for file in (project / PATCH, patched / "SKILL.md", patched / "guide.md"):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("sync", "--check").code == 0
    assert statuses(cli("patch", "pdf", "--json")) == {"pdf": "unchanged"}
    assert (project / PATCH).read_bytes().replace(b"\r\n", b"\n") == patch
    release(upstream, {"SKILL.md": text(first="Theirs.")})
    assert cli("update", "-y").code == 0
    assert (patched / "SKILL.md").read_bytes() == text("Theirs.", "Ours.").encode()


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_the_sources_own_line_ends_stay(cli, home, project, upstream, url, ending):
    release(upstream, {"a.txt": b"a" + ending})
    cli("add", url, "-p", "-s", "pdf")
    skill = write_tree(project / ".agents/skills/pdf", {"a.txt": b"a%sb%s" % (ending, ending)})
    wanted = read_tree(skill)
    cli("patch", "pdf")
    forget_this_machine(home, project)
    assert cli("sync").code == 0
    assert read_tree(skill) == wanted


def test_a_conflict_is_shown_and_changes_nothing(cli, project, upstream, patched):
    release(upstream, {"SKILL.md": text(last="Theirs.")})
    before = everything(project)
    result = cli("update", "-y")
    assert result.code == 1
    assert "<<<<<<< patch Ours. ======= Theirs. >>>>>>> source" in result.text
    assert everything(project) == before
    assert statuses(cli("update", "--check", "--json")) == {"pdf": "outdated"}

    assert cli("update", "-y", "--force", "--json").json["skills"][0]["patch"] == "dropped"
    assert read_tree(patched) == read_tree(upstream / "skills/pdf")
    assert cli("restore", "pdf", "-y").code == 0
    assert everything(project) == before


def test_a_clean_merge_that_breaks_the_frontmatter_is_a_conflict(cli, upstream, skill):
    write_tree(skill, {"SKILL.md": text().replace("name:", "license: MIT\nname:")})
    cli("patch", "pdf")
    release(upstream, {"SKILL.md": text().replace("---\nFirst", "license: ISC\n---\nFirst")})
    assert statuses(cli("update", "-y", "--json")) == {"pdf": "conflict"}


def test_a_doubled_carriage_return_reaches_a_clone(cli, home, project, skill):
    write_tree(skill, {"old.md": b"Old.\r\r\n"})
    cli("patch", "pdf")
    forget_this_machine(home, project)
    assert cli("sync").code == 0
    assert (skill / "old.md").read_bytes() == b"Old.\r\r\n"


def test_a_patch_that_the_source_took_in_is_dropped(cli, project, upstream, patched):
    release(upstream, {"SKILL.md": text("Theirs.", "Ours.")})
    assert "the source now has all of it" in cli("update", "-y").text
    assert "patch" not in lock(project)["pdf"]
    assert not (project / PATCH).parent.exists()


def test_the_merge_follows_a_rename_and_no_ones_git_settings(cli, home, upstream, skill):
    write_tree(skill, {"guide.md": GUIDE + "Ours.\n"})
    cli("patch", "pdf")
    (upstream / "skills/pdf/guide.md").unlink()
    attributes = "* merge=mine filter=mine eol=crlf\n"
    release(upstream, {"docs/guide.md": "Theirs.\n" + GUIDE, ".gitattributes": attributes})
    for key in ("merge.mine.driver", "filter.mine.smudge"):
        git(home, "config", "--global", key, f"touch {home.as_posix()}/ran")
    assert cli("update", "-y").code == 0
    assert (skill / "docs/guide.md").read_bytes() == f"Theirs.\n{GUIDE}Ours.\n".encode()
    assert not (home / "ran").exists()


def test_further_edits_hold_an_update_back_until_recorded(cli, upstream, patched):
    write_tree(patched, {"more.md": "More.\n"})
    release(upstream, {"SKILL.md": text(first="Theirs.")})
    assert "skillctl patch pdf --project" in cli("update", "-y").text
    cli("patch", "pdf")
    assert cli("update", "-y").code == 0
    assert (patched / "more.md").exists()


@pytest.mark.parametrize("is_archive", [False, True])
def test_a_source_without_history_merges_here_and_in_a_clone(
    cli, home, project, folder, is_archive
):
    def publish(first):
        write_tree(folder / "pdf", {"SKILL.md": text(first)})
        return shutil.make_archive(folder, "zip", folder) if is_archive else folder

    cli("add", publish("First."), "-p")
    skill = write_tree(project / ".agents/skills/pdf", {"SKILL.md": text(last="Ours.")})
    publish("Second.")
    assert "-Last.\n+Ours.\n" in cli("diff", "pdf").out
    assert cli("patch", "pdf").code == 0
    forget_this_machine(home, project)
    assert cli("update", "-y").code == 0
    assert (skill / "SKILL.md").read_text("utf-8") == text("Second.", "Ours.")


def test_drop_leaves_the_files_as_edits(cli, project, patched):
    assert statuses(cli("patch", "pdf", "--drop", "--json")) == {"pdf": "unpatched"}
    assert not (project / PATCH).exists()
    assert statuses(cli("sync", "--json")) == {"pdf": "edited"}
    assert (patched / "SKILL.md").read_text("utf-8") == text(last="Ours.")


def test_remove_restore_and_add_keep_the_patch(cli, project, url, patched):
    before = everything(project)
    assert statuses(cli("add", url, "-p", "-s", "pdf", "--json")) == {"pdf": "unchanged"}
    cli("remove", "pdf")
    assert not (project / PATCH).exists()
    assert cli("restore", "--json").json["trash"][0]["expires_at"] is None
    cli("restore", "pdf")
    assert everything(project) == before


def test_list_and_show_mark_it(cli, patched):
    assert ", then patched" in cli("list").text
    assert cli("list", "--json").json["skills"][0]["patched"] is True
    assert "patched SKILL.md" in cli("show", "pdf").text


def test_an_agents_copy_gets_the_patch(cli, project, claude, skill):
    cli("sync", "--copy")
    write_tree(skill, {"notes.md": "Ours.\n"})
    cli("patch", "pdf")
    assert has_skill(project, "pdf")


@pytest.mark.parametrize("command", ["sync", "sync --check", "update -y"])
def test_a_damaged_patch_is_named(cli, project, upstream, patched, command):
    write_tree(project, {PATCH: "<<<<<<< HEAD\n"})
    release(upstream, {"SKILL.md": text(first="Theirs.")})
    before = everything(project)
    result = cli(*command.split())
    assert result.code == 1
    assert "pdf.patch: it holds a merge conflict" in result.text
    assert everything(project) == before


def test_a_patch_file_that_is_replaced_goes_to_the_trash(cli, home, project, patched):
    write_tree(project, {PATCH: "By hand.\n"})
    assert cli("patch", "pdf").code == 0
    assert cli("sync", "--check").code == 0
    kept = (home / DATA / "trash/patches").glob("*.patch")
    assert [file.read_bytes() for file in kept] == [b"By hand.\n"]


@pytest.mark.parametrize(
    ("path", "mode", "files"),
    [
        ("../xlsx/SKILL.md", "100644", {}),
        (".git/config", "100644", {}),
        ("..\\out", "100644", {}),
        ("notes.md", "120000", {"notes.md": "x\n"}),
        ("notes.md", "100644", {"notes.md": "other\n"}),
        ("guide.md/notes.md", "100644", {"guide.md/notes.md": "x\n"}),
        ("skill.md", "100644", {"skill.md": "x\n"}),
    ],
)
def test_a_strangers_patch_stays_in_its_skill(cli, home, project, skill, path, mode, files):
    header = f"diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n"
    set_patch(project, header + "@@ -0,0 +1 @@\n+x\n", files)
    forget_this_machine(home, project)
    before = everything(project)
    assert cli("sync", "--json").json["error"]["code"] == "bad-patch"
    assert everything(project) == before


def test_links_are_neither_recorded_nor_followed(cli, home, project, skill):
    write_tree(skill, {"link": Link("SKILL.md")})
    assert cli("patch", "pdf", "--json").json["error"]["code"] == "cannot-patch"
    (skill / "link").unlink()
    write_tree(skill, {"notes.md": "Ours.\n"})
    write_tree(project, {".skillctl/patches": Link(str(home))})
    assert cli("patch", "pdf", "--json").json["error"]["code"] == "outside-project"


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_the_patch_the_lock_and_the_skill_change_together(cli, home, project, folder):
    def state():
        return read_tree(project / ".skillctl"), read_tree(project / ".agents/skills")

    cli("add", write_tree(folder, {"SKILL.md": text()}), "-p")
    write_tree(project / ".agents/skills/pdf", {"SKILL.md": text(last="Ours.")})
    cli("patch", "pdf")
    before = state()
    for step in count(1):
        code = with_hook(["remove", "pdf"], at_step(step, kill))
        cli("adopt")
        if state() != before:
            assert (list(state()[0]), state()[1]) == (["lock.json"], {})
            assert cli("restore", "pdf").code == 0
            assert state() == before
        if code == 0:
            break


def test_an_agents_copy_with_an_ignored_file_is_still_updated(cli, project, upstream, url, claude):
    release(upstream, {".gitignore": ".env\n"})
    cli("add", url, "-p", "-s", "pdf", "--copy")
    for value in ("one", "two"):
        skill = write_tree(project / ".agents/skills/pdf", {".env": value})
        release(upstream, {"notes.md": value})
        assert (result := cli("update", "-y")).code == 0
        assert read_tree(project / ".claude/skills/pdf") == read_tree(skill)
    assert "warning" not in result.text  # The old copy was as skillctl made it.


def test_ignored_files_are_the_users(cli, project, upstream, url):
    release(upstream, {**FILES, ".gitignore": ".env\r\ncache/\r\n*.log\r\n!keep.log\r\n"})
    cli("add", url, "-p", "-s", "pdf")
    own = {".env": b"KEY=secret\n", "cache/deep/keep.log": b"x", "scripts/a.log": b"y"}
    skill = write_tree(project / ".agents/skills/pdf", own)
    assert cli("sync", "--check").code == 0
    write_tree(skill, {"keep.log": "Ours.\n"})
    assert cli("patch", "pdf", "--json").json["skills"][0]["edits"]["added"] == ["keep.log"]
    assert b"secret" not in (project / PATCH).read_bytes()
    older = read_tree(project / ".skillctl")

    release(upstream, {"SKILL.md": text(first="Theirs.")})
    assert cli("update", "-y").code == 0
    assert own.items() <= read_tree(skill).items()
    write_tree(project / ".skillctl", older)
    assert statuses(cli("sync", "--json")) == {"pdf": "updated"}
    assert own.items() <= read_tree(skill).items()

    release(upstream, {".gitignore": "", "scripts/a.log": "Theirs.\n"})
    assert "has its own scripts/a.log" in cli("update", "-y").text
    assert cli("update", "-y", "--force").code == 0
    assert trashed()[0]["scripts/a.log"] == own["scripts/a.log"]
    assert read_tree(skill)[".env"] == own[".env"]


@pytest.mark.parametrize("folder", ["", "scripts/", "new/"])
def test_an_added_gitignore_is_recorded_without_what_it_names(cli, project, skill, folder):
    write_tree(skill, {f"{folder}.gitignore": "new.sh\n", f"{folder}new.sh": "secret\n"})
    (recorded,) = cli("patch", "pdf", "--json").json["skills"]
    assert recorded["edits"]["added"] == [f"{folder}.gitignore"]
    assert cli("sync", "--check").code == 0
    assert statuses(cli("patch", "pdf", "--json")) == {"pdf": "unchanged"}
    assert b"secret" not in (project / PATCH).read_bytes()


def test_a_tools_own_folder_survives_an_update(cli, upstream, skill):
    own = {".venv/.gitignore": b"*\n", ".venv/bin/activate": b"x"}
    write_tree(skill, own)
    assert cli("sync", "--check").code == 0
    release(upstream, {"SKILL.md": text(first="Theirs.")})
    assert cli("update", "-y").code == 0
    assert own.items() <= read_tree(skill).items()


def test_a_pattern_that_would_never_finish_matches_nothing(cli, project, upstream, url):
    release(upstream, {".gitignore": "*a" * 20 + "b\n"})
    cli("add", url, "-p", "-s", "pdf")
    write_tree(project / ".agents/skills/pdf", {"a" * 60: ""})
    assert statuses(cli("sync", "--check", "--json")) == {"pdf": "edited"}


@needs("modes")
def test_a_pulled_patch_that_only_clears_an_execute_bit_arrives(cli, project, skill):
    script, before = skill / "scripts/run.sh", read_tree(project / ".skillctl")
    script.chmod(0o644)
    cli("patch", "pdf")
    pulled = read_tree(project / ".skillctl")
    write_tree(project / ".skillctl", before)
    assert statuses(cli("sync", "--json")) == {"pdf": "repaired"}
    write_tree(project / ".skillctl", pulled)
    cli("update", "-y")
    assert statuses(cli("sync", "--check", "--json")) == {"pdf": "stale"}
    assert cli("sync").code == 0
    assert not os.access(script, os.X_OK)
    assert cli("sync", "--check").code == 0


@needs("prlimit")
def test_a_patch_that_unpacks_to_too_much_is_refused(cli, home, project, skill, monkeypatch):
    write_tree(skill, {"zeros": bytes(16 << 20)})
    cli("patch", "pdf")
    forget_this_machine(home, project)
    monkeypatch.setattr(limits, "PATCH_MEMORY", 12 << 20)
    assert "pdf.patch: it does not apply: Out of memory" in cli("sync").text


def test_a_patch_that_takes_too_long_is_refused(cli, home, project, patched, monkeypatch):
    forget_this_machine(home, project)
    monkeypatch.setattr(limits, "PATCH_SECONDS", 0)
    assert "pdf.patch: it does not apply: git took over 0 seconds" in cli("sync").text


@pytest.mark.parametrize(
    ("rules", "path"),
    [
        ("*.key", "id.key"),
        (".agents/skills/\n*.key", "id.key"),
        ("lib/", "more/lib/a.py"),
        ("", ".env"),
        (".agents", ".env"),
        ("node_modules", "node_modules/a/index.js"),
    ],
)
def test_what_should_stay_out_of_git_stays_out_of_a_patch(cli, project, skill, rules, path):
    write_tree(project, {".gitignore": rules})
    write_tree(skill, {path: "secret", "notes.md": "Mine.\n"})
    assert cli("patch", "pdf").code == 0
    assert b"secret" not in (project / PATCH).read_bytes()
    assert cli("sync", "--check").code == 0


def test_a_generated_folder_is_refused_until_it_is_ignored(cli, skill):
    write_tree(skill, {"node_modules/a/index.js": "x"})
    assert cli("patch", "pdf", "--json").json["error"]["code"] == "cannot-patch"
    write_tree(skill, {".gitignore": "node_modules\n"})
    assert cli("patch", "pdf").code == 0


def test_a_patch_file_that_the_lock_lacks_is_named(cli, project, skill):
    write_tree(project, {PATCH: "From another branch.\n"})
    assert "pdf.patch, so it is not applied" in cli("sync", "--check").text


@pytest.fixture
def rewritten(home, project, upstream, patched):
    """A fresh clone, after the source has replaced its history with these files."""

    def rewrite(files):
        git(upstream, "update-ref", "-d", "HEAD")
        release(upstream, files)
        git(upstream, "reflog", "expire", "--expire=now", "--all")
        git(upstream, "gc", "--quiet", "--prune=now")
        forget_this_machine(home, project)

    return rewrite


def test_a_patch_outlives_a_rewritten_history(cli, patched, rewritten):
    rewritten({"SKILL.md": text(first="Theirs.")})
    assert cli("update", "-y").code == 0
    assert (patched / "SKILL.md").read_text("utf-8") == text("Theirs.", "Ours.")


def test_a_rewritten_history_may_have_taken_the_patch_in(cli, patched, rewritten):
    rewritten({"SKILL.md": text("Theirs.", "Ours.")})
    assert cli("update", "-y", "--json").json["skills"][0]["patch"] == "taken-in"


def test_force_drops_a_patch_that_fits_no_version_that_is_left(cli, patched, rewritten):
    write_tree(patched, {"old.md": "Ours.\n"})
    cli("patch", "pdf")
    rewritten({"old.md": "Theirs.\n"})
    (skill,) = cli("update", "-y", "--json").json["skills"]
    assert [conflict["file"] for conflict in skill["conflicts"]] == ["old.md"]
    assert cli("update", "-y", "--force").code == 0
    assert (patched / "old.md").read_text("utf-8") == "Theirs.\n"


def test_sync_keeps_the_originals_that_an_earlier_release_did_not(cli, home, project, folder):
    cli("add", write_tree(folder, {"SKILL.md": text()}), "-p")
    (originals,) = (home / STATE).rglob("originals")
    remove_tree(originals)
    cli("sync")
    write_tree(project / ".agents/skills/pdf", {"SKILL.md": text(last="Ours.")})
    write_tree(folder, {"SKILL.md": text(first="Theirs.")})
    assert cli("patch", "pdf").code == 0


def test_a_skill_goes_by_the_name_that_its_patch_gives_it(cli, upstream, skill):
    write_tree(skill, {"SKILL.md": text().replace("name: pdf", "name: mine")})
    cli("patch", "pdf")
    release(upstream, {"SKILL.md": text(last="Theirs.")})
    assert "its name becomes" not in cli("update", "mine", "-y").text
    assert statuses(cli("remove", "mine", "--dry-run", "--json")) == {"pdf": "removed"}
    write_tree(skill.parent, {"mine/SKILL.md": skill_text("mine")})
    assert "not installed by skillctl" in cli("remove", "mine").err


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.slow
def test_a_killed_drop_leaves_the_files(cli, patched):
    for step in count(1):
        code = with_hook(["patch", "pdf", "--drop"], at_step(step, kill))
        synced = cli("sync")  # Once the patch is dropped, its lines are edits.
        assert synced.code == 0 or "differs from the lock" in synced.err
        assert (patched / "SKILL.md").read_text("utf-8") == text(last="Ours.")
        if code == 0:
            break
        cli("patch", "pdf")


def test_add_names_the_files_that_the_skills_own_rules_keep_out_of_git(cli, project, folder):
    commit(folder, {"SKILL.md": text(), ".env": "KEY=\n"})
    commit(folder, {".gitignore": ".env\n"})
    assert "its own .gitignore names .env" in cli("add", folder.as_uri(), "-p").text


@pytest.mark.parametrize("is_patched", [True, False])
def test_the_diff_of_a_refused_update_says_that_it_needs_force(cli, upstream, skill, is_patched):
    write_tree(skill, {"SKILL.md": text(last="Ours.")})
    if is_patched:
        cli("patch", "pdf")
    release(upstream, {"SKILL.md": text(last="Theirs.")})
    note = "pdf is updated only with --force, which would do this:\n"
    assert f"{note}--- a/pdf/SKILL.md" in cli("update", "--diff").out
    assert note in cli("update", "--diff", "--check").out
    assert note not in cli("update", "--diff", "--force", "--dry-run").out
    (refused,) = cli("update", "--diff", "--json").json["skills"]
    assert refused["diff"].startswith("--- a/pdf/SKILL.md")
