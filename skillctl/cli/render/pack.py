"""Packed skills, as text and as JSON."""

from collections import defaultdict
from typing import Any

from skillctl.cli.output import error_json, print_warnings
from skillctl.cli.render.page import Page
from skillctl.cli.render.steps import print_change
from skillctl.cli.render.text import byte_size
from skillctl.operations.pack import PackedSkill, PackResult
from skillctl.words import first_few, listed, plural


def print_packed(result: PackResult, *, as_json: bool) -> None:
    print_warnings(warning for packed in result.skills for warning in packed.warnings)
    page = Page()
    for packed in result.skills:
        _draw(page, result, packed)
    print_change(
        page, _json(result), result.plan, result.errors, dry_run=result.dry_run, as_json=as_json
    )


def _draw(page: Page, result: PackResult, packed: PackedSkill) -> None:
    verb = "Would write" if result.dry_run else "Wrote"
    amount = f"{plural(len(packed.files), 'file')}, {byte_size(packed.size)}"
    page.wrapped((verb, "green"), f" {result.env.shorten(packed.output)}: {amount}", hang=2)
    by_reason = defaultdict(list)
    for path, reason in packed.left_out:
        by_reason[reason].append(path)
    for reason, paths in by_reason.items():
        page.wrapped(f"Left out {first_few(paths)}", (f" ({reason})", "dim"), hang=2)
    for service, why in packed.exceeded.items():
        if why:
            page.wrapped((f"{service} may refuse it: {'; '.join(why)}", "yellow"), lead=["  "])
    fitting = [service for service, why in packed.exceeded.items() if not why]
    if fitting and len(result.skills) == 1:
        page.wrapped(f"It is within the upload limits of {listed(fitting)}.")


def _json(result: PackResult) -> dict[str, Any]:
    """The JSON. With a single skill, that skill's keys are at the top level too."""
    skills = list(map(_skill_json, result.skills))
    warnings = [warning for skill in skills for warning in skill["warnings"]]
    single = skills[0] if len(skills) == 1 else {}
    return {**single, "skills": skills, "dry_run": result.dry_run, "warnings": warnings}


def _skill_json(packed: PackedSkill) -> dict[str, Any]:
    return {
        "name": packed.name,
        "path": packed.folder,
        "output": str(packed.output),
        "size": packed.size,
        "sha256": packed.sha256,
        "files": packed.files,
        "left_out": [{"file": path, "reason": reason} for path, reason in packed.left_out],
        "services": [{"name": name, "exceeded": why} for name, why in packed.exceeded.items()],
        "warnings": [error_json(warning) for warning in packed.warnings],
    }
