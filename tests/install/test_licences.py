"""A skill's licence in `add`, `show` and `update`."""

from tests.helpers import commit, git, skill_text
from tests.install.support import lock

MIT = "MIT License\n\nCopyright (c) 2024 The authors\n\nDo as you like.\n"
CLOSED = "# Acme terms\n\nAsk first.\n"


def test_the_sources_licence_is_shown_before_and_after_installing(cli, upstream, url, project):
    commit(upstream, {"LICENSE": MIT, "skills/xlsx/LICENSE.txt": CLOSED})
    shown = "MIT (the source's LICENSE)"
    assert shown in cli("show", "pdf", "--from", url).text
    added = cli("add", url, "-p", "-s", "pdf", "-s", "xlsx", "-y").text
    assert f"Licence of pdf: {shown}" in added
    assert shown in cli("show", "pdf").text
    own = cli("show", "xlsx", "--json").json["skill"]["license_file"]
    assert own == {"path": "LICENSE.txt", "name": "Acme terms", "in_source_root": False}
    assert "source_license" not in lock(project)["xlsx"]


def test_update_says_that_a_licence_changes(cli, upstream, url, project):
    commit(upstream, {"LICENSE": MIT})
    assert cli("add", url, "-p", "-s", "pdf", "-s", "xlsx", "-y").code == 0
    declared = skill_text("xlsx", extra="license: GPL-3.0\n")
    commit(upstream, {"LICENSE": CLOSED, "skills/pdf/a.md": "a", "skills/xlsx/SKILL.md": declared})
    pdf, xlsx = (skill["license"] for skill in cli("update", "--check", "--json").json["skills"])
    assert pdf["before"].startswith("MIT")
    assert pdf["after"].startswith("Acme terms")
    assert xlsx["after"].startswith("GPL-3.0")
    assert "The licence of pdf changes MIT (the source's LICENSE) →" in cli("update", "-y").text


def test_a_new_year_or_a_moved_file_is_no_change_but_a_new_clause_is(cli, upstream, url, project):
    commit(upstream, {"LICENSE": MIT})
    assert cli("add", url, "-p", "-s", "pdf", "-y").code == 0
    git(upstream, "rm", "-q", "LICENSE")
    commit(upstream, {"skills/pdf/LICENSE.md": MIT.replace("2024", "2025")})
    assert cli("update", "-y", "--json").json["skills"][0]["license"] is None
    commit(upstream, {"skills/pdf/LICENSE.md": f"{MIT}But do not sell it.\n"})
    assert "MIT (LICENSE.md): its text has changed" in cli("update", "-y").text
