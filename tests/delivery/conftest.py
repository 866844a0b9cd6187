import json

import pytest

from skillctl.env import Env
from skillctl.state.scopes import Scope, scope_file


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def skills(home, project):
    """The user's skills folder."""
    return home / ".agents/skills"


@pytest.fixture
def choices(project):
    """Write a scope's file as a person would, and return its path."""

    def write(scope="global", conversation=None, **lists):
        path = scope_file(Env.from_process(), Scope(scope), conversation)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_bytes(json.dumps(lists).encode())
        return draft.replace(path)

    return write
