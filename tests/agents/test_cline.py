"""Cline is switched in the skill's own frontmatter, which skillctl never rewrites."""

from tests.helpers import skill_text, write_tree


def test_on_names_the_line_that_keeps_a_skill_off(project, cli):
    file = ".cline/skills/demo/SKILL.md"
    write_tree(project, {file: (text := skill_text(extra="disabled: true\n"))})
    result = cli("on", "demo", "--json").json["skills"][0]["agents"]["cline"]
    assert (result["verdict"], result["reason"]) == ("off", "its frontmatter has disabled: true")
    assert (project / file).read_text("utf-8") == text


def test_a_skill_without_instructions_is_skipped(project, verdict):
    write_tree(project, {".cline/skills/demo/SKILL.md": skill_text(body="")})
    assert verdict("cline", "demo") == ("skipped", "it has no instructions")
