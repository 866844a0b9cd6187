"""Findings in an installed skill's text are its author's, until the user edits it."""

import hashlib
import os

import pytest

from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from skillctl.operations.doctor import DoctorOptions, doctor
from skillctl.shell import commands_in
from tests.helpers import commit, skill_text, write_tree
from tests.needs import needs

BROKEN = "Read [the guide](references/guide.md).\n"
TEXT = skill_text(body=BROKEN)
FILE = ".agents/skills/demo/SKILL.md"


@pytest.fixture
def install(cli, project):
    def run(text=TEXT, name="demo", **files):
        source = project.parent / "source"
        commit(source, {f"{name}/SKILL.md": text, **files})
        assert cli("add", source.as_uri(), "--project", "--yes").code == 0

    return run


def follow_the_hint(cli):
    (finding,) = doctor(Snapshot(Env.from_process()), DoctorOptions(), run=None).findings
    for command in commands_in(finding.hint):
        assert cli(*command.words[1:]).code == 0


def test_a_warning_is_counted_and_does_not_fail(cli, install):
    install()
    result = cli("doctor", "--strict")
    assert (result.code, "warning[broken-link] 1 time, in demo" in result.text) == (0, True)
    assert "guide.md" in cli("doctor", "--all").text
    assert "::warning" not in cli("doctor", "--format", "github").out
    assert [each["upstream"] for each in cli("doctor", "--json").json["findings"]] == [True]


def test_an_edited_skill_is_the_users(cli, install, project):
    install()
    write_tree(project, {FILE: TEXT + "More.\n"})
    assert cli("doctor", "--strict").code == 1


def test_a_skill_from_the_projects_own_folder_is_the_users(cli, project):
    write_tree(project, {"tests/demo/SKILL.md": TEXT})
    assert cli("add", project / "tests/demo", "--project").code == 0
    assert cli("doctor", "--strict").code == 1


@pytest.mark.parametrize(("added", "code"), [("More.\n", 0), ("[Mine](references/mine.md)\n", 1)])
def test_the_lines_of_a_patch_are_the_users(cli, install, project, added, code):
    install()
    write_tree(project, {FILE: TEXT + added})
    assert cli("patch", "demo", "--project").code == 0
    assert cli("doctor", "--strict").code == code


def test_a_file_that_a_patch_deletes_is_the_users_fault(cli, install, project):
    install(**{"demo/references/guide.md": "Go."})
    (project / ".agents/skills/demo/references/guide.md").unlink()
    assert cli("patch", "demo", "--project").code == 0
    assert cli("doctor", "--strict").code == 1


def test_a_missing_skill_is_for_the_user_to_install(cli, install):
    install(skill_text(body="**REQUIRED SUB-SKILL:** Use bake-bread\n"))
    assert cli("doctor", "--strict").code == 1


@needs("modes")
def test_an_execute_bit_that_the_checkout_lost_is_the_users(cli, install, project):
    script = write_tree(project.parent / "source", {"demo/go.sh": "#!/bin/sh\n"}) / "demo/go.sh"
    script.chmod(0o755)
    install(skill_text(body="Run `./go.sh`.\n"))
    os.chmod(project / ".agents/skills/demo/go.sh", 0o644)
    assert cli("doctor", "--strict").code == 1


def test_base_sees_a_skill_that_was_edited_together_with_its_hash(cli, install, project):
    install()
    commit(project)
    edited, lock = TEXT + "[Mine](references/mine.md)\n", project / ".skillctl/lock.json"
    old, new = (hashlib.sha256(text.encode()).hexdigest().encode() for text in (TEXT, edited))
    write_tree(project, {FILE: edited, ".skillctl/lock.json": lock.read_bytes().replace(old, new)})
    assert cli("doctor", "--strict", "--base", "HEAD").code == 1


def test_a_warning_that_an_update_brings_does_not_fail(cli, install, project):
    install(skill_text())
    commit(project)
    commit(project.parent / "source", {"demo/SKILL.md": TEXT})
    assert cli("update", "--project", "--yes").code == 0
    result = cli("doctor", "--strict", "--base", "HEAD", "--json")
    assert (result.code, len(result.json["findings"])) == (0, 1)


@pytest.mark.parametrize(
    ("name", "description"), [("claude-api", "Calls the API."), ("demo", "Use when: asked.")]
)
@pytest.mark.parametrize("has_links", [True, False])
def test_an_error_fails_and_its_hint_cures_it(
    cli, home, install, name, description, has_links, request
):
    if not has_links:
        request.getfixturevalue("no_links")
    (home / ".claude").mkdir()
    install(skill_text(name, description), name)
    assert cli("doctor").code == 1
    follow_the_hint(cli)
    assert cli("doctor", "--strict").code == 0
    assert cli("sync", "--check").code == 0
