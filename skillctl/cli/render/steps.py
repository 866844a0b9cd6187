"""A plan's steps as text and as JSON, and how every changing command ends."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from skillctl.changes.apply import changes_many
from skillctl.changes.steps import (
    ChoiceStep,
    FileStep,
    InTrash,
    Link,
    LockStep,
    ModeStep,
    Placed,
    PlaceStep,
    Plan,
    SettingsStep,
    Step,
    TrustStep,
    skills_of,
    visible,
)
from skillctl.cli.output import confirm, print_result
from skillctl.cli.render.page import Page
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.shell import Hint, skillctl_command
from skillctl.words import first_few, plural

_TRASHED = "; what is there goes to the trash"
_CHOICES = {True: "on", False: "off", None: None}


def print_change(
    page: Page,
    data: Mapping[str, Any],
    plan: Plan,
    errors: Sequence[SkillctlError] = (),
    *,
    dry_run: bool,
    as_json: bool,
) -> None:
    """End a changing command. Its JSON gets the steps, and a large change mentions `undo`."""
    if not as_json and not dry_run:
        mention_undo(page, plan)
    steps = steps_json(plan.steps) if as_json else []
    print_result(page, {**data, "steps": steps}, errors, as_json=as_json)


def mention_undo(page: Page, plan: Plan) -> None:
    if changes_many(plan) and not plan.undoes:
        page.wrapped((Hint(skillctl_command("undo"), " takes all of this back."), "dim"))


def ask_about_many(plan: Plan) -> None:
    """What would happen to each skill, in a few lines, and the question."""
    actions: dict[str, tuple[int, str]] = {}
    for step in plan.steps:
        for name in skills_of([step]):
            actions[name] = min(action := _ranked_action(step), actions.get(name, action))
    groups: dict[str, list[str]] = {}
    for name, (_, words) in sorted(actions.items(), key=lambda item: (item[1], item[0])):
        groups.setdefault(words, []).append(name)
    with Page() as page:
        page.line(("This would", "bold"))
        for words, names in groups.items():
            fact = words.format(plural(len(names), "skill"))
            page.wrapped((f"{fact}:", "yellow"), f" {first_few(names)}", lead=["  "], hang=4)
    count = plural(len(actions), "skill")
    confirm("Go on?", f"changing {count} needs your consent")


def _ranked_action(step: Step) -> tuple[int, str]:
    """A rank, and what a step does with `{}` for a count.

    A skill is described by its lowest rank.
    """
    if isinstance(step, PlaceStep) and not step.is_extra:
        if step.after is None:
            return 0, "remove {}"
        return (1, "replace {}") if step.before else (2, "install {}")
    if isinstance(step, ChoiceStep):
        choice = _CHOICES[step.after]
        return (3, f"turn {choice} {{}}") if choice else (4, "reset {}")
    if isinstance(step, FileStep | ModeStep):
        return 5, "change files of {}"
    if isinstance(step, LockStep):
        return 6, "change the lock file for {}"
    return 7, "change the agents' links or settings for {}"


def draw_steps(page: Page, env: Env, steps: Sequence[Step]) -> None:
    """A row for each kind of step in each file or folder."""
    groups: dict[tuple[str, str], list[str]] = {}
    for step in visible(steps):
        where, what = _described(step)
        place = env.shorten(where) if where else "this project"
        groups.setdefault((place, what), []).extend(skills_of([step]))
    for (place, what), names in sorted(groups.items()):
        which = first_few(sorted(set(names)), 5)
        page.wrapped(what.format(which), lead=["  ", (place, "bold"), ": "], hang=4)


def steps_json(steps: Sequence[Step]) -> list[dict[str, Any]]:
    return [dict(_fields(step)) for step in visible(steps)]


def _fields(step: Step) -> Iterator[tuple[str, Any]]:
    yield "kind", step.__struct_config__.tag
    yield "path", None if isinstance(step, TrustStep) else str(getattr(step, "path", ""))
    yield "skills", skills_of([step])
    yield from zip(("before", "after"), _sides(step), strict=True)
    if isinstance(step, ChoiceStep) and step.agent:
        yield "agent", step.agent


def _sides(step: Step) -> tuple[Any, Any]:
    """A step's before and after as short values, with nothing from a settings file."""
    if isinstance(step, PlaceStep):
        return _placed(step.before), _placed(step.after)
    if isinstance(step, SettingsStep):
        return step.before.exists, step.after.exists
    if isinstance(step, ChoiceStep):
        return _CHOICES[step.before], _CHOICES[step.after]
    if isinstance(step, ModeStep):
        return f"{step.before:o}", f"{step.after:o}"
    if isinstance(step, LockStep):
        old, new = (
            side and (side["commit"] or side["source"]) for side in (step.before, step.after)
        )
        return old, new
    return step.before, step.after


def _placed(side: Placed | None) -> str | None:
    return str(side.__struct_config__.tag) if side else None


def _described(step: Step) -> tuple[Any, str]:
    """Where a step acts, and what it does, with `{}` for the skills' names."""
    if isinstance(step, PlaceStep):
        trashed = _TRASHED if isinstance(step.before, InTrash) else ""
        if step.after is None:
            if isinstance(step.before, Link):
                return step.path.parent, "remove the link to {}"
            return step.path.parent, "move {} to the trash" if trashed else "take away {}"
        verb = "link {}" if isinstance(step.after, Link) else "put back {}"
        return step.path.parent, verb + trashed
    if isinstance(step, LockStep):
        return step.path, "put back the entry of {}" if step.after else "take out the entry of {}"
    if isinstance(step, ChoiceStep):
        choice = _CHOICES[step.after]
        action = f"turn {choice} {{}}" if choice else f"no longer turn {_CHOICES[step.before]} {{}}"
        agent = (step.agent or "").replace("{", "{{").replace("}", "}}")
        return step.path, f"{action} in {agent}" if agent else action
    if isinstance(step, SettingsStep):
        if step.after.exists:
            return step.path, "put back the settings for {}"
        return step.path, "delete the file, which has no other settings"
    if isinstance(step, FileStep):
        if step.after is None:
            return step.path, "move the file to the trash" if step.to_trash else "delete the file"
        trashed = _TRASHED if step.to_trash and step.before else ""
        return step.path, "put back the file as it was" + trashed
    if isinstance(step, ModeStep):
        return step.path, f"set its mode to {step.after:o}"
    return (
        None,
        "trust it to turn skills on" if step.after else "stop trusting it to turn skills on",
    )
