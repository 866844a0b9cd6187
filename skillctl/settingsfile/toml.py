"""Parse TOML, and change its lists of tables and its plain values while keeping all other text.

tomlkit counts the comments below a table as part of it, moves tables that are written apart, and
drops a list item's comment with the item. So `[[table]]` blocks are added and dropped as whole
lines, an inline list is laid out by the JSONC editor, and tomlkit works within one table. It is
slow to load, so only the functions that edit import it.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from skillctl.settingsfile import jsonc
from skillctl.settingsfile.edits import align
from skillctl.settingsfile.files import Syntax
from skillctl.settingsfile.tokens import is_comment, split_tokens

_COMMENT = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|[^"'#])*+(#.*)""", re.S)

_Table = dict[str, Any]


@lru_cache(maxsize=4)
def loads(text: str) -> _Table:
    """Parse TOML. The result is cached and shared, since tomllib is slow."""
    return tomllib.loads(text)


def rewrite(text: str, wanted: _Table) -> str:
    """Make valid `text` hold `wanted`. The caller checks the result by parsing it."""
    while keys := _changed_keys(_pruned(present := loads(text)), _pruned(wanted)):
        old, new = (jsonc.member(table, *keys) for table in (present, wanted))
        step = _with_value(present, keys, new)
        if isinstance(old or new, list):
            text = _rewrite_list(text, keys, step)
        else:
            keeps_table = jsonc.member(wanted, *keys[:-1]) is not None
            text = _rewrite_value(text, keys, step, keeps_table=keeps_table)
    return text


def _with_value(table: _Table, keys: tuple[str, ...], value: Any) -> _Table:
    """A copy with another value at these keys. None takes the value out."""
    first, rest = keys[0], keys[1:]
    value = _with_value(jsonc.table(table, first), rest, value) if rest else value
    return {key: each for key, each in {**table, first: value}.items() if each is not None}


def _rewrite_value(text: str, keys: tuple[str, ...], wanted: _Table, *, keeps_table: bool) -> str:
    """Set or remove one value. If it is its table's only value, the table comes or goes with it."""
    import tomlkit

    table, value = keys[:-1], jsonc.member(wanted, *keys)
    newline = "\r\n" if "\r\n" in text else "\n"
    unfinished = bool(text) and not text.endswith("\n")
    lines = re.findall(r".*\n", text + newline if unfinished else text)
    if jsonc.member(loads(text), *table) is None:
        header = ".".join(tomlkit.key(key).as_string() for key in table)
        block = f"[{header}]\n{tomlkit.dumps({keys[-1]: value})}".replace("\n", newline)
        lines.append(newline + block if lines else block)
    elif not keeps_table and (blocks := _find_blocks(lines, table, brackets=1)):
        _drop_block(lines, blocks[0])
    spliced = "".join(lines).removesuffix(newline if unfinished else "")
    with suppress(ValueError):
        if is_same(loads(spliced), wanted):
            return spliced

    document = tomlkit.parse(text)
    holder: Any = document
    for key in table:
        holder = holder.setdefault(key, tomlkit.inline_table())
    if value is None:
        del holder[keys[-1]]
    else:
        holder[keys[-1]] = value
    result = document.as_string()
    if text.count("\r\n") == text.count("\n"):  # tomlkit ends a new line with \n alone.
        result = re.sub(r"\r?\n", newline, result)
    if not is_same(loads(result), wanted):
        raise ValueError("the value cannot be changed where it is written")
    return result


def _rewrite_list(text: str, keys: tuple[str, ...], wanted: _Table) -> str:
    present = loads(text)
    old, new = (jsonc.member(value, *keys) or [] for value in (present, wanted))
    with suppress(ValueError):
        spliced = _splice_blocks(text, keys, old, new)
        if is_same(loads(spliced), wanted):
            return spliced
    if jsonc.member(present, *keys) is None:
        text = _add_empty_list(text, keys)
    tokens = split_tokens(text, Syntax.TOML)
    for start, end in _inline_lists(tokens, keys[-1]):
        if loads("list = " + "".join(tokens[start:end]))["list"] == old:
            edited = _edit_inline(tokens[start:end], old, new, "\r\n" if "\r\n" in text else "\n")
            result = "".join([*tokens[:start], edited, *tokens[end:]])
            if is_same(loads(result), wanted):
                return result
    raise ValueError("the list is written neither as blocks nor inline")


def is_same(one: _Table, other: _Table) -> bool:
    """Whether two tables hold the same, apart from the order of keys and empty containers."""
    return repr(_pruned(one)) == repr(_pruned(other))


def _pruned(table: _Table) -> _Table:
    """A copy with sorted keys and no empty tables or lists, which blocks cannot express."""
    inner = {key: _pruned(v) if isinstance(v, dict) else v for key, v in sorted(table.items())}
    return {key: value for key, value in inner.items() if value not in ({}, [])}


def _changed_keys(old: Any, new: Any) -> tuple[str, ...]:
    """The keys that lead to the first value that differs."""
    if isinstance(old or new, dict):
        for key in {**(old or {}), **(new or {})}:
            was, now = jsonc.member(old, key), jsonc.member(new, key)
            if repr(was) != repr(now):
                return (key, *_changed_keys(was, now))
    return ()


def _changed_runs(old: list[_Table], new: list[_Table]) -> list[tuple[range, range]]:
    """The runs of old items and the new items that replace them.

    The last run comes first, so that indices stay valid.
    """
    runs = align([*map(repr, old)], [*map(repr, new)])
    return [(was, now) for was, now, equal in runs if not equal][::-1]


def _same_keys(
    old: list[_Table], new: list[_Table], was: range, now: range
) -> list[tuple[int, int]]:
    """The pairs of old and new tables that only change or add values, and so keep their text."""
    pairs = list(zip(was, now, strict=False))
    return pairs if all(old[i].keys() <= new[j].keys() for i, j in pairs) else []


def _splice_blocks(text: str, keys: tuple[str, ...], old: list[_Table], new: list[_Table]) -> str:
    import tomlkit

    newline = "\r\n" if "\r\n" in text else "\n"
    unfinished = bool(text) and not text.endswith("\n")
    lines = re.findall(r".*\n", text + newline if unfinished else text)
    blocks = _find_blocks(lines, keys)
    if len(blocks) != len(old):
        raise ValueError("the list is not written as blocks")
    header = f"[[{'.'.join(keys)}]]\n"
    for was, now in _changed_runs(old, new):
        pairs = _same_keys(old, new, was, now)
        end = blocks[was.stop - 1].stop if was.stop else blocks[0].start if blocks else len(lines)
        added = [(header + tomlkit.dumps(new[j])).replace("\n", newline) for j in now[len(pairs) :]]
        lines[end:end] = [newline + block if end or n else block for n, block in enumerate(added)]
        for i in reversed(was[len(pairs) :]):
            _drop_block(lines, blocks[i])
        for i, j in reversed(pairs):
            body = slice(blocks[i].start + 1, blocks[i].stop)
            document = tomlkit.parse("".join(lines[body]))
            _update(document, old[i], new[j])
            lines[body] = [document.as_string()]
    result = "".join(lines)
    return result.removesuffix(newline) if unfinished else result


def _find_blocks(lines: list[str], keys: tuple[str, ...], brackets: int = 2) -> list[range]:
    """The lines of each `[[keys]]` or `[keys]` block, from its header to its last value."""
    dotted = r"\s*\.\s*".join(rf"[\"']?{re.escape(key)}[\"']?" for key in keys)
    header = re.compile(r"\[" * brackets + rf"\s*{dotted}\s*" + r"\]" * brackets)
    blocks: list[range] = []
    inside = in_string = False
    for number, line in enumerate(map(str.strip, lines)):
        if line.startswith("[") and not in_string:
            if inside := bool(header.match(line)):
                blocks.append(range(number, number + 1))
        elif inside and line and not line.startswith("#"):
            blocks[-1] = range(blocks[-1].start, number + 1)
        if in_string or not line.startswith("#"):
            in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
    return blocks


def _drop_block(lines: list[str], block: range) -> None:
    """Remove a block's lines and the blank line that set it apart, but keep its comments."""
    start, stop = block.start, block.stop
    comments = [found[1] for line in lines[start:stop] if (found := _COMMENT.match(line))]
    if not comments and start and not lines[start - 1].strip():
        start -= 1
    elif not comments and not start and stop < len(lines) and not lines[stop].strip():
        stop += 1
    lines[start:stop] = comments


def _add_empty_list(text: str, keys: tuple[str, ...]) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    holder: Any = document
    for key in keys[:-1]:
        holder = holder[key]
    holder[keys[-1]] = tomlkit.array()
    return document.as_string()


def _inline_lists(tokens: list[str], key: str) -> Iterator[tuple[int, int]]:
    """The first and last token of each inline list whose key ends with this name."""
    code = [(index, token) for index, token in enumerate(tokens) if token.strip()]
    for (_, name), (_, equals), (start, bracket) in zip(code, code[1:], code[2:], strict=False):
        if (equals, bracket) == ("=", "[") and name.rpartition(".")[2].strip("\"'") == key:
            yield start, _end_of(tokens, start)


def _end_of(tokens: list[str], start: int) -> int:
    """The index after the bracket that closes the one at `start`."""
    depth, end = 1, start + 1
    while depth:
        depth += (tokens[end] in "[{") - (tokens[end] in "]}")
        end += 1
    return end


def _edit_inline(tokens: list[str], old: list[_Table], new: list[_Table], newline: str) -> str:
    """Edit an inline list of tables.

    The JSONC editor gets it with `//` comments, and with a quoted number in place of each table.
    """
    import tomlkit

    from skillctl.settingsfile import jsonc_editor

    tables: list[str] = []
    outline, index = [], 0
    while index < len(tokens):
        token, end = tokens[index], index + 1
        if token == "{":
            end, token = _end_of(tokens, index), f'"{len(tables)}"'
            tables.append("".join(tokens[index:end]))
        outline.append(f"//{token}" if is_comment(token) else token)
        index = end
    order = list(range(len(tables)))
    for was, now in _changed_runs(old, new):
        pairs = _same_keys(old, new, was, now)
        for i, j in pairs:
            tables[i] = _update(tomlkit.value(tables[i]), old[i], new[j]).as_string()
        added = [_update(tomlkit.inline_table(), {}, new[j]).as_string() for j in now[len(pairs) :]]
        order[was.start + len(pairs) : was.stop] = range(len(tables), len(tables) + len(added))
        tables += added
    edited = jsonc_editor.rewrite("".join(outline) + newline, [*map(str, order)])
    return "".join(
        tables[int(token[1:-1])] if token[0] == '"' else token.removeprefix("//")
        for token in split_tokens(edited.removesuffix(newline), Syntax.JSONC)
    )


def _update(target: Any, old: _Table, new: _Table) -> Any:
    for key, value in new.items():
        was = old.get(key)
        if isinstance(was, list) and isinstance(value, list):
            _update_array(target[key], was, value)
        elif was != value:
            target[key] = value
    return target


def _update_array(array: Any, old: list[Any], new: list[Any]) -> None:
    """Edit an array in place, to keep its comments. A removed item's comment moves to the end."""

    def comments() -> Counter[str]:
        return Counter(filter(is_comment, split_tokens(array.as_string(), Syntax.TOML)))

    before = comments()
    for was, now in _changed_runs(old, new):
        for index in reversed(was):
            del array[index]
        for index in reversed(now):
            array.insert(was.start, new[index])
    if lost := list((before - comments()).elements()):
        for comment in lost:
            array.add_line(comment=comment.removeprefix("#").strip(), indent="  ")
        array.add_line(indent="")
