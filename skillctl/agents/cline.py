"""Cline's command line. It has no setting for a skill: its own toggle rewrites the SKILL.md."""

import re
from collections.abc import Iterator
from pathlib import Path

from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.naming import Naming
from skillctl.agents.shared.parsing import REFUSED_BY_YAML_2, Parser
from skillctl.agents.shared.places import Layer, Place, under
from skillctl.agents.shared.profile import (
    Clash,
    Evidence,
    Listing,
    Profile,
    RootFile,
    Walk,
)
from skillctl.agents.shared.program import Program
from skillctl.agents.shared.repairs import yaml_2
from skillctl.agents.shared.verdict import Reason, Verdict
from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.skillfile.entries import ValueKind
from skillctl.skillfile.finding import Flaw

_OWN_FOLDERS = (".cline/skills", ".clinerules/skills")
# A file whose fences are not exactly these is all body, and takes its folder's name.
_FENCES = lazy_regex(r"(?:---\r?\n(.*?)\r?\n---)?", re.S)
_PARSER = Parser(
    drops=REFUSED_BY_YAML_2
    | {Flaw.NAME_NOT_STRING, Flaw.NAME_COLLECTION}
    | {Flaw.DESCRIPTION_NOT_STRING, Flaw.DESCRIPTION_COLLECTION},
    fences=_FENCES,
    dialect=yaml_2,
    # A doubled opening fence is an empty frontmatter to skillctl, but not to Cline.
    repairs=frozenset({Flaw.DESCRIPTION_MISSING}),
    reads_utf16=False,
)


def _home(env: Env) -> Path:
    return env.folder("CLINE_DIR", ".cline")


def _places(env: Env) -> Iterator[Place]:
    yield Place(env.home / ".agents/skills", Layer.USER)
    yield Place(_home(env) / "skills", Layer.USER)
    root = env.repo or env.cwd
    yield from under([root], Layer.PROJECT, ".agents/skills", ".claude/skills", *_OWN_FOLDERS)


def _own_verdict(copy: AgentCopy) -> Reason | None:
    text = copy.skill.data.decode("utf-8-sig", "replace")
    if not _FENCES.sub("", text, count=1).strip():
        return Reason(Verdict.SKIPPED, "it has no instructions", "write them below the frontmatter")
    parsed = copy.parsed
    for key, turns_off in (("disabled", True), ("enabled", False)):
        entry = parsed.entries.get(key)
        if not entry or entry.kind is ValueKind.NULL:
            continue
        if entry.kind is not ValueKind.BOOLEAN:
            why = f"{key} is {entry.kind} and must be true or false"
            return Reason(Verdict.SKIPPED, why, "write true or false, unquoted")
        if parsed.flag(key) is turns_off:
            why = f"its frontmatter has {key}: {entry.value}"
            return Reason(Verdict.OFF, why, "delete that line")
        break
    return None


class _InAnyCase(Naming):
    """Names that differ only in case clash."""

    def clash_key(self, copy: AgentCopy) -> str:
        return copy.name.lower()


PROFILE = Profile(
    id="cline",
    title="Cline",
    evidence=Evidence.RAN,
    version="3.0.76",
    program=Program("cline", "cline"),
    user_folder=_home,
    project_markers=(".cline", ".clinerules"),
    project_folders=_OWN_FOLDERS,
    all_places=_places,
    parser=_PARSER,
    walk=Walk(root_file=RootFile.LOADED),
    naming=_InAnyCase(),
    clash=Clash.FIRST_PLACE_WINS,
    own_rules=lambda env: _own_verdict,
    listing=lambda env: Listing("{name}, "),
)
