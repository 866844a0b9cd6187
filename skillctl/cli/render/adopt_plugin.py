"""The result of `adopt --plugin`, and its question."""

import sys
from collections.abc import Iterator
from typing import Any

from skillctl.cli.output import confirm
from skillctl.cli.render.installing import (
    choices_json,
    draw_choices,
    draw_remarks,
    draw_side_effects,
    origin,
    plan_json,
    print_install,
)
from skillctl.cli.render.page import Page
from skillctl.operations.adopt_plugin import PluginAdoption
from skillctl.shell import skillctl_command
from skillctl.words import first_few, listed, plural

_MOST_NAMES = 20


def ask_to_adopt(result: PluginAdoption) -> None:
    name, costs = result.held[0].plugin.name, list(_costs(result))
    with Page(sys.stderr) as page:
        for cost in costs:
            page.wrapped(cost, hang=2)
    question = f"Install the skills of {name}, and turn the plugin off?"
    confirm(question, f"adopting the plugin {name} needs your consent")


def print_plugin_adoption(result: PluginAdoption, *, as_json: bool) -> None:
    page, env = Page(), result.target.env
    names, plugin = [report.name for report in result.skills], result.held[0].plugin
    if names:
        verb = "Would install" if result.dry_run else "Installed"
        fact = f"{verb} {plural(len(names), 'skill')} of the plugin {plugin.name}"
        page.wrapped((fact, "bold"), f" in {env.shorten(result.target.folder)}")
        entries = (report.after for report in result.skills if report.after)
        for source in dict.fromkeys(
            origin(env, entry.source, entry.ref, entry.commit) for entry in entries
        ):
            page.wrapped((f"from {source}", "dim"))
        page.wrapped(first_few(names, _MOST_NAMES), lead=["  "])
    else:
        page.wrapped((f"Every skill of the plugin {plugin.name} is installed already.", "bold"))
    for report in result.skills:
        draw_remarks(page, env, report, "  ")
    draw_side_effects(page, result, dry_run=result.dry_run)
    draw_choices(page, result)
    page.gap()
    for cost in _costs(result):
        page.wrapped((cost, "yellow"), hang=2)
    if names and not result.dry_run:
        page.advice("Each skill can now be turned off by itself", skillctl_command("off", "NAME"))
    print_install(page, _adoption_json(result), result, as_json=as_json)


def _costs(result: PluginAdoption) -> Iterator[str]:
    for each in result.held:
        if each.parts:
            yield f"{each.agent.title} loses the plugin's {listed(each.parts)}."
    yield from result.side_effects


def _adoption_json(result: PluginAdoption) -> dict[str, Any]:
    plugins = [
        {
            "agent": each.agent.id,
            "id": each.plugin.id,
            "version": each.plugin.version,
            "lost": each.parts,
        }
        for each in result.held
    ]
    return {
        **plan_json(result),
        "plugins": plugins,
        "side_effects": list(result.side_effects),
        "choices": choices_json(result),
    }
