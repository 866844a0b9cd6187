"""Cursor's SDK: the skills in its request. Its server, and not the client, writes the prompt."""

import json
import sys
from pathlib import Path

from conformance import mock_cursor
from conformance.driver import Driver, Listing, Loaded, node
from conformance.sandbox import Command, Sandbox

CLIENT = """
const { Agent, configureCursorSdk } = await import(process.argv[1]);
configureCursorSdk({ local: { useHttp1ForAgent: true } });
const local = { cwd: process.cwd(), settingSources: ["all"] };
const agent = await Agent.create({ apiKey: "made-up", model: { id: "model" }, local });
const run = await agent.send("hello");
console.error(await run.wait());
"""


def ask(box: Sandbox, modules: Path) -> Listing:
    package = modules / DRIVER.package
    client: Command = [*node(modules), "--input-type=module", "--eval", CLIENT]
    command = [sys.executable, "-I", mock_cursor.__file__, *client, package / "dist/esm/index.js"]
    variables = {
        "CURSOR_BACKEND_URL": mock_cursor.ORIGIN,
        # It looks for its own ripgrep from the script that was started, and here there is none.
        "CURSOR_RIPGREP_PATH": str(next(modules.glob("@cursor/sdk-linux-*/bin/rg"))),
    }
    listing = {}
    for skill in json.loads(box.run(command, variables)):
        # A file that it cannot use is sent as an error, with neither description nor content.
        if not skill["error"]:
            (path,) = skill["path"]
            name, offered = Path(path).parent.name, not skill["manual"] and not skill["globs"]
            listing[box.key(path, name)] = Loaded.of(name, "".join(skill["description"]), offered)
    return listing


DRIVER = Driver(
    id="cursor",
    package="@cursor/sdk",
    version="1.5.3",
    ask=ask,
    other_folders=("project/.cursor/skills", "project/.grok/skills", "home/.grok/skills"),
    off_scopes=(),
)
