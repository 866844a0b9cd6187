import pytest

from tests.helpers import users_files, write_tree
from tests.install.support import skills


@pytest.fixture(autouse=True)
def agents(home):
    """Claude Code and Codex are detected."""
    for folder in (".claude", ".codex"):
        (home / folder).mkdir()


@pytest.fixture
def source(home):
    """A folder with the skills `a` and `b`."""
    return write_tree(home.parent / "source", skills("a", "b"))


@pytest.fixture
def run(cli):
    """Run a command that must succeed."""

    def succeed(*args):
        result = cli(*args)
        assert result.code == 0, result.text
        return result

    return succeed


@pytest.fixture
def files(home):
    """All that a user can see, in the home folder and beside it."""
    return lambda: users_files(home.parent)
