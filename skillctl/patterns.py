"""Regular expressions that most runs never use. Compiling them all would slow every start."""

import re
from types import ModuleType
from typing import Any, cast


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self.flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self.pattern, self.flags), name)
        setattr(self, name, value)
        return value


def deferred(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`, but at the pattern's first use."""
    return cast("re.Pattern[str]", _Deferred(pattern, flags))


def compile_now(*modules: ModuleType) -> None:
    """Compile these modules' deferred patterns. `re` keeps the results."""
    for value in (value for module in modules for value in vars(module).values()):
        if isinstance(value, _Deferred):
            re.compile(value.pattern, value.flags)
