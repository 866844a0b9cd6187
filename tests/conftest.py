"""Every test gets its own home folder and project, so the real ones are out of reach."""

import os
import shutil
import sys
from functools import partial

import pytest
from hypothesis import HealthCheck, settings

from skillctl.cli.main import main
from skillctl.env import Env
from tests.helpers import CONFIG, DATA, STATE, Result, git, spawn, spawn_under
from tests.web_server import web_server

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

_KEPT = {"PATH", "LD_LIBRARY_PATH", "LANG", "LC_ALL", "TMPDIR", "PYTEST_CURRENT_TEST"}
_KEPT |= {"COMSPEC", "PATHEXT", "PYTHONUTF8", "SYSTEMROOT", "TEMP", "TMP"}  # For Windows.


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path.resolve() / "home"
    home.mkdir()
    for name in [name for name in os.environ if name not in _KEPT]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    if os.name == "nt":
        # platformdirs asks Windows itself for these folders, unless they are overridden.
        for name, folder in (("APPDATA", "Roaming"), ("LOCAL_APPDATA", "Local")):
            for variable in (name.replace("_", ""), f"WIN_PD_OVERRIDE_{name}"):
                monkeypatch.setenv(variable, str(home / "AppData" / folder))
    for variable in ("XDG_CONFIG_DIRS", "WIN_PD_OVERRIDE_COMMON_APPDATA"):
        monkeypatch.setenv(variable, str(home.parent / "system"))
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_SSH_COMMAND", "false")  # So that no test reaches a real host.
    monkeypatch.setenv("SKILLCTL_SEARCH_URL", "unset:")  # So that no test asks the real index.
    monkeypatch.chdir(home)
    env = Env.from_process()
    own = (env.config_dir, env.state_dir, env.data_dir)
    assert own == (home / CONFIG, home / STATE, home / DATA), "the real ones would be written to"
    assert env.system_config_dirs == (home.parent / "system" / "skillctl",)
    return home


@pytest.fixture
def project(home, monkeypatch):
    """A git repository beside the home folder, and the current folder."""
    project = home.parent / "project"
    project.mkdir()
    git(project, "init", "--quiet", "--initial-branch=main", "--template=")
    monkeypatch.chdir(project)
    return project


class WatchedResult(Result):
    """It notes whether the test has looked at it."""

    was_read = False

    def __getattribute__(self, name):
        if name in ("code", "out", "err"):
            vars(self)["was_read"] = True
        return super().__getattribute__(name)


@pytest.fixture
def cli(capfd):
    """Run the real command line in this process; `tests.helpers.spawn` starts another.

    A command that fails, and whose result the test never looks at, fails the test.
    """
    runs = []

    def run(*args):
        capfd.readouterr()
        start = os.getcwd()
        try:
            code = main([str(arg) for arg in args])
        finally:
            os.chdir(start)
        sys.stdout.flush()
        runs.append((args, result := WatchedResult(code, *capfd.readouterr())))
        return result

    yield run
    ignored = [(args, result.err) for args, result in runs if not result.was_read and result.code]
    assert not ignored, "a command in the set-up failed"


@pytest.fixture
def site():
    """A web server on loopback, with no pages yet."""
    with web_server() as server:
        yield server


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
