"""What Windows PowerShell's `>>` does to a UTF-8 file."""

import pytest

from tests.helpers import skill_text, write_tree
from tests.install.support import lock


@pytest.fixture
def skill(cli, project, folder):
    cli("add", write_tree(folder, {"SKILL.md": skill_text(), "run.py": "pass\n"}), "--project")
    return project / ".agents/skills/demo"


def append(file, text):
    with file.open("ab") as stream:
        stream.write(f"{text}\r\n".encode("utf-16-le"))


@pytest.mark.parametrize("text", ["Save results in reports/.", "Café", "日本"])
def test_doctor_finds_it(cli, skill, text):
    append(skill / "SKILL.md", text)
    result = cli("doctor", "--json")
    [found] = [finding for finding in result.json["findings"] if finding["rule"] == "encoding"]
    assert (result.code, found["line"]) == (1, 6)
    assert "UTF-16" in found["message"]


@pytest.mark.parametrize(("path", "line"), [("SKILL.md", 6), ("run.py", 2), ("new.md", 1)])
def test_patch_refuses_it(cli, project, skill, path, line):
    before = lock(project)
    append(skill / path, "More.")
    result = cli("patch", "demo", "--json")
    assert result.json["error"]["code"] == "encoding"
    assert f"demo/{path} is UTF-16 from line {line}" in result.err
    assert lock(project) == before


def test_a_new_file_of_another_kind_may_be_utf16(cli, skill):
    append(skill / "settings.reg", "Windows Registry Editor")
    assert cli("patch", "demo").code == 0
