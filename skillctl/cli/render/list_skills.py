"""`list`: the table, then what it leaves out and where to go next."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from skillctl.agents.shared.plugins import Plugin
from skillctl.agents.shared.verdict import Verdict
from skillctl.catalog.names import name_filter
from skillctl.cli.output import error_json, finding_json, print_json, print_warnings
from skillctl.cli.render import labels
from skillctl.cli.render.list_footer import advice, draw_problems, draw_totals
from skillctl.cli.render.page import Page, Span
from skillctl.cli.render.skill_table import draw_table
from skillctl.cli.render.text import token_count
from skillctl.operations.list_skills import ORDERS, SkillList, SkillRow, read_licences
from skillctl.shell import skillctl_command
from skillctl.state.scopes import UNSET
from skillctl.words import first_few, listed, plural

if TYPE_CHECKING:
    from skillctl.catalog.licences import Licence

_MOST_WITH_NOTES = 20
"""With more rows than this, no notes are drawn under the rows. A summary follows the table."""


def print_list(found: SkillList, order: str, *, everything: bool, as_json: bool) -> None:
    print_warnings(found.problems)
    if as_json:
        print_json(_list_json(found, order, read_licences(found)))
        return
    with Page() as page:
        _draw_list(page, found, order, everything=everything)


def _list_json(found: SkillList, order: str, licences: "Mapping[str, Licence]") -> dict[str, Any]:
    from skillctl.cli.render.capabilities import licence_file_json  # The table does not need it.

    def rows(part: Iterable[SkillRow]) -> list[dict[str, Any]]:
        return [
            row_json(row) | {"license_file": licence_file_json(licences[row.real])}
            for row in sorted(part, key=ORDERS[order])
        ]

    project = found.env.project
    return {
        "project": project and str(project),
        "agent": found.agent and found.agent.id,
        "skills": rows(found.skills),
        "skipped": rows(found.skipped),
        "shadowed": rows(found.shadowed),
        "untrusted": rows(found.untrusted),
        "unseen": rows(found.unseen),
        "packages": rows(found.packages),
        "plugins": [
            plugin_json(agent.id, record) | {"path": str(path), "skills": rows(skills)}
            for agent, path, record, skills in found.plugins
        ],
        "built_in": [row._asdict() for row in found.built_in],
        "sent_twice": [
            {"agent": agent, "names": [kept.name, spare.name], "paths": [kept.path, spare.path]}
            for agent, pairs in found.sent_twice.items()
            for kept, spare, _ in pairs
        ],
        "withheld": sorted(row.name for row in found.skills if row.withheld),
        "missing": [
            {"name": managed.name, "path": managed.path, "scope": managed.scope}
            for managed in found.missing
        ],
        "described": found.described,
        "to_adopt": [str(file) for _, file in found.to_adopt],
        "totals": {agent: cost and cost.tokens for agent, cost in found.totals.items()},
        "findings": [finding_json(finding) for finding in found.findings],
        "warnings": [error_json(problem) for problem in found.problems],
    }


def row_json(row: SkillRow) -> dict[str, Any]:
    skill, locked = row.skill, row.managed and row.managed.locked
    return {
        "name": row.name,
        "description": row.description,
        "path": row.path,
        "scope": row.scope,
        "managed": row.managed is not None,
        "patched": bool(locked and locked.patch),
        "linked": bool(locked and locked.is_link),
        "source": locked and locked.source,
        "ref": locked and locked.ref,
        "commit": locked and locked.commit,
        "license": skill.license,
        **labels.installed_for_json(row.installed_for),
        "bytes": skill.size,
        "allowed_tools": skill.allowed_tools,
        "tokens": skill.tokens._asdict(),
        "state": (row.state or UNSET)._asdict(),
        "agent_states": {agent: state._asdict() for agent, state in row.agent_states.items()},
        "shadows": [shadow.path for shadow in row.shadows],
        "shadowed_by": row.shadowed_by,
        "agents": row.agents,
        "listed": row.listed,
        "findings": [finding_json(finding) for finding in row.findings],
    }


def plugin_json(agent: str, plugin: Plugin | None) -> dict[str, Any]:
    """A plugin's JSON. None stands for a plugin of which only the skills are known."""
    return {
        "agent": agent,
        "id": plugin and plugin.id,
        "name": plugin and plugin.name,
        "version": plugin and plugin.version,
        "path": plugin and str(plugin.root),
        "enabled": plugin.enabled if plugin else True,
        "parts": plugin and plugin.parts,
        "start_hook": plugin and plugin.has_start_hook,
        "error": error_json(plugin.fault) if plugin and plugin.fault else None,
    }


def _draw_list(page: Page, found: SkillList, order: str, *, everything: bool) -> None:
    rows = list(found.usable())
    if everything:
        rows += [*found.shadowed, *found.skipped, *found.untrusted]
    notes = everything or len(rows) <= _MOST_WITH_NOTES
    if rows:
        draw_table(page, found, rows, order, notes=notes)
    elif found.pattern:
        if not (everything and found.built_in):
            _draw_no_match(page, found)
    elif any(found.outside_catalog.values()):
        page.line(("No skills found in the usual folders.", "bold"))
    else:
        _draw_empty(page, found, everything=everything)
    page.gap()
    if everything:
        _draw_built_in(page, found)
        _draw_disabled_plugins(page, found)
    draw_problems(page, found, everything=everything, notes=notes)
    if rows:
        draw_totals(page, found)
    if hooks := labels.start_hooks_label(found):
        page.wrapped(hooks, hang=2)
    if not everything:
        _draw_left_out(page, found, notes=notes)
    for fact, command in advice(found):
        page.advice(fact, command)
    while page.lines and not page.lines[-1]:
        page.lines.pop()


def _draw_left_out(page: Page, found: SkillList, *, notes: bool) -> None:
    left_out = [plural(len(found.built_in), "built-in skill")] if found.built_in else []
    if found.shadowed and not notes:
        differing = [row.name for row in found.skills if not all(c.identical for c in row.shadows)]
        which = f"those of {first_few(differing, most=3)} differ" if differing else "all identical"
        left_out.append(f"{plural(len(found.shadowed), 'more copy', 'more copies')} ({which})")
    if left_out:
        page.wrapped((f"--all also shows {listed(left_out)}", "dim"), hang=2)


def _draw_built_in(page: Page, found: SkillList) -> None:
    if not (found.agent and found.built_in):
        return
    cells: list[list[Span]] = [
        [(f"  {name}", "bold"), token_count(tokens), labels.verdict_label(verdict)]
        for name, verdict, tokens in sorted(found.built_in, key=lambda row: -row.tokens)
    ]
    titles = ("  Built-in skill", "Tokens in every request", f"In {found.agent.id}")
    page.table(cells, titles=titles, right=[1])
    tokens = token_count(sum(row.tokens for row in found.built_in if row.verdict is Verdict.ON))
    fact = f"Those that are on add {tokens} tokens, which the total leaves out."
    page.wrapped((fact, "dim"))
    page.gap()


def _draw_disabled_plugins(page: Page, found: SkillList) -> None:
    wanted = name_filter(found.pattern)
    for agent, _, record, _ in found.plugins:
        if record and not record.enabled and wanted(record.name):
            page.wrapped(("off", "yellow"), f" plugin {record.id}, in {agent.id}", hang=2)
    page.gap()


def _draw_no_match(page: Page, found: SkillList) -> None:
    page.wrapped(f"No skill's name matches {found.pattern}.")
    if names := found.described:
        fact = f"It is in the description of {first_few(names)}"
        page.advice(fact, skillctl_command("show", names[0]))


def _draw_empty(page: Page, found: SkillList, *, everything: bool) -> None:
    env, agent = found.env, found.agent
    where = "this project or your home folder" if env.project else "your home folder"
    none = f"No {'usable ' if found.skipped else ''}skills found in {where}."
    page.wrapped((f"{agent.id} loads no skills." if agent else none, "bold"))
    page.gap()
    if everything:
        page.line("Looked for NAME/SKILL.md in:")
        folders = dict.fromkeys(map(env.shorten, found.looked_in))
        page.wrapped(("  ".join(folders), "dim"), lead=["  "])
    elif not (found.missing or found.untrusted or found.skipped):
        scope = ["--project"] if env.project else []
        own_view = ["--agent", agent.id] if agent else []
        steps = {
            "Find one": skillctl_command("search", "WORDS", flags=["--online"]),
            "Install one": skillctl_command("add", "OWNER/REPO", flags=scope),
            "Write your own": skillctl_command("new", "NAME"),
            "See where it looked": skillctl_command("list", flags=[*own_view, "--all"]),
        }
        page.table([[f"  {step}", (command, "cyan")] for step, command in steps.items()])
