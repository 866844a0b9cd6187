"""The hook and the action, run as their hosts run them."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest
import yaml

from tests.helpers import COMMAND, ROOT, Link, skill_text, write_tree
from tests.needs import needs

[HOOK] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text("utf-8"))
ACTION = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
FILES = {
    "my skills/a/SKILL.md": skill_text("other"),
    "skills/test/b/SKILL.md": "No frontmatter.",
    "tests/c/SKILL.md": "No frontmatter.",
    "README.md": "",
}


def test_the_hook_checks_the_skills_of_the_files_that_it_is_given(cli, project):
    write_tree(project, FILES)
    _, *entry = HOOK["entry"].split()
    given = [path for path in FILES if not re.search(HOOK["exclude"], path)]
    assert "Checked 2 skills: 1 error, 1 warning." in cli(*entry, *given).out
    assert cli(*entry, "README.md").code == 0


@pytest.mark.parametrize("file", [".skillctl/lock.json", ".skillctl/skills.json"])
def test_the_hook_finds_a_conflict_only_in_a_file_that_it_is_given(cli, project, file):
    write_tree(project, {**FILES, file: "<<<<<<< HEAD\n"})
    _, *entry = HOOK["entry"].split()
    result = cli(*entry, file)
    assert (result.code, "damaged-file" in result.out) == (1, True)
    assert cli(*entry, "README.md").code == 0


@pytest.mark.parametrize("name", ["-notes.md", "--notes.md", "-pg"])
def test_the_hook_takes_its_args_and_a_file_that_looks_like_an_option(cli, project, name):
    write_tree(project, {**FILES, name: ""})
    _, *entry = HOOK["entry"].split()
    result = cli(*entry, "--strict", name, "my skills/a/SKILL.md")
    assert "Checked 1 skill: 1 warning." in result.out
    assert result.code == 1


def test_no_expression_is_pasted_into_a_script():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


@pytest.fixture
def action(project, home):
    write_tree(project, FILES)
    launcher = {"skillctl/bin/skillctl": f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n'}
    (write_tree(home, launcher) / "skillctl/bin/skillctl").chmod(0o755)
    step = ACTION["runs"]["steps"][-1]

    def run(inputs):
        values = {name: spec["default"] for name, spec in ACTION["inputs"].items()} | inputs
        values["base"] = ""  # That step's output, outside a pull request.
        env = {key: values[value.split(".")[1].rstrip(" }")] for key, value in step["env"].items()}
        command = ["bash", "-eo", "pipefail", "-c", step["run"]]
        env = {**os.environ, **env, "RUNNER_TEMP": str(home)}
        return subprocess.run(command, env=env, capture_output=True, encoding="utf-8", check=False)

    return run


@needs("scripts")
def test_the_action_passes_its_inputs_on(action, project):
    done = action({"sarif-file": "new/out.sarif"})
    assert done.returncode == 1
    assert "::error file=skills/test/b/SKILL.md," in done.stdout
    assert (
        len(json.loads((project / "new/out.sarif").read_text("utf-8"))["runs"][0]["results"]) == 2
    )

    strict = {"paths": "my skills\n", "strict": "true", "agents": "codex, gemini"}
    assert action(strict).returncode == 1
    assert action(strict | {"ignore": "bom name-mismatch"}).returncode == 0
    assert "no such file or folder" in action({"paths": "$(touch made)"}).stderr
    assert not (project / "made").exists()


@needs("scripts")
def test_the_action_checks_the_lock(action, cli, project):
    cli("add", project / "my skills/a", "--project")
    shutil.rmtree(project / ".agents")
    inputs = {"paths": "my skills", "sync-check": "true"}
    done = action(inputs)
    assert done.returncode == 1
    assert "other is not on the disk" in done.stderr
    assert "::warning file=" in done.stdout
    assert action(inputs | {"sync": "true"}).returncode == 0


@needs("scripts", "library path")
@pytest.mark.parametrize("step", ACTION["runs"]["steps"][1::2], ids=lambda step: step["name"])
def test_each_step_of_the_action_lets_python_find_its_library(home, step):
    report = '#!/bin/sh\nls "$LD_LIBRARY_PATH"\n'
    files = {"cache/bin/python": report, "cache/lib/libpython.so": ""}
    python = write_tree(home, files) / "cache/bin/python"
    python.chmod(0o755)
    write_tree(home, {f"skillctl/bin/{name}": Link(python) for name in ("python", "skillctl")})
    env = {**os.environ, "RUNNER_OS": "Linux", "RUNNER_TEMP": str(home), "PYTHON": str(python)}
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    done = subprocess.run(command, env=env, capture_output=True, encoding="utf-8", check=False)
    assert "libpython.so" in done.stdout
