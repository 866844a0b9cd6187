"""`doctor`'s findings for a code host: as GitHub annotations or as SARIF."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from textwrap import shorten
from typing import Any
from urllib.parse import quote

from skillctl import __version__, fs
from skillctl.cli.render.hints import spelled
from skillctl.cli.render.text import defuse, safe
from skillctl.doctor.rule import Rule
from skillctl.doctor.rules import all_rules
from skillctl.env import Env
from skillctl.operations.doctor import DoctorReport
from skillctl.skillfile.finding import Finding
from skillctl.words import listed

_GITHUB_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_SARIF_DESCRIPTION_CHARS = 1000  # GitHub requires the field, and limits it.
_SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def print_annotations(findings: Iterable[Finding], env: Env) -> None:
    for finding in findings:
        properties = {
            "file": _path_in_repository(finding.path, env) or finding.path,
            "line": finding.line,
            "col": finding.column,
            "title": f"skillctl ({finding.rule})",
        }
        place = ",".join(
            f"{key}={_github_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}"
            for key, value in properties.items()
            if value
        )
        message = "%0A".join(map(_github_escape, _message_lines(finding)))
        sys.stdout.write(f"::{_GITHUB_COMMANDS[finding.severity]} {place}::{message}\n")


def _github_escape(text: str) -> str:
    return defuse(safe(text)).replace("%", "%25")


def report_sarif(report: DoctorReport, findings: Iterable[Finding]) -> dict[str, Any]:
    rules = [_sarif_rule(rule) for rule in all_rules().values()]
    run = {
        "tool": {"driver": {"name": "skillctl", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_sarif_result(finding, report.env) for finding in findings],
    }
    if report.base:
        run["properties"] = {"base": report.base._asdict()}
    return {"version": "2.1.0", "$schema": _SARIF_SCHEMA, "runs": [run]}


def _sarif_rule(rule: Rule[Any]) -> dict[str, Any]:
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": shorten(rule.manual, _SARIF_DESCRIPTION_CHARS)},
        "help": {"text": rule.manual, "markdown": rule.manual},
        "defaultConfiguration": {"level": rule.severity},
    }


def _sarif_result(finding: Finding, env: Env) -> dict[str, Any]:
    relative = _path_in_repository(finding.path, env)
    uri = quote(os.fsencode(relative)) if relative else Path(finding.path).as_uri()
    region = {"startLine": finding.line or 1, "startColumn": finding.column or 1}
    # In a SARIF message, [text](target) is a link.
    text = "\n".join(map(safe, _message_lines(finding))).replace("](", "\\](")
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(all_rules()).index(finding.rule),
        "level": finding.severity,
        "message": {"text": text},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
        "partialFingerprints": {"skillctl/v1": finding.key},
        "properties": {"agents": finding.agents, "fixable": finding.fixable},
    }


def _message_lines(finding: Finding) -> list[str]:
    """The lines of a finding, for formats that have one field for them all."""
    lines = [finding.message]
    if finding.agents:
        lines.append(f"{all_rules()[finding.rule].effect}: {listed(finding.agents)}")
    return [*lines, f"hint: {spelled(finding.hint)}"] if finding.hint else lines


def _path_in_repository(path: str, env: Env) -> str | None:
    """A path from the repository's root, as code hosts want it; None if it lies outside."""
    root = env.repo or env.cwd
    folder, name = os.path.split(path)
    # Git knows a file by its real place, not by a linked folder that leads to it.
    for candidate in (fs.real_path(folder) / name, Path(path)):
        if candidate.is_relative_to(root):
            return candidate.relative_to(root).as_posix()
    return None
