"""The first step of every command that changes something."""

from skillctl.env import Env
from skillctl.install.unfinished import any_unfinished


def recover(env: Env) -> None:
    """Finish what a killed command left, before anything is read."""
    if any_unfinished(env):
        from skillctl.install.recovery import recover_here

        recover_here(env)
