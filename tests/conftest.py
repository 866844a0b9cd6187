"""Every test gets its own home folder and project, so the real ones are out of reach."""

import os
import sys
from collections import Counter
from functools import partial

import pytest
from hypothesis import HealthCheck, settings

from skillctl.cli.main import main
from skillctl.env import Env
from tests.helpers import CONFIG, DATA, STATE, Result, git_init, set_home, spawn, spawn_under
from tests.needs import has, require, require_program
from tests.no_links import sitecustomize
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
_KEPT |= {"COMSPEC", "MSYS", "PATHEXT", "SYSTEMROOT", "TEMP", "TMP"}  # For Windows.
_KEPT |= {"WINEUSERNAME"}  # Without it, Wine gives OpenSSL no random numbers.


def pytest_addoption(parser):
    parser.addoption(
        "--no-links", action="store_true", help="refuse to make links, as Windows does by default"
    )


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    causes = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    if causes:
        terminalreporter.section("skipped tests, by cause")
    for cause, count in causes.most_common():
        terminalreporter.line(f"{count:5}  {cause}")


def pytest_configure(config):
    if config.getoption("--no-links"):  # From the start, so that the tests that need links skip.
        os.symlink = sitecustomize.refuse
    # The tests hide git's system config. Git for Windows then checks out links only if told here.
    os.environ["MSYS"] = "winsymlinks:nativestrict" if has("links") else ""


@pytest.fixture
def no_links(home, monkeypatch):
    """No link can be made, in this process or in one that it starts."""
    for module, name in sitecustomize.MAKERS:
        monkeypatch.setattr(module, name, sitecustomize.refuse)
    monkeypatch.setenv("PYTHONPATH", os.path.dirname(sitecustomize.__file__), prepend=os.pathsep)


@pytest.fixture(autouse=True)
def _no_links_if_asked(request):
    if request.config.getoption("--no-links"):
        request.getfixturevalue("no_links")


@pytest.fixture(autouse=True)
def _skip_if_lacking(request, _no_links_if_asked):
    for mark in request.node.iter_markers("needs"):
        require(*mark.args)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path.resolve() / "home"
    home.mkdir()
    for name in [name for name in os.environ if name not in _KEPT]:
        monkeypatch.delenv(name)
    set_home(monkeypatch, home)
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
    git_init(project)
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
    require("modes")
    if has("refusals"):
        return spawn
    require_program("setpriv")
    return partial(spawn_under, ["setpriv", "--bounding-set=-all", "--inh-caps=-all"])
