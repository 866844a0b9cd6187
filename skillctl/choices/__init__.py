"""Deciding how skills are turned on and off, in skillctl's own files and in each agent's settings.

`updates` is the way in: it works out which choices change. `plan` turns those into steps. For each
agent it has `switches` work out the edits, and has `verify` say what the agent will then do.
"""

from skillctl.choices.report import ChoiceReport
from skillctl.choices.updates import choose, choose_per_agent, default_scope, make_choice, reapply
from skillctl.choices.verify import ChoiceDrift, drift

__all__ = [
    "ChoiceDrift",
    "ChoiceReport",
    "choose",
    "choose_per_agent",
    "default_scope",
    "drift",
    "make_choice",
    "reapply",
]
