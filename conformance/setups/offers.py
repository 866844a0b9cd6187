"""The skills in a real program's request, and the same as skillctl predicts them."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from conformance import mock_model
from conformance.driver import find_program, xml_skills
from conformance.drivers import claude_code, codex, gemini, opencode
from conformance.sandbox import Sandbox
from conformance.setups.layout import MARK


class Offer(NamedTuple):
    """One entry of a request. A built-in skill has only its name."""

    name: str
    description: str = ""
    path: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.name, self.path, self.description)))


def _claude_code(box: Sandbox, modules: Path) -> Iterator[Offer]:
    command = [find_program(modules, claude_code.BINARY), "--print", "hello"]
    prompt = mock_model.converse(box, command, claude_code.variables(box)).prompt
    listing = prompt.partition("for use with the Skill tool:\n\n")[2].partition("\n\n")[0]
    for folder, name, text in re.findall(r"(?m)^- (\S+?)(?: \((\S+)\))?(?:: (.*))?$", listing):
        yield Offer(name or folder, text if MARK in text else "")


def _codex(box: Sandbox, modules: Path) -> Iterator[Offer]:
    for name, _, path in codex.entries(codex.prompt(box, modules)):
        yield Offer(name, path="" if "/skills/.system/" in path else box.key(path, name))


def _gemini(box: Sandbox, modules: Path) -> Iterator[Offer]:
    """Without its built-in skills, which skillctl does not list. The same goes for OpenCode."""
    for name, description, path in xml_skills(gemini.prompt(box, modules)):
        if not Path(path).is_relative_to(modules):
            yield Offer(name, description.strip(), box.key(path, name))


def _opencode(box: Sandbox, modules: Path) -> Iterator[Offer]:
    for name, description, path in xml_skills(opencode.prompt(box, modules)):
        if path != "&lt;built-in&gt;":
            yield Offer(name, description.strip())


class Reader(NamedTuple):
    read: Callable[[Sandbox, Path], Iterator[Offer]]
    descriptions: bool = True
    paths: bool = True


READERS: Mapping[str, Reader] = {
    "claude-code": Reader(_claude_code, paths=False),
    "codex": Reader(_codex, descriptions=False),
    "gemini": Reader(_gemini),
    # Of two identical copies it takes either, so only the description tells copies apart.
    "opencode": Reader(_opencode, paths=False),
}


def predicted(agent: str, box: Sandbox, report: Any, real: list[Offer]) -> list[Offer]:
    """From `list --agent ID --json`. Of `ambiguous` copies, one counts: the one sent, if any."""
    certain = [Offer(skill["name"]) for skill in report["built_in"] if skill["verdict"] == "on"]
    rivals: dict[str, Offer] = {}
    for skill in report["skills"]:
        offer = _as_offer(agent, box, skill, real)
        if skill["agents"][agent] == "on":
            certain.append(offer)
        elif skill["agents"][agent] == "ambiguous" and (offer in real or offer.name not in rivals):
            rivals[offer.name] = offer
    may_be_absent = sent_by_chance(agent, report) - {offer.name for offer in real}
    return [*certain, *(offer for offer in rivals.values() if offer.name not in may_be_absent)]


def sent_by_chance(agent: str, report: Any) -> set[str]:
    """The names for which an `ambiguous` copy races with a `manual` one, which is never sent."""
    verdicts = {(skill["name"], skill["agents"][agent]) for skill in report.get("skills", ())}
    return {
        name
        for name, verdict in verdicts
        if verdict == "ambiguous" and (name, "manual") in verdicts
    }


def _as_offer(agent: str, box: Sandbox, skill: Any, real: list[Offer]) -> Offer:
    reader, path = READERS[agent], Path(skill["path"])
    if reader.descriptions and skill["listed"].get(agent) == "name-only":
        # Under a `name-only` override, Claude Code gives a skill's folder and not its `name`.
        by_name = Offer(skill["name"])
        return by_name if by_name in real or not path.is_dir() else Offer(path.name)
    return Offer(
        skill["name"],
        skill["description"].strip() if reader.descriptions else "",
        box.key(skill["path"], skill["name"]) if reader.paths else "",
    )
