"""What holds after any order of commands, edits, kills and meddling.

- Every byte that the user wrote is on the disk or in the trash, and every skill is whole.
- What is off stays off in every agent.
- A dry run gives the plan that the real run applies.
- A command followed by `undo` leaves every file as it was.
- Only `skillctl.changes` writes outside a temporary folder.

A command that changes files joins with a line in COMMANDS. To search longer and elsewhere:

    NOTHING_LOST_RUNS=500 pytest tests/install/test_nothing_lost.py --hypothesis-seed=1
"""

import errno
import json
import os
import shutil
import signal
import sys
import tempfile
import traceback
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from skillctl.agents import choice_ids
from skillctl.agents.shared.verdict import OFFERED
from skillctl.catalog.snapshot import Snapshot
from skillctl.changes.trash import trash_folder, trashed_patches
from skillctl.env import Env
from skillctl.skillfile.template import PLACEHOLDER, new_skill_text
from tests.helpers import (
    Result,
    read_tree,
    remove_tree,
    skill_text,
    users_files,
    write_skill,
    write_tree,
)
from tests.install.support import at_step, kill, trashed, with_hook
from tests.needs import needs

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]

RUNS = int(os.environ.get("NOTHING_LOST_RUNS", "0"))
NAMES = ("a", "b")
AGENTS = ("claude-code", "codex", "gemini")
FOLDERS = (".agents/skills", ".claude/skills", ".codex/skills")
COMMANDS = (
    "add ../source --skill {name} --project --yes",
    "add ../source --project --copy --yes",
    "add ../source --skill {name} --project --agent claude-code --yes",
    "remove {name} --agent codex",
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
    "new e --in drafts/skills",
    "off {name}",
    "off *",
    "off {name} --agent codex",
    "on {name}",
    "on {name} --only",
    "reset {name}",
    "doctor --fix",
    "pack {name}",
    "adopt --yes",
    "undo --yes",
    "undo --force --yes",
    "add ../source --skill {name} --global --yes",
    "update --global --yes",
    "remove {name} --global",
    "restore {name} --global --yes",
    "sync --global --copy --yes",
    "off {name} --global",
    "reset {name} --global",
    "add ../source --skill {name} --agent gemini --project --yes",
    "add ../source --all-agents --project --yes",
    "remove {name} --agent claude-code",
    "on {name} --agent gemini",
)
RECOVER = "adopt --global"
"""It has nothing of its own to do."""
HOME_FILES = {
    ".claude/settings.json": '{"model": "m"}',
    ".codex/config.toml": '# Mine.\nmodel = "m"\n',
    ".gemini/settings.json": '{\n\t// Mine.\n\t"theme": "t"\n}\n',
}


def one_disk(source, destination):
    return False


def home_on_another_disk(source, destination):
    return ("/home/" in source) != ("/home/" in destination)


def lower_layer(source, destination):
    """As on overlayfs, where an image's folders cannot be renamed."""
    is_folder = os.path.isdir(source) and not os.path.islink(source)
    is_leaving = os.path.dirname(source).endswith(FOLDERS) and not destination.endswith(".new")
    return home_on_another_disk(source, destination) or (is_folder and is_leaving)


def require_write_from_changes(event, details):
    """An audit hook for the command's own process."""
    frame = sys._getframe()
    while not (module := frame.f_globals["__name__"]).startswith(("skillctl.", "tempfile")):
        frame = frame.f_back
    is_temporary = str(details[0]).startswith((tempfile.gettempdir(), os.devnull))
    if not (is_temporary or module.startswith(("skillctl.changes.", "tempfile"))):
        print(event, details, *traceback.format_stack(frame, 5), file=sys.stderr, flush=True)
        os._exit(98)


def as_planned(command, report):
    """A command's JSON, without what it reads from the disk once the plan is applied."""
    if command.startswith("doctor"):
        return report["steps"]
    for skill in report.get("skills", ()) if command.startswith("add") else ():
        for key in ("agents", "findings", "shadowed_by", "shadows"):
            skill.pop(key, None)
    return {**report, "dry_run": None}


def switches():
    """Pairs of an agent and a skill's name: those that are off by choice, and those offered."""
    snapshot, off, offered = Snapshot(Env.from_process()), set(), set()
    assert {view.agent.id for view in snapshot.views} >= set(AGENTS)
    for view, name in product(snapshot.views, "abcd"):
        state = snapshot.choices.state(name, choice_ids(view.agent), project_skill=True)
        if state.scope and not state.enabled:
            off.add((view.agent.id, name))
        copies = view.by_choice_name.get(name, ())
        if (view.agent.id, state.scope) == ("codex", "project"):  # It has no switch for others.
            copies = [
                copy for copy in copies if Path(copy.real).is_relative_to(snapshot.env.project)
            ]
        if any(copy.verdict in OFFERED for copy in copies):
            offered.add((view.agent.id, name))
    return off, offered


names, folders = st.sampled_from(NAMES), st.sampled_from(FOLDERS)
steps = st.integers(3, 40) | st.integers(20, 90)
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
    def __init__(self, parent, capfd):
        super().__init__()
        self.capfd = capfd
        self.root = Path(tempfile.mkdtemp(dir=parent))
        self.project, self.version, self.locks = self.root / "project", 0, []
        self.written = [b"the user's setting"]
        write_tree(self.project, {".claude/settings.json": b'{"x": "%s"}' % self.written[0]})
        write_tree(self.project, {".git/config": ""})
        trust = json.dumps({str(self.root): "TRUST_FOLDER"})
        write_tree(self.root / "home", {**HOME_FILES, ".gemini/trustedFolders.json": trust})
        (self.root / "tmp").mkdir()
        self.unswitched = set()
        """Agents and names for which the user has made a copy that no switch covers yet."""
        os.environ["HOME"] = str(self.root / "home")
        os.chdir(self.project)

    def teardown(self):
        os.chdir(self.root.parent)
        remove_tree(self.root)

    def run(self, command, hook=lambda event, details: None):
        def on_this_disk(event, details):
            require_write_from_changes(event, details)
            hook(event, details)
            if event == "os.rename" and self.crosses(str(details[0]), str(details[1])):
                raise OSError(errno.EXDEV, "Invalid cross-device link")

        if (lock := self.project / ".skillctl/lock.json").exists():
            self.locks.append(lock.read_bytes())
        self.capfd.readouterr()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(tempfile, "tempdir", str(self.root / "tmp"))
            result = Result(with_hook(command.split(), on_this_disk), *self.capfd.readouterr())
        assert result.code in (0, 1, 130, -signal.SIGKILL), result.err
        assert "Traceback" not in result.err
        return result

    @contextmanager
    def keeping_off(self, command):
        """No agent starts to offer a skill that is off, and only some commands end an `off`."""
        (was_off, offered_before), place = switches(), self.project
        yield
        off, offered = switches()
        verb = command.split()[0]
        if verb not in ("on", "reset", "undo", "remove"):
            off |= was_off
        excused = offered_before & was_off
        if verb == "undo":  # It may take back the command that had covered them.
            excused |= self.unswitched
        if self.project != place:  # Codex's switches name paths.
            excused |= {(agent, name) for agent, name in offered if agent == "codex"}
        assert offered & off <= excused

    @initialize(
        crosses=st.sampled_from([one_disk, home_on_another_disk, lower_layer]),
        copy=st.booleans(),
        patch=st.booleans(),
        off=st.sampled_from(["", "off a", "off *", "off a --global", "off b --agent gemini"]),
    )
    def install(self, crosses, copy, patch, off):
        self.crosses = crosses
        self.change_upstream()
        assert self.run(f"add ../source --project {'--copy' * copy}").code == 0
        self.edit(FOLDERS[0], "a", "notes.md")
        self.copy_by_hand(FOLDERS[2], "b")
        self.install_with_npx()
        for command in filter(None, ["patch a" * patch, off]):
            assert self.run(command).code == 0
        self.change_upstream()

    def install_with_npx(self):
        """Its SKILL.md and its script each give `doctor --fix` something to do."""
        body = "Run `./run.sh`.\n"
        text = skill_text("d", "Use when: a chart is wanted.", body=body)
        skill = {"SKILL.md": text, "docs/guide.md": body, "run.sh": "#!/bin/sh\n"}
        for place in (self.root / "other", self.project / FOLDERS[0] / "d"):
            write_tree(place, skill)
        record = {"source": str(self.root / "other"), "sourceType": "local"}
        lock = json.dumps({"version": 1, "skills": {"d": record}})
        write_tree(self.project, {"skills-lock.json": lock})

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
            if file == ".env":
                (skill / file).chmod(0o600)

    @rule(folder=folders, name=names)
    def copy_by_hand(self, folder, name):
        if not os.path.lexists(copy := self.project / folder / name):
            shutil.copytree(self.root / "source" / name, copy)
            self.edit(folder, name, "notes.md")
            self.unswitched |= {(agent, name) for agent in AGENTS}

    @rule(command=commands)
    def complete(self, command):
        with self.keeping_off(command):
            self.run_as_planned(command)

    @rule(command=commands.filter(lambda command: not command.startswith("undo")))
    def complete_and_undo(self, command):
        before = users_files(self.root)
        with self.keeping_off(command):
            made = self.run_as_planned(command)
        if made.get("steps"):
            assert "error" not in self.run_as_planned("undo --yes")
        assert users_files(self.root) == before

    def run_as_planned(self, command):
        before = users_files(self.root)
        planned = self.run(f"{command} --dry-run --json".replace("--fix --dry-run", "--diff")).json
        assert users_files(self.root) == before
        made = self.run(f"{command} --json").json
        assert as_planned(command, made) == as_planned(command, planned)
        return made

    @rule(
        command=commands,
        step=steps,
        meddling=meddling,
        again=st.none() | st.integers(1, 25),
    )
    def kill_and_meddle(self, command, step, meddling, again):
        """The recovery may be killed too. After one that is not, nothing is left over."""
        with self.keeping_off(command):
            self.run(command, at_step(step, kill))
            self.skills_are_whole()
            for method, *arguments in meddling:
                getattr(self, method)(*arguments)
            if again:
                self.run(RECOVER, at_step(again, kill))
                self.skills_are_whole()
            assert self.run(RECOVER).code == 0
        assert list(self.project.rglob(".skillctl-*")) == []

    @rule(
        command=commands,
        step=steps,
        error=st.sampled_from([KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")]),
    )
    def fail(self, command, step, error):
        def fault():
            raise error

        with self.keeping_off(command):
            self.run(command, at_step(step, fault))
            assert self.run(RECOVER).code == 0

    def delete_staging(self, folder):
        for staging in (self.project / folder).parent.glob(".skillctl-staging-*"):
            shutil.rmtree(staging)

    @rule(index=st.integers(0, 9))
    def put_back_older_lock(self, index):
        if self.locks:
            write_tree(self.project, {".skillctl/lock.json": self.locks[index % len(self.locks)]})

    def move_project(self):
        self.project = self.project.rename(f"{self.project}+")
        self.unswitched |= {("codex", name) for name in "abcd"}

    @invariant()
    def every_edit_is_on_the_disk_or_in_the_trash(self):
        env = Env.from_process()
        loose = trash_folder(env) / "files", trashed_patches(env)
        trees = [*map(read_tree, (self.project, *loose)), *trashed()]
        kept = [data for tree in trees for path, data in tree.items() if "staging" not in path]
        text = b"".join(data for data in kept if isinstance(data, bytes))
        assert [edit for edit in self.written if edit not in text] == []

    @invariant()
    def skills_are_whole(self):
        for folder in FOLDERS:
            for file in (self.project / folder).glob("*/SKILL.md"):
                is_new = file.read_text("utf-8").startswith(
                    new_skill_text(file.parent.name, PLACEHOLDER)
                )
                assert is_new or (file.parent / "docs/guide.md").read_text(
                    "utf-8"
                ) in file.read_text("utf-8")


@needs("fork")
def test_nothing_is_lost(cli, home, project, tmp_path, capfd):
    # Each fork then finds the code loaded.
    write_tree(home, HOME_FILES)
    assert cli("add", write_skill(tmp_path / "source", "a")).code == 0
    for command in ("off a", *COMMANDS):
        assert cli(*command.format(name="a").split()).code in (0, 1)
    effort = settings(
        max_examples=RUNS or 20,
        stateful_step_count=10,
        derandomize=not RUNS,
        report_multiple_bugs=False,
        phases=[Phase.generate],  # Shrinking ten steps would take longer than the search.
    )
    run_state_machine_as_test(lambda: Project(tmp_path.resolve(), capfd), settings=effort)
