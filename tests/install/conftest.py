import pytest

from tests.helpers import commit, write_tree
from tests.install.support import skills

pytest.register_assert_rewrite("tests.install.one_folder")


@pytest.fixture
def upstream(home):
    """A repository with the skills `pdf`, which has a script, and `xlsx`."""
    repo = home.parent / "server" / "team" / "kit"
    write_tree(repo, {"skills/pdf/scripts/run.sh": "#!/bin/sh\necho one\n"})
    (repo / "skills/pdf/scripts/run.sh").chmod(0o755)
    commit(repo, {**skills("pdf", "xlsx"), "README.md": "A kit.\n"})
    return repo


@pytest.fixture
def url(upstream):
    return upstream.as_uri()


@pytest.fixture
def claude(home):
    """Claude Code is detected; this is its skills folder, which does not exist yet."""
    (home / ".claude").mkdir()
    return home / ".claude" / "skills"


@pytest.fixture
def folder(home):
    """A place for a source that is a plain folder."""
    return home.parent / "source"
