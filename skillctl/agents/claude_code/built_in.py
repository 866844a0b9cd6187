"""The skills and commands that come with Claude Code."""

LISTED_SKILLS = {
    "dataviz": 1448,
    "update-config": 708,
    "keybindings-help": 249,
    "code-review": 1076,
    "simplify": 189,
    "fewer-permission-prompts": 192,
    "loop": 345,
    "claude-api": 1187,
    "workflow-authoring": 253,
    "run": 369,
    "plugin-authoring": 276,
}
"""The characters that each takes in the listing. They keep their descriptions past the budget."""

LISTED_COMMANDS = {"init": 68, "security-review": 91}
"""The characters of the commands that its model can invoke. They get what room is left."""

LISTED = LISTED_SKILLS | LISTED_COMMANDS

LINE_BREAKS = {"claude-api": (104, 817)}
"""The offsets of the line breaks in each description that has any."""

SKILLS = frozenset(
    LISTED.keys() | {"batch", "debug", "deep-research", "doctor", "run-skill-generator", "verify"}
)
"""An override for one of these names hides the built-in skill."""

_ALWAYS_THERE = """
    agents auto-mode-setup autocompact clear color compact config context effort fast focus goal
    heapdump init insights list-agents mcp model output-style recap reload-plugins reload-skills
    rename security-review team-onboarding usage
"""
# From its documentation of August 2026, as it was not run on a terminal.
_ON_A_TERMINAL = """
    add-dir advisor artifacts autofix-pr background branch btw bug cd chrome copy cost design-login
    desktop diff exit export feedback fork help hooks ide import install-github-app
    install-slack-app keybindings login logout memory mobile passes permissions plan plugin powerup
    privacy-settings radio release-notes remote-control remote-env resume review rewind sandbox
    schedule scroll-speed setup-bedrock setup-vertex skills stats status statusline stickers stop
    subtask tasks teleport terminal-setup theme tui ultrareview upgrade usage-credits voice
    web-setup workflows
"""

COMMANDS = frozenset((_ALWAYS_THERE + _ON_A_TERMINAL).split())

NAMES = SKILLS.union(_ALWAYS_THERE.split())
"""A skill with one of these as its `name` goes by its folder."""

NAMES_WITHOUT_BUNDLE = frozenset({"doctor", "plugin-authoring", *_ALWAYS_THERE.split()})
"""Used in place of `NAMES` while the bundled skills are disabled."""


def is_reserved(name: str, *, in_project: bool) -> bool:
    """A skill replaces the built-in one of its folder's name, unless that name is reserved."""
    if in_project and name in ("claude-api", "workflow-authoring"):
        return True
    return name.lower().partition(":")[0] == "anthropic-skills"
