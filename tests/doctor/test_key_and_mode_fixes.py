import os

import pytest

from tests.helpers import Link, skill_text, write_tree
from tests.needs import needs

RUNS = skill_text(body="Run `./scripts/go.sh now`.\n")
SCRIPT = "#!/bin/sh\necho hi\n"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Name", "name"),
        ("descripton", "description"),
        ("allowed_tools", "allowed-tools"),
        ("userInvocable", "user-invocable"),
    ],
)
def test_a_key_is_renamed_and_nothing_else(doctor, project, typed, meant):
    clean = skill_text(extra="allowed-tools: Read # few\nuser-invocable: true\n")
    clean = clean.replace("\n", "\r\n")
    assert doctor({"demo/SKILL.md": clean.replace(f"{meant}:", f"{typed}:")}, "--fix") == []
    assert (project / "demo/SKILL.md").read_bytes() == clean.encode()


@pytest.mark.parametrize(
    "text",
    [
        skill_text(extra="allowed_tools: Read\nallowedTools: Bash\n"),
        skill_text(extra="Metadata: some words\n"),
        skill_text("other").replace("name:", "Name:"),
        skill_text(extra="disable-tool-invocation: true\n"),
    ],
    ids=[
        "two for one key",
        "a value that breaks the field",
        "it would rename the skill",
        "another word",
    ],
)
def test_a_typo_in_doubt_is_left(doctor, project, text):
    found = doctor({"demo/SKILL.md": text}, "--fix")
    assert [(finding["rule"], finding["fixable"]) for finding in found] == [("key-typo", False)]
    assert (project / "demo/SKILL.md").read_text("utf-8") == text


@needs("modes")
def test_the_execute_bit_is_shown_and_then_set(cli, doctor, project):
    [finding] = doctor({"demo/SKILL.md": RUNS, "demo/scripts/go.sh": SCRIPT})
    assert finding["fixable"]
    (script := project / "demo/scripts/go.sh").chmod(0o640)
    assert "demo/scripts/go.sh\nold mode 100644\nnew mode 100755\n" in cli("doctor", "--diff").out
    assert script.stat().st_mode & 0o777 == 0o640
    assert "Fixed script-mode in demo/scripts/go.sh" in cli("doctor", "--fix").text
    assert script.stat().st_mode & 0o777 == 0o750
    assert doctor() == []


@needs("modes")
def test_no_bit_is_set_through_a_link_that_leaves_the_tree(doctor, home):
    write_tree(home, {"go.sh": SCRIPT})
    found = doctor({"demo/SKILL.md": RUNS, "demo/scripts/go.sh": Link(home / "go.sh")}, "--fix")
    assert ("script-mode", False) in [(finding["rule"], finding["fixable"]) for finding in found]
    assert not os.access(home / "go.sh", os.X_OK)


@needs("modes")
def test_python_without_its_first_line_gets_no_bit(doctor):
    files = {"demo/SKILL.md": RUNS.replace(".sh", ".py"), "demo/scripts/go.py": "import os\n"}
    assert [(finding["rule"], finding["fixable"]) for finding in doctor(files, "--fix")] == [
        ("script-mode", False)
    ]


def test_a_key_of_the_opposite_meaning_is_no_typo(doctor):
    assert doctor({"demo/SKILL.md": skill_text(extra="enable-model-invocation: true\n")}) == []


@pytest.mark.parametrize(("owner", "fixable"), [(".qwen", []), (".agents", [False])])
def test_a_key_that_qwen_reads_is_not_renamed(doctor, home, owner, fixable):
    (home / ".qwen").mkdir()
    text = skill_text(extra="allowedTools: [Read]\n")
    assert [
        finding["fixable"] for finding in doctor({f"{owner}/skills/demo/SKILL.md": text})
    ] == fixable
