import os
import shutil
import sys
from functools import partial

import pytest

from tests.helpers import commit, spawn, write_tree
from tests.install.support import skills, spawn_under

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


@pytest.fixture
def user():
    """Run a command with no more than an ordinary user's rights, even if the tests run as root."""
    if sys.platform == "win32":
        pytest.skip("modes do not limit access here")
    if os.geteuid() != 0:
        return spawn
    if not shutil.which("setpriv"):
        pytest.skip("root cannot give up its rights without setpriv")
    return partial(spawn_under, ["setpriv", "--bounding-set=-all", "--inh-caps=-all"])
