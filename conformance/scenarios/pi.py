"""pi: trust, loose and ignored files, packages, and its rules, which hold per scope."""

import json

from conformance.sandbox import Link, Tree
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
from conformance.scenarios.parsing import CONTROL_CHARACTERS
from conformance.scenarios.round_trips import OFF_IN_A_PACKAGE

FOLDER = "home/.pi/agent"
SETTINGS = f"{FOLDER}/settings.json"
PROJECT_SETTINGS = "project/.pi/settings.json"
BOTH = one_in_each(OWN, "project/.pi/skills", USER)

LOOSE: Tree = {
    f"{FOLDER}/skills/top.md": skill("top"),
    f"{FOLDER}/skills/README.md": "No frontmatter.\n",
    f"{FOLDER}/skills/group/nested.md": skill("nested"),
    f"{USER}/shared-top.md": skill("shared-top"),
    f"{USER}/group/shared-nested.md": skill("shared-nested"),
    f"{USER}/other/nameless.md": "---\ndescription: Plots.\n---\n",
    f"{USER}/real/reference.md": skill("reference"),
    **skills(USER, "real"),
}
IGNORED: Tree = {
    **skills(USER, "a", "b", "draft-1", "draft-2", "group/a", "group/c", "group/d", "e", "f"),
    f"{USER}/.gitignore": "# mine\na/\ndraft-*\n!draft-2\n",
    f"{USER}/group/.ignore": "/c\n",
    f"{USER}/.fdignore": "e\n",
    f"{USER}/f/.gitignore": "*.md\n",
}
RULES = [
    "!a",
    "!B",
    "-b",
    f"-$ROOT/{USER}/c",
    "-~/.agents/skills/d/SKILL.md",
    "!named",
    "-skills/relative",
    "!draft-*",
    "+skills/draft-2",
    "!skills/group/**",
    "!own",
]
RULED: Tree = {
    **SWITCHED,
    **skills(USER, "relative", "draft-1", "draft-2", "group/deep", "user-only"),
    **skills(OWN, "own", "off-here", "also-user"),
    **skills(USER, "also-user"),
    SETTINGS: json.dumps({"skills": RULES}),
    PROJECT_SETTINGS: '{"skills": ["!user-only", "-skills/off-here", "!also-user"]}',
}
LISTED: Tree = {
    **SWITCHED,
    **one_in_each("extra", "home/tilde", f"{FOLDER}/relative", "project/.pi/near"),
    **skills("extra", "d", "muted"),
    "store/single.md": skill("single"),
    SETTINGS: json.dumps(
        {"skills": ["$ROOT/extra", "~/tilde", "relative", "$ROOT/store/single.md", "!muted", "!a"]}
    ),
    PROJECT_SETTINGS: json.dumps(
        {"skills": ["near", "~/.agents/skills/a", "~/.agents/skills/b", "-~/.agents/skills/b"]}
    ),
}
PACKAGES: Tree = {
    **skills("store/plain/skills", "from-folder", "also-user"),
    **skills("store/declared", "elsewhere/from-manifest", "skills/not-declared"),
    **skills(f"{FOLDER}/npm/node_modules/@team/kit/skills", "from-npm"),
    **skills(f"{FOLDER}/git/example.com/team/kit/skills", "from-git"),
    **skills("store/filtered/skills", "kept", "dropped"),
    **skills(USER, "also-user"),
    "store/declared/package.json": '{"name": "declared", "pi": {"skills": ["./elsewhere"]}}',
    f"{FOLDER}/npm/node_modules/@team/kit/package.json": (
        '{"name": "@team/kit", "version": "1.0.0"}'
    ),
    SETTINGS: json.dumps(
        {
            "packages": [
                "$ROOT/store/plain",
                "$ROOT/store/declared",
                "npm:@team/kit@1.0.0",
                "git:example.com/team/kit",
                {"source": "$ROOT/store/filtered", "skills": ["!dropped"]},
            ]
        }
    ),
}
PAIR = skills(USER, "target", "neighbour")


def trust(name: str, file: str, text: str) -> Scenario:
    return Scenario(name, {**BOTH, f"{FOLDER}/{file}": text}, trusted=False)


SCENARIOS = [
    OFF_IN_A_PACKAGE,
    Scenario(
        "precedence",
        clashes("project/a/.pi/skills", "project/a/.agents/skills", OWN, f"{FOLDER}/skills", USER),
        start="project/a",
    ),
    Scenario(
        "overrides",
        one_in_each("moved/skills", f"{FOLDER}/skills", USER),
        variables={"PI_CODING_AGENT_DIR": "$ROOT/moved"},
    ),
    Scenario("loose-files", LOOSE),
    Scenario("ignore-files", IGNORED),
    Scenario("packages", PACKAGES),
    trust("trusted-ancestor", "trust.json", '{"$ROOT": true, "$ROOT/project": null}'),
    trust("nearer-refusal", "trust.json", '{"$ROOT": true, "$ROOT/project": false}'),
    trust("trusts-always", "settings.json", '{"defaultProjectTrust": "always"}'),
    Scenario("rules", RULED),
    Scenario("listed-paths", LISTED),
    Scenario("listed-paths-untrusted", LISTED, trusted=False),
    Scenario("settings-with-comments", {**SWITCHED, SETTINGS: '// mine\n{"skills": ["!a"]}'}),
    Scenario("off-user-skill-in-project", PAIR, off=Off("target", "project")),
    Scenario(
        "off-two-copies",
        {**PAIR, **skills(OWN, "target"), f"{FOLDER}/skills/other/SKILL.md": skill("target")},
        off=Off("target", "project"),
    ),
    Scenario(
        "off-linked-twice",
        {**PAIR, f"{FOLDER}/skills/link": Link(f"{USER}/target")},
        off=Off("target", "global"),
    ),
]
KNOWN_DIFFERENCES = {
    "bytes": tuple(f"{USER}/{name}" for name in CONTROL_CHARACTERS),
    "known-gaps": (f"{USER}/anchor-twice", f"{USER}/odd-anchor"),
}
