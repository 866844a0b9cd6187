"""Hermes: its request decides what is offered, and its own scanner tells where each entry is."""

import json
from pathlib import Path

from conformance import mock_model
from conformance.driver import Driver, Listing, Loaded
from conformance.sandbox import Command, ProgramError, Sandbox

# The scenarios own config.yaml, so the model is set by variables and flags.
VARIABLES = {
    "CUSTOM_BASE_URL": mock_model.URL,
    "OPENAI_API_KEY": "made-up",
    "TIRITH_ENABLED": "false",
    "HERMES_DISABLE_LAZY_INSTALLS": "1",
}
SCAN = """
import json
import hermes_cli.main  # Selects the active profile.
from agent import prompt_builder, skill_utils

found = []
for root in skill_utils.get_all_skills_dirs():
    for file in skill_utils.iter_skill_index_files(root, "SKILL.md"):
        _, fields, description = prompt_builder._parse_skill_file(file)
        entry = prompt_builder._build_snapshot_entry(file, root, fields, description)
        found.append([str(file), entry["category"], entry["frontmatter_name"], description])
print(json.dumps(found))
"""


def ask(box: Sandbox, environment: Path) -> Listing:
    command: Command = [environment / "bin/hermes", "--provider=custom", "--model=model"]
    prompt = mock_model.converse(box, [*command, "-z", "hello"], VARIABLES).prompt
    index = prompt.partition("<available_skills>")[2].partition("</available_skills>")[0]
    listing: Listing = {}
    scanned = json.loads(box.run([environment / "bin/python", "-c", SCAN], VARIABLES))
    for path, category, name, description in scanned:
        entry = f"\n    - {name}: {description}\n" if description else f"\n    - {name}\n"
        heading = index.find(f"\n  {category}:")
        at = index.find(entry, heading)
        headings_between = index[heading + 1 : at].replace("\n    - ", "").count("\n  ")
        if heading >= 0 and at >= 0 and not headings_between:
            index = index[:at] + index[at + len(entry) - 1 :]
            start = description[: DRIVER.description_chars]
            listing.setdefault(box.key(path, name), Loaded.of(name, start, True))
    if "\n    - " in index:
        raise ProgramError(f"the request has entries that were not found on the disk: {index}")
    return listing


DRIVER = Driver(
    id="hermes",
    package="hermes-agent",
    from_pypi=True,
    version="0.19.0",
    ask=ask,
    description_chars=57,
    left_out=("off", "conditional"),
    folder=".hermes/skills",
    other_folders=("project/.hermes/skills", "home/.hermes/skills"),
    off_scopes=("global",),
    settings={
        "home/.hermes/config.yaml": (
            "# mine\r\ndisplay: {compact: true}\r\nskills:\r\n    disabled:\r\n"
            "    - 'old'  # gone\r\n\r\n# the end\r\n"
        )
    },
)
