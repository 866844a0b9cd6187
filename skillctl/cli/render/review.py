"""`diff --base`: one review as text, Markdown or JSON."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from skillctl.agents.shared.verdict import Verdict
from skillctl.cli.output import print_json
from skillctl.cli.render.capabilities import licence_change_json, licence_change_words
from skillctl.cli.render.markdown import code_span
from skillctl.cli.render.page import Page
from skillctl.cli.render.text import one_line
from skillctl.operations.review import Review, Totals
from skillctl.review.changes import Alert, Identity, Kind, Origin, SkillChange
from skillctl.shell import Hint, skillctl_command
from skillctl.words import listed, plural

_MOST_SKILLS = 25
_MOST_BYTES = 40_000
"""The room for the skills that Markdown shows in full. A GitHub comment takes 65,536 characters."""
_MOST_ITEMS = 20
_MOST_GROUPS = 5
_LONGEST_QUOTE = 320
_LONGEST_ITEM = 100

_ALERTS = {
    Alert.SAME_COMMIT: "Its files' hashes have changed in the lock, but its commit has not",
    Alert.EDITED: "Its committed files are not those that the lock records",
}
_WHY_NOT = {
    Verdict.OFF: " (turned off)",
    Verdict.MANUAL: " (only when you name it)",
    Verdict.SHADOWED: " (another skill has its name)",
    Verdict.SKIPPED: " (its SKILL.md is refused)",
}
_COUNTED: dict[str, Callable[[SkillChange], object]] = {
    "unknown, or at odds with the lock": lambda change: change.alerts or change.unknown,
    "with a download that is run": lambda change: change.capabilities.downloads,
    "with new hooks or commands": lambda change: (
        change.capabilities.hooks or change.capabilities.commands
    ),
    "with another source": lambda change: change.has_other_source,
    "with new tools": lambda change: change.capabilities.tools,
    "with new or changed scripts": lambda change: (
        change.capabilities.scripts or change.changed_scripts
    ),
    "with new web addresses": lambda change: change.capabilities.hosts,
    "with another licence": lambda change: change.before and change.licence,
    "with another description": lambda change: change.has_new_description,
}


def print_review(review: Review, *, markdown: bool, as_json: bool) -> None:
    if as_json:
        print_json(_review_json(review))
        return
    with Page() as page:
        if markdown:
            for line in _markdown(review):
                page.line(line)
        else:
            _draw(page, review)


class _Words:
    """The sentences of a review. Every word from the project goes through `quote`."""

    def quote(self, text: str, room: int = _LONGEST_QUOTE) -> str:
        return one_line(text)

    def items(self, texts: Sequence[str]) -> str:
        return ", ".join(map(self.quote, texts))

    def each(self, label: str, texts: Sequence[str]) -> list[str]:
        return [f"{label}: {self.quote(text)}" for text in texts]

    def headline(self, review: Review) -> str:
        since = f"since {self.quote(review.commit[:7])}"
        kinds = Counter(change.kind for change in review.skills)
        if not kinds:
            is_sure = not (review.unread or review.problems)
            return f"No skill {'' if is_sure else 'that could be read '}has changed {since}."
        counts = ", ".join(f"{kinds[kind]:,} {kind}" for kind in Kind if kinds[kind])
        return f"Skills {since}: {counts}."

    def title(self, change: SkillChange) -> str:
        """What follows the skill's name."""
        before, latest = change.before, change.latest
        if before and change.kind is Kind.RENAMED:
            if before.name != latest.name:
                return f"renamed from {self.quote(before.name)}, in {self.quote(latest.path)}"
            return f"moved from {self.quote(before.path)} to {self.quote(latest.path)}"
        if latest.origin and change.kind is Kind.ADDED:
            return f"added from {self.origin(latest.origin)}"
        if latest.origin:
            return change.kind
        where = "from" if change.kind is Kind.REMOVED else "in"
        return f"{change.kind} {where} {self.quote(latest.path)}"

    def origin(self, origin: Origin | None) -> str:
        if origin is None:
            return "no lock entry"
        version = _version(origin)
        return self.quote(origin.source) + (f" at {self.quote(version)}" if version else "")

    def facts(self, change: SkillChange) -> Iterator[str]:
        """The sentences about one change, the most important first."""
        yield from (_ALERTS[alert] for alert in change.alerts)
        for side, why in change.unknown.items():
            yield f"Its files {side} the change are unknown: {self.quote(why)}"
        if change.private_files:
            yield f"{plural(change.private_files, 'private file')} changed, and not shown here"
        yield from self._capabilities(change)
        if change.patch:
            touches = f", for {self.items(change.patched_paths)}" if change.patched_paths else ""
            yield f"Patch {change.patch}: {self.quote(change.patch_file)}{touches}"
        yield from self._agents(change)
        if change.licence and change.before:
            yield f"Licence: {self.quote(licence_change_words(change.licence))}"
        elif change.licence:
            yield f"Licence: {self.quote(str(change.licence.after))}"
        yield from self._identity(change)
        if change.fields:
            yield f"Changed in its frontmatter: {self.items(change.fields)}"
        if change.other_hosts:
            yield f"Its text also names: {self.items(change.other_hosts)}"

    def _capabilities(self, change: SkillChange) -> Iterator[str]:
        new = change.capabilities
        # With no earlier files to compare with, nothing is known to be new.
        label = "New {}".format if change.before and not change.unknown else str.capitalize
        yield from self.each("Downloads and runs", new.downloads)
        yield from self.each(label("hook"), new.hooks)
        yield from self.each("Runs each time it is used", new.commands)
        for noun, items in (
            (label("tools"), new.tools),
            (label("scripts"), new.scripts),
            ("Changed scripts", change.changed_scripts),
            (label("web addresses"), new.hosts),
        ):
            if items:
                yield f"{noun}: {self.items(items)}"

    def _agents(self, change: SkillChange) -> Iterator[str]:
        groups: dict[str, list[str]] = {}
        for agent, loading in change.agents.items():
            if loading.starts:
                fact = "Now loaded by {}" if change.before else "Loaded by {}"
            else:
                fact = "No longer loaded by {}" if loading.stops else "Not loaded by {}"
            groups.setdefault(fact + _WHY_NOT.get(loading.after, ""), []).append(agent)
        where = ", where it is installed" if change.is_published else ""
        for fact, agents in groups.items():
            yield fact.format(self.items(agents)) + where
        if not (change.before or groups or change.unknown):
            yield "No agent loads it by itself"

    def _identity(self, change: SkillChange) -> Iterator[str]:
        before, after = change.before, change.after
        if not after:
            return
        if before and change.has_other_source:
            yield f"Source: {self.origin(before.origin)} → {self.origin(after.origin)}"
        elif before and before.origin and after.origin and before.origin.path != after.origin.path:
            paths = (self.quote(origin.path) for origin in (before.origin, after.origin))
            yield f"Folder in its source: {' → '.join(paths)}"
        if after.limit != (before.limit if before else None):
            yield f"Installed for {self.quote(after.limit) if after.limit else 'every agent'}"
        if before and change.has_new_description:
            old, new = _from_difference(before.description or "", after.description or "")
            yield f"Description was: {self.quote(old or '(none)')}"
            yield f"Description is: {self.quote(new or '(none)')}"
        elif not before and after.description:
            yield f"Description: {self.quote(after.description)}"

    def versions(self, changes: Sequence[SkillChange]) -> list[str]:
        """A line for all the skills that made the same move."""
        moves: dict[tuple[str, str, str], list[str]] = {}
        for change in changes:
            old, new = (side and side.origin for side in (change.before, change.after))
            if old and new and old.source == new.source and _version(old) != _version(new):
                move = new.source, _version(old), _version(new)
                moves.setdefault(move, []).append(change.latest.name)
        return [
            f"{self.quote(source)} moves from {self.quote(old)} to {self.quote(new)}, for "
            + (self.quote(names[0]) if len(names) == 1 else plural(len(names), "skill"))
            for (source, old, new), names in moves.items()
        ]

    def policy(self, review: Review) -> Iterator[str]:
        """A line for each changed rule, since a change can widen the policy that checks it."""
        for key, pair in review.policy.items():
            old, new = (
                "not set" if value is None else self.quote(json.dumps(value, ensure_ascii=False))
                for value in pair
            )
            yield f"The project's policy.{key} changes: {old} → {new}"

    def gaps(self, review: Review) -> list[str]:
        """What the review could not see."""
        lines = self.each("A file could not be read", review.problems[:_MOST_GROUPS])
        if review.unread:
            fact = "These submodules or links have changed, and what they lead to is unknown"
            lines.append(f"{fact}: {self.items(review.unread)}")
        return lines

    def not_counted(self, review: Review) -> str:
        count = plural(len(review.not_counted), "locked skill that is", "locked skills that are")
        return f"The totals leave out {count} unknown or not installed here."

    def rest(self, changes: Sequence[SkillChange]) -> str:
        return f"Other changes to text, files or version: {self.names(changes)}"

    def names(self, changes: Sequence[SkillChange]) -> str:
        return self.items([change.latest.name for change in changes])


class _MarkdownWords(_Words):
    def quote(self, text: str, room: int = _LONGEST_QUOTE) -> str:
        start = text.encode(errors="backslashreplace")[:room].decode(errors="ignore")
        span = code_span(text if len(text.encode(errors="replace")) <= room else f"{start}…")
        # Spelling out control characters can make it many times as long.
        return span if len(span) <= 2 * room else code_span(f"{start[: room // 8]}…")

    def items(self, texts: Sequence[str]) -> str:
        shown = ", ".join(self.quote(text, _LONGEST_ITEM) for text in texts[:_MOST_ITEMS])
        return shown + (f" and {len(texts) - _MOST_ITEMS:,} more" if texts[_MOST_ITEMS:] else "")

    def each(self, label: str, texts: Sequence[str]) -> list[str]:
        more = [f"{label}: {len(texts) - _MOST_GROUPS:,} more"] if texts[_MOST_GROUPS:] else []
        return [*super().each(label, texts[:_MOST_GROUPS]), *more]


def _version(origin: Origin) -> str:
    id_ = (origin.commit or origin.sha256 or "")[:7]
    ref = origin.ref if origin.ref and not origin.ref.startswith(id_ or " ") else None
    names = " ".join(dict.fromkeys(filter(None, (ref, origin.tag, origin.version))))
    return f"{names} ({id_})" if names and id_ else names or id_


def _from_difference(old: str, new: str) -> tuple[str, str]:
    """Two long texts without most of their common start, so that a cut keeps the difference."""
    same = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
    same = min(len(old), len(new)) if same is None else same
    start = old.rfind(" ", 0, same - 40) if same > _LONGEST_QUOTE // 2 else -1
    return (f"…{old[start:]}", f"…{new[start:]}") if start > 0 else (old, new)


def _split(words: _Words, review: Review) -> tuple[list[SkillChange], list[SkillChange]]:
    """The changes with facts to report, and those for which the name is enough."""
    told: list[SkillChange] = []
    plain: list[SkillChange] = []
    for change in review.skills:
        is_plain = change.kind in (Kind.UPDATED, Kind.CHANGED) and not any(words.facts(change))
        (plain if is_plain else told).append(change)
    return told, plain


def _tables(review: Review) -> Iterator[tuple[str, list[list[str]]]]:
    """Each table of totals, with its caption."""
    for where, totals in (
        ("in this project", review.totals),
        ("where all its published skills are installed", review.published_totals),
    ):
        rows = [
            [
                agent,
                *(
                    f"{total.tokens:,}{' (over budget)' * total.over_budget}"
                    for total in (old, new)
                ),
                f"{new.tokens - old.tokens:+,}" if new.tokens != old.tokens else "0",
            ]
            for agent, (old, new) in totals.items()
        ]
        if any(old != new for old, new in totals.values()) or (rows and review.skills):
            yield f"Tokens in every request, {where}", rows


_TITLES = ("Agent", "Before", "After", "Change")


def _draw(page: Page, review: Review) -> None:
    words = _Words()
    told, plain = _split(words, review)
    page.wrapped((words.headline(review), "bold"))
    for line in (*words.policy(review), *words.gaps(review), *words.versions(review.skills)):
        page.wrapped(line, hang=2)
    for change in told:
        page.gap()
        page.wrapped((one_line(change.latest.name), "bold cyan"), f" {words.title(change)}", hang=4)
        for fact in words.facts(change):
            page.wrapped(fact, lead=["  "], hang=4)
    if plain:
        page.gap()
        page.wrapped(words.rest(plain), hang=2)
    for caption, rows in _tables(review):
        page.gap()
        page.wrapped((caption, "dim"))
        page.table(rows, titles=_TITLES, right=[1, 2, 3])
    if review.not_counted and any(_tables(review)):
        page.wrapped((words.not_counted(review), "dim"))


def _markdown(review: Review) -> Iterator[str]:
    words = _MarkdownWords()
    told, plain = _split(words, review)
    yield f"### {words.headline(review).removesuffix('.')}"
    versions = words.versions(review.skills)
    if more := versions[_MOST_GROUPS:]:
        versions[_MOST_GROUPS:] = [f"{plural(len(more), 'more move')} to another version"]
    if lines := [*words.policy(review), *words.gaps(review), *versions]:
        yield from ("", *(f"- {line}" for line in lines))
    room, shown = _MOST_BYTES, 0
    for change in told[:_MOST_SKILLS]:
        name = words.quote(change.latest.name, _LONGEST_ITEM)
        facts = (f"- {fact}" for fact in words.facts(change))
        lines = ["", f"#### {name} {words.title(change)}", *facts]
        if (room := room - len("\n".join(lines).encode())) < 0:
            break
        shown += 1
        yield from lines
    if folded := told[shown:]:
        yield from ("", f"#### {plural(len(folded), 'more skill')}", f"- {words.names(folded)}")
        counts = {fact: sum(map(bool, map(has, folded))) for fact, has in _COUNTED.items()}
        if facts_counted := [f"{count:,} {fact}" for fact, count in counts.items() if count]:
            yield f"- Among them: {listed(facts_counted)}"
        whole = skillctl_command("diff", flags=("--base", review.commit[:12]))
        yield Hint("- `", whole, "` shows them all")  # It gets no `-C`: it is read elsewhere.
    if plain:
        yield from ("", words.rest(plain))
    for caption, rows in _tables(review):
        yield from ("", f"{caption}:", "", f"| {' | '.join(_TITLES)} |", "|---|--:|--:|--:|")
        yield from (f"| {' | '.join(row)} |" for row in rows)
    if review.not_counted and any(_tables(review)):
        yield from ("", words.not_counted(review))


def _review_json(review: Review) -> dict[str, Any]:
    return {
        "base": review.commit,
        "skills": list(map(_change_json, review.skills)),
        "totals": _totals_json(review.totals),
        "published_totals": _totals_json(review.published_totals),
        "not_counted": review.not_counted,
        "unread": review.unread,
        "problems": review.problems,
        "policy": {key: {"before": old, "after": new} for key, (old, new) in review.policy.items()},
    }


def _change_json(change: SkillChange) -> dict[str, Any]:
    patch = {"change": change.patch, "file": change.patch_file, "paths": change.patched_paths}
    return {
        "name": change.latest.name,
        "change": change.kind,
        "path": change.latest.path,
        "copies": change.copies,
        "published": change.is_published,
        "before": _identity_json(change.before),
        "after": _identity_json(change.after),
        "unknown": change.unknown,
        "alerts": change.alerts,
        "capabilities": None if "after" in change.unknown else change.capabilities._asdict(),
        "changed_scripts": change.changed_scripts,
        "other_hosts": change.other_hosts,
        "patch": patch if change.patch else None,
        "license": licence_change_json(change.licence),
        "fields": change.fields,
        "files": None if change.unknown else asdict(change.files),
        "private_files": change.private_files,
        "agents": {agent: loading._asdict() for agent, loading in change.agents.items()},
    }


def _identity_json(identity: Identity | None) -> dict[str, Any] | None:
    if identity is None:
        return None
    return identity._asdict() | {"origin": identity.origin and identity.origin._asdict()}


def _totals_json(totals: Totals) -> dict[str, Any]:
    return {
        agent: {"before": old.tokens, "after": new.tokens, "over_budget": new.over_budget}
        for agent, (old, new) in totals.items()
    }
