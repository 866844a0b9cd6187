"""`show`: one skill, from what it is to what is wrong with it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any

from skillctl.agents.shared.places import Layer
from skillctl.catalog.resources import Resource
from skillctl.cli.output import error_json, print_json, print_warnings
from skillctl.cli.render import labels
from skillctl.cli.render.capabilities import draw_capabilities, licence_file_json, licence_words
from skillctl.cli.render.delivery import print_for_model
from skillctl.cli.render.list_skills import plugin_json, row_json
from skillctl.cli.render.page import Page, Span
from skillctl.cli.render.text import byte_size, cut, one_line, token_count
from skillctl.env import Env
from skillctl.operations.show import SkillDetail, SkillOrigin
from skillctl.skillfile.entries import Value
from skillctl.state.lock import patch_file
from skillctl.words import listed, plural

_LONGEST_FIELD = 300
_NO_CAPABILITIES = "Nothing found: no tools, hooks, scripts, web addresses or commands that run"
_LAYERS: dict[str, str] = {Layer.USER: "global", Layer.PROJECT: "this project"}
_TREE_LINES = 30
_TREE_DEPTH = 6


def print_detail(detail: SkillDetail, *, body: bool, as_json: bool) -> None:
    print_warnings(detail.problems)
    if as_json:
        print_json(_detail_json(detail, body=body))
    elif detail.file:
        print_for_model(detail.file.as_written)
    elif body:
        # Print the source, since rendered Markdown would hide comments that an agent reads.
        print_for_model(detail.row.skill.body)
    else:
        with Page() as page:
            draw_detail(page, detail)


def _detail_json(detail: SkillDetail, *, body: bool) -> dict[str, Any]:
    skill, base = detail.row.skill, row_json(detail.row)
    more = {
        "skipped": skill.skipped,
        "license_file": licence_file_json(detail.licence),
        "compatibility": skill.compatibility,
        "metadata": skill.metadata,
        "fields": skill.fields,
        "tokens": {**base["tokens"], "resources": detail.resource_tokens},
        "files": [
            {"path": path, "bytes": size, "executable": executable}
            for path, size, executable in detail.resources
        ],
        "capabilities": detail.capabilities._asdict(),
        "choices": {
            scope: None if choice is None else "on" if choice else "off"
            for scope, choice in detail.choices.items()
        },
        "agent_choices": [
            {"agent": key.agent, "scope": key.scope, "choice": "on" if enabled else "off"}
            for key, enabled in detail.agent_choices.items()
        ],
        "reasons": {
            agent: {"reason": reason.why, "remedy": reason.remedy}
            for agent, reason in detail.reasons.items()
        },
        "plugins": [plugin_json(agent, plugin) for agent, plugin in detail.plugins.items()],
        "origin": detail.origin and detail.origin._asdict(),
        "edits": None if detail.edits is None else asdict(detail.edits),
        "body": skill.body if body else None,
        "file": detail.file and {"path": detail.file.path, "text": detail.file.text},
    }
    return {"skill": base | more, "warnings": [error_json(problem) for problem in detail.problems]}


def draw_detail(page: Page, detail: SkillDetail) -> None:
    row = detail.row
    page.line((row.name, "bold"), ("  skipped" if row.skill.skipped else "", "red"))
    if row.description:
        page.wrapped(one_line(row.description))
    page.gap()
    page.table([[(label, "dim"), value] for label, value in _facts(detail)])
    if row.skill.data:
        _heading(page, "What it can run or reach")
        draw_capabilities(page, detail.capabilities)
        if not any(detail.capabilities):
            page.wrapped((_NO_CAPABILITIES, "dim"), lead=["  "])
        _heading(page, "Estimated tokens")
        page.table(_costs(detail), right=[1])
    _draw_agents(page, detail)
    if detail.resources:
        files = [Resource(row.skill.file_name, row.skill.size, False), *detail.resources]
        _heading(page, f"Files, {byte_size(sum(file.size for file in files))} in all")
        _draw_file_tree(page, files)
    if row.findings:
        _heading(page, "Problems")
        _draw_findings(page, detail)


def _heading(page: Page, title: str) -> None:
    page.gap()
    page.line((title, "bold"))


def _facts(detail: SkillDetail) -> Iterator[tuple[str, Span]]:
    row, shorten = detail.row, detail.env.shorten
    if not detail.origin or detail.origin.installer:
        yield "path", f"{shorten(row.path)} ({_LAYERS.get(row.scope, row.scope)})"
        if (state := labels.state_in_full(row, detail.choices_made))[0]:
            yield "state", state
    for agent, plugin in detail.plugins.items():
        parts = f"; it also has {listed(plugin.parts)}" if plugin.parts else ""
        yield "plugin", f"{labels.plugin_label(plugin)}, in {agent}{parts}"
    if origin := detail.origin:
        yield "installed from" if origin.installer else "source", _origin(detail.env, origin)
    if row.managed and row.managed.locked.is_link:
        yield "linked to", shorten(detail.real)
    if row.managed and row.managed.locked.patch:
        yield "patched", cut(", ".join(row.managed.locked.patched_paths), _LONGEST_FIELD)
        yield "patch", shorten(patch_file(detail.env, row.managed.scope, row.managed.name))
    if edits := detail.edits:
        for kind, paths in asdict(edits).items():
            if paths:
                yield f"{kind} here", (cut(", ".join(paths), _LONGEST_FIELD), "yellow")
    if row.shadowed_by:
        yield "hidden by", (shorten(row.shadowed_by), "yellow")
    for shadow in row.shadows:
        text, style = labels.shadow_label(detail.env, shadow)
        yield "other copy", (text.removeprefix("another copy: "), style)
    for key, value in row.skill.fields.items():
        is_shown_below = key == "hooks" or (key == "allowed-tools" and row.skill.allowed_tools)
        is_licence = key == "license" and detail.licence.declared
        if key not in ("name", "description") and not (is_shown_below or is_licence):
            yield cut(key, 24), cut(_flat(value), _LONGEST_FIELD)
    if any(detail.licence):
        yield "licence", cut(licence_words(detail.licence), _LONGEST_FIELD)


def _origin(env: Env, origin: SkillOrigin) -> str:
    parts = [env.shorten(origin.source)]
    if origin.path and origin.path != ".":
        parts.append(origin.path)
    is_pinned = labels.is_pinned(origin.ref, origin.commit)
    if origin.ref and not is_pinned:
        parts.append(f"at {labels.ref_with_tag(origin.ref, origin.tag)}")
    if origin.commit:
        parts.append(f"{'pinned to commit' if is_pinned else 'commit'} {origin.commit[:7]}")
    if origin.version:
        parts.append(f"version {origin.version}")
    if origin.sha256:
        parts.append(f"SHA-256 {origin.sha256[:12]}")
    if origin.installer != "skillctl":
        parts.append(f"by {origin.installer}" if origin.installer else "as the source has it")
    return ", ".join(parts)


def _flat(value: Value) -> str:
    if isinstance(value, dict) and all(isinstance(item, str) for item in value.values()):
        return one_line(", ".join(f"{key}: {item}" for key, item in value.items()))
    return one_line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _costs(detail: SkillDetail) -> list[list[Span]]:
    skill, files = detail.row.skill, detail.resources
    tiers = [
        ("in every request", skill.tokens.catalog, "its name and description"),
        ("when used", skill.tokens.body, f"the instructions in {skill.file_name}"),
    ]
    if files:
        tiers.append(("only if opened", detail.resource_tokens, plural(len(files), "other file")))
    return [[f"  {when}", token_count(tokens), (what, "dim")] for when, tokens, what in tiers]


def _draw_agents(page: Page, detail: SkillDetail) -> None:
    if detail.origin and not detail.origin.installer:
        return
    _heading(page, "Agents")
    if not detail.reasons:
        page.line(("  None was detected here; --agent ID shows what any agent would do.", "dim"))
    rows = labels.reason_rows(detail.reasons, detail.row.listed, remedies=True)
    page.table([[f"  {agent}", *cells] for agent, *cells in rows])


def _draw_findings(page: Page, detail: SkillDetail) -> None:
    for finding in detail.row.findings:
        file = finding.path.removeprefix(detail.row.skill.folder)[1:] or finding.path
        where = f"{file}:{finding.line}" if finding.line else file
        label = labels.finding_label(finding, ())
        place = (f" (rule {finding.rule}, {where})", "dim")
        page.wrapped(label, f" {finding.message}", place, lead=["  "], hang=4)
        if finding.hint:
            page.hint(finding.hint, "    ")


def _draw_file_tree(page: Page, files: Sequence[Resource]) -> None:
    """Folders are opened to the deepest level at which the tree still fits."""
    for depth in range(_TREE_DEPTH, 0, -1):
        rows = list(_branches(files, "  ", depth))
        if len(rows) <= _TREE_LINES:
            break
    page.table(rows[:_TREE_LINES], right=[1])
    if len(rows) > _TREE_LINES:
        page.line((f"  … and {len(rows) - _TREE_LINES:,} more; --json lists them all", "dim"))


def _branches(files: Sequence[Resource], indent: str, depth: int) -> Iterator[list[Span]]:
    """Rows of name, size and remark: the files of one folder, then its folders."""
    ordered = sorted(files, key=lambda file: "/" in file.path)
    groups = [(name, list(group)) for name, group in groupby(ordered, _top_name)]
    for n, (name, group) in enumerate(groups, 1):
        branch, below = ("└─ ", "   ") if n == len(groups) else ("├─ ", "│  ")
        label, size = indent + branch + name, (byte_size(sum(file.size for file in group)), "dim")
        if not name.endswith("/"):
            yield [label, size, ("executable" if group[0].executable else "", "yellow")]
        elif depth == 1:
            yield [label, size, (plural(len(group), "file"), "dim")]
        else:
            yield [label, "", ""]
            inside = [file._replace(path=file.path.removeprefix(name)) for file in group]
            yield from _branches(inside, indent + below, depth - 1)


def _top_name(file: Resource) -> str:
    """The file's own name, or that of its topmost folder with a slash."""
    return "".join(file.path.partition("/")[:2])
