"""What an install command did to each skill, or would do, as text and as JSON."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any

from skillctl.changes.steps import paths_of
from skillctl.changes.trash import trashed_patches
from skillctl.cli.output import confirm, error_json
from skillctl.cli.render.choices import chosen_json, draw_report, is_worth_showing, limit_json
from skillctl.cli.render.labels import is_pinned, ref_with_tag
from skillctl.cli.render.page import Page, Span, Styled, pad
from skillctl.cli.render.steps import print_change
from skillctl.cli.render.text import width
from skillctl.env import Env
from skillctl.files.compare import WHOLE, Edits
from skillctl.install.patches.git import Conflict
from skillctl.install.report import (
    Action,
    AgentLink,
    Condition,
    InstallResult,
    LinkStatus,
    SkillReport,
    Status,
)
from skillctl.shell import Hint
from skillctl.state.lock import LockEntry, patch_file
from skillctl.state.syntax import is_folder_path
from skillctl.words import first_few, listed, plural

NOTHING_INSTALLED = "skillctl has installed nothing"

NO_ROOM = "more than it has room for"

TRY_GLOBAL = "--global works on the skills that are for all your projects"

_MOST_ALIKE = 8

_ACTIONS: dict[Status, str] = {
    Action.INSTALLED: "install",
    Action.REPLACED: "replace",
    Action.RECORDED: "record",
    Action.UPDATED: "update",
    Action.REPAIRED: "repair",
    Action.REMOVED: "remove",
    Action.LIMITED: "limit",
    Action.RESTORED: "restore",
    Action.ADOPTED: "adopt",
    Action.PATCHED: "patch",
    Action.UNPATCHED: "unpatch",
}
_STYLES: dict[Status, str] = {
    Condition.UNCHANGED: "dim",
    Condition.LINKED: "dim",
    Condition.FAILED: "red",
    Condition.UNKNOWN: "red",
    Condition.CONFLICT: "red",
}
_NOTES = {
    Condition.GONE: "its source no longer has it; it is kept",
    Condition.MISSING: "its folder is missing",
    Condition.STALE: "the lock file lists another version",
    Condition.UNLOCKED: "the lock file no longer lists it",
    Action.REPAIRED: "execute bits were lost",
    Condition.LINKED: "it is a link to its source, so it is always up to date",
}
_PATCH_NOTES = {
    "merged": "merged into the new version",
    "taken-in": "dropped, since the source now has all of it",
    "dropped": "dropped",
}
_LINK_WORDS = {
    LinkStatus.LINKED: ("Made {links} in {place}", "Would make {links} in {place}"),
    LinkStatus.COPIED: ("Made {copies} in {place}", "Would make {copies} in {place}"),
    LinkStatus.REMOVED: ("Removed {links} from {place}", "Would remove {links} from {place}"),
    LinkStatus.MISSING: ("{links} missing from {place}",) * 2,
}


def print_install(
    page: Page, data: Mapping[str, Any], result: InstallResult, *, as_json: bool
) -> None:
    print_change(page, data, result.plan, result.errors, dry_run=result.dry_run, as_json=as_json)


def ask_to_replace(result: InstallResult) -> None:
    env = result.target.env
    names = listed(f"{c.name} ({_what_is_there(env, c)})" for c in result.skills if c.trashes)
    folders = (report.place(result.target).parent for report in result.skills if report.trashes)
    folder = listed(map(env.shorten, dict.fromkeys(folders)))
    question = f"Replace {names} in {folder}? What is there goes to the trash."
    confirm(question, f"{folder} already has {names}")


def _what_is_there(env: Env, report: SkillReport) -> str:
    before, after = report.before, report.after
    if before is None:
        return "not installed by skillctl"
    if report.edits:
        return "with local edits"
    if report.drops_patch:
        return "with a patch, which update would keep"
    if after and after.source.removesuffix(".git") != before.source.removesuffix(".git"):
        return f"from {env.shorten(before.source)}"
    return "another version"


def draw_plan(page: Page, result: InstallResult, *, dry_run: bool) -> None:
    draw_changes(page, result, dry_run=dry_run)
    draw_total(page, result, dry_run=dry_run)


def draw_changes(page: Page, result: InstallResult, *, dry_run: bool) -> None:
    """Draw a line for each skill that changes or has a problem, with the files that differ.

    Many skills with the same line share a paragraph.
    """
    env = result.target.env
    reports = [report for report in result.skills if not is_quiet(report)]
    alike: dict[tuple[Status, str], list[str]] = {}
    for report in reports:
        if not (any(_differences(report)) or report.conflicts or _has_warning(report)):
            alike.setdefault((report.status, _detail(env, report)), []).append(report.name)
    shared: set[str] = set()
    for (status, detail), names in alike.items():
        if len(names) > _MOST_ALIKE:
            page.gap()
            lead: list[Span] = [(plural(len(names), "skill"), "bold"), "  "]
            lead += [status_label(status, dry_run=dry_run), "  "]
            page.wrapped((detail, "dim"), lead=lead, hang=2)
            page.wrapped(", ".join(names), lead=["  "])
            shared.update(names)
    page.gap()
    _draw_rows(
        page, env, [report for report in reports if report.name not in shared], dry_run=dry_run
    )


def _draw_rows(page: Page, env: Env, reports: Sequence[SkillReport], *, dry_run: bool) -> None:
    labels = [status_label(report.status, dry_run=dry_run) for report in reports]
    name_width = max((width(report.name) for report in reports), default=0)
    label_width = max((len(text) for text, _ in labels), default=0)
    for report, (text, style) in zip(reports, labels, strict=True):
        lead: list[Span] = [(pad(report.name, name_width), "bold"), "  "]
        lead += [(pad(text, label_width), style), "  "]
        page.wrapped((_detail(env, report), "dim"), lead=lead, hang=2)
        for label, words in _differences(report):
            page.wrapped(words, lead=["  ", label, " "], hang=4)
        draw_conflicts(page, report.conflicts)
        draw_remarks(page, env, report, "  ")


def draw_total(
    page: Page, result: InstallResult, *, dry_run: bool, if_unchanged: str = "already in place"
) -> None:
    target, counts = result.target, Counter(report.status for report in result.skills)
    parts = [
        f"{count:,} would be {status}" if dry_run and status in _ACTIONS else f"{count:,} {status}"
        for status, count in sorted(counts.items(), key=lambda pair: pair[0] is Condition.UNCHANGED)
    ]
    page.gap()
    # The name of a skill that was refused may be a path, such as "../x".
    folders = dict.fromkeys(
        skill.path.parent if skill.path else target.folder for skill in result.skills
    )
    where = listed(map(target.env.shorten, folders or [target.folder]))
    if counts.keys() == {Condition.UNCHANGED}:
        count = plural(len(result.skills), "skill")
        page.wrapped(f"{count} in {where} {'are' if result.skills[1:] else 'is'} {if_unchanged}.")
    else:
        page.wrapped(f"Skills in {where}: {', '.join(parts) or 'none changes'}")
    draw_side_effects(page, result, dry_run=dry_run)
    kept = result.having(Action.ADOPTED, Condition.UNCHANGED)
    if edited := [report.name for report in kept if report.edits and not report.records_patch]:
        name = _name_for_hint(edited)
        page.gap()
        page.wrapped(f"Your edits to {first_few(edited)} are kept.")
        page.advice("To carry them into later versions", target.command("patch", name))
        page.advice("To take the source's files instead", target.command("update", name, "--force"))
    if unlocked := [
        report.name for report in result.having(Condition.UNLOCKED) if not report.problem
    ]:
        command = target.command("remove", _name_for_hint(unlocked))
        page.advice("There is no lock file, so nothing is removed. To remove a skill", command)
    if any(not report.problem for report in result.having(Condition.MISSING, Condition.STALE)):
        page.advice("To install what the lock file lists", target.command("sync"))


def draw_side_effects(page: Page, result: InstallResult, *, dry_run: bool) -> None:
    """The links, and what went to the trash."""
    links = (link for report in result.skills for link in report.links)
    draw_links(page, result.target.env, links, dry_run=dry_run)
    if any(report.copies_its_folder for report in result.skills):
        page.wrapped(
            Hint(
                "No link can be made there, so after each edit run ", result.target.command("sync")
            )
        )
    _draw_trashed(page, result, dry_run=dry_run)
    for report in result.skills:
        if report.trashes and report.before and report.before.is_link and not report.edits:
            page.wrapped((f"The folder that {report.name} was linked to is left alone.", "dim"))
    _draw_patch_files(page, result, dry_run=dry_run)
    for file in paths_of(result.config_plan.steps):
        verb = "Would change" if dry_run else "Changed"
        page.wrapped((f"{verb} the followed sources in {result.target.env.shorten(file)}.", "dim"))


def draw_links(page: Page, env: Env, links: Iterable[AgentLink], *, dry_run: bool) -> None:
    counts = Counter(
        (link.agent, link.path.parent, link.status, link.is_junction, link.was_copy)
        for link in links
    )
    for (agent, folder, status, is_junction, was_copy), count in counts.items():
        if status in _LINK_WORDS:
            done, planned = _LINK_WORDS[status]
            copies = plural(count, "copy", "copies")
            fact = (planned if dry_run else done).format(
                links=copies if was_copy else plural(count, "junction" if is_junction else "link"),
                copies=copies,
                place=env.shorten(folder),
            )
            page.wrapped((f"{fact}, where {agent} looks." if agent else f"{fact}.", "dim"))


def _draw_trashed(page: Page, result: InstallResult, *, dry_run: bool) -> None:
    trashed = [report for report in result.skills if report.trashes]
    if not trashed:
        return
    one = len(trashed) == 1
    if all(report.status is Action.REMOVED for report in trashed):
        what = "The skill" if one else "The skills"
    else:
        what = "The old copy" if one else "The old copies"
    fact = f"{what} {'would go to' if dry_run else 'is in' if one else 'are in'} the trash."
    # Where more went to the trash than was planned, a warning tells how to find each item.
    if dry_run or any(warning.code == "changed-meanwhile" for warning in result.warnings):
        page.wrapped(fact)
    else:
        restore = result.target.command(
            "restore", _name_for_hint([report.name for report in trashed])
        )
        page.advice(f"{fact} To bring {'it' if one else 'one'} back", restore)


def _draw_patch_files(page: Page, result: InstallResult, *, dry_run: bool) -> None:
    target = result.target
    for report in (report for report in result.skills if report.records_patch):
        file = target.env.shorten(patch_file(target.env, target.scope, report.name))
        page.wrapped((f"{'Would write' if dry_run else 'Wrote'} {file}", "dim"))
    if dropped := [skill.name for skill in result.skills if _patch_status(skill) == "dropped"]:
        went = "would go to" if dry_run else "is in"
        trash = target.env.shorten(trashed_patches(target.env))
        page.wrapped((f"The patch of {first_few(dropped)} {went} {trash}.", "dim"))


def draw_remarks(page: Page, env: Env, report: SkillReport, indent: str) -> None:
    notes = [(f"{path}: " if path != "." else "") + reason for path, reason in report.remarks]
    notes += [
        Hint(f"{env.shorten(link.path)}: ", link.reason) for link in report.links if link.reason
    ]
    for note in notes:
        page.wrapped(note, lead=[indent, ("warning: ", "yellow")], hang=len(indent) + 2)


def draw_choices(page: Page, result: InstallResult) -> None:
    """Draw the choices that changed or failed, and the offs of the skills that were just added."""
    if report := result.choices:
        came = {skill.name for skill in result.skills if skill.writes}
        skills = [
            skill
            for skill in report.skills
            if is_worth_showing(skill) or (skill.choice == "off" and skill.name in came)
        ]
        draw_report(page, result.target.env, report._replace(skills=skills))


def status_label(status: Status, *, dry_run: bool) -> Styled:
    if status not in _ACTIONS:
        return status.value, _STYLES.get(status, "yellow")
    words = f"would {_ACTIONS[status]}" if dry_run else status.value
    return f"{words} in the lock file" if status is Action.RECORDED else words, "green"


def origin(env: Env, source: str, ref: str | None, commit: str | None) -> str:
    at = version(ref, commit)
    if commit and at == commit[:7]:
        at = f"commit {at}"
    return f"{env.shorten(source)} at {at}" if at else env.shorten(source)


def ref_label(entry: LockEntry) -> str | None:
    return entry.version or ref_with_tag(entry.ref, entry.tag)


def version(ref: str | None, commit: str | None) -> str:
    """Such as "v2 (1a2b3c4)"."""
    short = (commit or "")[:7]
    if ref and commit and not is_pinned(ref, commit):
        return f"{ref} ({short})"
    return short or ref or ""


def _name_for_hint(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else "NAME"


def is_quiet(report: SkillReport) -> bool:
    """Whether nothing happens to the skill, and nothing is wrong with it."""
    return report.status in (Condition.UNCHANGED, Condition.LINKED) and not _has_warning(report)


def _has_warning(report: SkillReport) -> bool:
    return bool(report.remarks) or any(link.reason for link in report.links)


def _detail(env: Env, report: SkillReport) -> str:
    before, after = report.before, report.after
    if report.status is Condition.DRIFTED:
        if report.sets_execute_bits:
            return "execute bits are lost"
        if any(link.status is LinkStatus.STALE for link in report.links):
            return "its copy is out of date"
        if report.problem and report.problem.code == "edited":
            return "its copy was edited"
        if any(link.is_junction for link in report.links):
            return "git would commit its junction"
        if report.path and not report.links:
            return "it has gone, and its copy is left"
        is_missing = any(link.status is LinkStatus.MISSING for link in report.links)
        return "its link is missing" if is_missing else "an agent that it is not for has a link"
    if before and after and before.agents != after.agents:
        return f"for {after.agents} (before: {before.agents})"
    if report.status is Condition.OUTDATED and not (before and after):
        return "it is newly followed" if after else "it is gone, or no longer followed"
    if report.status is Action.REMOVED and not report.trashes:
        return "its folder was already gone"
    if report.status is Action.REMOVED and not (before or report.path):
        return _NOTES[Condition.UNLOCKED]
    if report.status in (Action.PATCHED, Action.UNPATCHED):
        return ""
    if after and after.is_link and report.status is not Condition.LINKED:
        kind = "a copy of" if report.copies_its_folder else "a link to"
        return f"{kind} {env.shorten(PurePosixPath(after.source, after.path).as_posix())}"
    if report.path:
        return env.shorten(report.path)
    if report.status in _NOTES:
        return _NOTES[report.status]
    if before and after and before != after:
        return _version_change(env, before, after)
    if report.status in (Action.ADOPTED, Action.INSTALLED, Action.RESTORED) and after:
        return origin(env, after.source, ref_label(after), after.commit)
    return version(ref_label(after), after.commit) if after else ""


def _version_change(env: Env, before: LockEntry, after: LockEntry) -> str:
    old, new = (
        version(ref_label(entry), entry.commit or entry.sha256) for entry in (before, after)
    )
    parts = []
    if is_folder_path(after.source) or after.source != before.source:
        parts.append(f"from {env.shorten(after.source)}")
    if old != new and new:
        parts.append(f"{old} → {new}" if old else new)
    if before.path != after.path:
        parts.append(f"moved to {after.path}")
    return ", ".join(parts)


def _differences(report: SkillReport) -> Iterator[tuple[Styled, str]]:
    upstream = report.upstream or Edits()
    for label, paths in asdict(upstream).items():
        if paths:
            yield (f"{label}:", "dim"), first_few(paths)
    if report.edits == Edits((WHOLE,)):
        yield ("edited here:", "yellow"), "a link or a file has taken its folder's place"
    elif edits := report.edits:
        paths = [*edits.changed, *(f"{path} (added)" for path in edits.added)]
        paths += (f"{path} (deleted)" for path in edits.deleted)
        yield ("edited here:", "yellow"), first_few(paths)
    if report.status is Action.UPDATED and (note := _PATCH_NOTES.get(_patch_status(report) or "")):
        yield ("patch:", "cyan"), note


def _patch_status(report: SkillReport) -> str | None:
    """What becomes of a skill's patch, if it has or had one."""
    is_update = report.status in (Action.UPDATED, Condition.OUTDATED)
    if report.conflicts and report.status is not Action.UPDATED:
        return "conflict"
    if report.drops_patch:
        return "taken-in" if is_update and not report.conflicts else "dropped"
    if not (report.after and report.after.patch):
        return None
    if report.records_patch:
        return "recorded"
    return "merged" if is_update and report.upstream else "kept"


def draw_conflicts(page: Page, conflicts: Sequence[Conflict]) -> None:
    for path, reason, lines in conflicts:
        page.wrapped(f"{path}: {reason}", lead=["  ", ("conflict:", "red"), " "], hang=4)
        for line in lines:
            is_marker = line.startswith(("<<<<<<<", "=======", ">>>>>>>"))
            page.line("    ", (line, "cyan" if is_marker else ""))


def result_json(result: InstallResult) -> dict[str, Any]:
    return {**plan_json(result), "choices": choices_json(result)}


def choices_json(result: InstallResult) -> list[dict[str, Any]]:
    return [chosen_json(choice) for choice in result.choices.skills] if result.choices else []


def plan_json(result: InstallResult) -> dict[str, Any]:
    return {
        "scope": result.target.scope,
        "dry_run": result.dry_run,
        "lock": str(result.target.lock_file),
        "skills": [_change_json(result, report) for report in result.skills],
        "limits": [limit_json(limit) for limit in result.choices.limits] if result.choices else [],
    }


def _change_json(result: InstallResult, report: SkillReport) -> dict[str, Any]:
    return {
        "name": report.name,
        "status": report.status,
        "path": str(report.place(result.target)),
        "origin": origin_json(report.after),
        "previous": origin_json(report.before),
        "trashed": report.trashes,
        "edits": asdict(report.edits) if report.edits else None,
        "upstream": asdict(report.upstream) if report.upstream else None,
        "patch": _patch_status(report),
        "conflicts": [
            {"file": path, "message": reason, "lines": lines}
            for path, reason, lines in report.conflicts
        ],
        "links": [link_json(link) for link in report.links],
        "remarks": [{"file": remark.path, "message": remark.reason} for remark in report.remarks],
        "error": error_json(report.problem) if report.problem else None,
    }


def link_json(link: AgentLink) -> dict[str, Any]:
    fields = {"agent": link.agent, "path": str(link.path), "status": link.status}
    return {**fields, "reason": link.reason, **({"junction": True} if link.is_junction else {})}


def origin_json(entry: LockEntry | None) -> dict[str, Any] | None:
    if entry is None:
        return None
    return {
        "source": entry.source,
        "ref": entry.ref,
        "tag": entry.tag,
        "commit": entry.commit,
        "path": entry.path,
        "sha256": entry.sha256,
        "version": entry.version,
    }


def draw_plan_or(page: Page, result: InstallResult, if_empty: str, *, dry_run: bool) -> None:
    if result.skills or result.config_plan.steps:
        draw_plan(page, result, dry_run=dry_run)
    elif result.target.project:
        page.wrapped(f"{if_empty} in this project.")
        page.hint(TRY_GLOBAL)
    else:
        page.wrapped(f"{if_empty} globally.")
