"""The vocabulary in which a profile describes an agent."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from pathlib import Path
from typing import Any, NamedTuple

from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.naming import BY_NAME, Naming
from skillctl.agents.shared.overflow import EntrySize, Fit
from skillctl.agents.shared.parsing import Parser
from skillctl.agents.shared.places import Holds, Place
from skillctl.agents.shared.plugins import PluginManager
from skillctl.agents.shared.program import Program
from skillctl.agents.shared.switch import PlanToggle, Switch
from skillctl.agents.shared.verdict import Reason
from skillctl.env import Env
from skillctl.settingsfile.files import IgnoredFile, Load
from skillctl.skillfile.skill import Skill
from skillctl.skillfile.tokens import estimate_tokens


class Evidence(StrEnum):
    """How the facts of a profile were learned."""

    RAN = "ran"
    SOURCE = "source"
    DOCS = "docs"
    DECLARED = "declared"
    """In the config."""


class Clash(Enum):
    """What an agent does with several skills of one name."""

    FIRST_WINS = auto()
    LOADS_ALL = auto()
    UNPREDICTABLE = auto()
    FIRST_PLACE_WINS = auto()
    """Within one place, it is unpredictable."""


class RootFile(Enum):
    """What a SKILL.md directly in a skills folder does."""

    IGNORED = auto()
    LOADED = auto()
    HIDES_SIBLINGS = auto()


class LooseFiles(Enum):
    """Where a Markdown file outside any skill's folder is a skill of its own."""

    NOWHERE = auto()
    AT_THE_TOP = auto()
    IN_SUBFOLDERS = auto()


ANY_DEPTH = 64


class Walk(NamedTuple):
    """How an agent searches one skills folder."""

    depth: int = 1
    inside_skills: bool = False
    dot_folders: bool = True
    skips: frozenset[str] = frozenset()
    linked_file: bool = True
    """Whether it reads a SKILL.md that is a link."""
    any_case: bool = False
    """It also reads a `skill.md`, in any mix of cases."""
    exact_name: bool = False
    """It compares each file's name with SKILL.md, so a disk that ignores case changes nothing."""
    root_file: RootFile = RootFile.IGNORED
    max_folders: int | None = None
    """It stops after this many, counting the skills folder and those inside skills."""
    loose_files: LooseFiles = LooseFiles.NOWHERE
    order: Callable[[str], Any] | None = None
    """A sort key for paths, where it does not load the shallowest skills first."""
    last_wins: bool = False
    """Of two skills with one name in one skills folder, it keeps the one that it loads later."""


_ONE_LEVEL = Walk()


class Commands(NamedTuple):
    """How an agent reads a folder of one-file skills."""

    parser: Parser
    nested: bool = False
    skill_folders: bool = False
    """A folder with a SKILL.md, in any case, is one skill, and its other files are none."""


OwnRules = Callable[[AgentCopy], Reason | None]
"""An agent's verdict on a copy that it can parse; None leaves it to clashes and the switch."""


class BuiltInEntry(NamedTuple):
    """The room that one of an agent's own skills takes in its listing."""

    name: str
    characters: int
    least_characters: int
    """The room that it takes past the budget, which is less if it can lose its description."""


class BuiltInSkill(NamedTuple):
    """A skill that comes with an agent, and that its model is told of unless it is off."""

    name: str
    enabled: bool
    tokens: int
    """What its entry in the listing costs while it is enabled."""


class BuiltIns(NamedTuple):
    """An agent's own skills, and its setting that turns one on or off."""

    skills: Callable[[Env, Load], Sequence[BuiltInSkill]]
    plan: PlanToggle


class ContextWindow(NamedTuple):
    """The context window from which a budget was worked out."""

    tokens: int
    model: str | None = None
    """None for the agent's default model."""


class Listing(NamedTuple):
    """The text about skills that an agent sends to its model with every request."""

    entry: str
    """One skill's text, with {name}, {description}, its {layer}, and its file's {path} or the
    part of that {below} its place."""
    name_entry: str | None = None
    """In place of `entry`, for a skill that is listed without its description."""
    renamed: str = "{name}"
    """What stands for {name} where that is not the skill's {folder}."""
    appended: Callable[[Skill], str] = lambda skill: ""
    """What it adds to the description from the rest of the frontmatter."""
    escape: Callable[[str], str] = str
    """What it does to a description before it cuts it."""
    description_chars: int | None = None
    name_only: frozenset[str] = frozenset()
    """Skills that a setting lists without their descriptions."""

    budget: int | None = None
    """In characters."""
    max_entries: int | None = None
    """More skills than this are past the budget too, however short they are."""
    window: ContextWindow | None = None
    measure: Callable[[str], int] = len
    """How much of the budget an entry takes."""
    last_line_end: bool = True
    """Whether the line end of the last entry takes room too."""
    count_tokens: Callable[[str], int] = estimate_tokens
    """What some entries cost. An agent that reports a figure of its own has its way here."""
    built_in: Sequence[BuiltInEntry] = ()
    """They share the budget. A skill whose folder has the name of one may replace it."""
    overflow: str = ""
    """What happens past the budget, in words."""
    fit: Fit | None = None
    """What happens past the budget, as a function; None where that is not known."""
    rank: Callable[[EntrySize], Any] = lambda entry: 0
    """The order in which `fit` gets the entries. Ties keep the order of the view."""


XML_ENTRY = (
    "  <skill>\n    <name>{name}</name>\n    <description>{description}</description>\n"
    "    <location>{path}</location>\n  </skill>\n"
)
"""The entry that several agents have in common."""


class ManualOnly(NamedTuple):
    """How a skill asks this agent to leave it to a person."""

    applies: Callable[[Skill], bool]
    setting: str = "disable-model-invocation"


FRONTMATTER_FLAG = ManualOnly(lambda skill: skill.manual_only)


class TrustGate(NamedTuple):
    """An agent's refusal to load a project's skills until its folder is trusted."""

    passes: Callable[[Env], bool]
    remedy: str


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Profile:
    """All that skillctl knows about one agent."""

    id: str
    alias: str | None = None
    """A shorter id, for narrow columns and for typing."""
    title: str
    evidence: Evidence
    version: str
    """The release that was run, or the date of the docs or source that were read."""
    program: Program | None = None
    default_target: bool = False
    """With no agent named or configured, `doctor` reports a skill that it skips as an error."""

    # Where it looks
    user_folder: Callable[[Env], Path]
    """The folder of its settings, such as ~/.claude."""
    project_markers: tuple[str, ...]
    """With the user folder, the paths whose presence shows that the agent is in use."""
    is_installed: Callable[[Env], bool] = lambda env: True
    """Tells it from another agent with the same folders."""
    project_folders: tuple[str, ...]
    """Its own skills folders, which the catalog reads in every project and workspace."""
    home_folders: tuple[str, ...] = ()
    """Folders under the home folder that the catalog reads first, even if a setting or a variable
    sends the agent elsewhere. Without them, the catalog still reads the user's `places()`."""
    all_places: Callable[[Env], Iterable[Place]]
    """Its own and shared skills folders, strongest first.

    One that a setting disables is among them, with that setting as its `disabled_by`."""
    package_places: Callable[[Env], Iterable[Place]] = lambda env: ()
    """The skills folders that it finds below the start folder. They are slow to find."""
    plugins: Callable[[Env], Iterable[Place]] = lambda env: ()
    """Its plugins' skills folders, and any others that are slow to find. They rank lower."""
    plugin_manager: PluginManager | None = None
    """For an agent whose plugins are known one by one. Its `places` are the `plugins` above."""
    walk: Walk = _ONE_LEVEL
    walk_in: Callable[[Place], Walk] | None = None
    """In place of `walk`, for an agent that searches its places in different ways."""
    trust: TrustGate | None = None
    link_folder: Callable[[Env, Path | None], Path | None] | None = None
    """For an agent that does not read `.agents/skills`: where a project's or (None) the
    user's installed skills must be linked."""
    bundle_folders: tuple[str, ...] = ()
    """Where it unpacks its built-in skills, inside the user's skills folder."""

    # How it reads and names a skill
    parser: Parser
    own_keys: frozenset[str] = frozenset()
    """Frontmatter keys that it reads, and that would be typos for any other agent."""
    commands: Commands | None = None
    naming: Naming = BY_NAME
    clash: Clash = Clash.FIRST_WINS
    once_per_file: bool = False
    """Of folders whose SKILL.md is one file, by links, it loads only the first."""
    own_rules: Callable[[Env], OwnRules] | None = None

    # What its model is told
    listing: Callable[[Env], Listing] | None = None
    """None where the listing's shape is unknown."""
    manual_only: ManualOnly | None = None
    needs_description: bool = False
    """A skill without one loads, but the model is not told of it."""
    switch: Switch | None = None
    built_ins: BuiltIns | None = None
    shares_settings_with: str | None = None
    """The id of an agent whose switch edits the same files."""
    inherits_project_settings_of: str | None = None
    """The id of an agent whose project settings it obeys too, unless its own say otherwise."""
    ignored_settings: Callable[[Env], Iterable[IgnoredFile]] = lambda env: ()
    """The files that it passes over for a fault. They are reported, and get no new edits."""

    # What happens when a skill is invoked
    substitutes_arguments: bool = False
    """It puts the words of an invocation in place of $0, $1 and so on."""
    runs_commands: bool = False
    """It runs a body's !`command` as the skill loads."""
    built_in_commands: frozenset[str] = frozenset()
    """Slash commands that may be run in place of a skill of the same name."""
    records: str | None = None
    """The module whose `READER` finds uses in its records. Only `usage` imports it."""

    @property
    def short(self) -> str:
        """Its label in tables."""
        return self.alias or self.id

    @property
    def settings_id(self) -> str:
        """The id under which edits of its settings are recorded."""
        return self.shares_settings_with or self.id

    def places(self, env: Env) -> Iterator[Place]:
        """The skills folders that it reads, apart from its plugins'."""
        return (place for place in self.all_places(env) if not place.disabled_by)

    def walk_rules(self, place: Place) -> Walk:
        if place.holds is Holds.ONE_SKILL:
            return Walk(depth=0, root_file=RootFile.LOADED)
        rules = self.walk_in(place) if self.walk_in else self.walk
        return rules if place.dot_folders else rules._replace(dot_folders=False)
