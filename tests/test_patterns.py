import re
from importlib import import_module
from pkgutil import walk_packages

import pytest

import skillctl
from skillctl.patterns import lazy_regex


def test_a_pattern_is_compiled_only_when_used():
    broken = lazy_regex("(")
    with pytest.raises(re.error):
        broken.search("a")
    word = lazy_regex(rb"[a-z]+", re.I)
    assert [word.findall(b"An apple"), word.findall(b"a Pear", 1)] == [[b"An", b"apple"], [b"Pear"]]


def test_every_pattern_in_the_package_compiles():
    modules = [import_module(each.name) for each in walk_packages(skillctl.__path__, "skillctl.")]
    values = (value for module in modules for value in vars(module).values())
    patterns = [value for value in values if isinstance(value, type(lazy_regex("")))]
    assert len(patterns) > 100
    for pattern in patterns:
        pattern.search(pattern.pattern[:0])
