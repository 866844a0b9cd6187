"""`--ref latest`, ranges over release tags, and the newer release that `update` names."""

import json
import shutil

import pytest

from tests.helpers import commit, git, read_tree
from tests.install.support import installed, lock, skills, statuses


def release(repo, *tags):
    for tag in tags:
        commit(repo, skills("pdf", body=f"At {tag}.\n"))
        git(repo, "tag", "--annotate", "--message=release", tag)


def pinned(project):
    entry = lock(project)["pdf"]
    text = (project / ".agents/skills/pdf/SKILL.md").read_text("utf-8")
    assert f"At {entry.get('tag', entry['ref'])}." in text
    return entry["ref"], entry.get("tag")


def add(cli, url, ref):
    return cli("add", url, "-p", "-s", "pdf", "--ref", ref, "--json")


@pytest.mark.parametrize(
    ("ref", "tag"),
    [
        ("latest", "v2.0.0"),
        ("^1.2", "v1.10.0"),
        ("~1.2", "1.2.5"),
        (">=1.2,<1.10", "1.2.5"),
        (">=1.2, <3", "v2.0.0"),
        ("^3.0.0-rc.1", "v3.0.0-rc.10"),
    ],
)
def test_a_range_takes_the_newest_release_in_it(cli, project, upstream, url, ref, tag):
    release(upstream, "v1.10.0", "v2.0.0", "v1.2.0", "1.2.5", "v3.0.0-rc.10", "v3.0.0-rc.2")
    release(upstream, "v2", "nightly", "2026-01-05")
    result = add(cli, url, ref)
    assert result.code == 0
    assert pinned(project) == (ref, tag)
    assert result.json["skills"][0]["origin"]["tag"] == tag
    assert lock(project)["pdf"]["commit"] == git(upstream, "rev-parse", f"{tag}^{{commit}}")


def test_a_range_that_no_tag_meets_lists_the_tags(cli, project, upstream, url):
    assert "it has no tags" in add(cli, url, "latest").out
    release(upstream, "v1.0.0", "v2.0.0-rc.1")
    result = add(cli, url, "^2")
    assert result.code == 1
    assert "v2.0.0-rc.1, v1.0.0" in result.out
    assert installed(project) == []


@pytest.mark.parametrize("ref", ["^", "^one", ">=1,<", "^1:refs/heads/x", "--x:^1", "^1\n", "1:2"])
def test_a_malformed_range_is_refused(cli, project, url, ref):
    assert cli("add", url, "-p", f"--ref={ref}").code == 2


def test_several_series_need_one_named(cli, project, upstream, url):
    release(upstream, "kit-v1.2.0")
    assert add(cli, url, "^1").code == 0
    release(upstream, "kit-v1.3.0", "cli@1.9.0", "v1.8.0")
    assert cli("update", "-y").code == 0
    assert pinned(project) == ("^1", "kit-v1.3.0")
    refused = add(cli, url, "^1")
    assert refused.code != 0
    assert "cli, kit and v" in refused.out
    for ref, tag in [("cli:^1", "cli@1.9.0"), ("v:latest", "v1.8.0")]:
        assert cli("add", f"{url}#{ref}", "-p", "-y").code == 0
        assert pinned(project) == (ref, tag)


def test_sync_installs_the_locked_commit(cli, project, upstream, url):
    release(upstream, "v1.0.0")
    assert add(cli, url, "^1").code == 0
    release(upstream, "v1.1.0")
    shutil.rmtree(project / ".agents")
    assert cli("sync").code == 0
    assert pinned(project) == ("^1", "v1.0.0")


@pytest.mark.parametrize(
    ("ref", "within", "moved"),
    [
        ("v1.0.0", ("v1.0.0", None), ("v2.0.0", None)),
        ("^1", ("^1", "v1.1.0"), ("^2.0.0", "v2.0.0")),
        ("~1.0", ("~1.0", "v1.0.0"), ("~2.0.0", "v2.0.0")),
    ],
)
def test_update_names_a_newer_release(cli, project, upstream, url, ref, within, moved):
    release(upstream, "v1.0.0")
    assert add(cli, url, ref).code == 0
    release(upstream, "v1.1.0", "v2.0.0", "v3.0.0-rc.1")
    assert "has released v2.0.0" in cli("update", "-y").text
    assert pinned(project) == within
    check = cli("update", "--check", "--json")
    assert (check.code, check.json["skills"][0]["newer"]) == (0, "v2.0.0")
    before = read_tree(project)
    assert cli("update", "--latest", "--dry-run").code == 0
    assert read_tree(project) == before
    assert cli("update", "--latest", "-y", "--json").json["skills"][0]["newer"] is None
    assert pinned(project) == moved
    assert cli("undo", "-y").code == 0
    assert pinned(project) == within


@pytest.mark.parametrize("ref", ["v1", "1.0", "main"])
def test_a_moving_tag_or_a_branch_has_no_newer_release(cli, project, upstream, url, ref):
    release(upstream, "v1.0.0", "v1.1.0", "v1")
    git(upstream, "branch", "1.0")
    assert add(cli, url, ref).code == 0
    result = cli("update", "--latest", "-y", "--json")
    assert (statuses(result), result.json["skills"][0]["newer"]) == ({"pdf": "unchanged"}, None)


def test_a_branch_called_latest_stays_a_branch(cli, project, upstream, url):
    git(upstream, "branch", "latest")
    assert add(cli, url, "latest").code == 0
    release(upstream, "v1.0.0")
    assert statuses(cli("update", "-y", "--json")) == {"pdf": "unchanged"}
    assert json.loads((project / ".skillctl/lock.json").read_text("utf-8"))["version"] == 1


def test_a_removed_skill_that_has_moved_is_no_gain(cli, project, upstream, url):
    assert cli("add", url, "-p").code == 0
    git(upstream, "mv", "skills", "office")
    commit(upstream, skills("docx", under="office"))
    assert cli("remove", "xlsx", "-y").code == 0
    assert [new["name"] for new in cli("update", "-y", "--json").json["new_skills"]] == ["docx"]
