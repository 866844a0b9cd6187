"""codeaf."""

import json
import re
from collections.abc import Iterator

from skillctl.agents.claude_code.plugins import installed_skill_places
from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.naming import ByFolder
from skillctl.agents.shared.parsing import NO_DESCRIPTION, NO_FRONTMATTER, NO_NAME, Parser
from skillctl.agents.shared.places import Layer, Place, start_folder, under
from skillctl.agents.shared.profile import Evidence, Listing, Profile
from skillctl.env import Env
from skillctl.patterns import lazy_regex
from skillctl.skillfile.finding import Flaw

_FOLDERS = [f".{own}/skills" for own in ("codeaf", "agents", "claude", "codex", "cursor", "gemini")]
_DESCRIPTION = lazy_regex(r"""^([ \t]*description:)[ \t]*+(?!["'])(?=.*:)(.*)$""", re.M)


def _quote_descriptions(header: str) -> str:
    """Its one repair: a description that holds a colon is quoted."""
    return _DESCRIPTION.sub(lambda m: f"{m[1]} {json.dumps(m[2], ensure_ascii=False)}", header)


_PARSER = Parser(
    drops=NO_FRONTMATTER
    | NO_DESCRIPTION
    | NO_NAME
    | {Flaw.BOM, Flaw.UTF16, Flaw.YAML_SYNTAX, Flaw.DUPLICATE_KEY}
    | {Flaw.NAME_COLLECTION, Flaw.DESCRIPTION_LONG},
    fences=lazy_regex(r"---\r?\n(.*?)\r?\n---\r?\n", re.S),
    repair=_quote_descriptions,
    repairs=frozenset({Flaw.YAML_SYNTAX, Flaw.DESCRIPTION_COLLECTION}),
)


def _places(env: Env) -> Iterator[Place]:
    yield from under(start_folder(env), Layer.PROJECT, *_FOLDERS)
    yield from under([env.home], Layer.USER, *_FOLDERS)
    yield from under([*start_folder(env), env.home], Layer.SYSTEM, ".codex/skills/.system")


class _ClashByName(ByFolder):
    """It lists a skill by its folder. Outside plugins, skills with the same `name` clash."""

    def clash_key(self, copy: AgentCopy) -> str:
        return copy.name if copy.place.namespace else copy.reading.name


PROFILE = Profile(
    id="codeaf",
    title="codeaf",
    evidence=Evidence.SOURCE,
    version="undated",
    user_folder=lambda env: env.home / ".codeaf",
    project_markers=(".codeaf",),
    project_folders=(".codeaf/skills",),
    home_folders=(".codeaf/skills",),
    all_places=_places,
    parser=_PARSER,
    plugins=installed_skill_places,
    naming=_ClashByName(),
    listing=lambda env: Listing(
        "- {name}: {description}\n",
        description_chars=160,
        budget=12 * 1024,
        overflow="later skills are listed by name, then only counted",
    ),
)
