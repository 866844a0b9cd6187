"""A command's work grows no faster than the number of skills. Calls are counted, not timed."""

import cProfile
import json
import os
import shutil
from collections import Counter

import pytest

import skillctl
from benchmarks.commands import Project, every_command
from benchmarks.generate import skill_name, write_skill
from benchmarks.timing import SKILLCTL
from tests.helpers import commit, git_init, set_home, write_tree

FEW, MANY = 12, 48
PACKAGE = os.path.dirname(skillctl.__file__)


def calls_in(cli, *words, exit_codes=(0,)):
    """How often the command calls each of skillctl's functions."""
    with cProfile.Profile() as profile:
        result = cli(*words)
    assert result.code in exit_codes, result.err
    calls = Counter()
    for entry in profile.getstats():
        if getattr(entry.code, "co_filename", "").startswith(PACKAGE):
            calls[f"{entry.code.co_filename}:{entry.code.co_qualname}"] += entry.callcount
    return calls


def quadratic(few, many):
    """With four times the skills, such a function is called sixteen times as often."""
    return {name: (few[name], n) for name, n in many.items() if n > max(1000, 8 * few[name])}


@pytest.mark.slow
def test_every_command_of_the_benchmark(cli, tmp_path, monkeypatch):
    calls = {FEW: {}, MANY: {}}
    for count, by_command in calls.items():
        project = Project(tmp_path.resolve() / str(count), count)
        set_home(monkeypatch, project.home)
        monkeypatch.chdir(project.root)
        for title, job in every_command(project):
            program, *words = job.command
            if program == SKILLCTL and words:
                by_command[title] = calls_in(cli, *words, exit_codes=job.exit_codes)
    found = {title: quadratic(calls[FEW][title], many) for title, many in calls[MANY].items()}
    assert {title: functions for title, functions in found.items() if functions} == {}


def test_naming_each_skill_of_a_source_whose_manifest_lists_them(cli, tmp_path):
    calls = []
    for count in (FEW, MANY):
        source, names = tmp_path / str(count), [skill_name(n) for n in range(count)]
        for number in range(count):
            write_skill(source / "skills", number)
        listed = ", ".join(f'"./skills/{name}"' for name in names)
        manifest = f'{{"plugins": [{{"name": "all", "source": "./", "skills": [{listed}]}}]}}'
        write_tree(source, {".claude-plugin/marketplace.json": manifest})
        calls.append(calls_in(cli, "add", source, "--list", "--skill", ",".join(names)))
    assert quadratic(*calls) == {}


def test_adopting_more_skills_than_git_is_told_the_names_of(cli, project):
    source, names = project.parent / "source", [skill_name(n) for n in range(101)]
    for number in range(len(names)):
        write_skill(source / "skills", number)
    git_init(source)
    commit(source)
    shutil.copytree(source / "skills", project / ".agents/skills")
    result = cli("adopt", "--from", source.as_uri(), "--project", "--yes")
    assert result.code == 0, result.err
    lock = json.loads((project / ".skillctl/lock.json").read_bytes())["skills"]
    assert {name: lock[name]["path"] for name in lock} == {name: f"skills/{name}" for name in names}
