"""What stays the same about a fault when lines move, counts drift or another machine checks it."""

import os
import re
from collections.abc import Sequence

from skillctl.doctor.rule import Problem
from skillctl.env import Env
from skillctl.patterns import lazy_regex

# The messages of these rules describe a state, and may change while the fault stays.
ONE_PER_PATH = frozenset(
    {"body-size", "skill-size", "description-length", "description-markup", "name-mismatch"}
    | {"too-deep", "nested-skill", "shadowed", "description-overlap", "damaged-file"}
)
ONE_PER_AGENT = frozenset({"catalog-budget", "sent-twice", "refused-skill"})

_COUNT = lazy_regex(r"(?<![^\s(])\d[\d,.]*(?![^\s;)])")
_QUOTED_VALUE = lazy_regex(r' is only ".*', re.DOTALL)


def fault_of(rule: str, problem: Problem, env: Env) -> str:
    """What sets a problem apart from the other problems of its rule at its path."""
    if rule in ONE_PER_PATH:
        return ""
    if rule in ONE_PER_AGENT:
        return " ".join(problem.agents)
    message = problem.message.replace(str(env.project or env.home), "").replace("\\", "/")
    return _COUNT.sub("N", _QUOTED_VALUE.sub("", message))


def identity_of(rule: str, problems: Sequence[Problem], env: Env, *, is_alone: bool) -> str:
    """The text that a finding's `key` is made from.

    `is_alone` says that the path has no other finding of this rule.
    """
    fault = "" if is_alone else min(fault_of(rule, problem, env) for problem in problems)
    return f"{rule}\0{_portable(problems[0].path, env)}\0{fault}"


def _portable(path: str, env: Env) -> str:
    for folder, sign in (env.project, "."), (env.home, "~"):
        if folder and f"{path}{os.sep}".startswith(f"{folder}{os.sep}"):
            path = sign + path.removeprefix(str(folder))
            break
    return path.replace(os.sep, "/")
