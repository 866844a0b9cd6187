"""Regular expressions that are compiled when first used.

A command loads over a hundred and uses few. Compiling them all would be a tenth of its start-up.
"""

import re
from typing import Any, AnyStr, cast


def lazy_regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Like `re.compile`. Use the result's own methods, since the functions of `re` refuse it."""
    return cast("re.Pattern[AnyStr]", _LazyPattern(pattern, flags))


class _LazyPattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self.flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        """Python asks only for what is not stored, so later calls go straight to the pattern."""
        found = vars(self)[name] = getattr(re.compile(self.pattern, self.flags), name)
        return found
