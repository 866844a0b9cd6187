"""`--help`: commands in their groups, options in theirs, examples, then what is for programs."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

from skillctl.cli.render.page import Page, Span
from skillctl.errors import USAGE, SkillctlError

FOR_PROGRAMS = "For programs"
"""The section at the foot of the help."""

_ALIASES = {
    "add": "install i",
    "remove": "uninstall rm delete del",
    "list": "ls",
    "show": "info view",
    "update": "upgrade",
    "doctor": "check lint validate",
    "on": "enable",
    "off": "disable",
    "search": "find",
    "new": "create init",
}
"""What other tools call the same command. These work, and the help leaves them out."""

_LOOKALIKES = {
    "add": "get",
    "list": "status",
    "show": "cat",
    "update --check": "outdated",
    "doctor": "audit",
    "tidy": "clean dedupe prune",
    "restore": "trash",
    "usage": "stats",
}
"""Words that may mean something else, such as `trash pdf`. These only get a hint."""


def command_named(word: str) -> str:
    """The command for an alias, or else the word itself."""
    return _meant_by(word, _ALIASES) or word


def _meant_by(word: str, table: dict[str, str]) -> str | None:
    return next((name for name, words in table.items() if word in words.split()), None)


class CommandWithHelp(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _print_help(self, ctx, {})


class GroupWithHelp(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if not ctx.resilient_parsing and (name := _meant_by(args[0], _LOOKALIKES)):
            hint = f"did you mean skillctl {name}?"
            raise SkillctlError(USAGE, f"there is no command {args[0]}", hint)
        return super().resolve_command(ctx, [command_named(args[0]), *args[1:]])

    def get_params(self, ctx: Any) -> list[Any]:
        # Hide Typer's completion options. ¶ Typer answers Tab only if it may add them. But the
        # scripts that they install edit the user's start-up files and miss zsh's first Tab, so
        # `completion` prints our own.
        unwanted = ("install_completion", "show_completion")
        return [param for param in super().get_params(ctx) if param.name not in unwanted]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[list[Span]]] = {}
        size = max(map(len, self.commands))
        for name, command in self.commands.items():
            summary = (command.help or "").partition("\n")[0].rstrip(".")
            title = getattr(command, "rich_help_panel", "")
            sections.setdefault(title, []).append([(f"  {name:{size}}", "cyan"), summary])
        _print_help(self, ctx, sections)


def _print_help(
    command: TyperCommand | TyperGroup, ctx: Any, sections: dict[str, list[list[Span]]]
) -> None:
    for param in command.get_params(ctx):
        is_option = param.param_type_name == "option"
        title = getattr(param, "rich_help_panel", None)
        rows = sections.setdefault(title or ("Options" if is_option else "Arguments"), [])
        label = _option_label(param) if is_option else param.metavar or str(param.name).upper()
        rows.append([(f"  {label}", "cyan"), _explanation(param)])
    with Page() as page:
        for paragraph in (command.help or "").split("\n\n"):
            page.wrapped(" ".join(paragraph.split()))
            page.gap()
        usage = " ".join([ctx.command_path, *command.collect_usage_pieces(ctx)])
        page.wrapped(usage.replace("{", "").replace("}", ""), lead=[("Usage: ", "bold")])
        for_programs = sections.pop(FOR_PROGRAMS, [])
        for title in sorted(sections, key=lambda title: title != "Arguments"):
            _section(page, title)
            page.table(sections[title])
        if command.epilog:
            _section(page, "Examples")
            for example in filter(None, command.epilog.split("\n")):
                page.line(f"  {example}")
        if for_programs:
            _section(page, FOR_PROGRAMS)
            page.table(for_programs)


def _section(page: Page, title: str) -> None:
    page.gap()
    page.line((title, "bold"))


def _option_label(option: Any) -> str:
    names = ", ".join(sorted(option.opts, key=len))
    label = f"    {names}" if names.startswith("--") else names  # Long names line up.
    if option.is_flag:
        return label
    placeholder = "WHICH" if _choices(option) else option.opts[0].lstrip("-").upper()
    return f"{label} {option.metavar or placeholder}"


def _choices(param: Any) -> list[str]:
    return [str(choice) for choice in getattr(param.type, "choices", ())]


def _explanation(param: Any) -> str:
    text = " ".join((getattr(param, "help", None) or "").split())
    default = param.default if not isinstance(param.default, bool) else None
    if choices := _choices(param):
        marked = [f"{choice} (default)" if choice == default else choice for choice in choices]
        text += f" One of {', '.join(marked)}."
    elif default is not None:
        text += f" Default: {default}."
    return f"{text} Also ${param.envvar}." if param.envvar else text
