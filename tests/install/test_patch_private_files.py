"""A private file never reaches a patch."""

import json
from hashlib import sha256

import pytest

from skillctl.state.patch_format import originals_in
from tests.helpers import CONFIG, commit, git, read_tree, skill_text, write_tree
from tests.install.support import lock

PATCH = ".skillctl/patches/pdf.patch"
KEY = "-----BEGIN PRIVATE KEY-----\nsecretsecretsecretsecret\n-----END PRIVATE KEY-----\n"


def assert_only_notes(file):
    patch = file.read_bytes()
    assert b"+Mine." in patch
    assert patch.count(b"diff --git") == 1
    assert not any(b"secret" in data for data in (patch, *originals_in(patch)))


@pytest.mark.parametrize(
    "files",
    [{".env": "TOKEN=secret\n"}, {"prod.env": "TOKEN=secret\n"}, {"settings.txt": KEY}],
    ids=["filled-in", "added", "key"],
)
def test_a_private_file_stays_out_and_stays_put(cli, project, upstream, url, files):
    commit(upstream, {"skills/pdf/.env": "TOKEN=\n", "skills/pdf/settings.txt": "None.\n"})
    assert cli("add", url, "-p", "-s", "pdf").code == 0
    skill = write_tree(project / ".agents/skills/pdf", {**files, "notes.md": "Mine.\n"})
    before = read_tree(skill)
    assert cli("patch", "pdf").code == 0
    assert_only_notes(project / PATCH)
    assert read_tree(skill) == before
    assert cli("sync", "--check").code == 0


@pytest.mark.parametrize("left", [None, "None.\n"])
@pytest.mark.parametrize(("path", "content"), [(".env", "TOKEN=secret\n"), ("settings.txt", KEY)])
def test_a_secret_that_was_copied_from_a_folder_is_no_original(
    cli, project, folder, path, content, left
):
    write_tree(folder, {"SKILL.md": skill_text("pdf")})
    assert cli("add", folder, "-p").code == 0
    entries = lock(project)  # Earlier releases copied such a file.
    entries["pdf"]["files"][path] = sha256(content.encode()).hexdigest()
    write_tree(project, {".skillctl/lock.json": json.dumps({"skills": entries})})
    write_tree(folder, {path: content})
    skill = write_tree(project / ".agents/skills/pdf", {path: content})
    assert cli("sync").code == 0
    (skill / path).unlink()
    write_tree(skill, {"notes.md": "Mine.\n"} | ({path: left} if left else {}))
    assert cli("patch", "pdf").code == 0
    assert_only_notes(project / PATCH)


def test_what_a_dotfiles_repository_ignores_stays_out(cli, home, url):
    git(home, "init", "--quiet")
    write_tree(home, {".gitignore": "*.local\n"})
    assert cli("add", url, "-g", "-s", "pdf").code == 0
    write_tree(home / ".agents/skills/pdf", {"login.local": "secret\n", "notes.md": "Mine.\n"})
    assert cli("patch", "pdf", "-g").code == 0
    assert_only_notes(home / CONFIG / "patches/pdf.patch")


@pytest.mark.parametrize("command", ["patch pdf", "update --yes"])
def test_a_secret_leaves_a_patch_that_is_written_again(cli, project, upstream, url, command):
    assert cli("add", url, "-p", "-s", "pdf").code == 0
    added = {".env": "TOKEN=secret\n", "notes.md": "Mine.\n"}
    patch = "".join(
        f"diff --git a/{path} b/{path}\nnew file mode 100644\n"
        f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}"
        for path, line in added.items()
    )
    entries = lock(project)
    hashes = {path: sha256(line.encode()).hexdigest() for path, line in added.items()}
    files = entries["pdf"]["files"] | hashes
    entries["pdf"]["patch"] = {"sha256": sha256(patch.encode()).hexdigest(), "files": files}
    entries["pdf"]["patch"]["executable"] = entries["pdf"].get("executable", [])
    write_tree(project, {PATCH: patch, ".skillctl/lock.json": json.dumps({"skills": entries})})
    skill = write_tree(project / ".agents/skills/pdf", added)
    commit(upstream, {"skills/pdf/new.md": "New.\n"})
    assert cli(*command.split()).code == 0
    assert_only_notes(project / PATCH)
    assert (skill / ".env").read_text("utf-8") == "TOKEN=secret\n"
