"""How an agent names the copies that it finds, and which of them compete for a name."""

from dataclasses import dataclass

from skillctl.agents.shared.copies import AgentCopy
from skillctl.agents.shared.parsing import Reading
from skillctl.agents.shared.places import Place
from skillctl.agents.shared.switch import Blocks
from skillctl.agents.shared.verdict import LOADED
from skillctl.env import Env


@dataclass(frozen=True)
class Naming:
    """The usual way: a skill goes by the `name` in its frontmatter, a plugin's by `plugin:name`.

    An agent that differs overrides a method, in its own module."""

    manifests: tuple[str, ...] = ()
    """A skill at or below one of these files belongs to the plugin that the file names."""

    def names(self, place: Place, plugin: str, found_as: str, reading: Reading) -> tuple[str, str]:
        """A copy's `name` and `path_name`. `found_as` is the name of its folder or file."""
        return _in_plugin(plugin, reading.name), found_as

    def claim(self, copy: AgentCopy, blocks: Blocks | None) -> str | None:
        """Copies with the same claim clash. A copy that claims None clashes with no other.

        The copy's verdict does not yet reflect the agent's settings, which `blocks` reads."""
        return self.clash_key(copy) if copy.verdict in LOADED else None

    def clash_key(self, copy: AgentCopy) -> str:
        """What a loaded copy claims."""
        return copy.name

    def loads_again(self, first: AgentCopy, copy: AgentCopy) -> bool:
        """For an agent that loads each file once: whether it makes an exception for `copy`."""
        return False

    def rename(self, copies: dict[str, AgentCopy], env: Env) -> dict[str, AgentCopy]:
        """The copies, by real folder, with the names that they have once clashes are settled."""
        return copies


class ByFolder(Naming):
    """A skill goes by the name of its folder."""

    def names(self, place: Place, plugin: str, found_as: str, reading: Reading) -> tuple[str, str]:
        return _in_plugin(plugin, found_as), found_as


BY_NAME = Naming()
BY_FOLDER = ByFolder()


def _in_plugin(plugin: str, name: str) -> str:
    return f"{plugin}:{name}" if plugin else name
