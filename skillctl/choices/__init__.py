"""Deciding how skills are turned on and off, in skillctl's own files and in each agent's settings.

`plan` is the way in. For each agent it has `switches` work out the edits, and has `verify` say what
the agent will then do.
"""

from skillctl.choices.plan import choose, choose_per_agent, default_scope, make_choice, reapply
from skillctl.choices.report import ChoiceReport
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
