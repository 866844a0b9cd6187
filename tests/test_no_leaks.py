"""Secrets are planted, every command is run, and no secret may turn up where it is passed on."""

import io
import json
import os
import re
import tempfile
import zipfile
import zlib
from base64 import b64decode, b85decode
from pathlib import Path
from typing import NamedTuple

import anyio
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from skillctl.changes.trash import trash_folder
from skillctl.cli import options
from skillctl.cli.app import COMMANDS
from skillctl.cli.ui.app import SkillsApp
from skillctl.env import Env
from tests.helpers import COMMAND, CONFIG, DATA, STATE, commit, git, skill_text, write_tree
from tests.web_server import zipped

pytestmark = pytest.mark.slow

# Each secret is this mark and the name of its place, so that a failure says which one leaked.
MARK = "s3cr3t"
LEAK = re.compile(rf"{MARK}\w*".encode(), re.I)
KEY = "-----BEGIN {0}-----\n{1}\n-----END {0}-----\n"
PRIVATE_FILES = {
    ".env": f"TOKEN={MARK}_env\n",
    "prod.env": f"TOKEN={MARK}_prod_env\n",
    ".envrc": f"export TOKEN={MARK}_envrc\n",
    "keys/deploy": KEY.format("OPENSSH PRIVATE KEY", f"{MARK}_key".ljust(70, "A")),
    "notes.local": f"{MARK}_ignored\n",
    "cache.local": f"\0{MARK}_ignored_binary",
    "config/.env": f"TOKEN={MARK}_filled_in\n",
    "vendor/.git/config": f'[remote "origin"]\nurl = https://{MARK}_git@example.invalid/x\n',
}
SETTINGS = {
    "one line": {
        ".claude/settings.json": json.dumps({"env": {"KEY": f"{MARK}_claude"}}),
        ".gemini/settings.json": json.dumps({"apiKey": f"{MARK}_gemini"}),
        ".codex/config.toml": f'api_key = "{MARK}_codex"',
    },
    "last line": {
        ".claude/settings.json": f'{{\n  "model": "m",\n  "apiKey": "{MARK}_claude"\n}}\n',
        ".gemini/settings.json": f'{{\n  "skills": {{"disabled": []}}, "key": "{MARK}_gemini"}}',
        ".codex/config.toml": f'skills = {{ config = [], token = "{MARK}_codex" }}\n',
    },
}
URLS = [
    f"http://{MARK}_user:{MARK}_password@HOST/kit.zip",
    f"http://HOST/kit.zip?v=1;token={MARK}_parameter",
    f"http://u:{MARK}_password@HOST/kit.zip?sig={MARK}_query",
]


class Case(NamedTuple):
    scope: str
    rules: str
    """Which .gitignore names *.local: the skill's, or the repository's, which may hide .agents."""
    source: str
    settings: str
    url: str


CASES = st.builds(
    Case,
    st.sampled_from(["--project", "--global"]),
    st.sampled_from(["skill", "repository", "repository and .agents"]),
    st.sampled_from(["git", "folder", "archive"]),
    st.sampled_from(list(SETTINGS)),
    st.sampled_from(URLS),
)


def readable(data):
    """The bytes, with whatever a zip or a patch holds in packed form."""
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        return b"\n".join(map(archive.read, archive.namelist()))
    originals = re.findall(rb"^# original: (?:.* )?(\S+)$", data, re.M)
    packed = [b64decode(text) for text in originals]
    for hunk in re.findall(rb"^(?:literal|delta) \d+\n(.+?)\n\n", data, re.M | re.S):
        packed.append(b"".join(b85decode(line[1:]) for line in hunk.splitlines()))
    return b"\n".join([data, *map(zlib.decompress, packed)])


class World:
    """A home folder and a project, both git repositories, and a source with the skill `a`."""

    def __init__(self, root, case, cli):
        self.root, self.case, self.cli = root, case, cli
        self.home, self.project = root / "home", root / "project"
        self.base = self.project if case.scope == "--project" else self.home
        self.skill = self.base / ".agents/skills/a"
        self.commands_run, self.planted = set(), set()
        rules = {"skill": "", "repository": "*.local\n"}.get(case.rules, "*.local\n.agents/\n")
        commit(self.project, {".gitignore": rules})
        commit(self.home, {".gitignore": f"{rules}/{STATE}\n/{DATA}\n"})
        self.plant(self.home, SETTINGS[case.settings])

    def publish(self, notes):
        """Release a version of the source, and return its address."""
        files = {"a/SKILL.md": skill_text("a"), "a/config/.env": "TOKEN=\n", "a/notes.md": notes}
        if self.case.rules == "skill":
            files["a/.gitignore"] = "*.local\n"
        source = self.root / "source"
        if self.case.source == "git":
            commit(source, files)
            return source.as_uri()
        if self.case.source == "archive":
            return write_tree(source, {"kit.zip": zipped(files)}) / "kit.zip"
        return write_tree(source, files)

    def plant(self, folder, files):
        write_tree(folder, files)
        self.planted |= {folder / path for path in files}

    def run(self, *args, code=0):
        """Run a command in each form that it has, and last for real. `code` None takes any."""
        takes = self.cli(args[0], "--help").out
        dry_runs = [["--dry-run"], ["--dry-run", "--json"]] if "--dry-run" in takes else []
        has_json = "--json" in takes
        # The real run of a changing command can have only one form, so the cases take turns.
        as_json = has_json and self.case.settings == "one line"
        others = dry_runs or ([[] if as_json else ["--json"]] if has_json else [])
        for flags in (*others, ["--json"] if as_json else []):
            result = self.cli(*args, *flags)
            self.check(result.out + result.err, (*args, *flags))
        assert code in (None, result.code), (args, result.text)
        self.commands_run.add(args[0])
        if dry_runs:
            self.check_files(args)

    def check(self, data, where):
        data = data.encode() if isinstance(data, str) else readable(data)
        assert not LEAK.findall(data), where

    def check_files(self, after):
        """skillctl's own files, packs, and all that git would commit but the user's own files."""
        trash = trash_folder(Env.from_process())
        own = (self.home / CONFIG, self.home / STATE, self.project / ".skillctl")
        files = {file for folder in own for file in folder.rglob("*")}
        files -= set(trash.rglob("*"))  # On macOS and Windows, it lies in the state's folder.
        files |= {*trash.rglob("*.patch"), *self.root.glob("*.zip")}
        for repository in (self.home, self.project):
            names = git(repository, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
            committable = {repository / name for name in names.split("\0")}
            # One that git ignored when it was planted must stay ignored.
            files |= committable - {path for path in self.planted if path.suffix != ".local"}
        for file in filter(Path.is_file, files):
            self.check(file.read_bytes(), (file, after))


def use_a_skill(world):
    scope, yes = world.case.scope, "--yes"
    world.run("add", world.publish("One.\n"), scope, yes)
    world.plant(world.skill, PRIVATE_FILES)
    write_tree(world.skill, {"SKILL.md": skill_text("a", body="Mine.\n"), "logo.bin": b"\0mine"})
    for args in (["list"], ["show", "a"], ["search", "chart"], ["agents"], ["usage"]):
        world.run(*args, code=None)
    world.run("doctor", code=None)
    world.run("completion", "bash")
    world.run("diff", "a")
    world.run("diff")
    world.run("diff", "--base", "HEAD", code=None)
    world.run("sync", "--check", scope, code=1)
    world.run("patch", "a", yes)
    [patch] = world.root.rglob("a.patch")
    assert b"\0mine" in readable(patch.read_bytes())
    world.run("diff", "a")
    world.run("pack", "a", "--output", world.root / "a.zip")
    world.run("off", "a", "--global")
    world.run("on", "a", "--global")
    world.run("prompt")
    world.run("use", "a")
    for path in PRIVATE_FILES:
        for command in ("use", "show"):
            world.check(world.cli(command, "a", "--file", path).text, (command, path))


def change_the_skill(world):
    scope, yes = world.case.scope, "--yes"
    world.run("reset", "a", "--global")
    world.publish("Two.\n")
    world.run("update", "--check", "--diff", scope, code=1)
    world.run("update", "--diff", scope, yes)
    assert (world.skill / "notes.md").read_text("utf-8") == "Two.\n"
    world.run("undo", yes)
    assert (world.skill / "notes.md").read_text("utf-8") == "One.\n"
    world.run("update", scope, yes)
    world.run("sync", "--copy", scope, yes)
    world.run("remove", "a", yes)
    world.run("undo", "--list")
    world.run("undo", yes)
    world.run("remove", "a", yes)
    world.run("restore", "a", yes)
    for path, text in PRIVATE_FILES.items():
        assert (world.skill / path).read_text("utf-8") == text
    world.run("new", "b", scope)
    world.run("adopt", scope, yes)
    world.run("tidy", scope, yes)
    write_tree(world.base, {".agents/skills/b/notes.md": "Mine.\n"})
    for _ in range(2):
        world.run("undo", "--force", yes)


def add_from_elsewhere(world, site):
    scope, folder = world.case.scope, world.root / "plain"
    files = {path: text for path, text in PRIVATE_FILES.items() if not path.endswith(".local")}
    world.run("add", write_tree(folder, {"SKILL.md": skill_text("c"), **files}), scope, "--yes")
    site.pages["/kit.zip"] = zipped({"SKILL.md": skill_text("d")})
    url = world.case.url.replace("HOST", site.url.removeprefix("http://"))
    world.run("search", "chart", "--from", url)
    world.run("add", url, scope, "--yes")
    world.run("update", url, scope, "--yes", code=None)
    for command in COMMANDS.keys() - {"serve", "ui"}:
        mistaken = f"{url.replace('kit', 'other')}#{MARK}_fragment"
        world.check(world.cli(command, mistaken).text, (command, mistaken))
    world.check_files("a mistaken address")


async def serve(world):
    command, *words = [*COMMAND, "serve"]
    server = StdioServerParameters(command=command, args=words, env=dict(os.environ))
    with anyio.fail_after(120):
        async with Client(server) as client:
            used = await client.call_tool("use_skill", {"skill": "a"})
            assert "Mine." in used.content[0].text
            replies = [used, await client.list_tools(), await client.get_prompt("a")]
            for path in PRIVATE_FILES:
                arguments = {"skill": "a", "path": path}
                replies.append(await client.call_tool("read_skill_file", arguments))
    world.check(str(replies), "serve")
    world.commands_run.add("serve")


async def browse(world):
    app = SkillsApp(options.snapshot(options.Where()), touch_agents=True)
    async with app.run_test(size=(160, 50)) as pilot:
        for key in ("g", "G", "v"):
            await pilot.press(key)
            await app.workers.wait_for_complete()
            await pilot.pause()
            screen = app.export_screenshot()
            world.check(screen, ("ui", key))
    assert "Mine." in screen
    world.check_files("ui")
    world.commands_run.add("ui")


@settings(max_examples=2, phases=[Phase.explicit, Phase.generate])
@example(Case("--project", "repository and .agents", "archive", "one line", URLS[1]))
@example(Case("--global", "repository", "folder", "last line", URLS[2]))
@given(CASES)
def test_no_command_passes_a_secret_on(cli, site, home, case):
    world = World(Path(tempfile.mkdtemp(dir=home.parent)), case, cli)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in list(os.environ.items()):
            if value.startswith(str(home)):
                patch.setenv(name, value.replace(str(home), str(world.home)))
        patch.chdir(world.project)
        use_a_skill(world)
        anyio.run(serve, world)
        anyio.run(browse, world)
        change_the_skill(world)
        add_from_elsewhere(world, site)
    assert world.commands_run == COMMANDS.keys(), "every command must be run here"
