"""The source keeps every command as data, so that the command line can add `-C` to it."""

import ast
import re
from pathlib import Path

import pytest

import skillctl
from skillctl.cli.app import COMMANDS

PACKAGE = Path(skillctl.__file__).parent
SPELLED = re.compile(rf"\bskillctl (-C|{'|'.join(COMMANDS)})\b")
NO_COMMANDS = {"skillctl pack", "skillctl ui needs a terminal"}
"""The mark in an archive, and a message that names the command which was typed."""
HINT_FIELDS = {"hint", "remedy"}


@pytest.fixture(scope="module")
def trees():
    files = sorted(PACKAGE.rglob("*.py"))
    return {str(file.relative_to(PACKAGE)): ast.parse(file.read_bytes()) for file in files}


def name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def help_texts(tree):
    """Docstrings, and what `--help` prints."""
    for node in ast.walk(tree):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        is_option = isinstance(node, ast.keyword) and node.arg in ("help", "epilog")
        is_examples = isinstance(node, ast.Assign) and name_of(node.targets[0]) == "_EXAMPLES"
        if is_docstring or is_option or is_examples:
            yield from ast.walk(node)


def spelled_by_hand(tree):
    allowed = set(help_texts(tree))
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            if node not in allowed and node.value not in NO_COMMANDS and SPELLED.search(node.value):
                yield node.lineno
        elif isinstance(node, ast.Call) and name_of(node.func) == "command_line":
            programs = [
                argument for argument in node.args[:1] if isinstance(argument, ast.Constant)
            ]
            yield from (program.lineno for program in programs if not program.value.startswith("-"))


def holds_command(node, names):
    """Whether an expression may be a command or a hint, given the names that may be."""
    match node:
        case ast.Call(func=ast.Attribute(attr="command")):
            return True
        case ast.Call(func=function):
            return name_of(function) in names
        case ast.Attribute(attr=name):
            return name in HINT_FIELDS
        case ast.Name(id=name):
            return name in names or name == "remedy"
        case ast.IfExp(body=first, orelse=second):
            return holds_command(first, names) or holds_command(second, names)
        case ast.BoolOp(values=values) | ast.List(elts=values) | ast.Tuple(elts=values):
            return any(holds_command(value, names) for value in values)
    return False


def joined_operands(node):
    """What a node makes part of a plain string."""
    match node:
        case ast.FormattedValue(value=value):
            return [value]
        case ast.BinOp(op=ast.Add(), left=left, right=right):
            return [left, right]
        case ast.AugAssign(target=target, value=value):
            return [part for part in (target, value) if not isinstance(value, ast.List)]
        case ast.Call(func=ast.Attribute(attr="join" | "format"), args=args):
            return args
    return []


def functions(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]


def hint_makers(trees):
    """The names of the functions that return a command or a hint."""
    names = {"Command", "Hint", "skillctl_command"}
    for function in (function for tree in trees for function in functions(tree)):
        returned = [node.value for node in ast.walk(function) if isinstance(node, ast.Return)]
        is_declared = name_of(function.returns) in ("Command", "Hint")
        if is_declared or any(
            name_of(getattr(expression, "func", None)) == "Hint" for expression in returned
        ):
            names.add(function.name)
    return names


def flattened(tree, makers):
    for function in functions(tree):
        names = set(makers) - {"command"}
        for node in sorted(ast.walk(function), key=lambda node: getattr(node, "lineno", 0)):
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr):
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                pairs = [(target, node.value)]
                if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                    pairs = zip(target.elts, node.value.elts, strict=False)
                names |= {
                    name_of(target) for target, value in pairs if holds_command(value, names)
                } - {None}
            if any(holds_command(operand, names) for operand in joined_operands(node)):
                yield node.lineno


def test_no_string_spells_a_command(trees):
    found = [f"{file}:{line}" for file, tree in trees.items() for line in spelled_by_hand(tree)]
    assert not found, "use skillctl_command, in a Hint if there is text too"


def test_no_command_or_hint_is_joined_into_a_plain_string(trees):
    makers = hint_makers(trees.values())
    found = [f"{file}:{line}" for file, tree in trees.items() for line in flattened(tree, makers)]
    assert not found, "join the pieces with Hint(...)"


@pytest.mark.parametrize(
    "body",
    [
        "return f\"run {target.command('sync')}\"",
        "a, b = 1, skillctl_command('sync'); return f'run {b}'",
        "return f'{error.hint}, or give up'",
        "hint = Hint(command); hint += ' first'",
        "return '; '.join([why, reason.remedy])",
        "return 'or ' + advice()",
    ],
)
def test_each_way_to_lose_a_command_is_seen(body):
    tree = ast.parse(f"def advice(): return Hint(command)\ndef lose(): {body}")
    assert list(flattened(tree, hint_makers([tree]))) == [2]


def test_a_command_by_hand_is_seen_but_not_in_help():
    tree = ast.parse("'skillctl sync'\nf(epilog='skillctl list')\nf(f'run skillctl off {name}')")
    assert list(spelled_by_hand(tree)) == [3]
