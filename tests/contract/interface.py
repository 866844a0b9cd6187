"""All that a program can depend on, as lines of text: flags, JSON keys and library signatures.

`python -m tests.contract.interface` adds what is new to interface.txt. It never takes a line away,
because a released interface only grows.
"""

import inspect
import json
import os
import shutil
import tempfile
from enum import Enum
from pathlib import Path

import typer

import skillctl
from skillctl.agents import known_agents
from skillctl.cli.app import build_app
from skillctl.config import Config
from skillctl.doctor.rules import all_rules
from tests.helpers import FIXTURES, commit, skill_text, spawn, write_skill, write_tree
from tests.plugins import HOOKS, install_plugin, kit_files
from tests.usage.records import claude_command, write_lines
from tests.web_server import zipped

PINNED = Path(__file__).with_name("interface.txt")

# Objects whose keys are the user's own words.
_FREE_FORM = {"fields", "metadata"}
_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array"}
_SKILL = (
    "name description body text origin folder size tokens fields license compatibility metadata "
    "allowed_tools manual_only skipped findings"
)
_ATTRIBUTES = {
    "Skill": _SKILL,
    "Finding": "rule severity path line column message hint agents fixable",
    "State": "enabled scope",
}


def flags():
    app = typer.main.get_command(build_app())
    for name, command in {"skillctl": app, **app.commands}.items():
        for param in command.params:
            words = param.opts if param.param_type_name == "option" else [param.metavar]
            choices = [f" {choice}" for choice in getattr(param.type, "choices", ())] or [""]
            if "completion" not in param.name:
                yield from (f"flag {name} {word}{choice}" for word in words for choice in choices)
    yield from (f"agent {agent}" for agent in known_agents(Config()))
    yield from (f"rule {rule}" for rule in all_rules())


def library():
    for name in skillctl.__all__:
        thing = getattr(skillctl, name)
        if inspect.isfunction(thing):
            yield from _parameters(name, thing)
        elif issubclass(thing, Enum):
            yield from (f"library {name}.{member.name} = {member.value}" for member in thing)
        elif name in _ATTRIBUTES:
            present = {*dir(thing), *thing.__annotations__}
            yield from (f"library {name}.{a}" for a in _ATTRIBUTES[name].split() if a in present)
        else:
            for key, member in vars(thing).items():
                if not key.startswith("_"):
                    yield f"library {name}.{key}"
                    yield from _parameters(f"{name}.{key}", member) if callable(member) else ()


def _parameters(name, function):
    for place, p in enumerate(inspect.signature(function).parameters.values()):
        where = "keyword" if p.kind is p.KEYWORD_ONLY else place
        default = "" if p.default is p.empty else f" = {p.default!r}"
        yield f"library {name}({where}: {p.name}{default})"


def json_keys(run, home, project):
    """Go through a project's life with every command, and name each key with its type."""
    source = shutil.copytree(FIXTURES / "skills", project.parent / "source")
    remote = '{"plugins": [{"name": "far", "source": {"source": "github", "repo": "a/b"}}]}'
    write_tree(source, {".claude-plugin/marketplace.json": remote})
    commit(source, {"tests/sample/SKILL.md": skill_text("sample")})
    commit(project)
    write_tree(home, {".claude/settings.json": "{}", ".codex/config.toml": ""})
    write_skill(home / ".agents/skills", "deploy")
    write_tree(project, {".agents/skills/broken/SKILL.md": "", ".agents/skills/x/skill.md": "x"})
    url = source.as_uri()

    def keys(command, *args):
        return _shape(f"json {command} ", run(command, *args, "--json").json)

    yield from keys("add", url, "--list")
    yield from keys("add", url, "--project", "--ref", "main")
    yield from keys("add", url, "--skill", "deploy", "--with-needed", "--dry-run")
    yield from keys("show", "chart-maker", "--file", "references/guide.md")
    yield from keys("off", "deploy")
    yield from keys("on", "chart-maker")
    yield from keys("prompt")
    yield from keys("use", "chart-maker")
    yield from keys("use", "chart-maker", "--file", "references/guide.md")
    yield from keys("doctor", "--diff")
    yield from keys("doctor", "--explain", "bom")
    yield from keys("doctor", "--list-rules")
    yield from keys("agents")
    yield from keys("search", "chart", "deploy")
    archive = write_tree(home, {"packed.zip": zipped({"SKILL.md": skill_text("packed")})})
    yield from keys("search", "chart", "--from", archive / "packed.zip")
    yield from keys("add", archive / "packed.zip", "--dry-run")
    use = claude_command("deploy", "2026-01-01T00:00:00Z")
    write_lines(home / ".claude/projects/project/one.jsonl", use, "cut off")
    yield from keys("usage", "--since", "2025-12-31")
    yield from keys("off", "--unused", "--since", "2025-12-31", "--dry-run")
    settings = home / ".claude/settings.json"
    earlier = settings.read_bytes() if settings.exists() else b"{}"
    write_tree(home, {".claude/skills/wordy/SKILL.md": skill_text("wordy", "Long. " * 200)})
    settings.write_text('{"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "7500"}}', encoding="utf-8")
    yield from keys("off", "--to-fit", "--dry-run")
    settings.write_text('{"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "100"}}', encoding="utf-8")
    yield from keys("off", "--to-fit", "--dry-run")
    settings.write_bytes(earlier)
    shutil.rmtree(home / ".claude/skills/wordy")
    write_tree(home, {".claude/skills/loose.md": skill_text("loose")})
    yield from keys("list")  # With a finding that belongs to no skill.
    (home / ".claude/skills/loose.md").unlink()
    yield from keys("show", "absent")
    write_tree(project, {".agents/skills/chart-maker/notes.md": "mine"})
    shutil.rmtree(project / ".agents/skills/brand-voice")
    yield from keys("show", "chart-maker", "--body")
    yield from keys("list")
    yield from keys("list", "--agent", "codex")
    yield from keys("sync")
    yield from keys("sync", "--check", "--verify")
    commit(source, {"release-notes/more.md": "more", "new/SKILL.md": skill_text("new")})
    yield from keys("update", "--diff", "--yes")
    yield from keys("diff", "chart-maker")
    yield from keys("diff")
    write_tree(project, {"skills/published/SKILL.md": skill_text("published")})
    yield from keys("diff", "--base", "HEAD")
    shutil.rmtree(project / "skills/published")
    yield from keys("diff", "chart-maker", source / "chart-maker")
    yield from keys("patch", "chart-maker")
    yield from keys("diff", "chart-maker")
    commit(source, {"chart-maker/notes.md": "theirs"})
    yield from keys("update", "chart-maker", "--yes")
    yield from keys("patch", "chart-maker", "--drop")
    yield from keys("add", source / "new", "--link", "--dry-run")
    yield from keys("reset", "chart-maker")
    yield from keys("remove", "deploy", "--project")
    yield from keys("restore")
    yield from keys("restore", "deploy")
    commit(source, {f"{name}/SKILL.md": skill_text(name) for name in ("old", "lost")})
    record = f"metadata:\n  github-repo: {url}\n"
    write_tree(write_skill(project / ".agents/skills", "old", extra=record), {"notes.md": "mine"})
    lost = {"source": url, "sourceType": "git", "computedHash": "0" * 64}
    write_tree(project, {"skills-lock.json": json.dumps({"skills": {"lost": lost, "gone": lost}})})
    yield from keys("adopt", "--yes")
    yield from keys("new", "fresh")
    write_tree(project, {".agents/skills/fresh/.env": ""})
    yield from keys("pack", "fresh")
    for folder in (".claude/skills", ".codex/skills"):
        write_skill(home / folder, "twice")
        write_skill(home / folder, "edited", body=folder)
    write_tree(home, {".codex/skills/clone/.git/HEAD": "", ".codex/skills/clone/SKILL.md": "x"})
    yield from keys("tidy", "--global", "--yes")
    yield from keys("remove", "twice", "--force")
    yield from keys("undo", "--list")
    write_skill(home / ".agents/skills", "twice")
    yield from keys("undo", "--force", "--yes")
    plugin = {".codex-plugin/plugin.json": '{"name": "kit"}', "skills/a/SKILL.md": skill_text("a")}
    write_tree(home / ".codex/plugins/cache/shop/kit/1.0.0", plugin)
    write_tree(home, {".codex/config.toml": '[plugins."kit@shop"]\n[plugins."gone@shop"]\n'})
    write_skill(home / ".agents/skills", "a")
    write_skill(project / "web/.claude/skills", "page")
    yield from keys("list")
    yield from keys("show", "kit:a")
    yield from keys("usage")
    install_plugin(home, "claude-code", kit_files(["b", "c"], name="set") | HOOKS, shop="market")
    yield from keys("off", "*", "--global", "--dry-run")
    for command in ("off", "on", "reset"):
        yield from keys(command, "--plugin", "set")
    yield from keys("adopt", "--plugin", "set", "--yes")


def _shape(path, value):
    if isinstance(value, dict):
        for key, inner in value.items():
            name = f"{path}.{'AGENT' if key in known_agents(Config()) else key}"
            # Any key may be null, so only its other type is pinned.
            yield name if inner is None else f"{name}: {_TYPES.get(type(inner), 'object')}"
            if key not in _FREE_FORM:
                yield from _shape(name, inner)
    elif isinstance(value, list):
        for item in value:
            yield from _shape(f"{path}[]", item)


def current(run, home, project):
    return {*flags(), *library(), *json_keys(run, home, project)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        home, project = Path(scratch, "home").resolve(), Path(scratch, "project").resolve()
        commit(project)
        variables = {"HOME": str(home), "PATH": os.environ["PATH"]}
        lines = current(lambda *args: spawn(*args, cwd=project, env=variables), home, project)
    lines |= set(PINNED.read_text("utf-8").splitlines())
    PINNED.write_bytes("".join(f"{line}\n" for line in sorted(lines)).encode())
