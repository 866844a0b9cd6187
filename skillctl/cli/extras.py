"""Optional dependencies, and the command that installs one into this very installation."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import Distribution, distribution
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from skillctl.errors import SkillctlError
from skillctl.shell import Command, Hint

_PACKAGES = {"mcp": "mcp", "ui": "textual"}


@contextmanager
def needing(extra: str, command: str) -> Iterator[None]:
    """Turn a failed import of an extra, missing or too old, into an error with the remedy."""
    try:
        yield
    except ImportError as error:
        if (error.name or "").partition(".")[0] == "skillctl":
            raise
        # A tool installer rebuilds the environment, so the other extras are named again.
        extras = [e for e, package in _PACKAGES.items() if e == extra or find_spec(package)]
        words = install_command(distribution("skillctl"), Path(sys.prefix), extras)
        hint = Hint("install it with: ", Command(*words))
        message = f"skillctl {command} needs the {extra} extra: {error}"
        raise SkillctlError("missing-extra", message, hint) from None


def install_command(installed: Distribution, prefix: Path, extras: list[str]) -> list[str]:
    """The command that adds these extras, for the installer that put skillctl here.

    It never asks for skillctl by name, since that name is another project in the package index.
    """
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    wanted = _from_origin(origin, extras)
    if wanted and (prefix / "uv-receipt.toml").exists():
        return ["uv", "tool", "install", "--force", *wanted]
    if wanted and (prefix / "pipx_metadata.json").exists():
        return ["pipx", "install", "--force", *wanted]
    wanted = wanted or _requirements(installed, extras)
    if (installed.read_text("INSTALLER") or "").strip() == "uv":
        return ["uv", "pip", "install", "--python", sys.executable, *wanted]
    return [sys.executable, "-m", "pip", "install", *wanted]


def _from_origin(origin: Mapping[str, Any], extras: list[str]) -> list[str]:
    """The installer's arguments for the path or URL that skillctl came from, if it exists."""
    if "url" not in origin:
        return []
    url, brackets = urlsplit(origin["url"]), f"[{','.join(extras)}]"
    vcs, subfolder = origin.get("vcs_info"), origin.get("subdirectory", "")
    if url.scheme == "file" and not vcs:
        path = Path(url2pathname(url.path), subfolder)
        editable = ["--editable"] if origin.get("dir_info", {}).get("editable") else []
        return [*editable, f"{path}{brackets}"] if path.exists() else []
    # Over ssh the user is part of the address; anywhere else it may be a token.
    user = f"{url.username}@" if url.scheme == "ssh" and url.username else ""
    address = f"{url.scheme}://{user}{url.netloc.rpartition('@')[2]}{url.path}"
    if vcs:
        revision = vcs.get("requested_revision")
        address = f"{vcs['vcs']}+{address}" + (f"@{revision}" if revision else "")
    return [f"skillctl{brackets} @ {address}" + (f"#subdirectory={subfolder}" if subfolder else "")]


def _requirements(installed: Distribution, extras: list[str]) -> list[str]:
    """What the extras themselves require."""
    lines = (line.replace('"', "'").partition(";") for line in installed.requires or ())
    markers = {f"extra == '{extra}'" for extra in extras}
    return [requirement.strip() for requirement, _, marker in lines if marker.strip() in markers]
