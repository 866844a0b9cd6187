"""The result of `adopt`, and its question."""

from skillctl.cli.output import can_ask, confirm
from skillctl.cli.render.installing import draw_choices, draw_plan_or, print_install, result_json
from skillctl.cli.render.page import Page
from skillctl.cli.render.sync import ask_about_outside_folders
from skillctl.install.report import Action
from skillctl.operations.adopt import Adoption, AdoptQuestion
from skillctl.words import first_few


def ask_before_adopting(question: AdoptQuestion) -> None:
    target = question.result.target
    if question.outside:
        ask_about_outside_folders(question.outside)
    if question.moved and can_ask():
        copies = first_few([target.env.shorten(path) for path in question.moved])
        fact = f"{copies} would move to {target.env.shorten(target.folder)}"
        confirm(f"{fact}, which most agents read. Go on?", fact)


def print_adoption(result: Adoption, *, as_json: bool) -> None:
    page, target = Page(), result.target
    draw_plan_or(page, result, "There is nothing to adopt", dry_run=result.dry_run)
    for report in result.skills:
        for path in report.spares:
            moved = "would move" if result.dry_run else "moved"
            page.wrapped((f"{report.name} {moved} from {target.env.shorten(path.parent)}.", "dim"))
    if result.having(Action.ADOPTED, Action.INSTALLED) and not result.dry_run:
        page.advice("To bring the skills up to date", target.command("update"))
    draw_choices(page, result)
    print_install(page, result_json(result), result, as_json=as_json)
