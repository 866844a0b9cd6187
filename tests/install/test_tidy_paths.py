"""After a `tidy`, each path in a skill, a setting or a lock leads to the same files as before."""

import json
import runpy

import pytest

from tests.helpers import (
    Link,
    has_skill,
    read_tree,
    skill_text,
    write_skill,
    write_tree,
)
from tests.install.support import statuses
from tests.needs import has, needs

CLAUDE, CODEX, SHARED = (f".{agent}/skills" for agent in ("claude", "codex", "agents"))


@pytest.fixture(autouse=True)
def agents(home):
    for folder in (CLAUDE, CODEX):
        (home / folder).mkdir(parents=True)


def tidy(cli, *args):
    return statuses(cli("tidy", "--yes", "--json", *args))


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("run.py", "exec(open('../_shared/util.py').read())"),
        ("scripts/run.py", "sys.path.insert(0, '../_shared')"),
        ("scripts/run.py", "sys.path.insert(0, os.path.join('..', '_shared'))"),
        ("run.py", "sys.path.insert(0, str(Path(__file__).parent.parent / '_shared'))"),
        ("run.py", "sys.path.append(str(Path(__file__).parent.parent))\nfrom _shared import util"),
        ("scripts/run.py", "lib = Path(__file__).resolve().parents[2].joinpath('_shared')"),
        ("scripts/run.py", "HERE = Path(__file__).parent\nUP = HERE.parent\nUP.parent / '_shared'"),
        ("run.py", "top = dirname(\n    dirname(abspath(__file__))\n)\nimport _shared.util"),
        ("run.py", "join(dirname(__file__), os.pardir, '_shared')"),
        ("run.py", "from .._shared import util"),
        ("scripts/run.sh", 'cd "$(dirname "$0")/../.."\npython _shared/util.py'),
        (
            "scripts/run",
            'DIR="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"\n. "$DIR/../../_shared/x"',
        ),
        ("run.sh", "cd ..\ncd _shared"),
        ("scripts/run.js", "require(path.join(__dirname, '..', '..', '_shared'))"),
        ("scripts/run.mjs", "new URL('../../_shared/util.py', import.meta.url)"),
        ("run.ps1", '& "$PSScriptRoot\\..\\_shared\\util.py"'),
        ("references/more.md", "See [this](../../_shared/util.py)."),
        ("SKILL.md", skill_text("a", body="Run ${CLAUDE_SKILL_DIR}/../_shared/util.py\n")),
        ("SKILL.md", skill_text("a", body="Read ../../notes.md.\n")),
    ],
)
def test_a_skill_that_uses_a_file_beside_it_stays(cli, home, file, text):
    write_tree(write_skill(home / CLAUDE, "a"), {file: text})
    before = read_tree(write_tree(home / CLAUDE, {"_shared/util.py": "", "../notes.md": ""}))
    for names in ([], ["a"]):
        (skill,) = cli("tidy", "--yes", "--json", *names).json["skills"]
        assert f"its {file} uses ../" in skill["reason"]
    assert read_tree(home / CLAUDE) == before


@pytest.mark.parametrize(
    "text",
    [
        "for skill in Path(__file__).parent.parent.parent.iterdir(): pass",
        "cache = Path(__file__).parents[2] / 'cache'",
        'ROOT="$(dirname "$(dirname "$(dirname "$0")")")"',
    ],
)
def test_a_script_whose_target_is_unknown_moves_only_if_named(cli, home, text):
    write_tree(write_skill(home / CLAUDE, "a"), {"scripts/run": text})
    assert tidy(cli) == {"a": "left-alone"}
    (warning,) = cli("tidy", "a", "--yes", "--json").json["warnings"]
    assert warning["code"] == "reaches-outside"


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("scripts/run.py", "assets = Path(__file__).parent.parent / 'assets'"),
        ("scripts/run.sh", 'cp "$(dirname "$0")/../x" "$(dirname "$0")/../y"'),
        ("scripts/run.py", "project = Path(__file__).parents[4]"),
        ("run.py", "here = Path(__file__).parent\nif '..' in name: print(out.parent.parent)"),
        ("references/more.md", "See ../SKILL.md, or `import x from '../utils'` and `cd ..`."),
        ("references/more.md", "See ../../../../README.md"),
    ],
)
def test_a_path_that_holds_after_the_move_stops_nothing(cli, project, file, text):
    write_tree(write_skill(project / CLAUDE, "a"), {file: text})
    write_tree(project, {"README.md": "", f"{CLAUDE}/_shared/util.py": ""})
    assert tidy(cli) == {"a": "tidied"}


@pytest.mark.parametrize(("shared", "status"), [("1", "tidied"), ("2", "left-alone")])
def test_a_spare_copy_keeps_the_neighbour_that_it_used(cli, home, shared, status):
    for folder, text in ((CLAUDE, "1"), (SHARED, shared)):
        write_tree(write_skill(home / folder, "a"), {"run.sh": "cat ../lib/x", "../lib/x": text})
    assert tidy(cli) == {"a": status}


@pytest.mark.parametrize("names", [[], pytest.param(["b"], marks=needs("links"))])
def test_a_script_still_finds_another_skill(cli, home, names):
    script = (
        "import pathlib\ntext = (pathlib.Path(__file__).resolve().parents[1] / 'b/x').read_text()"
    )
    write_tree(write_skill(home / CODEX, "a"), {"run.py": script})
    write_tree(write_skill(home / CODEX, "b"), {"x": "found"})
    assert tidy(cli, *names)["b"] == "tidied"
    place = CODEX if names else SHARED
    assert runpy.run_path(str(home / place / "a/run.py"))["text"] == "found"


def test_a_skill_stays_with_one_that_it_uses_and_that_stays(cli, home):
    for name, uses in (("a", "b/SKILL.md"), ("b", "c/SKILL.md"), ("c", "lib")):
        write_tree(write_skill(home / CODEX, name), {"run.sh": f"cat ../{uses}"})
    write_tree(home / CODEX, {"lib/x": ""})
    assert tidy(cli) == dict.fromkeys("abc", "left-alone")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("home/.claude/settings.json", '{"hooks": {"Stop": [{"command": "PATH/run.sh"}]}}'),
        ("home/.claude/settings.json", '{"statusLine": {"command": "cd PATH && ./run.sh"}}'),
        ("home/.claude/settings.json", '{"statusLine": {"command": "cat PATH/SKILL.md"}}'),
        ("home/.claude.json", '{"mcpServers": {"x": {"command": "PATH/run.sh"}}}'),
        ("home/.claude/CLAUDE.md", "@PATH/SKILL.md"),
        ("home/.claude/commands/team/go.md", "Run PATH/run.sh."),
        ("home/.claude/hooks/stop.py", 'Path.home() / ".codex" / "skills" / "a" / "run.sh"'),
        ("home/.cursor/hooks.json", '{"command": "PATH/run.sh"}'),
        ("home/.codex/AGENTS.md", "Run ./skills/a/run.sh"),
        ("home/.claude/skills/b/scripts/go.sh", "PATH/run.sh"),
        ("home/.claude/skills/b/go.sh", Link("../../../.codex/skills/a/run.sh")),
        ("project/.claude/settings.local.json", '{"x": "%USERPROFILE%\\\\.codex\\\\skills\\\\a"}'),
        ("project/.mcp.json", '{"mcpServers": {"x": {"command": "PATH/run.sh"}}}'),
        ("project/api/AGENTS.md", "Run PATH/run.sh"),
        ("project/.claude/skills/b/go.sh", "PATH/run.sh"),
    ],
)
def test_a_path_that_is_named_anywhere_keeps_working(cli, home, project, file, text):
    script = write_tree(write_skill(home / CODEX, "a"), {"run.sh": ""}) / "run.sh"
    text = text if isinstance(text, Link) else text.replace("PATH", "~/.codex/skills/a")
    write_tree(home.parent, {file: text})
    for base in (home, project):
        write_skill(base / CLAUDE, "b")
    outcome = tidy(cli, "a", "--global")
    if has("links"):  # Codex would list a copy at the old place as a second skill.
        assert outcome == {"a": "tidied"}
    assert script.is_file()


def test_a_longer_name_is_another_skill(cli, home):
    write_skill(home / CODEX, "a")
    write_tree(home, {".claude/CLAUDE.md": "~/.codex/skills/a-b/x and ~/.codex/skills/a.md"})
    assert tidy(cli) == {"a": "tidied"}
    assert read_tree(home / CODEX) == {}


def test_a_hook_keeps_a_file_that_only_the_spare_copy_has(cli, home):
    write_skill(home / CODEX, "a")
    script = write_tree(write_skill(home / CLAUDE, "a"), {"run.sh": ""}) / "run.sh"
    write_tree(home, {".claude/settings.json": json.dumps({"apiKeyHelper": str(script)})})
    assert tidy(cli, "--keep", home / CODEX / "a") == {"a": "left-alone"}


@pytest.mark.parametrize("flags", [["--link"], []])
@pytest.mark.parametrize(("holder", "adder"), [("project", "global"), ("global", "project")])
def test_the_source_of_an_installed_skill_stays(cli, home, project, flags, holder, adder):
    source = write_skill((project if holder == "project" else home) / CODEX, "a")
    assert cli("add", source, f"--{adder}", "--yes", *flags).code == 0
    (skill,) = cli("tidy", "a", f"--{holder}", "--yes", "--json").json["skills"]
    assert f"the {adder} lock" in skill["reason"]
    assert cli("update", f"--{adder}", "--check").code == 0


def test_the_source_of_a_skill_in_the_same_scope_is_no_spare(cli, home):
    source = write_skill(home / CODEX, "a")
    assert cli("add", source, "--yes").code == 0
    assert tidy(cli) == {"a": "left-alone"}
    assert (source / "SKILL.md").is_file()


@pytest.mark.parametrize("folder", [CLAUDE, CODEX])
def test_the_folder_behind_a_link_stays_and_the_rest_is_tidied(cli, home, folder):
    source = write_skill(home / folder, "a")
    write_skill(home / folder, "b")
    assert cli("add", "--link", source, "--global", "--yes").code == 0
    assert tidy(cli) == {"a": "left-alone", "b": "tidied"}
    assert not source.is_symlink()
    assert has_skill(home, "a", folder)
