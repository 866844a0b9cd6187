"""A new skill, as text and as JSON."""

import os
from typing import Any

from skillctl.agents.shared.verdict import Verdict
from skillctl.cli.render.installing import draw_links, link_json
from skillctl.cli.render.page import Page
from skillctl.cli.render.steps import print_change
from skillctl.install.report import (
    LinkStatus,
)
from skillctl.operations.new import NewSkill
from skillctl.shell import Hint, skillctl_command
from skillctl.skillfile.template import unwritten_parts
from skillctl.words import listed


def print_new_skill(new: NewSkill, *, as_json: bool) -> None:
    print_change(_page(new), _json(new), new.plan, new.errors, dry_run=new.dry_run, as_json=as_json)


def _page(new: NewSkill) -> Page:
    page, env = Page(), new.env
    verb = "Would create" if new.dry_run else "Created"
    page.line((verb, "green"), f" {env.shorten(new.skill.origin)}")
    draw_links(page, env, new.links, dry_run=new.dry_run)
    if offered := [agent for agent, reason in new.reasons.items() if reason.verdict is Verdict.ON]:
        page.wrapped(f"{'It would be' if new.dry_run else 'It is'} on for {listed(offered)}.")
    for warning in _warnings(new):
        page.wrapped(warning, lead=[("warning: ", "yellow")], hang=2)
    if not new.dry_run:
        folder = env.shorten(new.skill.folder)
        unwritten = listed(unwritten_parts(new.skill))
        page.gap()
        page.advice(f"Write its {unwritten}, then", skillctl_command("doctor", folder))
        if any(link.status is LinkStatus.COPIED for link in new.links):
            sync = skillctl_command("sync", flags=[f"--{new.scope}"])
            page.advice("To refresh its copy after each edit", sync)
        if new.scope is None:
            path = folder if folder.startswith(("~", ".")) else os.path.join(".", folder)
            flags = ["--link", "--project"] if new.env.repo and new.env.project else ["--link"]
            page.advice("To try it as you write", skillctl_command("add", path, flags=flags))
    return page


def _warnings(new: NewSkill) -> list[str]:
    shorten = new.env.shorten
    warnings = [f"{shorten(link.path)}: {link.reason}" for link in new.links if link.reason]
    warnings += (f"another skill has this name: {shorten(path)}" for path in new.same_name)
    for agent, (verdict, why, remedy) in new.reasons.items():
        if verdict is not Verdict.ON:
            warnings.append(Hint(f"{agent}: {why}; ", remedy) if remedy else f"{agent}: {why}")
    return warnings


def _json(new: NewSkill) -> dict[str, Any]:
    return {
        "name": new.skill.name,
        "description": new.skill.description,
        "path": new.skill.folder,
        "scope": new.scope,
        "dry_run": new.dry_run,
        "links": [link_json(link) for link in new.links],
        "agents": {agent: reason.verdict for agent, reason in new.reasons.items()},
        "warnings": _warnings(new),
    }
