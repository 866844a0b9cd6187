"""The records that a killed command leaves. Looking for them loads nothing else."""

from pathlib import Path

from skillctl.env import Env

_PREFIX = "unfinished-"


def installs_folder(env: Env) -> Path:
    """It has a folder for each scope."""
    return env.state_dir / "installs"


def record_file(scope_folder: Path, name: str) -> Path:
    return scope_folder / f"{_PREFIX}{name}.json"


def any_unfinished(env: Env) -> bool:
    return any(installs_folder(env).glob(f"*/{_PREFIX}*"))
