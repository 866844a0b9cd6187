"""Finishing what a killed command left: its files first, then the choices of removed skills."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from skillctl import fs
from skillctl.catalog.survey import Survey
from skillctl.env import Env
from skillctl.install.site import Site, sites_here
from skillctl.install.transaction import recover
from skillctl.install.unfinished import record_file
from skillctl.state.document import read_document, string_list, write_document


def recover_here(env: Env) -> None:
    for site in sites_here(env):
        recover(site)
        if _note(site).exists():
            with _removal_held(site):
                _finish_removal(site)


@contextmanager
def forgetting(
    survey: Survey, site: Site, names: Mapping[str, str], *, agents: bool
) -> Iterator[None]:
    """Around a removal that ends by dropping choices. `names` has those skills, by folder.

    The choices go last, so that no skill is ever left in place without its `off`.
    """
    with _removal_held(site):
        _finish_removal(site)
        note = {"folders": list(names), "names": list(names.values())}
        write_document(_note(site), {**note, "agents": agents, "named": list(survey.named_agents)})
        yield
        _note(site).unlink()


def _finish_removal(site: Site) -> None:
    from skillctl.choices import forget

    file = _note(site)
    if not (note := read_document(file)):
        return
    recover(site)  # The remover may have been killed while this process waited.
    folders, names, named = (string_list(note, key, file) for key in ("folders", "names", "named"))
    lock = site.read_lock()
    for folder, name in zip(folders, names, strict=False):
        if folder not in lock and not os.path.lexists(site.folder / folder):
            survey = Survey(site.env, named_agents=named)
            forget(survey, name, site.scope, agents=bool(note.get("agents")))
    file.unlink()


def _removal_held(site: Site) -> AbstractContextManager[None]:
    return fs.mutex(site.state_dir / "removal-mutex")


def _note(site: Site) -> Path:
    return record_file(site.state_dir, "removal")
