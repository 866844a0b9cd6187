"""Making the steps that write a file, or a value in one. Each can be repeated without harm."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from skillctl import fs
from skillctl.changes import disk, trash
from skillctl.changes.settings import SettingsText, after_step
from skillctl.changes.steps import (
    ChoiceStep,
    FileStep,
    LockStep,
    ModeStep,
    SettingsStep,
    Step,
    TrustStep,
    of_kind,
)
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.files.content import digest
from skillctl.files.walk import read_regular
from skillctl.settingsfile.files import has_bom, read_settings_text
from skillctl.state import scopes, settings_edits
from skillctl.state.lock import home_in_lock, lock_bytes
from skillctl.state.target import Target


def write(target: Target, steps: Sequence[Step], texts: Sequence[FileStep], kept: Path) -> None:
    """Make the steps, and write the lock last. `kept` has each file's bytes under their hash."""
    for step in steps:
        if isinstance(step, FileStep):
            _write_file(target.env, step, kept)
        elif isinstance(step, SettingsStep):
            _write_settings(target.env, step)
        elif isinstance(step, TrustStep) and scopes.is_trusted(target.env) != step.after:
            trusted = scopes.trust_bytes(target.env, trusted=step.after)
            disk.write_atomic(scopes.trust_file(target.env), trusted)
    exact = {text.path: text for text in texts}
    for path, new_bytes in documents(target, steps).items():
        text = exact.get(path)
        if text and digest_of(path) == text.after:
            continue
        if text and digest_of(path) == text.before and is_kept(kept, text.after):
            _put(path, kept_bytes(kept, text.after))
        elif (data := new_bytes()) is not None:
            disk.write_atomic(path, data)


def documents(target: Target, steps: Sequence[Step]) -> dict[Path, Callable[[], bytes | None]]:
    """For each choices file and lock that the steps change, a function that gives its new bytes.

    The function returns None if the file already has the values.
    """
    choices: dict[Path, dict[tuple[str, str | None], bool | None]] = {}
    for choice in of_kind(steps, ChoiceStep):
        choices.setdefault(choice.path, {})[choice.skill, choice.agent] = choice.after
    found = {path: partial(scopes.scope_bytes, path, made) for path, made in choices.items()}
    if entries := of_kind(steps, LockStep):
        path, home = entries[0].path, home_in_lock(target.env, target.scope)
        found[path] = partial(lock_bytes, path, {step.skill: step.after for step in entries}, home)
    return dict(found)


def digest_of(path: Path) -> str | None:
    """A file's hash; None if there is no file. An unreadable file's matches no other."""
    if not os.path.lexists(path):
        return None
    data = read_regular(fs.real_path(path))
    return "unreadable" if data is None else digest(data)


def is_kept(kept: Path, sha256: str | None) -> bool:
    return sha256 is None or digest_of(kept / sha256) == sha256


def present_settings(env: Env, step: SettingsStep) -> SettingsText:
    record = settings_edits.record_like(env, step.before.record, step.after.record)
    return SettingsText(read_settings_text(record.file), record)


def set_mode(step: ModeStep) -> None:
    if not fs.is_link(step.path):
        step.path.chmod(step.after)


def delete_temporaries(target: Target, steps: Iterable[Step]) -> None:
    """Clear away the temporary files of a command that was killed while it made these steps."""
    kinds = FileStep | LockStep | ChoiceStep | SettingsStep
    for path in {step.path for step in steps if isinstance(step, kinds)}:
        disk.delete_temporaries_of(fs.real_path(path))
    for temporary in disk.temporaries_in(settings_edits.records_folder(target.env)):
        disk.clear_temporary(temporary)


def _write_file(env: Env, step: FileStep, kept: Path) -> None:
    if (present := digest_of(step.path)) == step.after:
        return
    if not is_kept(kept, step.after) or (present != step.before and not step.is_patch):
        message = f"{step.path} changed while skillctl was about to write it, and stays as it is"
        raise SkillctlError("changed-meanwhile", message, "try it again")
    if step.to_trash and (data := read_regular(step.path)) is not None:
        trash.keep_file(env, step.skill, step.path, data, is_patch=step.is_patch)
    _put(step.path, kept_bytes(kept, step.after))
    if step.is_patch and step.after is None:
        with suppress(OSError):
            step.path.parent.rmdir()


def kept_bytes(kept: Path, sha256: str | None) -> bytes | None:
    return None if sha256 is None else (kept / sha256).read_bytes()


def _put(path: Path, data: bytes | None) -> None:
    if data is None:
        fs.real_path(path).unlink(missing_ok=True)
    else:
        disk.write_atomic(path, data)


def _write_settings(env: Env, step: SettingsStep) -> None:
    present = present_settings(env, step)
    (text, record), _ = after_step(step, present)
    if text != present.text:
        encoding = "utf-8-sig" if has_bom(record.file) else "utf-8"
        _put(step.path, None if text is None else text.encode(encoding))
    if text is None:
        # A leftover folder would make its agent count as detected.
        with suppress(OSError):
            for folder in (present.record.created or step.before.record.created)[1:]:
                os.rmdir(folder)
    if record != present.record:
        files = settings_edits.record_files(env, present.record, record)
        for file, fields in files.items():
            _put(file, None if fields is None else json.dumps(fields).encode())
