"""Claude Code: one turn with the mock model, which shows its slash menu and its listing."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from conformance import mock_model
from conformance.driver import Driver, Listing, Loaded, built_ins, find_program
from conformance.sandbox import ProgramError, Sandbox

VARIABLES = {
    "ANTHROPIC_BASE_URL": mock_model.ORIGIN,
    "ANTHROPIC_API_KEY": "made-up",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_AUTOUPDATER": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
}
BINARY = "@anthropic-ai/claude-code-linux-*/claude"
FLAGS = ["--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"]
MESSAGES = [
    {"type": "control_request", "request_id": "menu", "request": {"subtype": "initialize"}},
    {"type": "control_request", "request_id": "usage", "request": {"subtype": "get_context_usage"}},
    {"type": "user", "message": {"role": "user", "content": "hello"}},
]
_IN_PACKAGE = re.compile(r" \(from \S+ — applies when .*")


def ask(box: Sandbox, modules: Path) -> Listing:
    """The menu has what a person can invoke, and the listing what the model can."""
    stdin = "".join(json.dumps(message) + "\n" for message in MESSAGES)
    calls = [mock_model.Call("Read", {"file_path": str(box.root / file)}) for file in box.touches]
    command = [find_program(modules, BINARY), *FLAGS]
    talk = mock_model.converse(box, command, variables(box), stdin=stdin, finish=True, calls=calls)
    printed = [json.loads(line) for line in talk.output.split("\n") if line]
    replies = {
        message["response"]["request_id"]: message["response"]["response"]
        for message in printed
        if message["type"] == "control_response"
    }
    start = next(message for message in printed if message.get("subtype") == "init")
    menu = {
        # Where a skill goes by its `name`, its folder's is among the aliases.
        spelling: command
        for command in replies["menu"]["commands"]
        for spelling in (command["name"], *command.get("aliases", ()))
        if spelling in start["slash_commands"] and not command.get("builtin")
    }
    found: Listing = {}
    sources = replies["usage"].get("skills", {}).get("skillFrontmatter", [])
    prompt = "\n".join(mock_model.strings(talk.requests[-1]))
    entries = list(_entries(box, start["session_id"], prompt))
    if box.touches:  # Those that are found later come last in the listing, but not in the report.
        by_name = {source["name"]: source for source in sources}
        sources = [by_name[name] for _, name, _ in entries]
    for (folder, name, text), source in zip(entries, sources, strict=False):
        if source["source"] == "built-in":
            found |= built_ins(box, [name])
            continue
        entry = {"name": name, "description": _IN_PACKAGE.sub("", text)}
        is_users = menu.get(folder, {}).get("descriptionEnding") == " (user)"
        # The menu may have a manual skill, where the listing has the one behind it.
        is_another = bool(text) and menu.get(folder, entry)["name"] != name
        if not (is_another or (is_users and source["source"] == "projectSettings")):
            entry = menu.pop(folder, entry)
        skill = Loaded.of(entry["name"], _description(entry) if text else "", True)
        found[box.key(source["path"], skill.name)] = skill
    for folder, entry in menu.items():
        path = _locate(box, folder, entry, found)
        found[box.key(str(path), entry["name"])] = Loaded.of(
            entry["name"], _description(entry), False
        )
    return found


def run(box: Sandbox, modules: Path, words: Sequence[str]) -> str:
    return box.run([find_program(modules, BINARY), *words], variables(box))


def variables(box: Sandbox) -> dict[str, str]:
    return {**VARIABLES, "CLAUDE_CODE_TMPDIR": str(box.root / "tmp")}


def _entries(box: Sandbox, conversation: str, prompt: str) -> Iterator[tuple[str, str, str]]:
    """Each folder, name and description in the listing. Only the transcript has it on its own."""
    transcript = next(box.root.rglob(f"{conversation}.jsonl"))
    attached = (
        json.loads(row).get("attachment", {}) for row in transcript.read_bytes().splitlines()
    )
    for listing in (each for each in attached if each.get("type") == "skill_listing"):
        if listing["content"] not in prompt:
            raise ProgramError("the transcript holds a listing that the model was not sent")
        lines = iter(listing["content"].split("\n"))
        for folder in listing["names"]:
            pattern = re.compile(rf"- {re.escape(folder)}(?: \((\S*)\))?(?:: (.*))?")
            # Some built-in descriptions take several lines.
            entry = next(filter(None, map(pattern.fullmatch, lines)))
            yield folder, entry[1] or folder, entry[2] or ""


def _description(command: Any) -> str:
    """As it was parsed: without where it is from, and with its angle brackets."""
    text = str(command["description"]).removesuffix(command.get("descriptionEnding", ""))
    text = text.removeprefix(f"({command['name'].partition(':')[0]}) ")
    return text.replace("&lt;", "<").replace("&gt;", ">")


def _locate(box: Sandbox, folder: str, entry: Any, listed: Listing) -> Path:
    """The menu gives no paths. It tells a skill's folder name, whose it is, and its description."""
    last, name = folder.rpartition(":")[2], entry["name"]
    paths = [
        path
        for path in box.root.rglob("*")
        if path.name == f"{last}.md" or (path.name == last and (path / "SKILL.md").exists())
        if box.key(str(path), name) not in listed
    ]
    own = Path(box.environment.get("CLAUDE_CONFIG_DIR", box.root / "home/.claude"))
    is_users = entry.get("descriptionEnding") == " (user)"

    def is_where_it_reads(path: Path) -> bool:
        if is_users:
            return path.is_relative_to(own / "skills") or path.is_relative_to(own / "commands")
        return ".claude" in path.relative_to(box.root).parts and not path.is_relative_to(own)

    def has_description(path: Path) -> bool:
        file = path / "SKILL.md" if path.is_dir() else path
        return _description(entry).encode() in file.read_bytes()

    for fits in (has_description,) if ":" in folder else (is_where_it_reads, has_description):
        paths = list(filter(fits, paths)) or paths
    matches = {path.resolve() for path in paths}
    if len(matches) != 1:
        raise ProgramError(f"{len(matches)} files could be the menu's {folder}")
    return matches.pop()


DRIVER = Driver(
    id="claude-code",
    package="@anthropic-ai/claude-code",
    version="2.1.358",
    ask=ask,
    run=run,
    installed_files=(
        "**/.claude/settings*.json",
        "*/.claude/plugins/*.json",
        "*/.claude/plugins/cache/**/*",
    ),
    sees_budget=True,
    left_out=("off", "conditional"),
    folder=".claude/skills",
    # With room for every description. The scenarios about the budget take this back.
    variables={"SLASH_COMMAND_TOOL_CHAR_BUDGET": "100000000"},
    trust={
        "home/.claude.json": '{"projects": {"$ROOT/project": {"hasTrustDialogAccepted": true}}}'
    },
    settings={
        "home/.claude/settings.json": '{\r\n\t"skillOverrides": {"old": "off"}\r\n}',
        "project/.claude/settings.json": '{"permissions": {"allow": ["Bash(make:*)"]}}\n',
        "project/.claude/settings.local.json": '{\n    "skillOverrides": {"old": "on"}\n}\n',
    },
)
