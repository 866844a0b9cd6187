"""Keeping the credentials of a typed URL away from the commands.

The parser gets every argument without them, so no message, record or file can hold one. Only a
parameter with `as_typed` as its callback gets the whole word back.
"""

import os
from collections.abc import Sequence
from typing import Any

import typer

from skillctl.web.credentials import public_word


def hide_credentials(args: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The arguments without credentials, and for each changed one the word that was typed."""
    shown: list[str] = []
    typed: dict[str, str] = {}
    values = [_split_option(arg) for arg in args]
    unchanged = {word for _, word in values}
    for option, word in values:
        public = word if os.path.lexists(word) else public_word(word)
        if public != word:
            # Two addresses may differ only in what is hidden. An empty fragment tells them apart.
            while public in unchanged or typed.setdefault(public, word) != word:
                public += "#"
        shown.append(option + public)
    return shown, typed


def as_typed(context: typer.Context, value: Any) -> Any:
    """The callback for a source to fetch, and for text that the user wants passed on whole."""
    typed = context.obj or {}
    if isinstance(value, list | tuple):
        return [typed.get(word, word) for word in value]
    return typed.get(value, value)


def _split_option(arg: str) -> tuple[str, str]:
    option, mark, value = arg.partition("=")
    is_option = mark and option.startswith("--") and option.replace("-", "").isalnum()
    return (option + mark, value) if is_option else ("", arg)
