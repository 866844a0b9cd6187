"""`adopt` finds the version that a copy came from, and installs what only a record names."""

import json
import os
import shutil
import signal
from hashlib import sha256

import pytest

from skillctl.cli import options
from skillctl.install.foreign_copies import npx_hash
from skillctl.sources import Fetcher
from tests.helpers import DESCRIPTION, Link, commit, git, read_tree, skill_text, write_tree
from tests.install.support import (
    at_rename_to,
    everything,
    git_server,
    installed,
    kill,
    lock,
    stand_in,
    statuses,
    with_hook,
)
from tests.web_server import INDEX, publish

KIT = "https://github.com/team/kit"
PDF = "skills/pdf/SKILL.md"


def text(name="pdf", first="Open it.", last="Close it."):
    steps = "".join(f"Step {number}.\n" for number in range(8))
    return skill_text(name, body=f"\n{first}\n{steps}{last}\n")


def folder_hash(folder):
    """As `npx skills` has it, for names that sort plainly."""
    files = sorted(read_tree(folder).items(), key=lambda item: item[0].lower())
    return sha256(b"".join(path.encode() + data for path, data in files)).hexdigest()


def npx_lock(base, records, file="skills-lock.json"):
    write_tree(base, {file: json.dumps({"version": 1, "skills": records})})


def record(name="pdf", **fields):
    path = f"skills/{name}/SKILL.md"
    return {"source": "team/kit", "sourceType": "github", "skillPath": path, **fields}


def copy_of(kit, base, name="pdf", folder=".agents/skills"):
    skipped = shutil.ignore_patterns("metadata.json")
    return shutil.copytree(kit / "skills" / name, base / folder / name, ignore=skipped)


def adopted(cli, *args):
    result = cli("adopt", "--json", *args)
    assert result.code == 0, result.text
    return statuses(result)


def patches(project):
    return sorted(file.stem for file in project.glob(".skillctl/patches/*"))


@pytest.fixture
def kit(home, upstream):
    stand_in(home, "https://github.com/", upstream.parent.parent)
    commit(upstream, {PDF: text(), "skills/xlsx/SKILL.md": text("xlsx")})
    return upstream


def move_on(kit):
    for first in ("Second.", "Newest."):
        commit(kit, {PDF: text(first=first), "skills/xlsx/SKILL.md": text("xlsx", first)})


@pytest.mark.parametrize("known_by", ["computedHash", "skillFolderHash", "nothing", "a stale hash"])
def test_old_copies_get_their_commit_and_only_the_edit_is_a_patch(cli, project, kit, known_by):
    old, records = git(kit, "rev-parse", "HEAD"), {}
    for name in ("pdf", "xlsx"):
        copy_of(kit, project, name)
        hashes = {
            "computedHash": {"computedHash": folder_hash(kit / "skills" / name)},
            "skillFolderHash": {"skillFolderHash": git(kit, "rev-parse", f"HEAD:skills/{name}")},
            "a stale hash": {"computedHash": "0" * 64},
        }
        records[name] = record(name, **hashes.get(known_by, {}))
    npx_lock(project, records)
    write_tree(project / ".agents", {PDF: text(last="Mine.")})
    move_on(kit)
    before = read_tree(project)
    assert adopted(cli) == {"pdf": "adopted", "xlsx": "adopted"}
    assert before.items() <= read_tree(project).items()
    assert {entry["commit"] for entry in lock(project).values()} == {old}
    assert patches(project) == ["pdf"]
    assert cli("sync", "--check").code == 0
    assert set(statuses(cli("update", "--check", "--json")).values()) == {"outdated"}
    assert cli("update", "-y").code == 0
    assert (project / ".agents" / PDF).read_text("utf-8") == text(first="Newest.", last="Mine.")


def test_the_hash_wins_over_an_edit_that_looks_like_an_older_version(cli, project, kit):
    copy_of(kit, project)
    head = commit(kit, {PDF: text(last="Unwanted.")})
    npx_lock(project, {"pdf": record(computedHash=folder_hash(kit / "skills/pdf"))})
    adopted(cli)
    assert (lock(project)["pdf"]["commit"], patches(project)) == (head, ["pdf"])


def test_of_two_equally_close_versions_the_older_counts(cli, project, kit):
    write_tree(copy_of(kit, project), {"SKILL.md": text(first="Mine.")})
    move_on(kit)
    adopted(cli, "--from", "team/kit")
    assert statuses(cli("update", "-y", "--json")) == {"pdf": "conflict"}


def test_the_order_of_files_in_the_hash_is_javascripts():
    names = ["_x.md", "a_b", "a-b", "a.b", "a/b", "a1", "ab", "aB", "é", "f", "SKILL.md", "z"]
    expected = sha256("".join(f"{name}." for name in names).encode()).hexdigest()
    assert npx_hash(dict.fromkeys(sorted([*names, "node_modules/x"]), b".")) == expected


def test_a_version_from_a_side_branch_and_a_folder_that_moved(cli, project, kit):
    git(kit, "checkout", "--quiet", "-b", "side")
    side = commit(kit, {PDF: text(first="On the side.")})
    copy_of(kit, project)
    commit(kit, {PDF: text(first="Newest.")})
    git(kit, "checkout", "--quiet", "main")
    commit(kit, {"README.md": "Other."})
    git(kit, "merge", "--quiet", "--no-edit", "side")
    git(kit, "mv", "skills", "documents")
    commit(kit)
    adopted(cli, "--from", "team/kit")
    assert (lock(project)["pdf"]["commit"], patches(project)) == (side, [])
    assert statuses(cli("update", "-y", "--json")) == {"pdf": "updated"}


def test_a_skill_at_the_root_of_its_repository(cli, project, kit):
    repo = kit.with_name("solo")
    old = commit(repo, {"SKILL.md": text(), "notes/a.md": "A."})
    write_tree(project / ".agents/skills/pdf", read_tree(repo))
    commit(repo, {"notes/a.md": "B."})
    adopted(cli, "--from", "team/solo")
    assert (lock(project)["pdf"]["commit"], patches(project)) == (old, [])


@pytest.mark.parametrize("folder", [".agents/skills", ".claude/skills"])
def test_what_npx_leaves_out_is_no_edit(cli, project, kit, folder):
    commit(kit, {"skills/pdf/metadata.json": "{}"})
    copy_of(kit, project, folder=folder)
    npx_lock(project, {"pdf": record(computedHash=folder_hash(kit / "skills/pdf"))})
    before = read_tree(project)
    assert cli("adopt", "--json").json["skills"][0]["edits"] is None
    assert patches(project) == []
    assert cli("sync", "--check").code == 0
    assert cli("undo", "-y").code == 0
    assert read_tree(project) == before


@pytest.mark.parametrize(
    ("description", "last"), [(DESCRIPTION, "Mine."), ("Use for my reports.", "Close it.")]
)
def test_what_gh_rewrote_stays_out_of_the_patch(cli, project, kit, description, last):
    tree = git(kit, "rev-parse", "HEAD:skills/pdf")
    fields = {"path": "skills/pdf", "ref": "refs/heads/main", "repo": KIT, "tree-sha": tree}
    metadata = "".join(f"    github-{key}: {value}\n" for key, value in fields.items())
    body = text(last=last).split("---\n\n")[1]
    rewritten = f"---\ndescription: {description}\nmetadata:\n{metadata}name: pdf\n---\n{body}"
    copy = write_tree(copy_of(kit, project), {"SKILL.md": rewritten})
    (copy / "scripts/run.sh").chmod(0o644)
    move_on(kit)
    adopted(cli)
    assert (copy / "SKILL.md").read_text("utf-8") == rewritten
    assert cli("sync", "--check").code == 0
    assert cli("update", "-y").code == 0
    expected = text(first="Newest.", last=last).replace(DESCRIPTION, description)
    assert (copy / "SKILL.md").read_text("utf-8") == expected


def test_line_ends_and_private_files_stay_out_of_the_patch(cli, project, kit):
    files = {"SKILL.md": text(last="Mine.").replace("\n", "\r\n"), ".env": "TOKEN=secret"}
    write_tree(copy_of(kit, project), files)
    adopted(cli, "--from", "team/kit")
    lines = (project / ".skillctl/patches/pdf.patch").read_text("utf-8").splitlines()
    assert [line for line in lines if line[:1] in "+-" and line[:3] not in "+++ ---"] == [
        "-Close it.",
        "+Mine.",
    ]
    assert cli("sync", "--check").code == 0


def test_an_edit_that_no_patch_can_hold_stays_an_edit(cli, project, kit):
    write_tree(copy_of(kit, project), {"notes": Link("../../../README.md")})
    assert "Your edits to pdf are kept" in cli("adopt", "--from", "team/kit").text
    assert statuses(cli("sync", "--check", "--json")) == {"pdf": "edited"}


def test_a_namesake_is_named_and_left_alone(cli, project, kit):
    other = skill_text("pdf", "Use for my own forms.", body="Fill in the form.\n")
    write_tree(project / ".claude", {PDF: other, "skills/mine/SKILL.md": text("mine")})
    before = read_tree(project)
    result = cli("adopt", "--from", "team/kit", "--json")
    assert (result.code, statuses(result)) == (1, {"pdf": "left-alone"})
    assert result.json["error"]["code"] == "no-match"
    assert read_tree(project) == before


def test_copies_made_by_hand_in_agents_folders(cli, home, kit, claude):
    for folder in (".claude/skills", ".codex/skills"):
        write_tree(
            copy_of(kit, home, folder=folder), {"SKILL.md": text(last="Mine."), ".env": "A=1"}
        )
    copy_of(kit, home, "xlsx", ".claude/skills")
    move_on(kit)
    before = everything(home.parent)
    assert adopted(cli, "pdf", "--from", "team/kit", "-g", "--dry-run") == {"pdf": "adopted"}
    assert everything(home.parent) == before
    assert adopted(cli, "pdf", "--from", "team/kit", "-g") == {"pdf": "adopted"}
    assert (installed(home), os.listdir(home / ".codex/skills")) == (["pdf"], [])
    assert cli("update", "-g", "-y").code == 0
    assert (claude / "pdf/SKILL.md").read_text("utf-8") == text(first="Newest.", last="Mine.")
    assert (claude / "pdf/.env").read_text("utf-8") == "A=1"


def test_a_source_with_a_path_means_only_the_skills_there(cli, project, kit):
    copy_of(kit, project)
    copy_of(kit, project, "xlsx")
    assert adopted(cli, "--from", "team/kit/skills/pdf") == {"pdf": "adopted"}


def test_a_skill_that_the_source_has_dropped_comes_only_by_its_hash(cli, project, kit):
    records = {"pdf": record(computedHash=folder_hash(kit / "skills/pdf")), "xlsx": record("xlsx")}
    npx_lock(project, records)
    shutil.rmtree(kit / "skills")
    commit(kit)
    assert statuses(cli("adopt", "--json")) == {"pdf": "installed", "xlsx": "failed"}


def test_progress_names_each_source_once(cli, project, kit, monkeypatch):
    messages = []
    monkeypatch.setattr(options, "fetcher", lambda env: Fetcher(env, progress=messages.append))
    npx_lock(project, {"pdf": record()})
    write_tree(project, {"package.json": '{"skills": ["team/kit"]}'})
    adopted(cli)
    assert messages == [f"Fetching {KIT}", "Finding the version of 2 skills"]


def test_a_killed_adoption_is_finished_by_the_next_command(cli, project, kit):
    commit(kit, {"skills/pdf/metadata.json": "{}"})
    write_tree(copy_of(kit, project, folder=".claude/skills"), {"SKILL.md": text(last="Mine.")})
    npx_lock(project, {"pdf": record()})
    code = with_hook(["adopt"], at_rename_to("lock.json", kill))
    assert code == -signal.SIGKILL
    assert cli("adopt").code == 0
    assert (project / ".claude" / PDF).read_text("utf-8") == text(last="Mine.")
    assert (patches(project), cli("sync", "--check").code) == (["pdf"], 0)


def test_copies_that_differ_from_each_other_are_left_alone(cli, home, kit):
    copy_of(kit, home, folder=".claude/skills")
    write_tree(copy_of(kit, home, folder=".codex/skills"), {"notes.md": "Mine."})
    assert statuses(cli("adopt", "--from", "team/kit", "-g", "--json")) == {"pdf": "left-alone"}
    assert installed(home) == []


APM_LOCK = """\
lockfile_version: '2'
dependencies:
- repo_url: team/kit
  host: github.com
  resolved_commit: {commit}
  package_type: skill_bundle
  deployed_files: [.claude/skills/pdf, .claude/skills/pdf/SKILL.md]
- repo_url: team/prompts
  deployed_files: [.github/prompts/review.prompt.md]
"""


@pytest.mark.parametrize("file", ["skills-lock.json", "apm.lock.yaml"])
def test_a_clone_with_only_a_lock_gets_the_recorded_version(cli, project, kit, claude, file):
    old = git(kit, "rev-parse", "HEAD")
    if file == "apm.lock.yaml":
        write_tree(project, {file: APM_LOCK.format(commit=old)})
    else:
        npx_lock(project, {"pdf": record(computedHash=folder_hash(kit / "skills/pdf"))})
    move_on(kit)
    for command in (["list"], ["sync"], ["sync", "--check"]):
        assert "skillctl adopt --project" in cli(*command).out
        assert cli(*command, "--json").json["to_adopt"] == [str(project / file)]
    assert adopted(cli) == {"pdf": "installed"}
    assert lock(project)["pdf"]["commit"] == old
    assert (project / ".claude" / PDF).read_text("utf-8") == text()
    assert "skillctl adopt" not in cli("list").out + cli("sync").out


@pytest.mark.parametrize(
    ("file", "content", "names"),
    [
        ("apm.yml", "dependencies:\n  apm: [team/kit/skills/pdf#v1]", ["pdf"]),
        ("apm.yml", f"dependencies:\n  apm: [{{git: '{KIT}', ref: v1}}]", ["pdf", "xlsx"]),
        ("agents.toml", '[[skills]]\nname = "pdf"\nsource = "team/kit@v1"', ["pdf"]),
        (
            "agents.toml",
            f'[[skills]]\nname = "*"\nsource = "git:{KIT}"\nref = "v1"\nexclude = ["pdf"]',
            ["xlsx"],
        ),
        ("package.json", '{"skills": ["team/kit#v1@xlsx"]}', ["xlsx"]),
        ("package.json", '{"skills": [{"source": "team/kit@pdf", "ref": "v1"}]}', ["pdf"]),
    ],
)
def test_what_a_manifest_names_is_installed(cli, project, kit, file, content, names):
    git(kit, "tag", "v1")
    move_on(kit)
    write_tree(project, {file: content})
    assert "skillctl adopt --project" in cli("list").out
    assert adopted(cli) == dict.fromkeys(names, "installed")
    pins = {(entry["ref"], entry["commit"]) for entry in lock(project).values()}
    assert pins == {("v1", git(kit, "rev-parse", "v1"))}
    assert (project / file).read_text("utf-8") == content
    assert "skillctl adopt" not in cli("list").out
    assert adopted(cli) == dict.fromkeys(names, "unchanged")


@pytest.mark.parametrize("file", ["apm.lock.yaml", "agents.toml", "package.json"])
def test_a_file_that_does_not_parse_is_named_and_the_others_are_read(cli, project, kit, file):
    npx_lock(project, {"pdf": record()})
    write_tree(project, {file: "{[: ="})
    assert cli("list").code == 0
    result = cli("adopt")
    assert (result.code, installed(project)) == (1, ["pdf"])
    assert file in result.err


@pytest.mark.parametrize("name", ["../escape", ".git", "a/b", ""])
def test_a_name_that_is_no_folder_is_refused(cli, project, kit, name):
    npx_lock(project, {name: record()})
    assert cli("adopt", "--json").json["error"]["code"] == "bad-source"
    assert list(read_tree(project)) == ["skills-lock.json"]


@pytest.mark.parametrize("source", ["path:../server/team/kit", "git:{url}"])
def test_a_source_outside_the_project_needs_consent(cli, project, url, source):
    manifest = f'[[skills]]\nname = "pdf"\nsource = "{source.format(url=url)}"'
    write_tree(project, {"agents.toml": manifest})
    assert cli("adopt", "--json").json["error"]["code"] == "needs-consent"
    assert installed(project) == []
    assert adopted(cli, "-y") == {"pdf": "installed"}


def test_a_link_out_of_the_project_is_not_read_into_a_patch(cli, home, project, kit):
    outside = write_tree(copy_of(kit, home, folder="private"), {"diary.md": "Mine."})
    write_tree(project, {".agents/skills/pdf": Link(str(outside))})
    npx_lock(project, {"pdf": record()})
    assert statuses(cli("adopt", "-y", "--json")) == {"pdf": "left-alone"}
    assert (lock(project), patches(project)) == ({}, [])


@pytest.mark.parametrize(("is_edited", "status"), [(False, "adopted"), (True, "left-alone")])
def test_a_folder_that_has_moved_on(cli, project, is_edited, status):
    source = write_tree(project / "kit", {PDF: text()})
    copy = copy_of(source, project)
    npx_lock(
        project, {"pdf": record(source="kit", sourceType="local", computedHash=folder_hash(copy))}
    )
    write_tree(source, {PDF: text(first="Newest.")})
    write_tree(copy, {"SKILL.md": text(last="Mine.")} if is_edited else {})
    assert statuses(cli("adopt", "--json")) == {"pdf": status}
    assert cli("update", "-y").code == 0
    assert ("Newest." in (copy / "SKILL.md").read_text("utf-8")) is not is_edited


@pytest.mark.parametrize("has_base_url", [True, False])
def test_a_well_known_record_is_a_site(cli, project, site, has_base_url):
    publish(site, {"pdf": text()})
    write_tree(project / ".agents", {PDF: text()})
    urls = {"sourceUrl": site.url}
    if has_base_url:
        urls = {"sourceUrl": f"{site.url}/files/pdf.md", "sourceBaseUrl": site.url}
    npx_lock(project, {"pdf": {"source": "127.0.0.1", "sourceType": "well-known", **urls}})
    assert adopted(cli) == {"pdf": "adopted"}
    assert lock(project)["pdf"]["source"] == site.url + INDEX
    publish(site, {"pdf": text(first="Newest.")})
    assert statuses(cli("update", "-y", "--json")) == {"pdf": "updated"}


def test_an_apm_package_without_skills_is_nothing_to_adopt(cli, project):
    locked = "dependencies: [{repo_url: team/prompts, deployed_files: [.github/prompts/a.md]}]"
    write_tree(project, {"apm.yml": "dependencies: {apm: [team/prompts]}", "apm.lock.yaml": locked})
    assert cli("list", "--json").json["to_adopt"] == []
    assert adopted(cli) == {}


def test_a_range_of_apms_is_followed_from_the_locked_release(cli, project, kit):
    git(kit, "tag", "v1.0.0")
    old = git(kit, "rev-parse", "HEAD")
    fields = f"{old}\n  constraint: ^1.0.0\n  resolved_ref: v1.0.0\n  resolved_tag: v1.0.0"
    write_tree(project, {"apm.lock.yaml": APM_LOCK.format(commit=fields)})
    for tag in ("v1.1.0", "v2.0.0"):
        commit(kit, {PDF: text(first=tag)})
        git(kit, "tag", tag)
    adopted(cli)
    entry = lock(project)["pdf"]
    assert (entry["ref"], entry["tag"], entry["commit"]) == ("^1.0.0", "v1.0.0", old)
    assert cli("update", "-y").code == 0
    assert (project / ".agents" / PDF).read_text("utf-8") == text(first="v1.1.0")


@pytest.mark.parametrize("status", ["installed", "adopted"])
def test_a_node_modules_record_is_a_package(cli, project, status):
    def install_package(version, first):
        manifest = json.dumps({"name": "kit", "version": version})
        files = {"package.json": manifest, PDF: text(first=first)}
        return write_tree(project / "node_modules/kit", files)

    package = install_package("1.0.0", "Open it.")
    fields = {"source": "kit", "sourceType": "node_modules"}
    npx_lock(project, {"pdf": record(**fields, computedHash=folder_hash(package / "skills/pdf"))})
    if status == "adopted":
        copy_of(package, project)
    else:
        write_tree(project, {".agents/skills/pdf": Link("../../node_modules/kit/skills/pdf")})
    assert adopted(cli) == {"pdf": status}
    assert (lock(project)["pdf"]["source"], lock(project)["pdf"]["version"]) == ("npm:kit", "1.0.0")
    assert (package / PDF).read_text("utf-8") == text()
    install_package("1.1.0", "Newest.")
    assert statuses(cli("update", "-y", "--json")) == {"pdf": "updated"}


def test_the_number_of_requests_does_not_grow_with_the_skills(cli, project, kit):
    git(kit, "config", "uploadpack.allowFilter", "true")
    names = [f"skill-{number}" for number in range(8)]
    for name in names:
        commit(kit, {f"skills/{name}/SKILL.md": text(name)})
        write_tree(copy_of(kit, project, name), {"notes.md": "Mine."})
        commit(kit, {f"skills/{name}/SKILL.md": text(name, first="Newest.")})
    with git_server(kit.parent) as server:
        records = {name: record(name, sourceUrl=f"{server.url}/kit") for name in names}
        npx_lock(project, records)
        assert adopted(cli) == dict.fromkeys(names, "adopted")
        assert server.packs == 3  # The tip, the commits before it, and the files.
    assert len({entry["commit"] for entry in lock(project).values()}) == len(names)


def test_a_server_that_has_lost_old_files_gives_what_it_can(cli, project, kit):
    copy_of(kit, project, "xlsx")
    commit(kit, {"big.bin": "Lost.", "skills/xlsx/SKILL.md": text("xlsx", first="Second.")})
    lost = git(kit, "rev-parse", "HEAD:big.bin")
    (kit / "big.bin").unlink()
    commit(kit)
    copy_of(kit, project)
    move_on(kit)
    (stored := kit / ".git/objects" / lost[:2] / lost[2:]).chmod(0o600)
    stored.unlink()
    result = cli("adopt", "--from", "team/kit", "--json")
    assert statuses(result) == {"pdf": "adopted", "xlsx": "left-alone"}
    assert patches(project) == []
