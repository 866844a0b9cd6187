import pytest

from tests.helpers import commit, skill_text


@pytest.fixture
def review(cli, project):
    """The JSON of the review since a revision, with the skills by name."""

    def run(ref="HEAD", *flags):
        result = cli("diff", "--base", ref, "--json", *flags)
        assert result.code == 0, result.err
        return result.json | {"skills": {skill["name"]: skill for skill in result.json["skills"]}}

    return run


@pytest.fixture
def upstream(home):
    repo = home.parent / "kit"
    files = {
        f"skills/{name}/SKILL.md": skill_text(name, f"Handles {name} files.")
        for name in ("pdf", "xlsx")
    }
    commit(repo, {**files, "skills/pdf/run.sh": "echo one\n"})
    return repo
