import json

from tests.helpers import write_skill, write_tree


def test_list_names_a_choice_that_just_misses_a_skill(cli, project):
    for name in ("demo", "other"):
        write_skill(project / ".agents" / "skills", name)
    choices = {"version": 1, "off": ["Demo ", "other", "a-teammates-skill"]}
    write_tree(project, {".skillctl/skills.json": json.dumps(choices)})
    (warning,) = cli("list", "--json").json["warnings"]
    assert '"Demo " under "off"' in warning["message"]
    assert 'write "demo"' in cli("list").text
