"""Gemini CLI: trust, extensions and its lists of disabled skills."""

from conformance.sandbox import Tree
from conformance.scenario import OWN, SWITCHED, USER, Scenario, clashes, one_in_each, skills
from conformance.scenarios.layouts import FOLDERS
from conformance.scenarios.round_trips import OFF_IN_A_PACKAGE

EXTENSIONS: Tree = {
    **skills("home/.gemini/extensions/kit/skills", "from-extension", "also-user"),
    **skills("home/.gemini/extensions/muted/skills", "from-muted"),
    **skills("home/.gemini/extensions/bare/skills", "without-manifest"),
    **skills(USER, "also-user"),
    "home/.gemini/extensions/kit/gemini-extension.json": '{"name": "kit", "version": "1.0.0"}',
    "home/.gemini/extensions/muted/gemini-extension.json": '{"name": "muted", "version": "1.0.0"}',
    "home/.gemini/extensions/extension-enablement.json": '{"muted": {"overrides": ["!$ROOT/*"]}}',
}
RIVALS = {name: f"home/.gemini/extensions/{name}" for name in ("middle", "zebra", "apple")}
RIVAL_EXTENSIONS: Tree = {
    **clashes(*(f"{folder}/skills" for folder in RIVALS.values())),
    **{
        f"{folder}/gemini-extension.json": f'{{"name": "{name}", "version": "1.0.0"}}'
        for name, folder in RIVALS.items()
    },
}
LISTS: Tree = {
    **SWITCHED,
    "home/.gemini/settings.json": '// mine\n{"skills": {"disabled": ["A", "folder"]}}',
    "project/.gemini/settings.json": '{"skills": {"disabled": ["b"]}}',
}


def trust(name: str, file: str, text: str, **variables: str) -> Scenario:
    files = {**one_in_each(OWN, USER), f"home/.gemini/{file}": text}
    return Scenario(name, files, variables=variables, trusted=False)


SCENARIOS = [
    OFF_IN_A_PACKAGE,
    Scenario(
        "overrides",
        one_in_each(*FOLDERS, "gemini/.gemini/skills", "gemini/.agents/skills"),
        variables={"GEMINI_CLI_HOME": "$ROOT/gemini", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
    ),
    Scenario(
        "started-in-the-home-that-it-left",
        {**skills(USER, "a", "b"), "home/.gemini/settings.json": '{"skills": {"disabled": ["b"]}}'},
        "home",
        {"GEMINI_CLI_HOME": "$ROOT/gemini", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
    ),
    Scenario("extensions", EXTENSIONS),
    Scenario("clash-between-extensions", RIVAL_EXTENSIONS),
    Scenario(
        "linked-extension",
        {
            **skills("kit/skills", "from-link"),
            "kit/gemini-extension.json": '{"name": "kit", "version": "1.0.0"}',
            "home/.gemini/extensions/kit/.gemini-extension-install.json": (
                '{"source": "$ROOT/kit", "type": "link"}'
            ),
        },
    ),
    trust(
        "moved-trust-file",
        "moved.json",
        '{"$ROOT": "TRUST_FOLDER"}',
        GEMINI_CLI_TRUSTED_FOLDERS_PATH="$ROOT/home/.gemini/moved.json",
    ),
    Scenario(
        "system-file-in-a-shared-folder",
        {**skills(USER, "a"), "system.json": '{"skills": {"disabled": ["a"]}}'},
        variables={"GEMINI_CLI_SYSTEM_SETTINGS_PATH": "$ROOT/system.json"},
    ),
    Scenario("precedence", clashes(OWN, "project/.gemini/skills", USER, "home/.gemini/skills")),
    trust("trusted-ancestor", "trustedFolders.json", '{"$ROOT": "TRUST_FOLDER"}'),
    trust("trusted-parent", "trustedFolders.json", '{"$ROOT/other": "TRUST_PARENT"}'),
    trust(
        "nearer-refusal",
        "trustedFolders.json",
        '{"$ROOT/project": "DO_NOT_TRUST", "$ROOT": "TRUST_FOLDER"}',
    ),
    trust(
        "variable-refuses",
        "trustedFolders.json",
        '{"$ROOT": "TRUST_FOLDER"}',
        GEMINI_CLI_TRUST_WORKSPACE="false",
    ),
    trust("no-trust-check", "settings.json", '{"security":{"folderTrust":{"enabled":false}}}'),
    Scenario("disabled-lists", LISTS),
    Scenario("disabled-lists-untrusted", LISTS, trusted=False),
    Scenario("disabled-lists-from-below", LISTS, start="project/below"),
    Scenario(
        "skills-off",
        {**skills(USER, "a"), "home/.gemini/settings.json": '{"skills": {"enabled": false}}'},
        # Gemini CLI lists nothing, where skillctl lists each skill as off.
        known_differences=(f"{USER}/a",),
    ),
]
KNOWN_DIFFERENCES = {"known-gaps": (f"{USER}/merge-key",)}
