"""How states, verdicts and findings are spelled, wherever a skill is shown."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from skillctl.agents.shared.places import Layer
from skillctl.agents.shared.plugins import Plugin
from skillctl.agents.shared.profile import Listing
from skillctl.agents.shared.verdict import ENABLED, OFFERED, Reason, Setting, Verdict
from skillctl.catalog.budget import Listed, ListingCost
from skillctl.cli.render.page import Span, Styled
from skillctl.cli.render.text import SEVERITY_STYLES, token_count
from skillctl.env import Env
from skillctl.operations.list_skills import ShadowedCopy, SkillList, SkillRow
from skillctl.shell import Command, Hint, commands_in, skillctl_command
from skillctl.skillfile.finding import Finding, Severity
from skillctl.skillfile.tokens import estimate_tokens
from skillctl.state.lock import EVERY_AGENT, ForAgents
from skillctl.state.scopes import ChoiceKey, Scope, State
from skillctl.words import first_few, listed, plural

NOBODY = "–"
TOOLS = "asks to use without your approval"
"""What `allowed-tools` means."""
_MOST_REASONS = 6
_MOST_FORMATS = 4
_TIDY_DOES = "(moves it to .agents/skills, and links it for agents that look elsewhere)"

_VERDICTS = {
    Verdict.ON: ("on", "green"),
    Verdict.CONDITIONAL: ("only on a condition", "cyan"),
    Verdict.MANUAL: ("only when you name it", "cyan"),
    Verdict.OFF: ("off", "yellow"),
    Verdict.AMBIGUOUS: ("this copy or another", "yellow"),
    Verdict.SHADOWED: ("hidden", "yellow"),
    Verdict.SKIPPED: ("skipped", "red"),
    Verdict.UNTRUSTED: ("not trusted", "yellow"),
    Verdict.UNSEEN: ("cannot find it", "dim"),
}
_LISTED = {
    Listed.SHORTENED: "with its description cut short",
    Listed.NAME_ONLY: "listed by name only",
    Listed.DROPPED: "but left out for lack of room",
    Listed.UNKNOWN: "but perhaps cut for lack of room",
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


def choice_words(enabled: bool, scope: Scope, agent: str | None = None) -> str:
    """A choice in words, such as "turned off for codex in this project"."""
    whom = f" for {agent}" if agent else ""
    return f"turned {'on' if enabled else 'off'}{whom} {scope.where}"


def state_label(state: State | None) -> Styled:
    """A state in words; empty for a skill that nobody has turned on or off."""
    if state is None:
        return "not known if it is off", "red"
    if state.scope is None:
        return "", ""
    return choice_words(state.enabled, state.scope), "green" if state.enabled else "yellow"


def installed_for_json(agents: ForAgents) -> dict[str, list[str] | None]:
    only = None if agents.only is None else list(agents.only)
    return {"only_agents": only, "without_agents": list(agents.without)}


def state_for_agents(row: SkillRow) -> Styled:
    """The state, and the agents' own where they differ: "turned off globally; on for codex"."""
    label, style = state_label(row.state)
    agents: dict[bool, list[str]] = {}
    for agent, state in row.agent_states.items():
        if state != row.state:
            agents.setdefault(state.enabled, []).append(agent)
    own = [f"{'on' if is_on else 'off'} for {', '.join(ids)}" for is_on, ids in agents.items()]
    if row.installed_for != EVERY_AGENT:
        own.append(f"installed for {row.installed_for}")
    return "; ".join(filter(None, (label, *own))), style or ("yellow" if False in agents else "")


def state_in_full(row: SkillRow, made: Mapping[ChoiceKey, bool]) -> Styled:
    """Each choice that was made about a skill, and its limit. Empty if there is neither."""
    if row.state is None:
        return state_label(None)
    facts = []
    for key, enabled in made.items():
        deciding = row.agent_states.get(key.agent) if key.agent else row.state
        is_overridden = deciding != State(enabled, key.scope)
        remark = " (not in effect)" if is_overridden else ""
        facts.append((is_overridden, choice_words(enabled, key.scope, key.agent) + remark))
    words = [fact for _, fact in sorted(facts)]
    if row.withheld:
        words.append("it cannot be on until this project is trusted")
    if row.installed_for != EVERY_AGENT:
        words.append(f"installed for {row.installed_for}")
    return "; ".join(words), state_for_agents(row)[1]


def verdict_label(verdict: Verdict) -> Styled:
    return _VERDICTS[verdict]


def label_before_reason(verdict: Verdict) -> Styled:
    """The reason that follows says who does not trust what."""
    return ("not loaded", "yellow") if verdict is Verdict.UNTRUSTED else _VERDICTS[verdict]


def why_words(why: str) -> str:
    return f"set by {why}" if isinstance(why, Setting) else why


def loaded_by(
    verdicts: Mapping[str, Verdict], other_copy: Collection[str] = (), *, brief: bool = False
) -> str:
    """The agents that load a copy. `brief` names the exceptions, or counts, if that is shorter."""

    def having(verdict: Verdict) -> list[str]:
        return [agent for agent in verdicts if verdicts[agent] is verdict]

    groups = [(having(Verdict.ON), "")]
    groups += (
        (having(verdict), f" ({_VERDICTS[verdict][0]})")
        for verdict in (Verdict.AMBIGUOUS, Verdict.CONDITIONAL, Verdict.MANUAL)
    )
    groups.append((list(other_copy), f" load{'s' * (len(other_copy) == 1)} another copy"))
    parts = [_agents(ids, verdicts, brief=brief) + how for ids, how in groups if ids]
    is_unseen = set(verdicts.values()) == {Verdict.UNSEEN}
    return "; ".join(parts) or ("no agent looks here" if is_unseen else "no agent")


def _agents(ids: Sequence[str], every: Collection[str], *, brief: bool) -> str:
    names = ", ".join(ids)
    if not brief or len(ids) < 3:
        return names
    others = [agent for agent in every if agent not in ids]
    if len(others) < 2:
        return f"all but {others[0]}" if others else f"all {len(ids)} agents"
    return names if len(ids) == 3 else f"{len(ids)} of {len(every)} agents"


def who_loads(row: SkillRow, *, brief: bool) -> Styled:
    """The agents that load a skill, and what the user has turned on or off."""
    state, style = state_for_agents(row)
    # Loading an identical copy is as good as loading this one.
    verdicts = dict(row.agents) | {
        agent: Verdict.ON
        for agent in row.other_copy
        if any(copy.identical and copy.agents[agent] in OFFERED for copy in row.shadows)
    }
    other_copy = [agent for agent in row.other_copy if verdicts[agent] is not Verdict.ON]
    if row.is_off:
        still_on = [
            agent
            for agent, verdict in verdicts.items()
            if (verdict in ENABLED or agent in other_copy) and agent not in row.agent_states
        ]
        exceptions = still_on and f"; still on in {_agents(still_on, verdicts, brief=brief)}"
        return state + (exceptions or ""), style
    for agent, verdict in verdicts.items():
        # Some agents' setting for "off" still lets a person name the skill.
        if verdict is Verdict.MANUAL and row.is_off_for(agent):
            verdicts[agent] = Verdict.OFF
    loaders = loaded_by(verdicts, other_copy, brief=brief) if verdicts else ""
    return "; ".join(filter(None, (loaders, state))), style


def verdict_with_cut(row: SkillRow, agent: str) -> Styled:
    """One agent's verdict, and what its budget leaves of the skill."""
    label, style = verdict_label(row.agents[agent])
    cut = _LISTED.get(row.listed.get(agent, Listed.FULL))
    return (f"{label}, {cut}", "yellow") if cut else (label, style)


def count_label(rows: Sequence[SkillRow]) -> str:
    off = sum(row.is_off for row in rows)
    in_plugins = sum(row.scope == Layer.PLUGIN for row in rows)
    counts = {"from plugins": in_plugins, "turned off": off}
    return plural(len(rows), "skill") + "".join(
        f", {n:,} {label}" for label, n in counts.items() if n
    )


def plugin_label(plugin: Plugin) -> str:
    return f"{plugin.id} {plugin.version}" if plugin.version else plugin.id


def plugin_headings(found: SkillList) -> dict[str, str]:
    """The heading for each plugin's name.

    Agents may have it from different marketplaces or versions.
    """
    by_name: dict[str, dict[str, None]] = {}
    for record in (plugin.record for plugin in found.plugins if plugin.skills):
        if record:
            by_name.setdefault(record.name, {})[plugin_label(record)] = None
    return {name: f"plugin {listed(list(spellings))}" for name, spellings in by_name.items()}


def start_hooks_label(found: SkillList) -> str:
    """What the totals leave out; empty if no plugin has a start hook."""
    records = (plugin.record for plugin in found.plugins)
    names = list(
        dict.fromkeys(
            plugin.name for plugin in records if plugin and plugin.enabled and plugin.has_start_hook
        )
    )
    if not names:
        return ""
    hooks = "hooks of the plugins" if names[1:] else "hook of the plugin"
    return f"Not counted: any text from the start {hooks} {first_few(names)}"


def totals_label(totals: Mapping[str, ListingCost | None]) -> str:
    """Each total that is known; empty if none is."""
    known = [f"{id_} {token_count(cost.tokens)}" for id_, cost in totals.items() if cost]
    return f"Estimated tokens in every request: {', '.join(known)}" if known else ""


def why_totals_differ(totals: Mapping[str, ListingCost | None]) -> str:
    """Why the agents' totals are not sums of the skills' own figures; empty if none is known."""
    formats = [
        f"{agent} {_format_words(cost.listing)}"
        for agent, cost in totals.items()
        if cost and cost.entries
    ]
    if len(formats) > _MOST_FORMATS:
        formats = ["each agent has its own format, and some cut or leave out descriptions"]
    return f"Not the sum of the rows: {'; '.join(formats)}" if formats else ""


def _format_words(listing: Listing) -> str:
    """What most sets an agent's listing apart from a plain line of name and description."""
    has_paths = "{path}" in listing.entry or "{below}" in listing.entry
    if "{description}" not in listing.entry:
        return f"sends names{' and paths' * has_paths} only"
    extras = {"XML markup": "</" in listing.entry, "paths": has_paths}
    if added := [extra for extra, is_sent in extras.items() if is_sent]:
        return f"adds {listed(added)}"
    if listing.count_tokens is not estimate_tokens:
        return "counts tokens its own way"
    most = listing.description_chars
    return f"cuts descriptions at {most:,} characters" if most else "has its own format"


def past_budget(cost: ListingCost) -> str:
    """How far a listing is past its budget, and what that does to its skills."""
    used = f"past its budget for skills ({cost.demand})"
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
        why = why_words(reason.why) + _PAST_BUDGET.get(listed.get(agent), "")
        apart = agent if len(reasons) <= _MOST_REASONS else None
        remedy = reason.remedy if remedies else None
        groups.setdefault((Reason(reason.verdict, why, remedy), apart), []).append(agent)
    said: set[str | None] = {None}
    for ((verdict, why, remedy), _), (first, *others) in groups.items():
        likewise = f"; likewise {', '.join(others)}" if others else ""
        yield [first, label_before_reason(verdict), why + likewise]
        if remedy not in said:
            said.add(remedy)
            yield ["", "", (Hint("hint: ", remedy or ""), "dim")]
            if any(command.words[:2] == ("skillctl", "tidy") for command in commands_in(remedy)):
                yield ["", "", (_TIDY_DOES, "dim")]


def shadow_label(env: Env, shadow: ShadowedCopy) -> Styled:
    """The line about a losing copy. It is not called hidden if an agent still loads it."""
    path, likeness = env.shorten(shadow.path), "identical" if shadow.identical else "differs"
    style = "dim" if shadow.identical else "yellow"
    if loaders := [id_ for id_, verdict in shadow.agents.items() if verdict in ENABLED]:
        return f"another copy: {path} ({likeness}; loaded by {', '.join(loaders)})", style
    return f"hides the copy in {path} ({likeness})", style


def finding_label(finding: Finding, agents: Collection[str]) -> Styled:
    """The label before a finding: the `agents` that skip the skill for it, else its severity."""
    style = SEVERITY_STYLES[finding.severity].removeprefix("bold ")
    skippers = [id_ for id_ in finding.agents if id_ in agents]
    if skippers and finding.flaws:
        return f"{listed(skippers)} {'skips' if len(skippers) == 1 else 'skip'} it:", style
    return f"{finding.severity}:", style


def counted_findings(row: SkillRow) -> Iterator[tuple[Finding, Styled, str]]:
    """The errors and warnings that matter here, one for each rule, with its label and text."""
    serious = (finding for finding in row.findings_here() if finding.severity is not Severity.NOTE)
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
    """A ref with the tag that it gave, such as "v1.4.0 for ^1.2"."""
    return f"{tag} for {ref}" if tag else ref


def is_pinned(ref: str | None, commit: str | None) -> bool:
    """Whether the ref that was asked for is the commit itself."""
    return bool(ref and commit and commit.startswith(ref))


def adopt_advice(env: Env, scope: Scope, file: Path) -> tuple[str, Command]:
    fact = f"{env.shorten(file)} names skills from another installer"
    return fact, skillctl_command("adopt", flags=[f"--{scope}"])
