"""Gemini CLI: tool calls, a refusal, and a slash command, which works only on a terminal."""

import json
from pathlib import Path

from conformance.drivers.gemini import QUIET, SIGNED_IN, VARIABLES, program
from conformance.mock_model import Call, converse
from conformance.sandbox import Sandbox
from conformance.usage import Count, Truth


def hold(box: Sandbox, modules: Path) -> Truth:
    box.build({"home/.gemini/settings.json": json.dumps(QUIET | SIGNED_IN)})
    command = [*program(modules), "-m=model", "--yolo"]
    asked = ("by-model", "by-model", "absent", "named")
    calls = [Call("activate_skill", {"name": name}) for name in asked]
    converse(box, [*command, "--prompt=hello"], VARIABLES, finish=True, calls=calls)
    converse(box, command, VARIABLES, finish=True, typed=["/by-person with words", "/quit"])
    return Truth(2, {"by-model": Count(2), "named": Count(1), "by-person": Count(by_person=1)})
