"""Qwen Code: the fields that it minds, extensions, trust, and its lists of disabled skills."""

import json

from conformance.sandbox import Tree
from conformance.scenario import OWN, SWITCHED, USER, Scenario, clashes, one_in_each, skills
from conformance.scenarios.parsing import CONTROL_CHARACTERS, in_folders, only, plus
from conformance.scenarios.round_trips import OFF_IN_A_PACKAGE

SETTINGS = "home/.qwen/settings.json"
PROJECT_SETTINGS = "project/.qwen/settings.json"

FIELDS = {
    "paths": plus("paths:\n  - src/**"),
    "paths-empty": plus("paths: []"),
    "paths-null": plus("paths:"),
    "paths-text": plus("paths: src/**"),
    "paths-absolute": plus("paths: [/etc/*]"),
    "paths-upward": plus("paths: [../a]"),
    "paths-manual": plus("paths: [a]\ndisable-model-invocation: true"),
    "paths-in-bad-yaml": plus("note: a: b\npaths:\n  - src/**"),
    "flow-paths-in-bad-yaml": plus("note: a: b\npaths: [a]"),
    "model": plus("model: fast"),
    "model-list": plus("model: [a]"),
    "model-number": plus("model: 4"),
    "tools-list": plus("allowedTools: [a]"),
    "tools-text": plus("allowedTools: a"),
    "priority-text": plus("priority: high"),
    "block-in-bad-yaml": only("name: NAME\ndescription: >\n  Plots.\nnote: a: b"),
    "next-line-in-bad-yaml": only("name: NAME\ndescription:\n  Plots.\nnote: a: b"),
    "single-quotes-in-bad-yaml": only("name: 'NAME'\ndescription: a: b"),
    "double-quotes-in-bad-yaml": only('name: "NAME"\ndescription: a: b'),
    "old.backup-1-2": only("name: backup\ndescription: Plots."),
}
LISTS: Tree = {
    **SWITCHED,
    **skills(USER, "e"),
    **skills(OWN, "own"),
    SETTINGS: '// mine\n{"skills": {"disabled": ["A ", "folder"], "defaultDisabled": ["c", "d"]}}',
    PROJECT_SETTINGS: '{"skills": {"disabled": ["b"], "enabled": ["a", "C"]}}',
}
GUARDED = '{"security": {"folderTrust": {"enabled": true}}}'
EXTENSIONS: Tree = {
    **skills("home/.qwen/extensions/kit/skills", "from-extension", "also-user", "muted", "quiet"),
    **skills("home/.qwen/extensions/off/skills", "from-off"),
    **skills("home/.qwen/extensions/bare/skills", "without-manifest"),
    **skills(USER, "also-user"),
    "home/.qwen/extensions/kit/qwen-extension.json": '{"name": "kit", "version": "1.0.0"}',
    "home/.qwen/extensions/off/qwen-extension.json": '{"name": "off", "version": "1.0.0"}',
    "home/.qwen/extensions/extension-enablement.json": '{"off": {"overrides": ["!$ROOT/*"]}}',
    SETTINGS: '{"skills": {"disabled": ["muted", "kit:quiet"]}}',
}


def guarded(name: str, level: str) -> Scenario:
    rules = json.dumps({"$ROOT/project": level})
    return Scenario(name, {**LISTS, SETTINGS: GUARDED, "home/.qwen/trustedFolders.json": rules})


SCENARIOS = [
    OFF_IN_A_PACKAGE,
    Scenario("own-fields", in_folders(USER, FIELDS)),
    Scenario("precedence", clashes("project/.qwen/skills", OWN, "home/.qwen/skills", USER)),
    Scenario(
        "overrides",
        one_in_each("moved/skills", "home/.qwen/skills", USER),
        variables={"QWEN_HOME": "$ROOT/moved"},
    ),
    Scenario(
        "configured-folders",
        {
            **one_in_each("extra", "home/tilde", "project/relative", OWN),
            **clashes(USER, "extra"),
            SETTINGS: '{"skills": {"directories": ["$ROOT/extra", "~/tilde"]}}',
            PROJECT_SETTINGS: (
                '{"skills": {"directories": ["relative"], "disabledLevels": ["project"]}}'
            ),
        },
    ),
    Scenario("extensions", EXTENSIONS),
    Scenario("disabled-lists", LISTS),
    Scenario("disabled-lists-from-below", LISTS, start="project/below"),
    guarded("folder-trusted", "TRUST_FOLDER"),
    guarded("folder-refused", "DO_NOT_TRUST"),
    Scenario("folder-undecided", {**LISTS, SETTINGS: GUARDED}),
    Scenario("settings-with-bom", {**SWITCHED, SETTINGS: '\ufeff{"skills": {"disabled": ["a"]}}'}),
]
KNOWN_DIFFERENCES = {
    "bytes": tuple(f"{USER}/{name}" for name in CONTROL_CHARACTERS),
}
