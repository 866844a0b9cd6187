"""`adopt`, on records shaped like those of `npx skills` 1.7 and `gh skill` 2.102."""

import json
import shutil

import pytest

from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from skillctl.install.other_installers import ForeignOrigin, foreign_origin
from tests.helpers import (
    DESCRIPTION,
    commit,
    git,
    has_skill,
    read_tree,
    write_skill,
    write_tree,
)
from tests.install.support import everything, lock, skills, stand_in, statuses
from tests.needs import has

KIT = "https://github.com/team/kit"
RECORD = {"source": "team/kit", "sourceType": "github", "skillPath": "skills/pdf/SKILL.md"}


@pytest.fixture(autouse=True)
def github(home, upstream):
    stand_in(home, "https://github.com/", upstream.parent.parent)


@pytest.fixture
def by_npx(project, upstream):
    def install(record=RECORD, base=project, file="skills-lock.json", folder=".agents/skills"):
        write_tree(base, {file: json.dumps({"version": 1, "skills": {"pdf": record}})})
        return shutil.copytree(upstream / "skills/pdf", base / folder / "pdf")

    return install


def by_gh(project, body="Draw the chart.\n", ref="refs/heads/main", pin=None):
    record = f"github-path: skills/xlsx\n    github-ref: {ref}\n    github-repo: {KIT}"
    if pin:
        record += f"\n    github-pinned: {pin}"
    text = f"---\ndescription: '{DESCRIPTION}'\nmetadata:\n    {record}\nname: xlsx\n---\n{body}"
    write_tree(project, {".agents/skills/xlsx/SKILL.md": text})


def test_skills_become_managed_and_nothing_of_theirs_changes(cli, project, upstream, by_npx):
    by_npx()
    by_gh(project)
    write_skill(project / ".agents/skills", "mine")
    before = read_tree(project)
    assert statuses(cli("adopt", "--json")) == {"pdf": "adopted", "xlsx": "adopted"}
    after = read_tree(project)
    del after[".skillctl/lock.json"]
    assert after == before
    head = git(upstream, "rev-parse", "HEAD")
    origins = [(entry["source"], entry["ref"], entry["commit"]) for entry in lock(project).values()]
    assert origins == [(KIT, None, head), (KIT, "main", head)]
    assert cli("sync", "--check").code == 0
    assert statuses(cli("adopt", "pdf", "--json")) == {"pdf": "unchanged"}
    commit(upstream, skills("pdf", "xlsx", body="Second.\n"))
    assert statuses(cli("update", "-y", "--json")) == {"pdf": "updated", "xlsx": "updated"}


@pytest.mark.parametrize(("pin", "status"), [(None, "updated"), ("v1", "unchanged")])
def test_a_release_that_gh_chose_is_no_pin(cli, project, upstream, pin, status):
    git(upstream, "tag", "v1")
    commit(upstream, skills("xlsx", body="Second.\n"))
    git(upstream, "tag", "v2")
    by_gh(project, ref="refs/tags/v1", pin=pin)
    cli("adopt")
    assert lock(project)["xlsx"]["ref"] == pin
    assert cli("sync", "--check").code == 0
    assert statuses(cli("update", "-y", "--json")) == {"xlsx": status}


def test_an_unpinned_release_that_is_gone_is_compared_with_the_tip(cli, project):
    by_gh(project, ref="refs/tags/gone")
    cli("adopt")
    assert cli("sync", "--check").code == 0


@pytest.mark.parametrize("file", [".agents/.skill-lock.json", "state/skills/.skill-lock.json"])
def test_the_global_record(cli, monkeypatch, home, by_npx, file):
    if file.startswith("state"):
        monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    by_npx(RECORD | {"sourceUrl": KIT}, home, file)
    assert statuses(cli("adopt", "-g", "--json")) == {"pdf": "adopted"}


def test_a_relative_folder_with_no_path_is_searched_by_name(cli, project, by_npx):
    by_npx({"source": "../server/team/kit", "sourceType": "local"})
    cli("adopt")
    assert lock(project)["pdf"]["path"] == "skills/pdf"
    assert cli("sync", "--check").code == 0


def test_a_source_that_cannot_be_reached_locks_nothing(cli, project, upstream, by_npx):
    by_npx()
    away = upstream.rename(upstream.with_name("away"))
    result = cli("adopt", "--json")
    assert (result.code, statuses(result), lock(project)) == (1, {"pdf": "failed"}, {})
    away.rename(upstream)
    assert statuses(cli("adopt", "--json")) == {"pdf": "adopted"}


@pytest.mark.parametrize(
    "fields",
    [
        {"sourceType": "git", "source": "--upload-pack=id"},
        {"sourceType": "node_modules", "source": "../kit"},
        {"ref": "--upload-pack=id"},
        {"skillPath": "../../SKILL.md"},
    ],
)
def test_a_record_that_names_no_usable_source(cli, project, by_npx, fields):
    by_npx(RECORD | fields)
    assert cli("adopt", "--json").json["error"]["code"] == "bad-source"
    assert lock(project) == {}


def test_a_copy_in_one_agents_folder_moves_and_leaves_a_link(cli, project, by_npx):
    copy = by_npx(folder=".claude/skills")
    files = read_tree(copy)
    assert statuses(cli("adopt", "--json")) == {"pdf": "adopted"}
    assert has_skill(project, "pdf")
    assert copy.is_symlink() == has("links")
    assert read_tree(project / ".agents/skills/pdf") == files
    assert cli("sync", "--check").code == 0


def test_no_record_another_tools_file_and_a_broken_one(cli, project):
    write_skill(project / ".agents/skills", "pdf")
    write_tree(project, {"skills-lock.json": '{"skills": [{"name": "pdf"}]}'})
    assert "nothing to adopt" in cli("adopt").out
    assert cli("adopt", "pdf", "--json").json["error"]["code"] == "no-record"
    write_tree(project, {"skills-lock.json": "{"})
    assert cli("adopt", "--json").json["error"]["code"] == "damaged-file"


def test_a_dry_run_writes_nothing(cli, home, by_npx):
    by_npx()
    before = everything(home.parent)
    assert "would adopt" in cli("adopt", "--dry-run").out
    assert everything(home.parent) == before


def test_the_origin_is_known_before_adoption_without_its_password(project, by_npx):
    by_npx(RECORD | {"sourceUrl": "https://login:secret@example.com/kit", "ref": "v1"})
    by_gh(project)
    env = Env.from_process()
    assert [foreign_origin(env, copy) for copy in Snapshot(env).catalog.copies()] == [
        ForeignOrigin("npx skills", "https://example.com/kit", "v1", "skills/pdf"),
        ForeignOrigin("gh skill", KIT, "main", "skills/xlsx"),
    ]
