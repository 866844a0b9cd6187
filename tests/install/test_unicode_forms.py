"""A name is the same whether its accents are composed, as git commits them on macOS, or not."""

import json
import zipfile

import pytest

from skillctl.files import spelling
from skillctl.sources import contents
from tests.helpers import commit, git, read_tree, skill_text, write_skill, write_tree
from tests.install.one_folder import run
from tests.install.support import lock, statuses
from tests.needs import has, needs

COMPOSED, SPLIT = "r\u00e9f/caf\u00e9.md", "re\u0301f/cafe\u0301.md"
TEXT = "".join(f"Line {number}.\n" for number in range(12))
both_ways = pytest.mark.parametrize(("one", "other"), [(COMPOSED, SPLIT), (SPLIT, COMPOSED)])


def respell(folder, old, new):
    file = (folder / old).rename(folder / "aside")
    (folder / old).parent.rmdir()
    (folder / new).parent.mkdir()
    file.rename(folder / new)


@pytest.fixture
def add(cli, home, project, monkeypatch):
    """Install a skill whose lock has this form of the name. Earlier releases locked either."""

    def add(path):
        source = write_tree(home / "kit", {"SKILL.md": skill_text("a"), path: TEXT})
        (source / path).chmod(0o755)
        with monkeypatch.context() as patched:
            patched.setattr(contents.SkillContents, "respell", lambda *_: None)
            run(cli, "add", "--project", source)
        assert path in lock(project)["a"]["files"]
        return source, project / ".agents/skills/a"

    return add


def test_new_names_are_composed(cli, home):
    source = write_tree(home / "kit/a", {"SKILL.md": skill_text("a"), SPLIT: TEXT})
    run(cli, "add", source)
    skill = home / ".agents/skills/a"
    assert read_tree(skill).keys() == lock(home)["a"]["files"].keys() == {"SKILL.md", COMPOSED}
    write_tree(skill, {"the\u0301.md": "Tea.\n"})
    run(cli, "patch", "a")
    assert "th\u00e9.md" in lock(home)["a"]["patch"]["files"]
    run(cli, "sync", "--check")
    run(cli, "pack", source)
    with zipfile.ZipFile(next(home.glob("a.*"))) as packed:
        assert f"a/{COMPOSED}" in packed.namelist()


@both_ways
def test_the_other_form_is_no_edit_and_no_update(cli, project, add, one, other):
    for folder in add(one):
        respell(folder, one, other)
    before = lock(project)
    for command in (["sync", "--check"], ["update"], ["patch", "a"]):
        assert statuses(run(cli, *command, "--json")) == {"a": "unchanged"}
    assert lock(project) == before


@both_ways
def test_an_edit_is_seen_patched_and_merged(cli, home, project, add, one, other):
    source, skill = add(one)
    for folder in (source, skill):
        respell(folder, one, other)
    write_tree(skill, {other: (mine := TEXT.replace("Line 0", "Mine"))})
    shown = cli("diff", "a").out
    assert ("+Mine." in shown, "/dev/null" in shown) == (True, False)
    assert "-Mine." in cli("update", "a", "--force", "--diff", "--dry-run").out
    run(cli, "patch", "a")
    assert lock(project)["a"]["patch"]["files"].keys() == {"SKILL.md", one}
    skill.rename(home / "gone")
    run(cli, "sync", "-y")
    assert read_tree(skill)[one] == mine.encode()
    write_tree(source, {other: TEXT.replace("Line 11", "Theirs")})
    run(cli, "update", "-y")
    assert read_tree(skill)[one] == mine.replace("Line 11", "Theirs").encode()
    run(cli, "sync", "--check")


@needs("modes")
def test_an_execute_bit_is_put_back(cli, add):
    _, skill = add(COMPOSED)
    respell(skill, COMPOSED, SPLIT)
    (skill / SPLIT).chmod(0o644)
    assert statuses(run(cli, "sync", "--json")) == {"a": "repaired"}
    assert (skill / SPLIT).stat().st_mode & 0o100


def test_two_copies_are_identical(cli, home):
    for place, path in ((".agents", COMPOSED), (".claude", SPLIT)):
        write_tree(write_skill(home / place / "skills", "a"), {path: TEXT})
    copies = home / ".agents/skills/a", home / ".claude/skills/a"
    assert "caf" not in run(cli, "diff", *copies).text
    write_tree(home / ".claude/skills/a", {SPLIT: TEXT + "More.\n"})
    shown = cli("diff", *copies).out
    assert ("More." in shown, "/dev/null" in shown) == (True, False)


def test_a_copy_is_adopted_without_a_patch(cli, home):
    source = write_tree(home / "kit", {"SKILL.md": skill_text("a"), COMPOSED: TEXT})
    commit(source)
    write_tree(home / ".claude/skills/a", {"SKILL.md": skill_text("a"), SPLIT: TEXT})
    run(cli, "adopt", "a", "--from", source.as_uri(), "-y")
    assert "patch" not in lock(home)["a"]
    run(cli, "sync", "--check")


@both_ways
@pytest.mark.parametrize("form", ["See [the notes]({}).\n", "Read references/{} first.\n"])
def test_a_link_is_not_broken(cli, home, one, other, form):
    skill = write_skill(home, "a", body=form.format(one))
    write_tree(skill, {other: TEXT, f"references/{other}": TEXT})
    assert cli("doctor", skill, "--json").json["findings"] == []


@both_ways
def test_a_rule_in_either_form_keeps_a_file_private(cli, home, one, other):
    files = {"SKILL.md": skill_text("a"), ".gitignore": f"/{one}\n", other: "secret"}
    run(cli, "add", write_tree(home / "kit", files))
    assert read_tree(home / ".agents/skills/a").keys() == {"SKILL.md", ".gitignore"}


def test_a_private_file_stays_ignored_in_both_forms(cli, home, project):
    source = write_tree(home / "kit", {"SKILL.md": skill_text("a"), ".gitignore": "*.key\n"})
    run(cli, "add", "--project", source)
    write_tree(project / ".agents/skills/a", {"cle\u0301.key": "secret"})
    write_tree(source, {".gitignore": "*.log\n"})
    run(cli, "update", "-y")
    for name in ("cle\u0301.key", "cl\u00e9.key"):
        assert git(project, "check-ignore", f".agents/skills/a/{name}")


def test_a_skill_is_found_by_either_form_of_its_name(cli, home):
    write_skill(home / ".agents/skills", "cafe\u0301")
    assert len(run(cli, "list", "caf\u00e9", "--json").json["skills"]) == 1
    for command in ("show", "off", "on", "use"):
        run(cli, command, "caf\u00e9")


@needs("form ignored")
def test_an_adopted_skill_is_locked_under_its_composed_name(cli, home, project):
    commit(source := home / "kit", {"SKILL.md": skill_text("caf\u00e9")})
    write_tree(project / ".agents/skills/cafe\u0301", {"SKILL.md": skill_text("caf\u00e9")})
    result = cli("adopt", "caf\u00e9", "--project", "--from", source.as_uri(), "-y")
    assert result.code == 0, result.text
    assert list(lock(project)) == ["caf\u00e9"]
    run(cli, "sync", "--check")
    assert len(list((project / ".agents/skills").iterdir())) == 1


@pytest.mark.parametrize("twin", [SPLIT, "r\u00e9f/Caf\u00e9.md"])
def test_two_files_that_a_mac_takes_for_one_are_both_kept(cli, add, twin):
    _, skill = add(COMPOSED)
    is_one_file = (skill / twin).exists()
    write_tree(skill, {twin: "Another.\n"})
    before = read_tree(skill)
    assert cli("sync", "--check").code == 1
    assert cli("patch", "a").code == (0 if is_one_file else 1)
    assert read_tree(skill) == before


def test_a_private_file_is_not_replaced_by_its_namesake(cli, home):
    source = write_tree(home / "kit", {"SKILL.md": skill_text("a"), ".gitignore": "Notes.md\n"})
    run(cli, "add", source)
    skill = write_tree(home / ".agents/skills/a", {"Notes.md": "Mine.\n"})
    write_tree(source, {"notes.md": "Theirs.\n", ".gitignore": ""})
    before = read_tree(skill)
    result = cli("update", "-y")
    assert (result.code, read_tree(skill)) == (1, before)


@pytest.mark.parametrize("who", ["patch", "source"])
def test_a_change_of_case_is_merged(cli, home, who):
    source = write_tree(home / "kit", {"SKILL.md": skill_text("a"), "Guide.md": TEXT})
    run(cli, "add", source)
    skill = write_tree(home / ".agents/skills/a", {"Guide.md": TEXT.replace("Line 0", "Mine")})
    write_tree(source, {"Guide.md": TEXT.replace("Line 11", "Theirs")})
    renamed = skill if who == "patch" else source
    # In two steps, since Wine ignores a rename that changes only the case.
    (renamed / "Guide.md").rename(renamed / "moving").rename(renamed / "guide.md")
    run(cli, "patch", "a")
    run(cli, "update", "-y")
    files = read_tree(skill)
    assert files.keys() == {"SKILL.md", "guide.md"}
    assert files["guide.md"].decode() == TEXT.replace("Line 0", "Mine").replace("Line 11", "Theirs")


def test_two_locked_skills_that_differ_in_case_lose_nothing(cli, home, project):
    for name in ("one", "two"):
        run(cli, "add", "--project", write_skill(home, name))
        (project / ".agents/skills" / name).rename(home / f"gone-{name}")
    file = project / ".skillctl/lock.json"
    stored = json.loads(file.read_bytes())
    stored["skills"]["One"] = stored["skills"].pop("two")
    file.write_bytes(json.dumps(stored).encode())
    result = cli("sync", "-y")
    clash = has("case ignored")
    assert (result.code, "would share one folder" in result.text) == (int(clash), clash)
    assert (project / ".agents/skills/one/SKILL.md").exists()
    assert lock(project).keys() == {"one", "One"}
    before = read_tree(project / ".agents/skills/one")
    run(cli, "remove", "One", "-y")
    run(cli, "sync", "-y")
    assert read_tree(project / ".agents/skills/one") == before


def test_two_forms_stay_two_names():
    assert set(spelling.respelled([COMPOSED, SPLIT]).values()) == {COMPOSED, SPLIT}
    new = spelling.respelled(["r\u00e9f/b.md"], like=[SPLIT])
    assert new == {"r\u00e9f/b.md": "re\u0301f/b.md"}
