import pytest

from tests.helpers import skill_text, write_skill

# With this target alone, few faults are errors without --spec.
LENIENT = ("--agent", "claude-code")
FORBIDDEN = {
    "other field": (skill_text(extra="version: 2\n"), "spec-field"),
    "an agent's field": (skill_text(extra="user-invocable: false\n"), "spec-field"),
    "typo": (skill_text(extra="allowedTools: Read\n"), "key-typo"),
    "list of tools": (skill_text(extra="allowed-tools:\n  - Read\n"), "spec-value"),
    "blank compatibility": (skill_text(extra='compatibility: " "\n'), "spec-value"),
    "null metadata": (skill_text(extra="metadata:\n"), "spec-value"),
    "long compatibility": (
        skill_text(extra=f"compatibility: {'x' * 501}\n"),
        "compatibility-length",
    ),
    "nested metadata": (skill_text(extra="metadata:\n  a:\n    - b\n"), "metadata-value"),
    "list of licenses": (skill_text(extra="license: [MIT]\n"), "field-type"),
    "no name": (skill_text().replace("name: demo\n", ""), "name-missing"),
    "capital": (skill_text("Demo"), "name-format"),
    "underscore": (skill_text("de_mo"), "name-format"),
    "last hyphen": (skill_text("demo-"), "name-format"),
    "two hyphens": (skill_text("de--mo"), "name-format"),
    "long name": (skill_text("d" * 65), "name-format"),
    "other name": (skill_text("charts"), "name-mismatch"),
    "long description": (skill_text(description="x" * 1025), "description-length"),
    "colon": (skill_text(description="Use when: asked."), "yaml-syntax"),
}


def errors(found):
    return [rule for rule, severity, _ in found if severity == "error"]


@pytest.mark.parametrize(("text", "rule"), FORBIDDEN.values(), ids=FORBIDDEN)
def test_what_is_forbidden_is_one_error_and_only_with_the_flag(lint, text, rule):
    assert errors(lint(text, {}, *LENIENT)) == []
    assert errors(lint(text, {}, *LENIENT, "--spec")) == [rule]


def test_every_field_at_its_limit_passes(lint):
    extra = f"license: MIT\ncompatibility: {'x' * 500}\nallowed-tools: Read Grep\n"
    text = skill_text("d" * 64, "x" * 1024, f"{extra}metadata:\n  release: 1.5\n")
    assert lint(text, {}, "--spec", folder="d" * 64) == []


def test_a_name_may_be_in_any_script_but_must_be_the_folders(lint):
    text = skill_text("γράφημα")
    assert errors(lint(text, {}, *LENIENT, "--spec", folder="γράφημα")) == []
    assert errors(lint(text, {}, *LENIENT, "--spec", folder="chart")) == ["spec-value"]


def test_the_root_of_a_repository_is_not_exempt(doctor):
    assert [finding["rule"] for finding in doctor({"SKILL.md": skill_text()}, "--spec")] == [
        "spec-value"
    ]


def test_a_rule_can_be_named_without_the_flag(lint):
    assert errors(lint(FORBIDDEN["other field"][0], {}, "--rule", "spec-field")) == ["spec-field"]


def test_the_command_for_more_detail_keeps_the_flag(cli, project):
    for number in range(7):
        write_skill(project, f"demo-{number}", description=f"Does {number}.", extra="version: 2\n")
    assert "skillctl doctor --spec --rule spec-field" in cli("doctor", "--spec").text
