"""One folder under two paths. Each file that runs these cases gives its own `second_path`.

`second_path(folder)` returns another path to an existing folder, with no link in it.
"""

import json
import os
from dataclasses import replace

import pytest

from skillctl import fs
from skillctl.catalog.snapshot import Snapshot
from skillctl.changes import steps
from skillctl.changes.apply import RunOptions, write_loose_files
from skillctl.changes.moves import Move
from skillctl.changes.safekeeping import Safekeeper
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.state.scopes import Scope, is_trusted
from skillctl.state.target import Target
from tests.helpers import (
    STATE,
    link_text,
    make_link,
    read_tree,
    write_skill,
    write_tree,
)
from tests.install.support import lock, skills, statuses, trashed
from tests.needs import has, needs


def run(cli, *args):
    result = cli(*args)
    assert result.code == 0, result.text
    return result


def as_an_older_release(monkeypatch, cli, path, *args):
    """Those keep the path's spelling, and store the project's records under it."""
    monkeypatch.chdir(path)
    env = replace(Env.from_process(), cwd=path, repo=path, project=path)
    with monkeypatch.context() as patch:
        patch.setattr(Env, "from_process", lambda: env)
        patch.setattr(Env, "is_project", lambda _, folder: folder == str(path), raising=False)
        run(cli, *args)


class OneFolderCases:
    @pytest.fixture
    def shared(self, home, claude, second_path):
        """The folder that both skills folders lead to, each by its own path."""
        (folder := home / "Café/skills").mkdir(parents=True)
        (home / ".agents").mkdir()
        make_link(home / ".agents/skills", folder)
        make_link(claude, second_path(home / "Café") / "skills")
        return folder

    @pytest.fixture
    def settings(self, home, claude, project):
        """Claude Code's settings in a project with the skills `a` and `b`."""
        write_tree(project, skills("a", "b", under=".claude/skills"))
        return project / ".claude/settings.local.json"

    def test_tidy_leaves_the_only_copy(self, cli, shared):
        files = read_tree(write_skill(shared, "a"))
        assert statuses(run(cli, "tidy", "-g", "-y", "--json")) == {"a": "unchanged"}
        assert (read_tree(shared / "a"), trashed()) == (files, [])

    def test_a_skill_counts_once(self, cli, shared):
        write_skill(shared, "a")
        assert len(Snapshot(Env.from_process()).catalog.copies()) == 1
        assert "hidden" not in run(cli, "list", "--all").text

    def test_an_install_needs_no_link(self, cli, shared, folder):
        added = run(cli, "add", write_tree(folder, skills("a")), "--json")
        assert added.json["skills"][0]["links"] == []
        assert read_tree(shared / "a") == read_tree(folder / "skills/a")
        run(cli, "sync", "-g", "--check")

    def test_a_forced_removal_takes_the_folder_once(self, cli, shared):
        files = read_tree(write_skill(shared, "a"))
        run(cli, "remove", "a", "--force", "-y")
        assert (os.listdir(shared), trashed()) == ([], [files])
        run(cli, "restore", "a")
        assert read_tree(shared / "a") == files

    def test_a_skill_is_removed_by_either_path(self, cli, home, folder, second_path):
        run(cli, "add", write_tree(folder, skills("a")))
        run(cli, "remove", second_path(home / ".agents") / "skills/a", "--force", "-y")
        assert (lock(home), len(trashed())) == ({}, 1)

    @pytest.mark.parametrize("flags", [["--link"], []])
    def test_a_skill_is_not_installed_over_itself(self, cli, home, second_path, flags):
        files = read_tree(skill := write_skill(home / ".agents/skills", "mine"))
        result = cli("add", second_path(skill), "-y", *flags)
        assert result.code == 1
        assert "the place that it would be installed in" in result.text
        assert (read_tree(skill), trashed(), lock(home)) == (files, [], {})

    @needs("links")
    def test_a_link_by_the_other_path_is_the_skills_own(
        self, cli, home, claude, folder, second_path
    ):
        run(cli, "add", write_tree(folder, skills("a")))
        (claude / "a").unlink()
        make_link(claude / "a", second_path(home / ".agents") / "skills/a")
        run(cli, "remove", "a")
        assert list(claude.glob("*")) == []

    def test_a_source_in_the_project_is_recorded_as_that(self, cli, project, second_path):
        write_tree(project, skills("a"))
        run(cli, "add", "--project", "--link", second_path(project) / "skills/a")
        assert lock(project)["a"]["source"] == "./skills/a"
        if has("links"):
            assert link_text(project / ".agents/skills/a") == "../../skills/a"

    def test_reset_finds_a_choice_made_by_the_other_path(self, cli, project, settings, second_path):
        run(cli, "-C", second_path(project), "off", "a")
        assert "a" in json.loads(settings.read_text("utf-8"))["skillOverrides"]
        assert "has moved" not in run(cli, "reset", "a").text
        assert not settings.exists()

    @pytest.mark.parametrize("has_list_of_projects", [True, False])
    def test_older_records_under_both_paths_are_found(
        self, cli, monkeypatch, home, project, settings, second_path, has_list_of_projects
    ):
        as_an_older_release(monkeypatch, cli, second_path(project), "off", "a")
        as_an_older_release(monkeypatch, cli, project, "off", "b")
        if not has_list_of_projects:
            (home / STATE / "projects.json").unlink()
        run(cli, "reset", "a", "b")
        assert not settings.exists()
        assert list((home / STATE / "undo").glob("*.json")) == []

    def test_older_copies_and_trash_are_found(
        self, cli, monkeypatch, project, claude, folder, second_path
    ):
        write_tree(folder, skills("a", "b", "c"))
        other = second_path(project)
        as_an_older_release(
            monkeypatch, cli, other, "add", "--project", folder, "-s", "a", "-s", "c", "--copy"
        )
        as_an_older_release(monkeypatch, cli, other, "remove", "c")
        as_an_older_release(
            monkeypatch, cli, project, "add", "--project", folder, "-s", "b", "--copy"
        )
        run(cli, "remove", "a", "b")
        run(cli, "restore", "c")
        assert os.listdir(project / ".claude/skills") == ["c"]

    def test_trust_holds_by_either_path(self, cli, monkeypatch, project, settings, second_path):
        as_an_older_release(monkeypatch, cli, second_path(project), "on", "a")
        assert is_trusted(Env.from_process(project))

    def test_no_write_follows_a_projects_link_out(self, cli, home, project, second_path):
        skill = write_skill(project / "skills", "a")
        (outside := home / "outside").mkdir()
        make_link(project / "out", outside)
        out = second_path(project) / "out"
        for command in (["pack", skill, "--output", out], ["new", "b", "--in", out]):
            assert cli(*command, "--json").json["error"]["code"] == "outside-project"
        assert os.listdir(outside) == []

    def test_containment(self, home, second_path):
        other = second_path(write_tree(home / "Café", {"a/b": "", ".git/config": ""}))
        assert fs.is_inside(other / "a/not-yet", home / "Café/a")
        assert not fs.is_inside(other, home / "Café/a")
        with pytest.raises(SkillctlError, match="git's own folder"):
            fs.require_inside(other / ".git/config", home / "Café")

    @pytest.mark.parametrize("as_link", [False, True])
    def test_a_plan_may_not_take_the_folder_that_it_keeps(self, home, second_path, as_link):
        files = read_tree(skill := write_skill(home / ".agents/skills", "a"))
        other = second_path(home / ".agents") / "skills/a"
        step = steps.PlaceStep("a", other, steps.InTrash(spare_of=skill), None, is_extra=True)
        if as_link:
            step = steps.PlaceStep("a", other, steps.Copy(), steps.Link(str(skill)), is_extra=True)
        env, plan = Env.from_process(), steps.Plan((step,))
        with pytest.raises(SkillctlError) as refused:
            write_loose_files(env, plan, RunOptions(command=["tidy"]))
        assert (refused.value.code, read_tree(skill), trashed()) == ("same-folder", files, [])

    def test_a_folder_is_no_spare_of_itself(self, home, second_path):
        files = read_tree(write_skill(home / ".agents/skills", "a"))
        other = second_path(home / ".agents") / "skills/a"
        move = Move(steps.PlaceStep("a", other, steps.Copy(), None), home / "stage")
        target = Target(Env.from_process(), Scope.GLOBAL)
        keeper = Safekeeper(target, [move], [move.step], warnings=[])
        keeper.copy_unless_spare(move, other)
        assert trashed() == [files]
