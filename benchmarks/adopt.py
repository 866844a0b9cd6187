"""Time `skillctl adopt` of old copies from two long histories, beside adding the same skills."""

import argparse
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import SKILLCTL, Job, measure, print_table
from skillctl.install.foreign_copies import npx_hash

SOURCES = ("one", "two")
SKILLS = 30
COMMITS = 1000
INSTALLED_AT = 500


def files_of(name: str, revision: int) -> dict[str, bytes]:
    steps = "".join(f"Step {number} of {name}.\n" for number in range(100))
    frontmatter = f"---\nname: {name}\ndescription: Use when asked for {name}.\n---\n"
    return {
        "SKILL.md": f"{frontmatter}Revision {revision}.\n{steps}".encode(),
        "references/notes.md": f"Notes {revision // 4}.\n{steps}".encode(),
    }


def history(source: str) -> Iterator[bytes]:
    """For `git fast-import`. Each commit changes one skill, in turn."""
    for number in range(COMMITS):
        yield b"commit refs/heads/main\ncommitter A <a@example.com> %d +0000\ndata 0\n" % number
        name = f"{source}-{number % SKILLS}"
        for path, data in files_of(name, number // SKILLS).items():
            yield f"M 644 inline skills/{name}/{path}\ndata {len(data)}\n".encode() + data + b"\n"


def make_source(folder: Path) -> str:
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", folder], check=True)
    git = ["git", "-C", str(folder)]
    subprocess.run([*git, "config", "uploadpack.allowFilter", "true"], check=True)
    subprocess.run(
        [*git, "fast-import", "--quiet"], input=b"".join(history(folder.name)), check=True
    )
    return folder.as_uri()


def install_as_npx(home: Path, urls: dict[str, str], *, edited: int, hashes: bool) -> None:
    records = {}
    for source, url in urls.items():
        for number in range(SKILLS):
            name = f"{source}-{number}"
            files = files_of(name, (INSTALLED_AT - number) // SKILLS)
            records[name] = {
                "sourceUrl": url,
                "sourceType": "git",
                "skillPath": f"skills/{name}/SKILL.md",
                "skillFolderHash": npx_hash(files) if hashes else "",
            }
            if len(records) <= edited:
                files["SKILL.md"] += b"My own step.\n"
            for path, data in files.items():
                file = home / ".agents/skills" / name / path
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
    (home / ".agents/.skill-lock.json").write_text(json.dumps({"version": 3, "skills": records}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        urls = {source: make_source(Path(scratch, source)) for source in SOURCES}

        def fresh_home() -> None:
            shutil.rmtree(home, ignore_errors=True)
            (home / ".claude").mkdir(parents=True)

        def adopting(edited: int, *, hashes: bool) -> Job:
            def prepare() -> None:
                fresh_home()
                install_as_npx(home, urls, edited=edited, hashes=hashes)

            return Job([SKILLCTL, "adopt"], home, prepare=prepare)

        add_both = ["sh", "-c", '"$0" add "$1" && "$0" add "$2"', SKILLCTL, *urls.values()]
        jobs = {
            "add": Job(add_both, home, prepare=fresh_home),
            "adopt, one edited": adopting(1, hashes=True),
            "adopt, all edited and no hashes": adopting(SKILLS * len(SOURCES), hashes=False),
        }
        print_table(measure(jobs, home, rounds), "60 skills", beside="add")


if __name__ == "__main__":
    main()
