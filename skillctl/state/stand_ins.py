"""The record of the copies that skillctl made in place of links, which look like any folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillctl.env import Env
from skillctl.state.document import document_bytes, read_document, string_list

if TYPE_CHECKING:
    from skillctl.state.target import Target

_FILE = "copies.json"
_VERSION = 1


class StandIn(NamedTuple):
    """What is known of one copy."""

    of: Path
    """The folder that a link would lead to."""
    as_made: str | None = None
    """The copy's fingerprint when it was made, which tells a stale copy from an edited one."""
    is_hidden: bool = False
    """Whether it has a rule by which git ignores all of it."""


def stand_ins_file(target: "Target") -> Path:
    return target.state_dir / _FILE


def has_any(env: Env) -> bool:
    """Whether any scope has such copies. This spares `list` finding the project's state folder."""
    return any(env.state_dir.glob(f"installs/*/{_FILE}"))


def read_stand_ins(target: "Target") -> dict[Path, StandIn]:
    """The stand-ins, by path. One with no details is a copy of the installed skill of its name."""
    file = stand_ins_file(target)
    document = read_document(file, _VERSION)
    details = found if isinstance(found := document.get("details"), dict) else {}

    def actual(stored: str) -> Path:
        return target.identity.actual(Path(stored)) if target.identity else Path(stored)

    def stand_in(stored: str) -> StandIn:
        match details.get(stored):
            case {"of": str(of), "as_made": str() | None as made, "hidden": bool(is_hidden)}:
                return StandIn(actual(of), made, is_hidden)
        return StandIn(target.real_folder / Path(stored).name)

    return {actual(stored): stand_in(stored) for stored in string_list(document, "copies", file)}


def stand_ins_bytes(target: "Target", copies: Mapping[Path, StandIn]) -> bytes:
    def stored(path: Path) -> str:
        return str(target.identity.stored(path) if target.identity else path)

    details = {
        stored(path): {"of": stored(copy.of), "as_made": copy.as_made, "hidden": copy.is_hidden}
        for path, copy in sorted(copies.items())
    }
    return document_bytes({"copies": list(details), "details": details}, _VERSION)
