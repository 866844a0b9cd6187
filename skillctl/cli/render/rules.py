"""The rules' manuals."""

from typing import Any

from skillctl.cli.output import print_json
from skillctl.cli.render.page import Page
from skillctl.cli.render.text import SEVERITY_STYLES, one_line
from skillctl.doctor.rule import Rule
from skillctl.doctor.rules import all_rules, find_rule, rule_groups
from skillctl.shell import skillctl_command


def print_manual(typed: str, *, as_json: bool) -> None:
    rule = find_rule(typed)
    if as_json:
        print_json({"rule": _rule_json(rule)})
        return
    with Page() as page:
        page.line((rule.id, "bold"), " (", (rule.severity, SEVERITY_STYLES[rule.severity]), ")")
        for paragraph in rule.manual.split("\n\n"):
            page.gap()
            if paragraph.startswith("    "):
                for line in paragraph.split("\n"):
                    page.line((line, "cyan"))
            else:
                page.wrapped(one_line(paragraph))
        if rule.fix:
            page.gap()
            page.wrapped(("--fix", "green"), f" {rule.fix}.")


def print_rules(*, as_json: bool) -> None:
    if as_json:
        print_json({"rules": [_rule_json(rule) for rule in all_rules().values()]})
        return
    size = max(map(len, all_rules()))
    with Page() as page:
        for title, rules in rule_groups().items():
            page.line((title, "bold"))
            for rule in rules:
                severity = rule.severity.ljust(9), SEVERITY_STYLES[rule.severity]
                fix = " [fix]" if rule.fix else "", "green"
                page.wrapped(rule.summary, fix, lead=[f"  {rule.id:{size}}  ", severity])
            page.gap()
        page.wrapped(
            skillctl_command("doctor", flags=["--explain", "RULE"]), " prints a rule's manual."
        )


def _rule_json(rule: Rule[Any]) -> dict[str, Any]:
    return {
        "id": rule.id,
        "severity": rule.severity,
        "summary": rule.summary,
        "manual": rule.manual,
        "fix": rule.fix or None,
    }
