"""Hermes: categories, external folders, profiles, its fields, and `skills.disabled`."""

from conformance.sandbox import Link
from conformance.scenario import USER, Off, Scenario, clashes, one_in_each, skill, skills
from conformance.scenarios.parsing import in_folders, plus

OWN = "home/.hermes/skills"
CONFIG = "home/.hermes/config.yaml"
SWITCHED = {**skills(OWN, "a", "b", "c", "3000"), f"{OWN}/folder/SKILL.md": skill("named")}
PAIR = skills(OWN, "target", "neighbour")
FIELDS = {
    "every-system": plus("platforms: [Linux, macos, windows]"),
    "other-system": plus("platforms: plan9"),
    "no-system": plus("platforms: []"),
    "kanban": plus("environments: [kanban]"),
    "unknown-environment": plus("environments: [kanban, moon]"),
    "needs-default": plus("metadata: {hermes: {requires_toolsets: [terminal]}}"),
    "needs-toolset": plus("metadata: {hermes: {requires_toolsets: [spotify]}}"),
    "needs-tool": plus("metadata: {hermes: {requires_tools: [made_up]}}"),
    "needs-default-tool": plus("metadata: {hermes: {requires_tools: [read_file]}}"),
    "fallback-unneeded": plus("metadata: {hermes: {fallback_for_toolsets: [terminal]}}"),
    "fallback-needed": plus("metadata: {hermes: {fallback_for_tools: [made_up]}}"),
}
LAYOUTS = {
    "comments-only": "# nothing yet",
    "empty-key": "skills:\n  # none yet\ndisplay: {compact: true}\n",
    "flow": 'skills: {disabled: ["old", older], external_dirs: []}  # mine\n',
}

SCENARIOS = [
    Scenario("own-fields", in_folders(OWN, FIELDS)),
    Scenario(
        "categories",
        {
            **skills(OWN, "art/same", "code/same", "outer", "outer/scripts/a", "scripts/b"),
            **skills(OWN, ".archive/c", "venv/d"),
            f"{OWN}/art/other/SKILL.md": skill("same", "Draws."),
            **skills(USER, "linked"),
            f"{OWN}/linked": Link(f"{USER}/linked"),
        },
    ),
    Scenario(
        "external-folders",
        {
            **clashes(OWN, USER, "home/.hermes/more", "team"),
            **one_in_each(USER, "home/.hermes/more", "team"),
            CONFIG: "skills:\n  external_dirs:\n  - ~/.agents/skills\n  - more\n  - ${TEAM}\n",
        },
        variables={"TEAM": "$ROOT/team"},
    ),
    Scenario(
        "overrides", one_in_each("moved/skills", OWN), variables={"HERMES_HOME": "$ROOT/moved"}
    ),
    Scenario(
        "profile",
        {
            **one_in_each("home/.hermes/profiles/work/skills", OWN),
            "home/.hermes/active_profile": "work\n",
        },
    ),
    Scenario("disabled", {**SWITCHED, CONFIG: "skills: {disabled: [' a ', B, folder, 3000]}\n"}),
    Scenario("disabled-text", {**SWITCHED, CONFIG: "skills:\n  disabled: named\n"}),
    Scenario(
        "disabled-by-platform",
        {**SWITCHED, CONFIG: "skills:\n  platform_disabled: {cli: [a], telegram: [b]}\n"},
    ),
    Scenario("damaged-config", {**SWITCHED, CONFIG: "skills: {disabled: [a]}\nb: [\n"}),
    # In place of the shared ones, whose skills are in the project and so out of its sight.
    Scenario("off-project", PAIR, off=Off("target", "project")),
    Scenario(
        "off-project-with-settings",
        {**PAIR, CONFIG: LAYOUTS["flow"]},
        off=Off("target", "project"),
    ),
    *(
        Scenario(f"off-{name}", {**PAIR, CONFIG: text}, off=Off("target", "global"))
        for name, text in LAYOUTS.items()
    ),
]
KNOWN_DIFFERENCES = {"names": (f"{OWN}/yes",), "known-gaps": (f"{OWN}/merge-key",)}
