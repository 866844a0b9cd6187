"""`diff` with no name."""

import shutil

from tests.helpers import write_tree


def test_it_shows_the_edits_of_both_scopes(cli, url, project, home):
    assert cli("add", url, "-p", "-s", "pdf", "-s", "xlsx", "-y").code == 0
    assert cli("add", url, "-g", "-s", "xlsx", "-y").code == 0
    assert cli("diff").out == "No installed skill has local edits.\n"
    write_tree(project / ".agents/skills/pdf", {"scripts/run.sh": "echo two\n", ".env": "A=hidden"})
    write_tree(home / ".agents/skills/xlsx", {"notes.md": "mine\n"})
    shutil.rmtree(project / ".agents/skills/xlsx")
    result = cli("diff")
    assert result.code == 0
    assert {"-echo one", "+echo two", "+mine"} <= set(result.out.splitlines())
    assert "hidden" not in result.out
    assert [skill["name"] for skill in cli("diff", "-g", "--json").json["skills"]] == ["xlsx"]


def test_a_skill_that_cannot_be_compared_stops_no_other(cli, upstream, url, project):
    assert cli("add", url, "-p", "-s", "pdf", "-s", "xlsx", "-y").code == 0
    write_tree(project / ".agents/skills", {"pdf/scripts/run.sh": "x\n", "xlsx/new.md": "mine\n"})
    upstream.rename(upstream.with_name("gone"))
    result = cli("diff")
    assert result.code == 1
    assert "+mine" in result.out
    assert "cannot show the edits of pdf" in result.err
