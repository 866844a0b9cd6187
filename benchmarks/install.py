"""Time `skillctl add` of a repository beside openskills and `npx skills`."""

import argparse
import shutil
import tempfile
from pathlib import Path

from benchmarks.timing import SKILLCTL, Job, measure, peer, print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", help="a git URL, or a repository's folder")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--release", metavar="PROGRAM", help="another skillctl to time beside it")
    options = parser.parse_args()
    local = Path(options.repository)
    # Over file://, git really transfers a local repository instead of linking to it.
    # openskills takes an address for a git URL only if it ends in .git.
    git_folder = local / ".git" if (local / ".git").exists() else local
    url = git_folder.resolve().as_uri() if local.is_dir() else options.repository

    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")

        def fresh_home() -> None:
            shutil.rmtree(home, ignore_errors=True)
            (home / ".claude").mkdir(parents=True)

        add = [SKILLCTL, "add", url]
        jobs = {"add": Job(add, home, prepare=fresh_home)}
        if options.release:
            jobs["add, other release"] = Job([options.release, *add[1:]], home, prepare=fresh_home)
        for name, *words in (
            ("openskills", "install", url, "--yes", "--global"),
            ("skills", "add", url, "--yes", "--global", "--agent", "codex"),
        ):
            if program := peer(name):
                jobs[name] = Job([program, *words], home, prepare=fresh_home)
        if local.is_dir():
            config = Path(scratch, "gitconfig")
            config.write_text("[uploadpack]\nallowFilter = true\n")
            variables = {"GIT_CONFIG_GLOBAL": str(config)}
            jobs["add, from a server that filters"] = Job(add, home, variables, fresh_home)
        print_table(measure(jobs, home, options.rounds), "Installing", beside="openskills")


if __name__ == "__main__":
    main()
