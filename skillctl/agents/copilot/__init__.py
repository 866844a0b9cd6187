"""Copilot CLI."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from skillctl import fs
from skillctl.agents.shared.overflow import describe_until_full
from skillctl.agents.shared.parsing import NOT_TEXT, OPTIONAL_FENCES, Parser
from skillctl.agents.shared.places import (
    Holds,
    Layer,
    Place,
    PluginManifest,
    commands,
    parents_to_git_root,
    project_root,
    under,
)
from skillctl.agents.shared.profile import (
    ANY_DEPTH,
    FRONTMATTER_FLAG,
    Commands,
    Evidence,
    Listing,
    Profile,
    RootFile,
    Walk,
)
from skillctl.agents.shared.program import Program
from skillctl.agents.shared.schema import TEXT, TEXTS, Schema
from skillctl.agents.shared.switch import (
    Blocks,
    CannotApply,
    NameLists,
    Switch,
    SwitchEdit,
    SwitchRequest,
)
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.settingsfile import jsonc
from skillctl.settingsfile.files import (
    IgnoredFile,
    Load,
    Settings,
    SettingsFile,
    Syntax,
    has_bom,
    load_settings,
)
from skillctl.skillfile import limits
from skillctl.skillfile.finding import Flaw

# Its settings and plugins

_SCHEMA = Schema({TEXT: "model", TEXTS: "disabledSkills"})
_MANIFESTS = (
    ".plugin/plugin.json",
    "plugin.json",
    ".github/plugin/plugin.json",
    ".claude-plugin/plugin.json",
)


def _home(env: Env) -> Path:
    return env.folder("COPILOT_HOME", ".copilot")


def _user_file(env: Env) -> SettingsFile:
    return SettingsFile(_home(env) / "settings.json", Syntax.JSONC)


def _project_files(env: Env) -> list[SettingsFile]:
    return [
        SettingsFile(root / ".github" / "copilot" / name, Syntax.JSONC, in_project=True)
        for root in project_root(env)
        for name in ("settings.json", "settings.local.json")
    ]


def _in_force(load: Load, file: SettingsFile) -> Settings:
    """Copilot passes over the whole of a file that has a fault."""
    return {} if _fault(file) else load(file)


def _ignored_files(env: Env) -> Iterator[IgnoredFile]:
    for file in (_user_file(env), *_project_files(env)):
        if fault := _fault(file):
            yield IgnoredFile(file.path, f"{fault.message}, so Copilot CLI ignores the whole file")


def _fault(file: SettingsFile) -> SkillctlError | None:
    """Only the user's file may be more than plain JSON."""
    try:
        settings = load_settings(file._replace(syntax=Syntax.JSON) if file.in_project else file)
    except SkillctlError as error:
        return error
    if file.in_project and has_bom(file):
        return fs.damaged(file.path, "it starts with a byte-order mark")
    why = _SCHEMA.first_fault(settings)
    return fs.damaged(file.path, why) if why else None


def _plugin_places(env: Env) -> Iterator[Place]:
    choices = _in_force(load_settings, _user_file(env)).get("enabledPlugins")
    for plugin in jsonc.items(jsonc.read_object(_home(env) / "config.json"), "installedPlugins"):
        if not isinstance(path := jsonc.member(plugin, "cache_path"), str):
            continue
        choice = jsonc.member(choices, f"{plugin.get('name')}@{plugin.get('marketplace')}")
        if plugin.get("enabled") if choice is None else choice:
            root = Path(path)
            file = next((root / m for m in _MANIFESTS if jsonc.read_manifest(root / m)), root)
            manifest = jsonc.read_manifest(file)
            for key, holds in (("skills", Holds.SKILLS), ("commands", Holds.COMMANDS)):
                listed = jsonc.one_or_more(manifest.get(key))
                listed_in = PluginManifest(file, root) if listed else None
                for folder in (env.expand(each, root) for each in listed or [key]):
                    yield Place(folder, Layer.PLUGIN, holds=holds, listed_in=listed_in)


# Finding and parsing skills


def _first_lines(body: str) -> str:
    prose = (line for line in map(str.strip, body.split("\n")) if line and line[0] != "#")
    return " ".join(islice(prose, 3))[: limits.DESCRIPTION_CHARS]


_PARSER = Parser(
    drops=NOT_TEXT
    | {Flaw.UTF16, Flaw.YAML_SYNTAX, Flaw.DUPLICATE_KEY, Flaw.DESCRIPTION_LONG_IN_UTF16}
    | {Flaw.NAME_NULL, Flaw.NAME_EMPTY, Flaw.NAME_LONG, Flaw.NAME_SYMBOLS}
    | {Flaw.TOOLS_TYPE, Flaw.HINT_TYPE, Flaw.FLAG_TYPE},
    name_of=lambda skill: "-".join(skill.name.split()),
    summarise=_first_lines,
)


_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"})


def _places(env: Env) -> Iterator[Place]:
    bases = parents_to_git_root(env, outside_git=True)
    if env.home in bases:
        bases = bases[: bases.index(env.home) + 1]
    below_home = [base for base in bases if base != env.home]
    places = under(bases, Layer.PROJECT, ".github/skills")
    places += under(below_home, Layer.PROJECT, ".agents/skills", ".claude/skills")
    places.append(Place(_home(env) / "skills", Layer.USER))
    if not env.variables.get("COPILOT_HOME"):
        places.append(Place(env.home / ".agents/skills", Layer.USER))
    settings = _in_force(load_settings, _user_file(env))
    named = env.variables.get("COPILOT_SKILLS_DIRS", "").split(",")
    named += jsonc.strings(settings, "skillDirectories")
    # It does not expand ~ in these.
    places += [Place(env.cwd / path.strip(), Layer.CONFIGURED) for path in named if path.strip()]
    places += commands(below_home, Layer.PROJECT, ".claude/commands")
    ignored = jsonc.strings(settings, "ignoredSkillsLocations")
    return (place for place in places if not any(map(place.path.is_relative_to, ignored)))


def _listing(env: Env) -> Listing:
    chosen = env.variables.get("SKILL_CHAR_BUDGET", "")
    return Listing(
        "<skill>\n  <name>{name}</name>\n  <description>{description}</description>\n"
        "  <location>{layer}</location>\n</skill>\n",
        name_entry="{name}, ",
        escape=lambda text: text.translate(_ENTITIES),
        budget=int(chosen) if chosen.isdecimal() else 15_000,
        overflow="later skills are listed by name alone",
        fit=describe_until_full,
        # The project's folders are listed as one, and every other folder on its own.
        rank=lambda entry: (-1 if entry.layer is Layer.PROJECT else entry.place, entry.name),
    )


# The switch is `disabledSkills`.


def _disabled_lists(env: Env, load: Load) -> NameLists:
    return NameLists(
        ("disabledSkills",),
        partial(_in_force, load),
        user=_user_file(env),
        project=_project_files(env),
        here=_project_files(env),
        trusted=_is_trusted(env),
    )


def _read_blocks(env: Env, load: Load) -> Blocks | None:
    return _disabled_lists(env, load).read()


def _plan_choice(env: Env, request: SwitchRequest) -> Iterator[SwitchEdit | CannotApply]:
    lists = _disabled_lists(env, request.load)
    yield from lists.plan(request)
    if request.for_project and not request.enabled:
        for_user = jsonc.strings(lists.load(lists.user), *lists.keys)
        why = "started with --prompt, it ignores a project's settings and offers the skill"
        for skill in request.skills:
            if skill.name not in for_user:
                yield CannotApply(skill, why, "use --global", elsewhere=True)


def _is_trusted(env: Env) -> bool:
    if env.variables.get("COPILOT_ALLOW_ALL") == "true":
        return True
    folders = jsonc.read_object(_home(env) / "config.json").get("trustedFolders")
    return any(fs.is_inside(env.cwd, folder) for folder in jsonc.strings(folders))


PROFILE = Profile(
    id="copilot",
    title="Copilot CLI",
    evidence=Evidence.RAN,
    version="1.0.102",
    program=Program("copilot", "@github/copilot"),
    default_target=True,
    user_folder=_home,
    project_markers=(".github/skills", ".github/copilot"),
    project_folders=(".github/skills",),
    home_folders=(".copilot/skills",),
    all_places=_places,
    parser=_PARSER,
    plugins=_plugin_places,
    commands=Commands(_PARSER._replace(fences=OPTIONAL_FENCES)),
    walk=Walk(depth=ANY_DEPTH, dot_folders=False, root_file=RootFile.HIDES_SIBLINGS),
    manual_only=FRONTMATTER_FLAG,
    listing=_listing,
    switch=Switch(_read_blocks, _plan_choice),
    ignored_settings=_ignored_files,
    records=f"{__name__}.records",
)
