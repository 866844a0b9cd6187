"""What an install command did to each skill, or would do, as text and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any

from skillctl.cli.output import confirm, error_json
from skillctl.cli.render.choices import chosen_json, draw_report
from skillctl.cli.render.labels import is_pinned
from skillctl.cli.render.page import Page, Span, Styled, pad
from skillctl.cli.render.text import width
from skillctl.env import Env
from skillctl.install.edits import WHOLE, Edits
from skillctl.install.patch_file import trashed_patches
from skillctl.install.plan import Change, Link, LinkStatus, Plan, Status
from skillctl.install.sources import Source
from skillctl.install.target import InstallTarget
from skillctl.operations.installing import InstallResult
from skillctl.shell import Command, Hint
from skillctl.state.lock import LockEntry, patch_file
from skillctl.state.syntax import is_folder_path
from skillctl.words import first_few, listed, plural

TRY_GLOBAL = "--global works on the skills in your home folder"

_ACTIONS = {
    Status.INSTALLED: "install",
    Status.REPLACED: "replace",
    Status.RECORDED: "record",
    Status.UPDATED: "update",
    Status.REPAIRED: "repair",
    Status.REMOVED: "remove",
    Status.RESTORED: "restore",
    Status.ADOPTED: "adopt",
    Status.PATCHED: "patch",
    Status.UNPATCHED: "unpatch",
}
_STYLES = {
    Status.UNCHANGED: "dim",
    Status.LINKED: "dim",
    Status.FAILED: "red",
    Status.UNKNOWN: "red",
    Status.CONFLICT: "red",
}
_NOTES = {
    Status.GONE: "its source no longer has it; it is kept",
    Status.MISSING: "its folder is missing",
    Status.STALE: "the lock has moved to another version",
    Status.UNLOCKED: "the lock no longer has it; it is kept",
    Status.REPAIRED: "execute bits were lost",
    Status.LINKED: "it follows its folder by itself",
}
_PATCH_NOTES = {
    "merged": "merged into the new version",
    "taken-in": "dropped, since the source now has all of it",
    "dropped": "dropped",
}
_LINK_WORDS = {
    LinkStatus.LINKED: ("linked {count}", "would link {count}"),
    LinkStatus.COPIED: ("copied {count}", "would copy {count}"),
    LinkStatus.REMOVED: ("took away {links}", "would take away {links}"),
    LinkStatus.MISSING: ("lacks {links}", "lacks {links}"),
}


def ask_to_replace(plan: Plan) -> None:
    env = plan.target.env
    names = listed(f"{c.name} ({_what_is_there(env, c)})" for c in plan.changes if c.trashes)
    folders = (change.place(plan.target).parent for change in plan.changes if change.trashes)
    folder = listed(map(env.shorten, dict.fromkeys(folders)))
    question = f"Replace {names} in {folder}? What is there goes to the trash."
    confirm(question, f"{folder} already has {names}")


def _what_is_there(env: Env, change: Change) -> str:
    before, after = change.before, change.after
    if before is None:
        return "not installed by skillctl"
    if change.edits:
        return "with local edits"
    if change.drops_patch:
        return "with a patch, which update would keep"
    if after and after.source.removesuffix(".git") != before.source.removesuffix(".git"):
        return f"from {env.shorten(before.source)}"
    return "another version"


def draw_plan(page: Page, plan: Plan, *, dry_run: bool) -> None:
    draw_changes(page, plan, dry_run=dry_run)
    draw_total(page, plan, dry_run=dry_run)


def draw_changes(page: Page, plan: Plan, *, dry_run: bool) -> None:
    """A line per skill of which there is something to say, with the files that differ below it."""
    page.gap()
    changes = [change for change in plan.changes if not _is_quiet(change)]
    labels = [status_label(change.status, dry_run=dry_run) for change in changes]
    name_width = max((width(change.name) for change in changes), default=0)
    label_width = max((len(text) for text, _ in labels), default=0)
    for change, (text, style) in zip(changes, labels, strict=True):
        lead: list[Span] = [(pad(change.name, name_width), "bold"), "  "]
        lead += [(pad(text, label_width), style), "  "]
        page.wrapped((_detail(plan.target.env, change), "dim"), lead=lead, hang=2)
        for label, words in _differences(change):
            page.wrapped(words, lead=["  ", label, " "], hang=4)
        _draw_conflicts(page, change)
        draw_remarks(page, plan.target.env, change, "  ")


def draw_total(page: Page, plan: Plan, *, dry_run: bool) -> None:
    target, counts = plan.target, Counter(change.status for change in plan.changes)
    parts = [
        f"{count} would be {status}" if dry_run and status in _ACTIONS else f"{count} {status}"
        for status, count in counts.items()
    ]
    page.gap()
    folders = dict.fromkeys(change.place(target).parent for change in plan.changes)
    where = listed(map(target.env.shorten, folders or [target.folder]))
    page.wrapped(f"{where}: {', '.join(parts)}")
    draw_side_effects(page, plan, dry_run=dry_run)
    if edited := [c.name for c in plan.having(Status.ADOPTED, Status.UNCHANGED) if c.edits]:
        patch = target.command("patch", _name_for_hint(edited))
        force = target.command("update", _name_for_hint(edited), "--force")
        ways = Hint(patch, " records them, and ", force, " takes the source's files instead")
        page.wrapped((Hint("Edits are kept; ", ways, "."), "dim"))
    if unlocked := [change.name for change in plan.having(Status.UNLOCKED)]:
        command = target.command("remove", _name_for_hint(unlocked))
        page.wrapped((Hint(command, " takes away an unlocked skill."), "dim"))
    if any(not change.problem for change in plan.having(Status.MISSING, Status.STALE)):
        page.wrapped((Hint(target.command("sync"), " installs what the lock records."), "dim"))


def draw_side_effects(page: Page, plan: Plan, *, dry_run: bool) -> None:
    """The links, and what went to the trash."""
    links = (link for change in plan.changes for link in change.links)
    counts = Counter((link.agent, link.path.parent, link.status) for link in links)
    for (agent, folder, status), count in counts.items():
        if status in _LINK_WORDS:
            done, planned = _LINK_WORDS[status]
            fact = (planned if dry_run else done).format(count=count, links=plural(count, "link"))
            page.wrapped((f"{agent}: {fact} in {plan.target.env.shorten(folder)}", "dim"))
    if trashed := [change.name for change in plan.changes if change.trashes]:
        went = "would go to" if dry_run else "is in"
        command = plan.target.command("restore", _name_for_hint(trashed))
        # Where more went to the trash than was planned, a warning tells how to find each item.
        is_newest = not any(it.code == "changed-meanwhile" for it in plan.warnings)
        back = Hint("; ", command, " brings it back") if is_newest and not dry_run else ""
        page.wrapped((Hint(f"What was there {went} the trash", back, "."), "dim"))
    for change in plan.changes:
        if change.trashes and change.before and change.before.is_link and not change.edits:
            page.wrapped((f"{change.name} was only a link; its folder is left alone.", "dim"))
    _draw_patch_files(page, plan, dry_run=dry_run)


def _draw_patch_files(page: Page, plan: Plan, *, dry_run: bool) -> None:
    target = plan.target
    for change in plan.having(Status.PATCHED):
        file = target.env.shorten(patch_file(target.env, target.scope, change.name))
        page.wrapped((f"{'Would write' if dry_run else 'Wrote'} {file}", "dim"))
    if dropped := [it.name for it in plan.changes if _patch_status(it) == "dropped"]:
        went = "would go to" if dry_run else "is in"
        trash = target.env.shorten(trashed_patches(target))
        page.wrapped((f"The patch of {first_few(dropped)} {went} {trash}.", "dim"))


def draw_remarks(page: Page, env: Env, change: Change, indent: str) -> None:
    notes = [(f"{path}: " if path != "." else "") + reason for path, reason in change.remarks]
    notes += [f"{env.shorten(link.path)}: {link.reason}" for link in change.links if link.reason]
    for note in notes:
        page.wrapped(note, lead=[indent, ("warning: ", "yellow")], hang=len(indent) + 2)


def draw_choices(page: Page, result: InstallResult) -> None:
    for report in result.choices:
        draw_report(page, result.plan.target.env, report)


def status_label(status: Status, *, dry_run: bool) -> Styled:
    if status not in _ACTIONS:
        return status.value, _STYLES.get(status, "yellow")
    words = f"would {_ACTIONS[status]}" if dry_run else status.value
    return f"{words} in the lock" if status is Status.RECORDED else words, "green"


def add_command(
    target: InstallTarget, source: Source, names: Sequence[str], *flags: str
) -> Command:
    """A command that adds skills of a source to the scope."""
    skills = (word for name in names for word in ("--skill", name))
    ref = ("--ref", source.ref) if source.ref else ()
    return target.command("add", source.address_to_repeat, *ref, *skills, *flags)


def origin(env: Env, source: str, ref: str | None, commit: str | None) -> str:
    at = version(ref, commit)
    return f"{env.shorten(source)} at {at}" if at else env.shorten(source)


def version(ref: str | None, commit: str | None) -> str:
    """Such as "v2 (1a2b3c4)"."""
    short = (commit or "")[:7]
    if ref and commit and not is_pinned(ref, commit):
        return f"{ref} ({short})"
    return short or ref or ""


def _name_for_hint(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else "NAME"


def _is_quiet(change: Change) -> bool:
    has_warning = change.remarks or any(link.reason for link in change.links)
    return change.status is Status.UNCHANGED and not (change.edits or has_warning)


def _detail(env: Env, change: Change) -> str:
    before, after = change.before, change.after
    if change.status is Status.DRIFTED:
        return "execute bits are lost" if change.make_executable else "its link is missing"
    if change.status is Status.REMOVED and not change.trashes:
        return "its folder was already gone"
    if change.status in (Status.PATCHED, Status.UNPATCHED):
        return ""
    if after and after.is_link and change.status is not Status.LINKED:
        return f"a link to {env.shorten(PurePosixPath(after.source, after.path).as_posix())}"
    if change.path:
        return env.shorten(change.path)
    if change.status in _NOTES:
        return _NOTES[change.status]
    if before and after and before != after:
        return _version_change(env, before, after)
    if change.status in (Status.ADOPTED, Status.INSTALLED, Status.RESTORED) and after:
        return origin(env, after.source, after.ref, after.commit)
    return version(after.ref, after.commit) if after else ""


def _version_change(env: Env, before: LockEntry, after: LockEntry) -> str:
    old, new = (version(it.ref, it.commit or it.sha256) for it in (before, after))
    parts = []
    if is_folder_path(after.source) or after.source != before.source:
        parts.append(f"from {env.shorten(after.source)}")
    if old != new and new:
        parts.append(f"{old} → {new}" if old else new)
    if before.path != after.path:
        parts.append(f"moved to {after.path}")
    return ", ".join(parts)


def _differences(change: Change) -> Iterator[tuple[Styled, str]]:
    upstream = change.upstream or Edits()
    for label, paths in asdict(upstream).items():
        if paths:
            yield (f"{label}:", "dim"), first_few(paths)
    if change.edits == Edits((WHOLE,)):
        yield ("edited here:", "yellow"), "a link or a file has taken its folder's place"
    elif edits := change.edits:
        paths = [*edits.changed, *(f"{path} (added)" for path in edits.added)]
        paths += (f"{path} (deleted)" for path in edits.deleted)
        yield ("edited here:", "yellow"), first_few(paths)
    if change.status is Status.UPDATED and (note := _PATCH_NOTES.get(_patch_status(change) or "")):
        yield ("patch:", "cyan"), note


def _patch_status(change: Change) -> str | None:
    """What becomes of a skill's patch, if it has or had one."""
    is_update = change.status in (Status.UPDATED, Status.OUTDATED)
    if change.conflicts and change.status is not Status.UPDATED:
        return "conflict"
    if change.drops_patch:
        return "taken-in" if is_update and not change.conflicts else "dropped"
    if not (change.after and change.after.patch):
        return None
    if change.status is Status.PATCHED:
        return "recorded"
    return "merged" if is_update and change.upstream else "kept"


def _draw_conflicts(page: Page, change: Change) -> None:
    for path, reason, lines in change.conflicts:
        page.wrapped(f"{path}: {reason}", lead=["  ", ("conflict:", "red"), " "], hang=4)
        for line in lines:
            is_marker = line.startswith(("<<<<<<<", "=======", ">>>>>>>"))
            page.line("    ", (line, "cyan" if is_marker else ""))


def result_json(result: InstallResult) -> dict[str, Any]:
    return {**plan_json(result), "choices": choices_json(result)}


def choices_json(result: InstallResult) -> list[dict[str, Any]]:
    return [chosen_json(choice) for report in result.choices for choice in report.skills]


def plan_json(result: InstallResult) -> dict[str, Any]:
    plan = result.plan
    return {
        "scope": plan.target.scope,
        "dry_run": result.dry_run,
        "lock": str(plan.target.lock_file),
        "skills": [_change_json(plan, change) for change in plan.changes],
    }


def _change_json(plan: Plan, change: Change) -> dict[str, Any]:
    return {
        "name": change.name,
        "status": change.status,
        "path": str(change.place(plan.target)),
        "origin": origin_json(change.after),
        "previous": origin_json(change.before),
        "trashed": change.trashes,
        "edits": asdict(change.edits) if change.edits else None,
        "upstream": asdict(change.upstream) if change.upstream else None,
        "patch": _patch_status(change),
        "conflicts": [
            {"file": path, "message": reason, "lines": lines}
            for path, reason, lines in change.conflicts
        ],
        "links": [link_json(link) for link in change.links],
        "remarks": [{"file": remark.path, "message": remark.reason} for remark in change.remarks],
        "error": error_json(change.problem) if change.problem else None,
    }


def link_json(link: Link) -> dict[str, Any]:
    return {**link._asdict(), "path": str(link.path)}


def origin_json(entry: LockEntry | None) -> dict[str, Any] | None:
    if entry is None:
        return None
    return {
        "source": entry.source,
        "ref": entry.ref,
        "commit": entry.commit,
        "path": entry.path,
        "sha256": entry.sha256,
    }
