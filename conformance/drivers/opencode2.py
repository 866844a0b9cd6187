"""OpenCode 2: a private server lists the skills, and its request shows which are offered."""

import json
import re
from pathlib import Path

from conformance import mock_model
from conformance.driver import Driver, Listing, Loaded, find_program, only_offered
from conformance.drivers.opencode import PROVIDER, QUIET, SETTINGS
from conformance.sandbox import Sandbox

# In a small context window, a large catalog would start a compaction in place of the turn.
MODELS = {"model": {"limit": {"context": 10_000_000, "output": 1000}}}
VARIABLES = {
    **QUIET,
    "OPENCODE_DISABLE_FILEWATCHER": "1",
    "OPENCODE_PASSWORD": "made-up",
    "OPENCODE_CONFIG_CONTENT": json.dumps(
        {"model": "mock/model", "provider": {"mock": {**PROVIDER, "models": MODELS}}}
    ),
}
# The server lists nothing until a turn has made it load the project. On a busy machine
# the client can give up on it.
SCRIPT = """
server=--server=http://127.0.0.1:8788
"$0" serve --hostname=127.0.0.1 --port=8788 >&2 &
while ! "$0" api $server GET /api/skill >/dev/null 2>&1; do kill -0 $! && sleep 0.5 || exit; done
for attempt in 1 2 3 4; do
  "$0" run $server --title=title hello >&2 && "$0" api $server GET /api/skill && exit
done
exit 1
"""


def ask(box: Sandbox, modules: Path) -> Listing:
    binary = find_program(modules, "@opencode/cli-linux-*/bin/opencode")
    turn = mock_model.converse(box, ["sh", "-c", SCRIPT, binary], VARIABLES, finish=True)
    listing = {
        box.key(skill["path"], skill["id"]): Loaded.of(
            skill["id"], skill.get("description", ""), True
        )
        for skill in json.loads(turn.output)["data"]
        if not skill["path"].startswith("/builtin/")
    }
    return only_offered(listing, set(re.findall(r"<skill>\s*<id>(.*?)</id>", turn.prompt)), box)


DRIVER = Driver(
    id="opencode2",
    package="@opencode/cli-linux-x64",
    version="2.2.5",
    ask=ask,
    # With this folder on the disk, skillctl takes the user's OpenCode for version 2.
    files={"home/.local/share/opencode/shell/.keep": ""},
    settings={
        "home/.config/opencode/opencode.jsonc": SETTINGS % '{"skill": "ask"}',
        "project/opencode.json": SETTINGS % '{"bash": "ask"}',
    },
)
