import shutil

import pytest

from skillctl.catalog.roots import WhereToLook
from skillctl.catalog.snapshot import Snapshot
from skillctl.env import Env
from skillctl.errors import SkillctlError
from tests.helpers import CONFIG, Link, make_link, skill_text, write_skill, write_tree
from tests.needs import needs

ORDER = [
    "codeaf",
    "agents",
    "cogitator",
    "claude",
    "codex",
    "cursor",
    "gemini",
    "opencode",
    "goose",
]


def catalog(**search):
    return Snapshot(Env.from_process(), WhereToLook(**search)).catalog


def test_every_folder_in_order(cli, home, project):
    write_tree(project, {".skillctl/config.toml": 'dirs = ["team"]'})
    folders = [
        project / "given",
        project / "team",
        *(project / f".{name}/skills" for name in [*ORDER, "github"]),
        *(home / f".{name}/skills" for name in [*ORDER, "copilot"]),
        home / ".config/opencode/skills",
        home.parent / "work/.agents/skills",
    ]
    paths = [str(write_skill(folder)) for folder in folders]
    (skill,) = cli("list", "--json", "--dir", "given", "--workspace", "../work").json["skills"]
    assert [skill["path"], *skill["shadows"]] == paths


@pytest.mark.parametrize(("precedence", "scope"), [("project",) * 2, ("workspace",) * 2])
def test_precedence(cli, project, precedence, scope):
    write_skill(project / ".agents/skills")
    write_skill(project.parent / "work/.claude/skills")
    result = cli("list", "--json", "--workspace", "../work", "--precedence", precedence)
    assert result.json["skills"][0]["scope"] == scope


def test_environment_overrides_move_user_folders(cli, home, project, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "elsewhere"))
    path = write_skill(home / "elsewhere/skills")
    (skill,) = cli("list", "--json").json["skills"]
    assert skill["path"] == str(path)
    assert skill["scope"] == "user"


def test_the_home_folder_is_no_project(cli, home):
    write_skill(home / ".agents/skills")
    result = cli("list", "--json").json
    assert result["project"] is None
    assert result["skills"][0]["scope"] == "user"


def test_a_git_file_marks_the_root(cli, home):
    root = write_tree(home / "tree", {".git": "gitdir: elsewhere", "src/main.py": ""})
    assert cli("-C", root / "src", "list", "--json").json["project"] == str(root)


def test_dir_may_be_one_skill_but_must_exist(cli, project):
    write_skill(project / "loose")
    assert cli("list", "--json", "--dir", "loose/demo").json["skills"][0]["scope"] == "dir"
    result = cli("list", "--dir", "lose")
    assert result.code == 1
    assert "no such folder" in result.err


def test_two_paths_to_one_folder_are_one_skill(project):
    write_skill(project / ".agents/skills")
    links = {
        ".claude/skills/demo": Link("../../.agents/skills/demo"),
        ".codex/skills": Link("../.agents/skills"),
        ".cursor/skills/alias": Link(project / ".claude/skills/demo"),
    }
    write_tree(project, links)
    assert [copy.path for copy in catalog().copies()] == [str(project / ".agents/skills/demo")]


def test_bad_skills_never_hide_the_others(project):
    files = {
        "good/SKILL.md": skill_text("good"),
        "huge/SKILL.md": "x" * (3 << 20),
        "latin/SKILL.md": b"\xe9",
        "gone/SKILL.md": Link("nowhere"),
        "loop": Link("loop"),
        "plain/README.md": "",
        "notes.txt": "",
    }
    write_tree(project / ".agents/skills", files)
    found = catalog()
    assert list(found.winners) == ["good"]
    assert [copy.skill.name for copy in found.skipped] == ["gone", "huge", "latin"]


@needs("refusals")
def test_an_unreadable_folder_is_skipped_with_its_reason(project):
    folder = write_skill(project / ".agents/skills")
    folder.chmod(0)
    (copy,) = catalog().skipped
    folder.chmod(0o700)
    assert "Permission denied" in copy.skill.findings[0].message


def test_a_skipped_copy_does_not_take_the_name(home, project):
    write_skill(project / ".agents/skills", description="")
    mine = write_skill(home / ".agents/skills")
    assert catalog().find("demo").path == str(mine)


@pytest.mark.parametrize(
    "link", [".agents", ".agents/skills", ".agents/skills/demo", ".agents/skills/demo/SKILL.md"]
)
def test_no_link_is_followed_in_a_workspace(project, link):
    outside, work = project.parent / "outside", project.parent / "work"
    write_skill(outside / ".agents/skills")
    write_tree(work, {link: Link(outside / link)})
    found = catalog(workspaces=(work,))
    assert found.skills == ()
    assert "link" in found.findings[0].message


def test_a_workspace_is_checked_again_at_every_read(project):
    work = project.parent / "work"
    folder = write_tree(write_skill(work / ".agents/skills"), {"a.md": "a", "b.md": Link("a.md")})
    found = catalog(workspaces=(work,))
    assert found.files("demo") == ["a.md"]
    with pytest.raises(SkillctlError, match="link"):
        found.read_file("demo", "b.md")
    shutil.move(folder, project.parent / "moved")
    make_link(folder, project.parent / "moved")
    for read in (found.body, found.files, lambda name: found.read_file(name, "a.md")):
        with pytest.raises(SkillctlError, match="link"):
            read("demo")


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("../secret.txt", "outside-skill"),
        ("/etc/hostname", "outside-skill"),
        ("out.txt", "outside-skill"),
        ("logo.png", "not-text"),
        ("absent.md", "not-found"),
    ],
)
def test_reads_stay_inside_the_skill(project, path, code):
    files = {"../secret.txt": "s", "out.txt": Link("../secret.txt"), "logo.png": b"\x89PNG\0"}
    write_tree(write_skill(project / ".agents/skills"), files)
    with pytest.raises(SkillctlError) as refusal:
        catalog().read_file("demo", path)
    assert refusal.value.code == code
    assert catalog().files("demo") == ["logo.png"]


@pytest.mark.parametrize(
    ("config", "says"),
    [
        ('dirs = ["../other"]', "outside the project"),
        ('dirs = "skills"', "dirs must be a list"),
        ('agent = ["codex"]', "did you mean agents"),
        ('agents = ["codx"]', "did you mean codex"),
        ("dirs = [", "not valid TOML"),
        pytest.param("dirs = " + "[" * 5000, "not valid TOML", id="too deep"),
        (r'dirs = ["a\u0000"]', "NUL"),
    ],
)
def test_a_bad_config_is_named(cli, project, config, says):
    write_tree(project, {".skillctl/config.toml": config})
    result = cli("list")
    assert result.code == 1
    assert says in result.err
    assert "config.toml" in result.err


def test_the_projects_config_goes_over_the_users(cli, home, project):
    write_tree(home, {f"{CONFIG}/config.toml": 'agents = ["gemini"]\ndirs = ["~/mine"]'})
    write_tree(project, {".skillctl/config.toml": '\ufeffagents = ["codex"]\r\n'})
    write_skill(home / "mine")
    assert cli("list", "--json").json["skills"][0]["agents"] == {"codex": "unseen"}


def test_a_package_s_skills_join_the_catalog_inside_it(cli, home, project):
    folders = [project, project / "packages/api", project / "packages", home]
    paths = [str(write_skill(folder / ".agents/skills")) for folder in folders]
    write_skill(project / "packages/web/.agents/skills", "other")
    (skill,) = cli("-C", "packages/api", "list", "--json").json["skills"]
    assert [skill["path"], *skill["shadows"]] == paths
