import os
import zipfile

import pytest

from skillctl.authoring.uploads import SERVICES, exceeded_limits
from skillctl.skillfile.reader import parse_bytes
from tests.helpers import (
    Link,
    commit,
    git,
    read_tree,
    skill_text,
    write_skill,
    write_tree,
)
from tests.needs import needs


@pytest.fixture
def skill(project):
    return write_tree(write_skill(project / "skills"), {"scripts/go.sh": "echo hi\n"})


def packed_files(cli, *args):
    with zipfile.ZipFile(cli("pack", *args, "--json").json["output"]) as archive:
        return archive.namelist()


def test_the_same_files_give_the_same_bytes(cli, project, skill):
    assert packed_files(cli, skill) == ["demo/SKILL.md", "demo/scripts/go.sh"]
    first = (project / "demo.zip").read_bytes()
    os.utime(skill / "SKILL.md", (1e9, 1e9))
    (skill / "SKILL.md").chmod(0o600)
    assert cli("pack", skill).code == 0
    assert (project / "demo.zip").read_bytes() == first


def test_a_pack_inside_the_skill_is_not_packed(cli, skill):
    runs = [cli("-C", skill, "pack", ".", "--json").json["sha256"] for _ in range(2)]
    assert runs[0] == runs[1]


@needs("modes")
def test_it_installs_again_with_its_modes(cli, home, skill):
    (skill / "scripts/go.sh").chmod(0o700)
    cli("pack", skill, "--output", "dist/demo.skill")
    assert cli("add", "dist/demo.skill").code == 0
    assert read_tree(home / ".agents/skills/demo") == read_tree(skill)
    assert os.access(home / ".agents/skills/demo/scripts/go.sh", os.X_OK)


@pytest.mark.parametrize("place", ["repository", "ignored folder", "no repository"])
def test_private_and_generated_files_are_left_out_and_named(cli, home, project, place):
    write_tree(project, {".gitignore": "skills/\n" * (place == "ignored folder")})
    skill = write_skill((home if place == "no repository" else project) / "skills")
    private = [
        ".env",
        ".env.local",
        ".envrc",
        "keys/one",
        "node_modules/a.js",
        "x/__pycache__/a.pyc",
    ]
    write_tree(skill, dict.fromkeys([*private, ".env.example"], "x") | {".gitignore": "keys/\n"})
    assert packed_files(cli, skill) == ["demo/.env.example", "demo/.gitignore", "demo/SKILL.md"]
    left_out = [entry["file"] for entry in cli("pack", skill, "--json").json["left_out"]]
    assert left_out == [".env", ".env.local", ".envrc", "keys", "node_modules", "x/__pycache__"]


def test_the_repositorys_rules_count_but_not_against_a_tracked_file(cli, project, skill):
    commit(project, {".gitignore": "*.log\n", "skills/demo/.gitignore": "dist/\n"})
    write_tree(skill, {"run.log": "x", "dist/kept.js": "x", "dist/other.js": "x"})
    git(skill, "add", "--force", "dist/kept.js")
    assert "Left out dist/other.js, run.log (git ignores it)" in cli("pack", skill).text


def test_a_link_is_followed_only_to_what_is_packed(cli, project, skill):
    write_tree(project, {"secret": "x"})
    links = {"out": "../../secret", "up": "..", "env": ".env", "go": "scripts/go.sh", "loop": "."}
    write_tree(skill, {".env": "x"} | {name: Link(target) for name, target in links.items()})
    assert packed_files(cli, skill) == ["demo/SKILL.md", "demo/go", "demo/scripts/go.sh"]
    assert "out, up (a link that leads out of the skill)" in cli("pack", skill).text


def test_a_skill_file_that_lies_outside_is_refused(cli, project):
    write_tree(project, {"text.md": skill_text(), "demo/SKILL.md": Link("../text.md")})
    assert cli("pack", "./demo", "--json").json["error"]["code"] == "outside-skill"


@needs("byte names")
def test_a_name_that_no_zip_can_hold_is_refused(cli, skill):
    write_tree(skill, {"caf\udce9.md": "x"})
    assert cli("pack", skill, "--json").json["error"]["code"] == "unsafe-path"


def test_what_the_specification_forbids_is_refused(cli, project):
    result = cli("pack", write_skill(project, extra="version: 2\n"))
    assert "no field version hint: skillctl doctor demo --spec" in result.text
    assert not (project / "demo.zip").exists()


@pytest.mark.parametrize("kind", ["text", "link", "another skill's pack", "added to"])
def test_only_an_earlier_pack_is_replaced(cli, project, skill, kind):
    if kind in ("text", "link"):
        write_tree(project, {"demo.zip": "mine" if kind == "text" else Link("elsewhere.zip")})
    elif kind == "added to":
        cli("pack", skill)
        with zipfile.ZipFile(project / "demo.zip", "a") as archive:
            archive.writestr("demo/notes.md", "mine")
    else:
        cli("pack", write_skill(project, "other"), "--output", "demo.zip")
    before = read_tree(project)
    assert cli("pack", skill, "--json").json["error"]["code"] == "in-the-way"
    assert read_tree(project) == before


def test_a_dry_run_writes_nothing_and_names_the_services(cli, project):
    text = cli("pack", write_skill(project, "claude-notes"), "--dry-run").text
    assert "Claude API may refuse it: the name holds claude" in text
    assert "within the upload limits of claude.ai and OpenAI API" in text
    assert not (project / "claude-notes.zip").exists()


@pytest.mark.parametrize(
    ("description", "sizes", "zip_size", "refusing"),
    [
        ("x" * 200, dict.fromkeys(map(str, range(199)), 1), 1, []),
        ("x" * 201, {}, 1, ["claude.ai"]),
        ("x", dict.fromkeys(map(str, range(200)), 1), 1, ["claude.ai"]),
        ("x", dict.fromkeys(map(str, range(500)), 1), 1, ["claude.ai", "OpenAI API"]),
        ("x", {"inner/skill.md": 1}, 1, ["claude.ai", "OpenAI API"]),
        ("Reads <file>", {}, 1, ["claude.ai", "Claude API"]),
        ("x", {"a": 26_000_000}, 1, ["OpenAI API"]),
        ("x", {"a": 20_000_000, "b": 20_000_000}, 1, ["Claude API"]),
        ("x", {}, 51_000_000, ["OpenAI API"]),
    ],
    ids=range(9),
)
def test_the_limits_of_each_service(description, sizes, zip_size, refusing):
    skill = parse_bytes(skill_text(description=description).encode(), "demo/SKILL.md")
    sizes = {"SKILL.md": 1, **sizes}
    over = [
        service.name
        for service in SERVICES
        if any(exceeded_limits(service, skill, sizes, zip_size))
    ]
    assert over == refusing


def test_what_is_left_of_the_template_gets_a_warning(cli, project):
    cli("new", "demo", "--in", "skills")
    result = cli("pack", "skills/demo")
    assert result.code == 0
    assert "demo still has the template's description and instructions" in result.err
    write_skill(project / "skills")
    assert cli("pack", "skills/demo", "--json").json["warnings"] == []


def test_a_name_for_another_kind_of_archive_is_refused(cli, skill):
    assert "pack writes a zip" in cli("pack", skill, "--output", "demo.tar.gz").err
