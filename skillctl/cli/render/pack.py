"""A packed skill, as text and as JSON."""

from collections import defaultdict
from typing import Any

from skillctl.cli.output import error_json, print_warnings
from skillctl.cli.render.page import Page
from skillctl.cli.render.steps import print_change
from skillctl.cli.render.text import byte_size
from skillctl.operations.pack import PackedSkill
from skillctl.words import first_few, plural


def print_packed(packed: PackedSkill, *, as_json: bool) -> None:
    print_warnings(packed.warnings)
    print_change(_page(packed), _json(packed), packed.plan, dry_run=packed.dry_run, as_json=as_json)


def _page(packed: PackedSkill) -> Page:
    page = Page()
    verb = "Would write" if packed.dry_run else "Wrote"
    amount = f"{plural(len(packed.files), 'file')}, {byte_size(packed.size)}"
    page.wrapped((verb, "green"), f" {packed.env.shorten(packed.output)}: {amount}", hang=2)
    by_reason = defaultdict(list)
    for path, reason in packed.left_out:
        by_reason[reason].append(path)
    for reason, paths in by_reason.items():
        page.wrapped(f"Left out {first_few(paths)}", (f" ({reason})", "dim"), hang=2)
    page.gap()
    page.table(
        [
            [
                service,
                (f"may refuse it: {'; '.join(why)}", "yellow") if why else "within its limits",
            ]
            for service, why in packed.exceeded.items()
        ]
    )
    return page


def _json(packed: PackedSkill) -> dict[str, Any]:
    return {
        "name": packed.name,
        "path": packed.folder,
        "output": str(packed.output),
        "size": packed.size,
        "sha256": packed.sha256,
        "dry_run": packed.dry_run,
        "files": packed.files,
        "left_out": [{"file": path, "reason": reason} for path, reason in packed.left_out],
        "services": [{"name": name, "exceeded": why} for name, why in packed.exceeded.items()],
        "warnings": [error_json(warning) for warning in packed.warnings],
    }
