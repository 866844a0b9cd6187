"""Codex: the ways in which a model reads a file, a failed read, an edit and a `$name`."""

from pathlib import Path

from conformance.drivers.codex import MOCK_MODEL, quiet_command
from conformance.mock_model import Call, converse
from conformance.sandbox import Sandbox
from conformance.scenario import shop, skills
from conformance.usage import Count, Truth

SETTINGS = {
    "model": '"gpt-5.5"',
    "sandbox_mode": '"danger-full-access"',  # It already runs in a sandbox.
}
EDIT = """apply_patch <<'END'
*** Begin Patch
*** Update File: .agents/skills/idle/SKILL.md
@@
-Draw the chart.
+Draw it well.
*** End Patch
END"""


def hold(box: Sandbox, modules: Path) -> Truth:
    settings = [f"-c{key}={value}" for key, value in SETTINGS.items()]
    command = [*quiet_command(box, modules), *MOCK_MODEL, *settings, "exec"]
    steps = [
        {"cmd": "cat .agents/skills/by-model/SKILL.md"},
        {"cmd": "cat .agents/skills/by-model/SKILL.md && git log"},
        {"cmd": "sed -n 1,200p SKILL.md", "workdir": str(box.cwd / ".agents/skills/folder")},
        {"cmd": "cat by-person/SKILL.md"},
        {"cmd": "ls .agents/skills/by-person/SKILL.md"},
        {"cmd": "cat .agents/skills/idle/SKILL.md"},
        {"cmd": EDIT},
    ]
    calls = [Call("exec_command", step) for step in steps]
    converse(box, [*command, "hello"], {}, finish=True, calls=calls)
    converse(box, [*command, "use $by-person"], {}, finish=True)
    box.build(shop(kit=skills("skills", "alpha")))
    for words in (["marketplace", "add", str(box.root / "shop")], ["add", "kit@shop"]):
        box.run([*quiet_command(box, modules), "plugin", *words], {})
    converse(box, [*command, "use $kit:alpha"], {}, finish=True)
    by_person = dict.fromkeys(("by-person", "kit:alpha"), Count(by_person=1))
    return Truth(3, {"by-model": Count(2), "named": Count(1), **by_person})
