"""A small archive whose names or headers would take gigabytes, or minutes, to read."""

import io
import tarfile

import pytest

from tests.helpers import skill_text, write_tree
from tests.install.support import installed
from tests.web_server import tarred, zipped

SKILL = {"a/SKILL.md": skill_text("a")}


def deep(count, width):
    """Files 60 levels down, which share no folder."""
    return SKILL | {f"a/{n}/{('x' * width + '/') * 60}f": "" for n in range(count)}


def tar_with(count=1, *, fields=None, shared=None, form=tarfile.PAX_FORMAT, **attributes):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", format=form, pax_headers=shared) as archive:
        for number in range(count):
            info = tarfile.TarInfo(f"other/{number}")
            info.pax_headers = fields or {}
            for name, value in attributes.items():
                setattr(info, name, value)
            archive.addfile(info)
        data = SKILL["a/SKILL.md"].encode()
        info = tarfile.TarInfo("a/SKILL.md")
        info.size = len(data)
        archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


REFUSED = {
    "long paths in a tar": (lambda: tarred(deep(20, 500)), "for a header"),
    "long paths in a zip": (lambda: zipped(deep(20, 500)), "characters for a path"),
    "a long GNU name": (lambda: tar_with(form=tarfile.GNU_FORMAT, name="x" * 2000), "for a path"),
    "a long link": (lambda: tar_with(type=tarfile.SYMTYPE, linkname="x" * 2000), "for a path"),
    "many folders": (lambda: zipped(deep(2000, 1)), "files and folders"),
    "many long folders": (lambda: tarred(deep(700, 15)), "MiB of file names"),
    "a large header": (lambda: tar_with(fields={"comment": "x" * 100_000}), "for a header"),
    "many headers": (lambda: tar_with(1100, fields={"comment": "x" * 16_000}), "of headers"),
    "many shared fields": (lambda: tar_with(shared={f"k{n}": "" for n in range(999)}), "fields"),
    "a long number": (lambda: tar_with(fields={"comment": "1" * 16_000}), "digits"),
    "a sparse file": (lambda: tar_with(fields={"GNU.sparse.map": "0,0"}), "sparse"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_it_is_refused_with_the_cause(cli, home, case):
    make, cause = REFUSED[case]
    write_tree(home, {"kit.tgz": make()})
    result = cli("add", "kit.tgz", "--json")
    assert cause in result.json["error"]["message"]
    assert len(result.text) < 1000
    assert installed(home) == []


def test_ordinary_long_names_and_headers_are_read(cli, home):
    headers = {"fields": {"SCHILY.xattr.user.note": "x" * 500}, "shared": {"comment": "1" * 40}}
    write_tree(home, {"kit.tgz": tar_with(name="folder/" * 30 + "file", **headers)})
    assert cli("add", "kit.tgz").code == 0
    assert installed(home) == ["a"]
