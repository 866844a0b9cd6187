"""`add`: what a source offers, and what each new skill costs, holds and reaches."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from skillctl.agents.verdict import OFFERED, Verdict
from skillctl.cli.render import labels
from skillctl.cli.render.changes import draw_remarks, draw_side_effects, origin, status_label
from skillctl.cli.render.page import Page, Span, pad
from skillctl.cli.render.text import listed, one_line, plural, token_count, width
from skillctl.env import Env
from skillctl.install.plan import Change, Plan, Status
from skillctl.install.selection import Selection
from skillctl.install.tree import Tree
from skillctl.skillfile.finding import Severity

if TYPE_CHECKING:
    from skillctl.cli.installing.arrivals import Arrival

_MOST_FINDINGS = 3
_MOST_SCRIPTS = 2
_INDENT = "    "


def draw_additions(
    page: Page,
    plan: Plan,
    arrivals: Mapping[str, "Arrival"],
    selection: Selection,
    *,
    dry_run: bool,
) -> None:
    if plan.changes:
        _draw_headline(page, plan, dry_run=dry_run)
        _draw_table(page, plan, arrivals, dry_run=dry_run)
        page.gap()
        catalog = token_count(sum(it.skill.tokens.catalog for it in arrivals.values()))
        page.wrapped(
            (f"Sizes in estimated tokens; about {catalog} are paid on every request.", "dim")
        )
        draw_side_effects(page, plan, dry_run=dry_run)
        if not dry_run:
            _draw_agents(page, arrivals)
    _draw_left_out(page, selection)


def draw_offers(page: Page, env: Env, tree: Tree, selection: Selection) -> None:
    if selection.picks:
        where = origin(env, str(tree.source), tree.source.ref, tree.commit)
        page.wrapped((plural(len(selection.picks), "skill"), "bold"), f" in {where}")
    for pick in selection.picks:
        offer, bundle = pick
        cost = f"about {token_count(offer.skill.tokens.body)} tokens"
        parent, _, folder = offer.path.rpartition("/")
        place = f"in {parent}/" if parent and folder == offer.name else offer.path or "."
        facts = f"{plural(len(bundle.files), 'file')} · {cost} · {place}"
        description = one_line(offer.skill.description)
        room = 2 * page.width - 24
        if len(description) > room:
            description = f"{description[:room].rpartition(' ')[0] or description[:room]} …"
        page.gap()
        page.wrapped((facts, "dim"), lead=[(offer.name, "bold"), "  "], hang=2)
        page.wrapped(description, lead=["  "])
        if pick.nested:
            page.wrapped((f"nested skills: {', '.join(pick.nested)}", "dim"), lead=["  "], hang=4)
    _draw_left_out(page, selection)


def _draw_headline(page: Page, plan: Plan, *, dry_run: bool) -> None:
    env, locked = plan.site.env, plan.changes[0].after
    new = len(plan.changes) - len(plan.having(Status.UNCHANGED))
    if new:
        fact = f"{'Would install' if dry_run else 'Installed'} {plural(new, 'skill')}"
    else:
        fact = f"{plural(len(plan.changes), 'skill is', 'skills are')} already installed"
    page.wrapped((fact, "bold"), f" in {env.shorten(plan.site.folder)}")
    if changed := next((c.after for c in plan.changes if c.after != c.before), locked):
        page.wrapped((f"from {origin(env, changed.source, changed.ref, changed.commit)}", "dim"))
    page.gap()


def _draw_table(
    page: Page, plan: Plan, arrivals: Mapping[str, "Arrival"], *, dry_run: bool
) -> None:
    size = max(len("Skill"), *(width(change.name) for change in plan.changes))
    last = "" if dry_run else "Loaded by"
    has_news = any(change.status is not Status.UNCHANGED for change in plan.changes)
    page.line((f"  {pad('Skill', size)}  Files  Catalog   Body  {last}", "bold"))
    for change in plan.changes:
        arrival = arrivals[change.name]
        catalog, body = map(token_count, arrival.skill.tokens)
        numbers = f"{len(change.after.files) if change.after else 0:>7}{catalog:>9}{body:>7}  "
        loaders = (
            "" if dry_run else labels.loaded_by(arrival.verdicts, brief=len(arrival.reasons) > 4)
        )
        page.wrapped(loaders, lead=["  ", (pad(change.name, size), "bold"), numbers])
        notes = list(_notes(plan, change, arrival, dry_run=dry_run))
        if has_news and change.status is not Status.INSTALLED:
            notes.insert(0, [status_label(change.status, dry_run=dry_run)])
        for spans in notes:
            page.wrapped(*spans, lead=[_INDENT], hang=len(_INDENT) + 2)
        draw_remarks(page, plan.site.env, change, _INDENT)


def _notes(
    plan: Plan, change: Change, arrival: "Arrival", *, dry_run: bool
) -> Iterator[list[Span]]:
    shorten = plan.site.env.shorten
    if arrival.scripts:
        yield [(f"scripts: {_scripts(arrival.scripts)}", "dim")]
    if arrival.skill.allowed_tools:
        yield [(f"tools: {', '.join(arrival.skill.allowed_tools)}", "dim")]
    if arrival.shadowed_by:
        yield [(f"shadowed by {shorten(arrival.shadowed_by)}", "yellow")]
    for path in arrival.shadows:
        yield [(f"shadows {shorten(path)}", "yellow")]
    shown = [f for f in arrival.findings if f.severity is not Severity.NOTE][:_MOST_FINDINGS]
    for finding in shown:
        label = labels.finding_label(finding, arrival.reasons)
        yield [label, f" {finding.message}", (f" ({finding.rule})", "dim")]
    if rest := len(arrival.findings) - len(shown):
        count = f"{rest} more" if shown else plural(rest, "note")
        yield [(count if dry_run else f"{count}: skillctl show {change.name}", "dim")]


def _scripts(paths: Sequence[str]) -> str:
    """A few by name; many by the folder that holds them."""
    if len(paths) <= _MOST_SCRIPTS:
        return ", ".join(paths)
    tops = Counter(f"{path.partition('/')[0]}/" if "/" in path else "its folder" for path in paths)
    return ", ".join(f"{count} in {top}" for top, count in tops.most_common())


def _draw_agents(page: Page, arrivals: Mapping[str, "Arrival"]) -> None:
    """Why an agent does not offer a skill, once for all the skills with the same reason."""
    if not any(arrival.reasons for arrival in arrivals.values()):
        page.wrapped(("No agent was detected here; --agent ID names one.", "dim"))
    groups: dict[tuple[str, str, str | None], list[str]] = {}
    for name, arrival in arrivals.items():
        for agent, reason in arrival.reasons.items():
            if reason.verdict not in (*OFFERED, Verdict.MANUAL, Verdict.SKIPPED):
                groups.setdefault((agent, reason.why, reason.remedy), []).append(name)
    for (agent, why, remedy), names in groups.items():
        which = "them" if 1 < len(names) == len(arrivals) else listed(names)
        page.wrapped((f"{agent} does not load {which}:", "yellow"), f" {why}", hang=2)
        if remedy:
            page.wrapped((f"hint: {remedy}", "dim"), lead=["  "])


def _draw_left_out(page: Page, selection: Selection) -> None:
    # What was asked for by name ends the command as an error instead.
    refused = selection.refused
    items = [item for item in selection.left_out if item not in refused]
    if items:
        page.gap()
        page.line(("Left out", "bold"))
    for item in items:
        page.wrapped(f"{item.path}: ", (item.why.message, "dim"), lead=["  "], hang=4)
    if any(item.why.code in ("held-back", "duplicate-name") for item in items):
        page.wrapped(("hint: --skill PATH installs one of these", "dim"), lead=["  "])
