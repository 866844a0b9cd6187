"""One turn of round_trip.sh: pull the project, check it, change it, check it again and push it.

Usage: python -m scripts.platforms.round_trip TURN SHARED_FOLDER [HOME]
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from unicodedata import normalize

import pytest

from tests.helpers import commit, git, has_skill, set_home, skill_text, write_tree

SOURCE = "https://git.example/team/kit"
SKILLS = Path(".agents/skills")
NOTES = "références/café.md"
STEPS = "".join(f"Step {number} → é.\n" for number in range(12))


def skillctl(*words):
    print("$ skillctl", *words, flush=True)
    command = [sys.executable, "-m", "skillctl", *words]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def append(path, line):
    """With the line end that an editor would give the file."""
    data = path.read_bytes()
    path.write_bytes(data + line.encode() + (b"\r\n" if b"\r\n" in data else b"\n"))


def pull():
    """Git stops where a teammate has removed a link for which this machine has a copy."""
    try:
        git(".", "pull", "--ff-only")
    except subprocess.CalledProcessError as error:
        for copy in re.findall(r"^\t(\.claude/skills/\w+)$", error.stderr.decode(), re.M):
            print("git pull stopped; deleting the copy", copy)
            shutil.rmtree(copy)
        git(".", "pull", "--ff-only")


def start(source):
    for name in ("pdf", "xlsx", "docx"):
        body = f"Read [the notes]({NOTES}), then run `scripts/run.sh`.\n{STEPS}"
        text = skill_text(name, f"Edits {name} files. Use for {name}.", body=body)
        files = {"SKILL.md": text, NOTES: STEPS, "scripts/run.sh": f"#!/bin/sh\necho {name}\n"}
        (write_tree(source / name, files) / "scripts/run.sh").chmod(0o755)
    commit(source)
    skillctl("add", SOURCE, "--skill", "pdf", "--project")
    append(SKILLS / "pdf" / NOTES, "From Linux.")
    skillctl("patch", "pdf")
    skillctl("new", "charts", "--in", "skills", "--description", "Plots. Use for charts.")
    write_tree(Path("skills/charts"), {"SKILL.md": skill_text("charts")})
    skillctl("add", "--link", "skills/charts", "--project")


def add_and_patch(_source):
    skillctl("add", SOURCE, "--skill", "xlsx", "--project")
    append(SKILLS / "pdf/scripts/run.sh", "echo windows")
    append(SKILLS / "xlsx" / NOTES, "From Windows.")
    write_tree(SKILLS, {"pdf/thé.md": "From Windows.\r\n"})
    append(Path("skills/charts/SKILL.md"), "From Windows.")
    skillctl("patch", "pdf", "xlsx")
    said = skillctl("sync").stderr
    advice = re.search(r"git (add --chmod=\+x .*)", said)
    assert advice, said
    git(".", *advice[1].split())


def add_accents(_source):
    skillctl("add", SOURCE, "--skill", "docx", "--project")
    append(SKILLS / "pdf" / normalize("NFD", NOTES), "From macOS.")
    litter = {"xlsx/.DS_Store": b"\0", "xlsx/._SKILL.md": b"\0"}
    new = normalize("NFD", "xlsx/crème.md")
    write_tree(SKILLS, {new: "From macOS.\n", **litter})
    skillctl("patch", "pdf", "xlsx")
    skillctl("sync", "--check")
    # Git for macOS would commit the composed name. The git here is Linux's.
    (SKILLS / new).rename("aside").rename(SKILLS / normalize("NFC", new))


def update(source):
    for file in (source / "pdf" / NOTES, source / "xlsx" / NOTES):
        file.write_bytes(b"Newer.\n" + file.read_bytes())
    commit(source)
    skillctl("update", "--yes")


def patch_again(_source):
    append(SKILLS / "xlsx/SKILL.md", "From Windows.")
    skillctl("patch", "xlsx")


def remove(_source):
    skillctl("remove", "docx")


def finish(_source):
    notes = (SKILLS / "pdf" / NOTES).read_text(encoding="utf-8")
    assert notes == f"Newer.\n{STEPS}From Linux.\nFrom macOS.\n", notes
    assert "From Windows." in Path(".claude/skills/charts/SKILL.md").read_text(encoding="utf-8")
    assert sorted(os.listdir(".claude/skills")) == ["charts", "pdf", "xlsx"]
    assert all(has_skill(Path(), name) for name in ("charts", "pdf", "xlsx"))
    modes = git(".", "ls-files", "--format=%(objectmode)", "*/run.sh")
    assert modes.split() == ["100755", "100755"], modes
    assert not git(".", "status", "--porcelain")
    skillctl("doctor", "--strict")


TURNS = (start, add_and_patch, add_accents, update, patch_again, remove, finish)


def main(turn, shared, home=None):
    sys.stdout.reconfigure(encoding="utf-8")
    print(f"== {turn} in {home or Path.home()}", flush=True)
    set_home(pytest.MonkeyPatch(), home := Path(home or Path.home()))
    source, remote, project = Path(shared, "kit"), Path(shared, "project.git"), home / "project"
    if not project.exists():
        (home / ".claude").mkdir(parents=True)
        git(
            home,
            "config",
            "--global",
            f"url.file://{source.as_posix()[len(source.drive) :]}.insteadOf",
            SOURCE,
        )
        if not remote.exists():
            git(home, "init", "--bare", "--initial-branch=main", str(remote))
        git(home, "clone", str(remote), "project")
    os.chdir(project)
    if turn != "start":
        pull()
        skillctl("sync")
        skillctl("sync", "--check", "--verify")
    {each.__name__: each for each in TURNS}[turn](source)
    skillctl("sync", "--check")
    commit(project)
    git(".", "push", "origin", "HEAD:main")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error}\n{error.stderr.decode()}")
