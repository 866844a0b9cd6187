"""How states, verdicts and findings are spelled, wherever a skill is shown."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from skillctl.agents import short_name
from skillctl.agents.shared.places import Layer
from skillctl.agents.shared.plugins import Plugin
from skillctl.agents.shared.verdict import Reason, Verdict
from skillctl.catalog.budget import Listed, ListingCost
from skillctl.catalog.snapshot import LockedSkill
from skillctl.cli.render.page import Span, Styled
from skillctl.cli.render.text import SEVERITY_STYLES, safe, token_count
from skillctl.env import Env
from skillctl.operations.list_skills import ShadowedCopy, SkillList, SkillRow
from skillctl.shell import Command, Hint, skillctl_command
from skillctl.skillfile.finding import Finding, Severity
from skillctl.state.lock import EVERY_AGENT, ForAgents
from skillctl.state.scopes import Scope, State
from skillctl.words import first_few, listed, plural

MANAGED_MARK = "◆"
PATCHED_MARK = "◇"
NOBODY = "–"
OTHER_COPY_MARK = "*"
_LONGEST_BRIEF = 24
_MOST_REASONS = 6

VERDICT_STYLES = {
    Verdict.ON: "green",
    Verdict.CONDITIONAL: "cyan",
    Verdict.MANUAL: "cyan",
    Verdict.OFF: "yellow",
    Verdict.AMBIGUOUS: "yellow",
    Verdict.SHADOWED: "yellow",
    Verdict.SKIPPED: "red",
    Verdict.UNTRUSTED: "yellow",
    Verdict.UNSEEN: "dim",
}

_LOADER = {
    Verdict.ON: "{}",
    Verdict.CONDITIONAL: "[{}]",
    Verdict.MANUAL: "({})",
    Verdict.AMBIGUOUS: "{}?",
}

_PAST_BUDGET: dict[Listed | None, str] = {
    Listed.DROPPED: "; past its budget, it leaves this skill out of its listing",
    Listed.NAME_ONLY: "; it lists the name without the description",
    Listed.SHORTENED: "; past its budget, it shortens the description",
    Listed.UNKNOWN: "; it is past its budget, and whether this description stays is not known",
}
_CUTS = {
    Listed.DROPPED: "leaves out {}",
    Listed.NAME_ONLY: "lists {} by name only",
    Listed.SHORTENED: "shortens the description of {}",
}


def state_label(state: State | None) -> Styled:
    if state is None:
        return "unknown", "red"
    if state.scope is None:
        return "unset", "dim"
    return (f"on · {state.scope}", "green") if state.enabled else (f"off · {state.scope}", "yellow")


def installed_for_json(agents: ForAgents) -> dict[str, list[str] | None]:
    only = None if agents.only is None else list(agents.only)
    return {"only_agents": only, "without_agents": list(agents.without)}


def state_for_agents(row: SkillRow) -> Styled:
    """The state, and the agents' own where they differ: "off · global; on for codex"."""
    label, style = state_label(row.state)
    agents: dict[State, list[str]] = {}
    for agent, state in row.agent_states.items():
        if state != row.state:
            agents.setdefault(state, []).append(short_name(agent))
    own = [f"{'on' if it.enabled else 'off'} for {', '.join(ids)}" for it, ids in agents.items()]
    if row.installed_for != EVERY_AGENT:
        own.append(f"for {row.installed_for}")
    if own and row.state and row.state.scope is None:
        return safe("; ".join(own)), state_label(next(iter(agents)))[1] if agents else ""
    return safe("; ".join((label, *own))), style


def state_with_trust(row: SkillRow) -> Styled:
    label, style = state_for_agents(row)
    return f"{label}, until this project is trusted" if row.withheld else label, style


def verdict_label(verdict: Verdict) -> Styled:
    return verdict.value, VERDICT_STYLES[verdict]


def loaded_by(
    verdicts: Mapping[str, Verdict], other_copy: Collection[str] = (), *, brief: bool = False
) -> str:
    """The agents that load a copy. `brief` names the exceptions, or counts, if that is shorter."""
    loaders = {
        id_: f"{{}}{OTHER_COPY_MARK}" if id_ in other_copy else _LOADER[verdict]
        for id_, verdict in verdicts.items()
        if verdict in _LOADER or id_ in other_copy
    }
    label = " ".join(shape.format(short_name(id_)) for id_, shape in loaders.items()) or NOBODY
    if not brief or len(loaders) < 2:
        return label
    if set(loaders.values()) == {"{}"}:
        others = [short_name(id_) for id_ in verdicts if id_ not in loaders]
        label = min(label, f"all but {', '.join(others)}" if others else "all", key=len)
    count = "all" if len(loaders) == len(verdicts) else f"{len(loaders)} of"
    if manual := list(loaders.values()).count(_LOADER[Verdict.MANUAL]):
        count = f"{len(loaders) - manual} + ({manual}) of"
    return label if len(label) <= _LONGEST_BRIEF else f"{count} {len(verdicts)}"


def listed_label(listed: Listed) -> Styled:
    if listed is Listed.FULL:
        return "in full", "dim"
    return listed.replace("-", " "), "red" if listed is Listed.DROPPED else "yellow"


def count_label(rows: Sequence[SkillRow]) -> str:
    off = sum(row.is_off for row in rows)
    in_plugins = sum(row.scope == Layer.PLUGIN for row in rows)
    counts = {"from plugins": in_plugins, "off": off}
    return plural(len(rows), "skill") + "".join(f", {n:,} {it}" for it, n in counts.items() if n)


def plugin_label(plugin: Plugin) -> str:
    return f"{plugin.id} {plugin.version}" if plugin.version else plugin.id


def plugin_headings(found: SkillList) -> dict[str, str]:
    """By a plugin's name. Agents may have it from different marketplaces, or in other versions."""
    by_name: dict[str, dict[str, None]] = {}
    for record in (plugin.record for plugin in found.plugins if plugin.skills):
        if record:
            by_name.setdefault(record.name, {})[plugin_label(record)] = None
    return {name: f"plugin {listed(list(spellings))}" for name, spellings in by_name.items()}


def start_hooks_label(found: SkillList) -> str:
    """What the totals leave out; empty if no plugin has a start hook."""
    records = (plugin.record for plugin in found.plugins)
    names = list(
        dict.fromkeys(it.name for it in records if it and it.enabled and it.has_start_hook)
    )
    if not names:
        return ""
    hooks = "hooks of the plugins" if names[1:] else "hook of the plugin"
    return f"Not counted: any text from the start {hooks} {first_few(names)}"


def totals_label(totals: Mapping[str, ListingCost | None]) -> str:
    """What follows a count of skills: each total that is known."""
    known = [f"{short_name(id_)} {token_count(it.tokens)}" for id_, it in totals.items() if it]
    return f" · tokens per request: {', '.join(known)}" if known else ""


def past_budget(cost: ListingCost) -> str:
    """How far a listing is past its budget, and what that does to its skills."""
    used = f"past its budget ({cost.demand})"
    if cost.listing.fit is None:
        return f"{used}, so {cost.listing.overflow}; which ones is not known"
    counts = {cut: len(cost.names(cut)) for cut in _CUTS}
    cuts = [_CUTS[cut].format(plural(count, "skill")) for cut, count in counts.items() if count]
    return f"{used}, so it {listed(cuts) or 'cuts its built-in skills short'}"


def reason_rows(
    reasons: Mapping[str, Reason], listed: Mapping[str, Listed], *, remedies: bool = False
) -> Iterator[list[Span]]:
    """Each agent's verdict and why. Of many agents, those with the same reason share a row."""
    groups: dict[tuple[Reason, str | None], list[str]] = {}
    for agent, reason in reasons.items():
        why = reason.why + _PAST_BUDGET.get(listed.get(agent), "")
        apart = agent if len(reasons) <= _MOST_REASONS else None
        remedy = reason.remedy if remedies else None
        groups.setdefault((Reason(reason.verdict, why, remedy), apart), []).append(agent)
    said: set[str | None] = {None}
    for ((verdict, why, remedy), _), (first, *others) in groups.items():
        likewise = f"; likewise {', '.join(others)}" if others else ""
        yield [first, verdict_label(verdict), why + likewise]
        if remedy not in said:
            said.add(remedy)
            yield ["", "", (Hint("hint: ", remedy or ""), "dim")]


def shadow_label(env: Env, shadow: ShadowedCopy) -> Styled:
    facts = "identical" if shadow.identical else "differs"
    if (loaders := loaded_by(shadow.agents)) != NOBODY:
        facts += f"; loaded by {loaders}"
    return f"{env.shorten(shadow.path)} ({facts})", "dim" if shadow.identical else "yellow"


def finding_label(finding: Finding, agents: Collection[str]) -> Styled:
    """What leads a finding: those of `agents` that skip the skill for it, else its severity."""
    style = SEVERITY_STYLES[finding.severity].removeprefix("bold ")
    skippers = [short_name(id_) for id_ in finding.agents if id_ in agents]
    if skippers and finding.flaws:
        return f"{listed(skippers)} {'skips' if len(skippers) == 1 else 'skip'} it:", style
    return f"{finding.severity}:", style


def counted_findings(row: SkillRow) -> Iterator[tuple[Finding, Styled, str]]:
    """The errors and warnings that matter here, one for each rule, with its label and text."""
    serious = (it for it in row.findings_here() if it.severity is not Severity.NOTE)
    for finding, text in one_per_rule(serious):
        yield finding, finding_label(finding, row.affected_by(finding)), text


def one_per_rule(findings: Iterable[Finding]) -> Iterator[tuple[Finding, str]]:
    """The first finding of each rule, and its message with a count of the others."""
    by_rule: dict[str, list[Finding]] = {}
    for finding in findings:
        by_rule.setdefault(finding.rule, []).append(finding)
    for first, *others in by_rule.values():
        more = f" (and {len(others):,} more like it)" if others else ""
        yield first, first.message + more


def ref_with_tag(ref: str | None, tag: str | None) -> str | None:
    """Such as "v1.4.0 for ^1.2"."""
    return f"{tag} for {ref}" if tag else ref


def is_pinned(ref: str | None, commit: str | None) -> bool:
    """Whether the ref that was asked for is the commit itself."""
    return bool(ref and commit and commit.startswith(ref))


def managed_mark(managed: LockedSkill | None) -> str:
    if managed is None:
        return ""
    return PATCHED_MARK if managed.locked.patch else MANAGED_MARK


def adopt_advice(env: Env, scope: Scope, file: Path) -> tuple[str, Command]:
    fact = f"{env.shorten(file)} names skills that skillctl does not manage"
    return fact, skillctl_command("adopt", flags=[f"--{scope}"])
