"""Cline CLI: `config skills`, and the names that its request gives with the `skills` tool."""

import json
import re
from pathlib import Path

from conformance import mock_model
from conformance.driver import Driver, Listing, Loaded, only_offered
from conformance.mock_model import strings
from conformance.sandbox import Sandbox

QUIET = {
    "CLINE_NO_AUTO_UPDATE": "1",
    "CLINE_TELEMETRY_DISABLED": "1",
    "CLINE_SESSION_BACKEND_MODE": "local",
}
PROVIDER = ["--provider=openai-compatible", "--apikey=made-up", "--modelid=model"]


def ask(box: Sandbox, modules: Path) -> Listing:
    listing, program = ask_names(box, modules), _program(modules)
    box.run([program, "auth", *PROVIDER, f"--baseurl={mock_model.URL}"], QUIET)
    texts = strings(mock_model.converse(box, [program, "say hello"], QUIET).requests[0]["tools"])
    found = (re.search(r"Available skills: (.*)\.\Z", text, re.S) for text in texts)
    sent = f", {next((each[1] for each in found if each), '')}, "
    # A name may itself hold a comma, and what stands before a colon is sent in lower case.
    whole = {s.name for s in listing.values() if f", {s.name}, ".lower() in sent.lower()}
    return only_offered(listing, whole | set(sent.split(", ")), box)


def _program(modules: Path) -> Path:
    return modules / DRIVER.package / "bin/cline"


def ask_names(box: Sandbox, modules: Path) -> Listing:
    command = [_program(modules), "config", "skills", "--json"]
    return {
        box.key(skill["path"], skill["name"]): Loaded.of(
            skill["name"], skill.get("description", ""), True
        )
        for skill in json.loads(box.run(command, QUIET))
    }


DRIVER = Driver(
    id="cline",
    package="@cline/cli-linux-x64",
    version="3.0.76",
    ask=ask,
    ask_names=ask_names,
    left_out=("off",),
    other_folders=("project/.cline/skills", "project/.clinerules/skills", "home/.cline/skills"),
    off_scopes=(),
)
