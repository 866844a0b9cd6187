"""One skill of a source, in a temporary folder, to be read before it is installed."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.install.access import Access, git_timeout
from skillctl.install.offers import find_offers
from skillctl.install.selection import select
from skillctl.install.source import parse_source


class Preview(NamedTuple):
    folder: Path
    """Holds what `add` would install, until the `with` block ends."""
    source: str
    ref: str | None
    commit: str | None
    path: str
    """The skill's folder in the source."""


@contextmanager
def preview(
    env: Env, source: str, name: str, ref: str | None = None, access: Access | None = None
) -> Iterator[Preview]:
    with (access or Access(git_timeout(env))).open(parse_source(env, source, ref)) as tree:
        selection = select(tree, find_offers(tree, tree.source.path), [name])
        if not selection.picks:
            raise selection.left_out[0].why
        if len(selection.picks) > 1:
            hint = f"name one, such as {selection.picks[0].offer.name}"
            raise SkillctlError("ambiguous", f"{name} matches several skills", hint)
        offer, bundle = selection.picks[0]
        locked = bundle.seal(str(tree.source), tree.source.ref)
        with tempfile.TemporaryDirectory(prefix="skillctl-") as scratch:
            folder = Path(scratch).resolve() / offer.name
            bundle.write(folder)
            yield Preview(folder, locked.source, locked.ref, locked.commit, locked.path)
