"""Where renames fail, or a folder has two paths. test_mounts.py runs these in a namespace."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from itertools import count

import pytest

from tests.helpers import read_tree, write_skill, write_tree
from tests.install.one_folder import OneFolderCases, run
from tests.install.support import at_step, installed, kill, skills, statuses, trashed, with_hook
from tests.needs import skip_for

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@contextmanager
def mounted(*args):
    *_, place = args
    place.mkdir(parents=True, exist_ok=True)
    if subprocess.run(["mount", *map(str, args)], check=False).returncode:
        skip_for("mounts")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", place], check=True)


@contextmanager
def as_image(home):
    """The home folder as it is now becomes a lower layer, as in a container."""
    with mounted("-t", "tmpfs", "tmpfs", layers := home.with_name("layers")):
        shutil.copytree(home, layers / "lower", symlinks=True)
        for name in ("upper", "work"):
            (layers / name).mkdir()
        options = f"userxattr,lowerdir={layers}/lower,upperdir={layers}/upper,workdir={layers}/work"
        with mounted("-t", "overlay", "-o", options, "overlay", home):
            os.chdir(home)
            yield


def version(body):
    return {**skills("a", body=body), "skills/a/A.md": body, "skills/a/docs/guide.md": body}


@pytest.fixture
def versions(cli, home, claude, folder):
    """The files of `a` as it is installed, with a copy, and as its source now has them."""
    cli("add", write_tree(folder, version("First.\n")), "--copy")
    write_tree(folder, version("Second.\n"))
    return read_tree(claude / "a"), read_tree(folder / "skills/a")


def visible(home):
    return [read_tree(file.parent) for file in home.glob(".*/skills/a/SKILL.md")]


def test_remove_and_restore_in_a_lower_layer(cli, home, versions):
    with as_image(home):
        assert cli("remove", "a").code == 0
        assert installed(home) == []
        assert cli("restore", "a", "--copy").code == 0
        assert visible(home) == [versions[0]] * 2


def test_an_update_in_a_lower_layer_may_be_killed_at_any_write(cli, home, versions):
    old, new = versions
    for step in count(1):
        with as_image(home):
            code = with_hook(["update", "-y"], at_step(step, kill))
            assert all(skill in versions for skill in visible(home)), step
            assert cli("update", "-y").code == 0
            assert (visible(home), trashed()) == ([new] * 2, [old]), step
        if code != -signal.SIGKILL:
            break
    assert code == 0


def test_an_interrupted_update_in_a_lower_layer_is_undone(home, versions):
    def interrupt_halfway(event, details):
        if event == "os.rename" and str(details[1]).endswith("0.parts/files/docs/guide.md"):
            raise KeyboardInterrupt

    with as_image(home):
        assert with_hook(["update", "-y"], interrupt_halfway) == 130
        assert (visible(home), trashed()) == ([versions[0]] * 2, [])


@pytest.mark.parametrize("place", [".claude/skills", ".agents/skills", ".agents", ".local"])
@pytest.mark.parametrize("kind", ["another disk", "bind"])
def test_a_mounted_folder(cli, home, claude, folder, tmp_path, place, kind):
    (tmp_path / "volume").mkdir()
    how = ("--bind", tmp_path / "volume") if kind == "bind" else ("-t", "tmpfs", "tmpfs")
    with mounted(*how, home / place):
        assert cli("add", write_tree(folder, version("First.\n")), "--copy").code == 0
        write_tree(folder, version("Second.\n"))
        commands = (["update", "-y"], ["remove", "a"], ["restore", "a"])
        assert [cli(*command).code for command in commands] == [0, 0, 0]
        assert visible(home) == [read_tree(folder / "skills/a")] * 2
        assert list(home.rglob(".skillctl-*")) == []


def test_a_skill_that_is_a_mount_point_stops_no_other(cli, home, folder):
    cli("add", write_tree(folder, skills("a", "b")))
    with mounted("--bind", folder / "skills/a", home / ".agents/skills/a"):
        assert statuses(cli("remove", "*", "--json")) == {"a": "failed", "b": "removed"}


class TestASecondMount(OneFolderCases):
    @pytest.fixture
    def second_path(self, home):
        def bind(folder):
            mounts.enter_context(mounted("--bind", folder, place := home.with_name("mount")))
            return place

        with ExitStack() as mounts:
            yield bind


@pytest.mark.parametrize("part", [".", "skills", "skills/a"])
@pytest.mark.parametrize("homes", [(".agents", ".claude"), (".claude", ".agents")])
def test_tidy_leaves_a_folder_that_is_mounted_for_another_agent(cli, home, homes, part):
    original, mount = (home / name for name in homes)
    files = read_tree(write_skill(original / "skills", "a"))
    with mounted("--bind", original / part, mount / part):
        assert statuses(run(cli, "tidy", "-g", "-y", "--json")) == {"a": "unchanged"}
        assert (visible(home), trashed()) == ([files] * 2, [])
