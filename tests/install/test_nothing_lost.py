"""Any order of commands, edits, kills and meddling keeps every byte that the user wrote.

A command that changes files joins with a line in COMMANDS. To search longer and elsewhere:

    NOTHING_LOST_RUNS=500 pytest tests/install/test_nothing_lost.py --hypothesis-seed=1
"""

import errno
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from skillctl.authoring.template import PLACEHOLDER, new_skill_text
from tests.helpers import read_tree, skill_text, write_tree
from tests.install.support import at_step, kill, trashed, with_hook

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

RUNS = int(os.environ.get("NOTHING_LOST_RUNS", "0"))
NAMES = ("a", "b")
FOLDERS = (".agents/skills", ".claude/skills", ".codex/skills")
COMMANDS = (
    "add ../source --skill {name} --project --yes",
    "add ../source --project --copy --yes",
    "update --yes",
    "update --force --yes",
    "remove {name}",
    "remove *",
    "remove {name} --force",
    "remove .claude/skills/{name} --force",
    "tidy --yes",
    "tidy --keep .claude/skills/{name} --yes",
    "tidy --keep .codex/skills/{name} --yes",
    "restore {name} --yes",
    "restore * --copy --yes",
    "sync --yes",
    "sync --copy --yes",
    "patch *",
    "patch {name} --drop",
    "add ../source --skill {name} --link --project --yes",
    "new {name}",
    "new c",
    "off {name}",
    "reset {name}",
)


def one_disk(source, destination):
    return False


def home_on_another_disk(source, destination):
    return ("/home/" in source) != ("/home/" in destination)


def lower_layer(source, destination):
    """As on overlayfs, where an image's folders cannot be renamed."""
    is_folder = os.path.isdir(source) and not os.path.islink(source)
    is_leaving = os.path.dirname(source).endswith(FOLDERS) and not destination.endswith(".new")
    return home_on_another_disk(source, destination) or (is_folder and is_leaving)


names, folders = st.sampled_from(NAMES), st.sampled_from(FOLDERS)
files = st.sampled_from(["SKILL.md", "notes.md", "docs/more.md", ".env"])
commands = st.builds(
    str.format_map, st.sampled_from(COMMANDS), st.fixed_dictionaries({"name": names})
)
meddling = st.lists(
    st.tuples(st.just("edit"), folders, names, files)
    | st.tuples(st.just("delete_staging"), folders)
    | st.tuples(st.just("put_back_older_lock"), st.integers(0, 9))
    | st.tuples(st.just("move_project")),
    max_size=3,
)


class Project(RuleBasedStateMachine):
    def __init__(self, parent):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir=parent))
        self.project, self.version, self.locks = self.root / "project", 0, []
        self.written = [b"the user's setting"]
        write_tree(self.project, {".claude/settings.json": b'{"x": "%s"}' % self.written[0]})
        write_tree(self.project, {".git/config": ""})
        os.environ["HOME"] = str(self.root / "home")
        os.chdir(self.project)

    def teardown(self):
        os.chdir(self.root.parent)
        shutil.rmtree(self.root)

    def run(self, command, hook=lambda event, details: None):
        def on_this_disk(event, details):
            hook(event, details)
            if event == "os.rename" and self.crosses(str(details[0]), str(details[1])):
                raise OSError(errno.EXDEV, "Invalid cross-device link")

        if (lock := self.project / ".skillctl/lock.json").exists():
            self.locks.append(lock.read_bytes())
        code = with_hook(command.split(), on_this_disk)
        assert code in (0, 1, 130, -signal.SIGKILL)
        return code

    @initialize(
        crosses=st.sampled_from([one_disk, home_on_another_disk, lower_layer]),
        copy=st.booleans(),
        patch=st.booleans(),
    )
    def install(self, crosses, copy, patch):
        self.crosses = crosses
        self.change_upstream()
        assert self.run(f"add ../source --project {'--copy' * copy}") == 0
        self.edit(FOLDERS[0], "a", "notes.md")
        self.copy_by_hand(FOLDERS[2], "b")
        if patch:
            assert self.run("patch a") == 0
        self.change_upstream()

    @rule()
    def change_upstream(self):
        self.version += 1
        mark = f"Version {self.version}.\n"
        for name in NAMES:
            skill = {"SKILL.md": skill_text(name, body=mark), "docs/guide.md": mark}
            write_tree(self.root / "source" / name, {**skill, ".gitignore": ".env\n"})

    @rule(folder=folders, name=names, file=files)
    def edit(self, folder, name, file):
        skill = self.project / folder / name
        if skill.is_dir() and skill.resolve().is_relative_to(self.project):  # Not the source.
            if file == "SKILL.md" and not (skill / file).exists():
                return
            self.written.append(b"Edit number %d.\n" % len(self.written))
            (skill / file).parent.mkdir(exist_ok=True)
            with (skill / file).open("ab") as stream:
                stream.write(self.written[-1])

    @rule(folder=folders, name=names)
    def copy_by_hand(self, folder, name):
        if not os.path.lexists(copy := self.project / folder / name):
            shutil.copytree(self.root / "source" / name, copy)
            self.edit(folder, name, "notes.md")

    @rule(command=commands)
    def complete(self, command):
        self.run(command)

    @rule(
        command=commands,
        step=st.integers(3, 55),
        meddling=meddling,
        again=st.none() | st.integers(1, 25),
    )
    def kill_and_meddle(self, command, step, meddling, again):
        """The recovery may be killed too. After one that is not, nothing is left over."""
        self.run(command, at_step(step, kill))
        self.skills_are_whole()
        for method, *arguments in meddling:
            getattr(self, method)(*arguments)
        if again:
            self.run("adopt", at_step(again, kill))
            self.skills_are_whole()
        assert self.run("adopt") == 0
        assert list(self.project.rglob(".skillctl-*")) == []

    @rule(
        command=commands,
        step=st.integers(3, 55),
        error=st.sampled_from([KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")]),
    )
    def fail(self, command, step, error):
        def fault():
            raise error

        self.run(command, at_step(step, fault))

    def delete_staging(self, folder):
        for staging in (self.project / folder).parent.glob(".skillctl-staging-*"):
            shutil.rmtree(staging)

    @rule(index=st.integers(0, 9))
    def put_back_older_lock(self, index):
        if self.locks:
            write_tree(self.project, {".skillctl/lock.json": self.locks[index % len(self.locks)]})

    def move_project(self):
        self.project = self.project.rename(f"{self.project}+")

    @invariant()
    def every_edit_is_on_the_disk_or_in_the_trash(self):
        trees = [read_tree(self.project), *trashed()]
        kept = [data for tree in trees for path, data in tree.items() if "staging" not in path]
        text = b"".join(data for data in kept if isinstance(data, bytes))
        assert [edit for edit in self.written if edit not in text] == []

    @invariant()
    def skills_are_whole(self):
        for folder in FOLDERS:
            for file in (self.project / folder).glob("*/SKILL.md"):
                is_new = file.read_text().startswith(new_skill_text(file.parent.name, PLACEHOLDER))
                assert is_new or (file.parent / "docs/guide.md").read_text() in file.read_text()


def test_nothing_is_lost(cli, tmp_path):
    for command in ("sync", "add --list .", "remove a"):  # Each fork then finds the code loaded.
        cli(*command.split())
    effort = settings(max_examples=RUNS or 25, stateful_step_count=10, derandomize=not RUNS)
    run_state_machine_as_test(lambda: Project(tmp_path.resolve()), settings=effort)
