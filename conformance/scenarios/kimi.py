"""Kimi Code: who wins a name, its fields, loose files, and `[[skills.config]]`."""

from conformance.scenario import (
    OWN,
    SWITCHED,
    USER,
    Off,
    Scenario,
    clashes,
    one_in_each,
    skill,
    skills,
)
from conformance.scenarios.parsing import in_folders, only, plus

CONFIG = "home/.kimi-code/config.toml"
FOLDERS = ("project/.kimi-code/skills", OWN, "home/.kimi-code/skills", USER)
FIELDS = {
    **{f"type-{kind}": plus(f"type: {kind}") for kind in ("prompt", "inline", "flow", "reference")},
    "type-unknown": plus("type: workflow"),
    "type-null": plus("type:"),
    "manual-underscores": plus("disable_model_invocation: true"),
    "manual-camel": plus("disableModelInvocation: true"),
    "when": plus("when_to_use: For charts."),
    "bundle": plus("has-sub-skill: true"),
    "bundle/inner": skill("inner"),
}
LOOSE = {
    f"{USER}/full.md": skill("other-name"),
    f"{USER}/README.md": "\n# My skills\n\nMore.\n",
    f"{USER}/nameless.md": only("description: Plots."),
    f"{USER}/undescribed.md": only("name: undescribed"),
    f"{USER}/bad-yaml.md": skill("bad-yaml", "a: b"),
    f"{USER}/twin.md": skill("loose-twin"),
    f"{USER}/group/deep.md": skill("deep"),
    **skills(USER, "twin"),
}


def rule(key: str, value: str, enabled: str = "false") -> str:
    return f'[[skills.config]]\n{key} = "{value}"\nenabled = {enabled}\n'


SCENARIOS = [
    Scenario("own-fields", in_folders(USER, FIELDS)),
    Scenario("loose-files", LOOSE),
    Scenario(
        "precedence",
        {
            **clashes(*FOLDERS, "home/extra", "project/more"),
            CONFIG: 'extra_skill_dirs = ["~/extra", "more"]\n',
        },
    ),
    Scenario(
        "order-in-one-folder",
        {f"{OWN}/{f}/SKILL.md": skill("same", f"From {f}.") for f in ("b/z", "a/b/c", "c/a")},
    ),
    Scenario(
        "overrides",
        {**one_in_each("moved/skills", *FOLDERS), "moved/config.toml": rule("name", "home-agents")},
        variables={"KIMI_CODE_HOME": "$ROOT/moved"},
    ),
    Scenario(
        "rules",
        {
            **SWITCHED,
            CONFIG: rule("name", "A")
            + rule("name", "b")
            + rule("path", f"$ROOT/{USER}/b/SKILL.md", "true")
            + rule("path", f"$ROOT/{USER}/c")
            + rule("path", "~/.agents/skills/c/SKILL.md")
            + rule("path", f"$ROOT/{USER}/d/SKILL.md")
            + rule("name", "folder"),
        },
    ),
    Scenario(
        "disabled-winner",
        {
            **clashes(OWN, USER),
            **skills(FOLDERS[0], "twice"),
            **skills(OWN, "twice"),
            CONFIG: rule("path", f"$ROOT/{OWN}/clash-0/SKILL.md")
            + rule("path", f"$ROOT/{FOLDERS[0]}/twice/SKILL.md"),
        },
        known_differences=(f"{OWN}/twice",),
    ),
    Scenario("bad-rule", {**SWITCHED, CONFIG: rule("name", "a") + rule("name", "b", '"no"')}),
    Scenario("project-config", {**SWITCHED, "project/.kimi-code/config.toml": rule("name", "a")}),
    Scenario(
        "off-project-twice",
        {**skills(FOLDERS[0], "target"), **skills(OWN, "target", "neighbour")},
        off=Off("target", "project"),
    ),
]
KNOWN_DIFFERENCES = {
    "yaml-dialects": (f"{USER}/indented",),
    "known-gaps": tuple(f"{USER}/{name}" for name in ("anchor-twice", "merge-key", "odd-anchor")),
}
