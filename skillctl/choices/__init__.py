"""Turning skills on and off, in skillctl's own files and in each agent's settings.

`apply` is the way in. For each agent it has `plan` work out the edits, writes them together with
their `undo` record, and has `verify` say what the agent now does.
"""

from skillctl.choices.apply import choose, default_scope, forget, reapply
from skillctl.choices.report import ChoiceReport
from skillctl.choices.verify import ChoiceDrift, drift

__all__ = ["ChoiceDrift", "ChoiceReport", "choose", "default_scope", "drift", "forget", "reapply"]
