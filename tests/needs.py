"""The only reasons to skip a test. Each is found by trying the thing, not by the system's name.

@needs("links", "modes")    marks a test, a parameter or a module
require("links")            skips from inside a test or a helper
has("modes")                guards one assertion of a test that runs everywhere
"""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import chdir
from importlib import import_module
from pathlib import Path

import platformdirs
import pytest

needs = pytest.mark.needs


def _links(folder):
    (folder / "link").symlink_to(folder)
    return (folder / "link").is_symlink()


def _hard_links(folder):
    (folder / "a").touch()
    os.link(folder / "a", folder / "b")
    return True


def _modes(folder):
    (folder / "file").touch()
    (folder / "file").chmod(0o750)
    return (folder / "file").stat().st_mode & 0o777 == 0o750


def _refusals(folder):
    (folder / "file").touch(0o000)
    return not os.access(folder / "file", os.R_OK)


def _owners(folder):
    os.chown(folder, 12345, 12345)
    return True


def _pipes(folder):
    os.mkfifo(folder / "pipe")
    return True


def _is_one_name(folder, written, asked):
    (folder / written).touch()
    return (folder / asked).exists()


def _holds(folder, name):
    (folder / name).touch()
    return name in os.listdir(folder)


def _long_paths(folder):
    folder.joinpath(*["a" * 200] * 15).mkdir(parents=True)
    return True


def _deleted_folder(folder):
    (gone := folder / "gone").mkdir()
    with chdir(gone):
        gone.rmdir()
    return True


def _succeeds(*command):
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def _scripts(folder):
    (folder / "script").write_bytes(b"#!/bin/sh\n")
    (folder / "script").chmod(0o755)
    return _succeeds(folder / "script")


# For each need: what the skip says, and the probe, which gets an empty folder.
_PROBES = {
    "links": ("symbolic links", _links),
    "hard links": ("hard links", _hard_links),
    "modes": ("POSIX file modes", _modes),
    "refusals": ("modes that keep this user out", _refusals),
    "owners": ("the right to give a file to another user", _owners),
    "pipes": ("named pipes", _pipes),
    "case ignored": ("a disk that ignores case", lambda at: _is_one_name(at, "a", "A")),
    "case kept apart": ("a disk that minds case", lambda at: not _is_one_name(at, "a", "A")),
    "form ignored": (
        "a disk that ignores Unicode form",
        lambda at: _is_one_name(at, "\u00e9", "e\u0301"),
    ),
    "odd names": ('file names such as a"b, a:b or aux', lambda at: _holds(at, 'a"b:\n\\.')),
    "byte names": (
        "file names that are not UTF-8",
        lambda at: _holds(at, os.fsdecode(b"caf\xe9")),
    ),
    "long paths": ("paths of 3,000 characters", _long_paths),
    "deleted folder": ("the right to delete the current folder", _deleted_folder),
    "scripts": ("programs that start with #!/bin/sh", _scripts),
    "library path": (
        "a shell that passes LD_LIBRARY_PATH on",
        lambda _: _succeeds("env", "LD_LIBRARY_PATH=x", "/bin/sh", "-c", '[ "$LD_LIBRARY_PATH" ]'),
    ),
    "pty": ("a pseudo-terminal", lambda _: hasattr(os, "openpty")),
    "signals": ("POSIX signals", lambda _: hasattr(signal, "SIGHUP")),
    "fork": ("fork", lambda _: hasattr(os, "fork")),
    "limits": ("resource limits", lambda _: import_module("resource")),
    "prlimit": ("a limit on another process's memory", lambda _: import_module("resource").prlimit),
    "pkill": ("the program pkill", lambda _: shutil.which("pkill")),
    "git-lfs": ("the program git-lfs", lambda _: _succeeds("git", "lfs", "version")),
    "config apart": (
        "separate folders for config and state",
        lambda _: platformdirs.user_config_dir() != platformdirs.user_state_dir(),
    ),
    "/dev/full": ("/dev/full", lambda _: Path("/dev/full").is_char_device()),
    "mounts": (
        "mounts of its own",
        lambda _: _succeeds("unshare", "--mount", "--map-root-user", "true"),
    ),
}


def has(need):
    with tempfile.TemporaryDirectory() as folder:
        probe = _PROBES[need][1]
        try:
            return bool(probe(Path(folder)))
        except (OSError, AttributeError, ImportError, UnicodeError):
            return False


def skip_for(need):
    """Skip, after the test's own attempt has shown that the system lacks `need`."""
    pytest.skip(f"needs {_PROBES[need][0]}")


def require(*wanted):
    for need in wanted:
        if not has(need):
            skip_for(need)


def require_program(name):
    """The program's path."""
    return shutil.which(name) or pytest.skip(f"needs the program {name}")
