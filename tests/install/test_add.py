"""What `add` writes, asks and says."""

import os
from hashlib import sha256

import pytest

from skillctl import limits
from tests.helpers import (
    Link,
    commit,
    git,
    in_terminal,
    link_text,
    native,
    read_tree,
    skill_text,
    write_skill,
    write_tree,
)
from tests.install.support import everything, forge, installed, lock, skills, statuses, trashed
from tests.needs import has, needs


def test_installs_every_skill_and_locks_it(cli, project, upstream, url):
    git(upstream, "update-index", "--chmod=+x", "skills/pdf/scripts/run.sh")  # For Windows.
    commit(upstream)
    result = cli("add", url, "--project", "--json")
    assert result.code == 0
    assert statuses(result) == {"pdf": "installed", "xlsx": "installed"}
    assert read_tree(project / ".agents/skills") == read_tree(upstream / "skills")
    files = read_tree(upstream / "skills/pdf")
    assert lock(project)["pdf"] == {
        "source": url,
        "ref": None,
        "commit": git(upstream, "rev-parse", "HEAD"),
        "path": "skills/pdf",
        "files": {path: sha256(data).hexdigest() for path, data in files.items()},
        "executable": ["scripts/run.sh"],
    }
    assert os.listdir(project / ".agents") == ["skills"]
    assert [skill["managed"] for skill in cli("list", "--json").json["skills"]] == [True, True]


def test_is_global_by_default_even_inside_a_project(cli, home, project, url):
    assert cli("add", url).code == 0
    assert installed(home) == ["pdf", "xlsx"]
    assert list(lock(home)) == ["pdf", "xlsx"]
    assert read_tree(project) == {}


def test_adding_to_a_project_trusts_it(cli, project, url):
    write_tree(project, {".skillctl/skills.json": '{"on": ["pdf"]}'})
    cli("add", url, "-p", "-s", "pdf")
    assert cli("list", "--json").json["skills"][0]["state"] == {"enabled": True, "scope": "project"}


@needs("modes", "odd names")
@pytest.mark.parametrize("through_git", [True, False])
def test_keeps_bytes_and_execute_bits(cli, home, folder, through_git):
    files = {
        "SKILL.md": b"\xef\xbb\xbf---\r\nname: demo\r\ndescription: x\r\nversion: 1.10\r\n---\r\n",
        "metadata.json": b"{}",
        ".hidden": b"",
        ".gitattributes": b"* export-ignore\n*.txt filter=shout ident\n",
        "a b/caf\u00e9 \n.txt": b"$Id$\n",
        "logo.png": bytes(range(256)),
        "run": b"#!/bin/sh\n",
    }
    write_tree(folder, files)
    (folder / "run").chmod(0o755)
    commit(folder)
    write_tree(home, {".gitconfig": '[core]\nautocrlf=true\n[filter "shout"]\nsmudge=tr a-z A-Z\n'})
    assert cli("add", folder.as_uri() if through_git else folder).code == 0
    copy = home / ".agents/skills/demo"
    assert read_tree(copy) == files
    assert not (copy / ".git").exists()
    assert [path for path in files if (copy / path).stat().st_mode & 0o111] == ["run"]


@pytest.mark.parametrize("through_git", [True, False])
def test_links_are_copied_as_content_or_left_out(cli, home, folder, through_git):
    write_tree(folder.parent, {"private.txt": "mine"})
    links = {
        "style.md": "../../shared/style.md",
        "shared": "../../shared",
        "out": "../../../private.txt",
        "absolute": folder.parent / "private.txt",
        "settings": "../../.git/config",
        "dangling": "nowhere",
        "ping": "pong",
        "pong": "ping",
        "up": "..",
    }
    tree = {f"skills/demo/{name}": Link(target) for name, target in links.items()}
    commit(folder, {**skills("demo"), **tree, "shared/style.md": "Be brief."})
    result = cli("add", folder.as_uri() if through_git else folder, "--json")
    assert read_tree(home / ".agents/skills/demo") == {
        "SKILL.md": skill_text().encode(),
        "style.md": b"Be brief.",
        "shared/style.md": b"Be brief.",
    }
    remarks = result.json["skills"][0]["remarks"]
    assert {
        remark["file"]: remark["message"].removeprefix("left out: a link that ")
        for remark in remarks
    } == {
        "out": "leads out of the source",
        "absolute": "leads out of the source",
        "settings": "leads nowhere",
        "dangling": "leads nowhere",
        "ping": "loops",
        "pong": "loops",
        "up": "loops",
    }


def test_reports_submodules_and_lfs_pointers(cli, home, upstream, url):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
    head = commit(upstream, {"skills/pdf/model.bin": pointer})
    git(upstream, "update-index", "--add", "--cacheinfo", f"160000,{head},skills/pdf/vendor")
    git(upstream, "commit", "--message=submodule")
    text = cli("add", url).text
    assert "vendor: left out: a submodule" in text
    assert "model.bin: a Git LFS pointer" in text
    assert not (home / ".agents/skills/pdf/vendor").exists()


@needs("pipes")
def test_a_pipe_in_a_folder_is_left_out(cli, folder):
    os.mkfifo(write_skill(folder) / "pipe")
    assert "pipe: left out: not a regular file" in cli("add", folder).text


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("My Skill", "my-skill"),
        ("../../etc/passwd", "etc-passwd"),
        ("team/pdf", "team-pdf"),
        ("'..'", "original"),
        ("con", "con-skill"),
        ("图表", "图表"),
        ("𠀀" * 70, "𠀀" * 60),
        ("x" * 99, "x" * 64),
    ],
)
def test_the_folder_is_one_safe_component(cli, home, folder, name, expected):
    write_tree(folder, {"original/SKILL.md": skill_text(name)})
    assert cli("add", folder).code == 0
    assert installed(home) == list(lock(home)) == [expected]
    assert cli("remove", expected).code == 0


def test_the_same_content_again_changes_nothing(cli, home, claude, upstream, url):
    cli("add", url)
    commit(upstream, {"README.md": "Moved on."})
    before = everything(home)
    result = cli("add", url, "--json")
    assert result.code == 0
    assert set(statuses(result).values()) == {"unchanged"}
    assert everything(home) == before


def test_the_same_content_at_a_new_ref_is_only_recorded(cli, home, upstream, url):
    cli("add", url, "-s", "pdf")
    git(upstream, "tag", "v1")
    assert statuses(cli("add", f"{url}#v1", "-s", "pdf", "--json")) == {"pdf": "recorded"}
    assert lock(home)["pdf"]["ref"] == "v1"
    assert trashed() == []


def test_a_taken_name_needs_consent_and_goes_to_the_trash(cli, home, url):
    mine = read_tree(write_skill(home / ".agents/skills", "pdf", body="My own work.\n"))
    refused = cli("add", url)
    assert refused.code == 1
    assert "pdf (not installed by skillctl)" in refused.err
    assert "--yes" in refused.err
    assert installed(home) == ["pdf"]
    assert lock(home) == {}
    assert statuses(cli("add", url, "--yes", "--json")) == {"pdf": "replaced", "xlsx": "installed"}
    assert trashed() == [mine]


@pytest.mark.parametrize(("typed", "code", "locked"), [("y\n", 0, ["pdf"]), ("\n", 1, [])])
def test_a_terminal_is_asked_and_sees_progress(home, url, typed, code, locked):
    write_skill(home / ".agents/skills", "pdf", body="My own work.\n")
    result = in_terminal("add", url, "-s", "pdf", typed=typed)
    assert "Fetching" in result.out
    assert "Replace pdf" in result.out
    assert result.code == code
    assert list(lock(home)) == locked


def test_a_link_at_the_destination_is_replaced_and_its_target_untouched(cli, home, folder, url):
    mine = read_tree(write_skill(folder, "pdf", body="In development.\n"))
    write_tree(home, {".agents/skills/pdf": Link(folder / "pdf")})
    assert cli("add", url, "-y").code == 0
    assert read_tree(folder / "pdf") == mine
    cli("restore", "pdf", "-y")
    assert link_text(home / ".agents/skills/pdf") == str(folder / "pdf")


@pytest.mark.parametrize("flag", ["--dry-run", "--list"])
def test_looking_writes_nothing(cli, home, project, claude, url, flag):
    write_skill(project / ".agents/skills", "pdf", body="My own work.\n")
    before = everything(home.parent)
    result = cli("add", url, "-p", flag)
    assert result.code == 0
    assert "pdf" in result.out
    assert "xlsx" in result.out
    assert everything(home.parent) == before


def test_ends_with_cost_scripts_tools_findings_and_agents(
    cli, home, project, claude, upstream, url
):
    (home / ".codex").mkdir()
    commit(upstream, skills("pdf", description="x" * 1030, extra="allowed-tools: Read\n"))
    write_skill(project / ".codeaf/skills", "xlsx")
    text = cli("add", url, "-p").text
    for phrase in (
        native("Installed 2 skills for this project, in .agents/skills"),
        "Loaded by claude-code and codex.",
        "scripts: scripts/run.sh",
        "without your approval: Read",
        "(rule description-length)",
        native("hidden by .codeaf/skills/xlsx"),
        native(f"Made 2 {'links' if has('links') else 'copies'} in .claude/skills, where claude"),
    ):
        assert phrase in text
    pdf = cli("add", url, "-p", "--json").json["skills"][0]
    assert pdf["agents"] == {"claude-code": "on", "codex": "on", "codeaf": "skipped"}
    assert pdf["scripts"] == ["scripts/run.sh"]
    assert pdf["allowed_tools"] == ["Read"]
    assert pdf["tokens"] == cli("list", "pdf", "--json").json["skills"][0]["tokens"]


def test_of_many_skills_only_what_runs_unasked_is_spelled_out(cli, folder):
    names = [f"s{number}" for number in range(30)]
    write_tree(
        folder, {f"{name}/SKILL.md": skill_text(name, body="[a](gone.md)") for name in names}
    )
    write_tree(
        folder, {"s1/run.sh": "#!/bin/sh\n", "s2/SKILL.md": skill_text("s2", body="!`date`")}
    )
    result = cli("add", folder)
    assert "1 has scripts" in result.text
    assert "29 skills have warnings" in result.text
    assert ": date" in result.text
    assert "run.sh" not in result.text
    assert "gone.md" not in result.text
    assert "30 skills removed s0, s1, s10," in cli("remove", "s*").text


@needs("odd names")
def test_a_sources_text_stays_inert(cli, folder):
    text = skill_text(description='"\\e[31m[bold]red"', extra='allowed-tools: "\\e]0;x"\n')
    write_tree(folder, {"demo/SKILL.md": text, "demo/\x1b[2J.sh": "", "\x1b[1m/SKILL.md": ""})
    for flags in (["--list"], []):
        assert "\x1b" not in cli("add", folder, *flags).text


@pytest.mark.parametrize("name", ["..", ".", "..\\..\\evil", "../../evil"])
def test_a_path_that_escapes_is_refused(cli, home, upstream, url, name):
    forge(upstream, {"bad": {"SKILL.md": skill_text("bad"), name: {"evil": "x"}}})
    result = cli("add", url)
    assert result.code == 1
    assert "not safe to write" in result.err
    assert not list(home.parent.rglob("evil"))
    assert installed(home) == []


def test_a_git_folder_in_a_commit_is_not_installed(cli, home, upstream, url):
    hidden = {".git": {"config": "x"}, ".GIT": {"config": "x"}}
    forge(upstream, {"demo": {**hidden, "SKILL.md": skill_text()}})
    assert cli("add", url).code == 0
    assert os.listdir(home / ".agents/skills/demo") == ["SKILL.md"]


def test_paths_that_clash_by_case_stop_only_their_skill(cli, home, upstream, url):
    bad = {"A.md": "1", "SKILL.md": skill_text("bad"), "a.md": "2"}
    forge(upstream, {"bad": bad, "good": {"SKILL.md": skill_text("good")}})
    result = cli("add", url)
    assert result.code == 0
    assert installed(home) == ["good"]
    assert "A.md and a.md differ only in case" in result.text
    assert cli("add", url, "-s", "bad").code == 1


def test_links_that_multiply_meet_the_limit(cli, home, folder):
    bomb = {f"d{n}/{k}": Link(f"../d{n + 1}") for n in range(12) for k in range(6)}
    write_tree(folder, {**skills("demo"), **bomb, "d12/x": "", "skills/demo/all": Link("../../d0")})
    result = cli("add", folder)
    assert result.code == 1
    assert installed(home) == []
    assert "limit of 10,000 files" in result.err


def test_a_skill_past_the_size_limit_is_refused_unread(cli, home, folder):
    with (write_skill(folder) / "huge.bin").open("wb") as file:
        file.truncate(limits.SKILL_BYTES + 1)
    result = cli("add", folder, "--json")
    assert result.code == 1
    assert result.json["error"]["code"] == "limit"
    assert installed(home) == []
    assert "256 MiB" in result.err


def test_a_skill_that_contains_its_destination_is_refused(cli, project):
    write_tree(project, {"SKILL.md": skill_text()})
    result = cli("add", ".", "-p")
    assert result.code == 1
    assert list(read_tree(project)) == ["SKILL.md"]
    assert "contains the place" in result.err


def test_a_skill_is_not_installed_over_itself(cli, project):
    write_skill(project / ".agents/skills")
    assert cli("add", ".agents/skills/demo", "-p", "-y").code == 1
    assert lock(project) == {}


def test_a_project_can_install_its_own_skills_twice(cli, project):
    write_tree(project, skills("demo"))
    assert [cli("add", ".", "-p").code for _ in range(2)] == [0, 0]
    entry = lock(project)["demo"]
    assert entry["source"] == "."
    assert entry["path"] == "skills/demo"
    assert entry["commit"] is None


def test_json_has_the_result_and_the_error(cli, url):
    result = cli("add", url, "-s", "pdf", "-s", "xslx", "--json")
    assert result.code == 1
    assert statuses(result) == {"pdf": "installed"}
    assert result.json["error"]["hint"] == "did you mean xlsx?"
    assert set(result.json) == {
        "limits",
        "needs",
        "steps",
        "totals",
        "warnings",
        "choices",
        "version",
        "scope",
        "dry_run",
        "lock",
        "skills",
        "left_out",
        "error",
    }
    assert result.json["skills"][0]["previous"] is None


def test_a_choice_made_earlier_reaches_the_agent_that_now_sees_the_skill(cli, home, project):
    write_tree(home, {"kit/demo/SKILL.md": skill_text(), ".claude/settings.json": "{}"})
    write_tree(project, {".skillctl/skills.json": '{"off": ["demo"]}'})
    result = cli("add", home / "kit", "--project", "--json").json
    assert result["skills"][0]["agents"] == {"claude-code": "manual"}
    assert [choice["name"] for choice in result["choices"]] == ["demo"]


def test_a_category_called_test_holds_no_fixtures(cli, home):
    files = {f"{path}/SKILL.md": skill_text(path[-1]) for path in ("skills/test/a", "test/b")}
    result = cli("add", write_tree(home / "kit", files), "--list", "--json").json
    assert [[s["name"] for s in result[key]] for key in ("skills", "left_out")] == [["a"], ["b"]]


def test_the_planned_totals_count_nested_skills_and_codexs_own_file(cli, home, folder, claude):
    (home / ".codex").mkdir()
    manual = {"skills/b/agents/openai.yaml": "policy: {allow_implicit_invocation: false}\n"}
    write_tree(folder, {**skills("a", "b"), **skills("c", "d", under="skills/a"), **manual})
    planned = cli("add", folder, "--dry-run", "--json").json["totals"]
    assert planned == cli("add", folder, "--json").json["totals"]
