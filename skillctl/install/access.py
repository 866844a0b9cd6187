"""How sources are reached, and the one door to a source's files."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from skillctl.env import Env
from skillctl.errors import USAGE, SkillctlError
from skillctl.install import limits
from skillctl.install.source import Source

if TYPE_CHECKING:
    from skillctl.install.git import Jobs
    from skillctl.install.tree import Tree

_MOST_SECONDS = 86_400


@dataclass(frozen=True, eq=False, repr=False)
class Access:
    timeout: float = limits.GIT_SECONDS
    """For each git operation, in seconds."""
    interactive: bool = False
    """Whether git and ssh may ask for a password."""
    progress: Callable[[str], None] = lambda message: None

    @contextmanager
    def open(self, source: Source, meanwhile: "Jobs" = ()) -> Iterator["Tree"]:
        """The source's files. The tree's own `source` has a pasted URL's ref and path split.

        `meanwhile` has jobs to do in turn while git is fetching, as far as it comes to that.
        """
        # The imports stand where they do so that git starts as early as it can.
        if not source.is_git:
            from skillctl.install.tree import FolderTree

            if not os.path.isdir(source.address):
                hint = "put it back, or add the skill again from where it is now"
                raise SkillctlError("not-found", f"no such folder: {source}", hint)
            yield FolderTree(source)
            return
        from skillctl.install.git import Git
        from skillctl.install.remote import Remote

        self.progress(f"Fetching {source}")
        with tempfile.TemporaryDirectory(prefix="skillctl-", ignore_cleanup_errors=True) as scratch:
            remote = Remote(Git(Path(scratch), source, self.timeout, self.interactive), meanwhile)
            from skillctl.install.git_tree import GitTree

            with closing(GitTree(remote)) as tree:
                yield tree


def git_timeout(env: Env) -> float:
    typed = env.variables.get("SKILLCTL_GIT_TIMEOUT", "").strip()
    with suppress(ValueError):
        if 0 < (seconds := float(typed or limits.GIT_SECONDS)) <= _MOST_SECONDS:
            return seconds
    hint = f"give a number of seconds, up to {_MOST_SECONDS}"
    raise SkillctlError(USAGE, f"SKILLCTL_GIT_TIMEOUT cannot be {typed}", hint)
