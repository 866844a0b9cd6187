"""Real folders, real repositories and real processes in a few lines."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from skillctl.files.ignored import HIDE_ALL
from tests.needs import require

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
COMMAND = [sys.executable, "-m", "skillctl"]
EXE = ".exe" if os.name == "nt" else ""
DESCRIPTION = "Plots CSV files. Use when the user asks for a chart."

# skillctl's own folders, from the home folder.
CONFIG, STATE, DATA = {
    "darwin": ["Library/Application Support/skillctl"] * 3,
    "win32": ["AppData/Local/skillctl"] * 3,
}.get(sys.platform, [".config/skillctl", ".local/state/skillctl", ".local/share/skillctl"])
# The agents' folders that are elsewhere on Windows.
HERMES = "AppData/Local/hermes" if os.name == "nt" else ".hermes"
GOOSE = "AppData/Roaming/Block/goose/config" if os.name == "nt" else ".config/goose"


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        """Both streams as one line, for phrases that may have been wrapped."""
        return " ".join((self.out + self.err).split())


@dataclass(frozen=True)
class Link:
    target: str | Path


def set_home(monkeypatch, home):
    """Become the user with this home folder."""
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    if os.name == "nt":
        # platformdirs asks Windows itself for these folders, unless they are overridden.
        for name, folder in (("APPDATA", "Roaming"), ("LOCAL_APPDATA", "Local")):
            for variable in (name.replace("_", ""), f"WIN_PD_OVERRIDE_{name}"):
                monkeypatch.setenv(variable, str(home / "AppData" / folder))


def skill_text(name="demo", description=DESCRIPTION, extra="", body="Draw the chart.\n"):
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\n{body}"


def make_link(path, target):
    """Make a symbolic link for a test's set-up, or skip the test where none can be made."""
    # Windows follows a link only if it has backslashes, and says whether it leads to a folder.
    end = path.parent / target
    is_folder = os.path.isdir(end) or not (os.path.exists(end) or end.suffix)
    try:
        path.symlink_to(native(str(target)), is_folder)
    except OSError:
        require("links")
        raise


def link_text(path):
    """What a link says, with `/` if it is relative."""
    text = os.readlink(path).removeprefix("\\\\?\\")
    return text if os.path.isabs(text) else text.replace(os.sep, "/")


def write_tree(root, files):
    """Create `{relative path: text, bytes or Link}` under `root`."""
    for relative, content in files.items():
        path = root / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Link):
            make_link(path, content.target)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def leave(folder):
    """Windows neither deletes nor renames the current folder, or one above it."""
    if Path.cwd().is_relative_to(folder):
        os.chdir(folder.parent)
    return folder


def remove_tree(root):
    """Delete a folder, even with git's read-only files, which stop `shutil.rmtree` on Windows."""
    for path in root.rglob("*"):
        if path.is_file() and not os.access(path, os.W_OK):
            path.chmod(0o600)
    shutil.rmtree(leave(root))


def forget_state(home):
    """Delete skillctl's state. On macOS and Windows, its folder holds the config and trash too."""
    others = {"config.toml", "skills.json", "lock.json", "patches", "trash"}
    for path in list((home / STATE).iterdir()):
        if path.name not in others or STATE != CONFIG:
            remove_tree(path) if path.is_dir() else path.unlink()


def split_command(line):
    """The words of a printed command. In Windows' shells, a backslash escapes nothing."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if os.name == "nt":
        words.escape = ""
    return list(words)


def native(text):
    """The text with each `/` as the system writes it in a path."""
    return text.replace("/", os.sep)


def write_skill(parent, name="demo", **fields):
    """Create `parent/name/SKILL.md`, and return the skill's folder."""
    return write_tree(parent / name, {"SKILL.md": skill_text(name, **fields)})


def read_tree(root):
    """The inverse of `write_tree`, with bytes for every file and without `.git`."""
    return {
        path.relative_to(root).as_posix(): (
            Link(link_text(path)) if path.is_symlink() else path.read_bytes()
        )
        for path in sorted(root.rglob("*"))
        if (path.is_symlink() or path.is_file()) and ".git" not in path.relative_to(root).parts
    }


def has_skill(base, name, agent_folder=".claude/skills"):
    """Whether an agent's folder has the installed skill, by a link, a junction or a fresh copy."""
    own, shared = base / agent_folder / name, base / ".agents/skills" / name
    if not (own / "SKILL.md").is_file():
        return False
    return os.path.samefile(own, shared) or skill_files(own) == skill_files(shared)


def skill_files(folder):
    """`read_tree`, without the `.gitignore` that hides a copy from git."""
    return {path: data for path, data in read_tree(folder).items() if data != HIDE_ALL}


def users_files(root):
    """Each path with its mode and its bytes or link, without git's folder and skillctl's state."""
    own = {".git", STATE.partition("/")[0]}
    tree = read_tree(root)
    return {
        name: (path.lstat().st_mode, tree.get(name))
        for path in sorted(root.rglob("*"))
        if own.isdisjoint((name := path.relative_to(root).as_posix()).split("/"))
    }


def git(repo, *args):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    done = subprocess.run(["git", *identity, *args], cwd=repo, check=True, capture_output=True)
    return done.stdout.decode().strip()


_new_repository = {}


def git_init(repo):
    """Make a repository. git is slow to start on Windows, so all but the first are copies."""
    folder = repo / ".git"
    if not _new_repository:
        git(repo, "init", "--quiet", "--initial-branch=main", "--template=")
        for path in sorted(folder.rglob("*")):
            _new_repository[path.relative_to(folder)] = path.is_file() and path.read_bytes()
        return
    folder.mkdir()
    for path, content in _new_repository.items():
        if content:
            (folder / path).write_bytes(content)
        else:
            (folder / path).mkdir()


def commit(repo, files=None):
    """Write `files` and commit everything, making the repository if needed. Returns the id."""
    repo.mkdir(parents=True, exist_ok=True)
    if not (repo / ".git").exists():
        git_init(repo)
    write_tree(repo, files or {})
    git(repo, "add", "--all")
    # The first line is "[main ID] change".
    said = git(repo, "-c", "core.abbrev=no", "commit", "--allow-empty", "--message=change")
    return said.partition("] change")[0].split()[-1]


def commit_link(repo, path, text):
    """Commit a link and check it out as a plain file, as git does on Windows."""
    git(repo, "config", "core.symlinks", "false")
    write_tree(repo, {path: text})
    blob = git(repo, "hash-object", "-w", path)
    git(repo, "update-index", "--add", "--cacheinfo", f"120000,{blob},{path}")
    return commit(repo)


def start(*args, **options):
    """Start skillctl in a process of its own, with no terminal."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, args)], encoding="utf-8", **(pipes | options))


def spawn(*args, **options):
    process = start(*args, **options)
    out, err = process.communicate()
    return Result(process.returncode, out, err)


def spawn_under(wrapper, *args):
    """Run skillctl through a program that changes its rights or its mounts."""
    command = [*map(str, wrapper), *COMMAND, *map(str, args)]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False
    )
    return Result(done.returncode, done.stdout, done.stderr)


def in_terminal(*args, typed="", replies=None, **options):
    """Run skillctl on a pseudo-terminal. `out` is all that the screen received.

    `replies` has, in order, the keys to press once each text has appeared.
    """
    require("pty")
    ours, theirs = os.openpty()
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    process = start(*args, **{"env": {"TERM": "xterm", **os.environ}, **options}, **terminal)
    os.close(theirs)
    os.write(ours, typed.encode())
    screen, waiting = b"", list((replies or {}).items())
    try:
        while chunk := os.read(ours, 65536):
            screen += chunk
            if waiting and waiting[0][0].encode() in screen:
                os.write(ours, waiting.pop(0)[1].encode())
    except OSError:  # Linux's way to say that the other end has closed.
        pass
    os.close(ours)
    return Result(process.wait(), screen.decode().replace("\r\n", "\n"), "")
