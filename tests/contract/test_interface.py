import pytest

from tests.contract.interface import PINNED, current
from tests.needs import has

pytestmark = pytest.mark.slow


def test_the_interface_is_the_pinned_one(cli, home, project):
    now, pinned = current(cli, home, project), set(PINNED.read_text("utf-8").splitlines())
    assert sorted(pinned - now) == [], "released, so programs depend on it"
    # Copies in place of links, or a skill.md that counts as a skill, would show further shapes.
    if has("links") and has("case kept apart"):
        assert sorted(now - pinned) == [], "new: pin it with python -m tests.contract.interface"
