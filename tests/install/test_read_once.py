"""A plan reads the lock and the installed files once, and the next plan reads them again."""

from collections import Counter

import pytest

from skillctl.changes import apply
from skillctl.files import compare
from skillctl.state import lock
from tests.helpers import commit, read_tree
from tests.install.support import skills


@pytest.fixture
def outdated(cli, project, upstream, url):
    """The project's `pdf`, which has changed upstream. Its `xlsx` has not."""
    assert cli("add", url, "-p").code == 0
    commit(upstream, skills("pdf", body="Second.\n"))
    return project / ".agents/skills/pdf"


@pytest.mark.parametrize("names", [(), ("pdf", "xlsx")])
def test_update_hashes_each_file_once_before_it_applies(cli, project, outdated, monkeypatch, names):
    hashed, parsed, at_apply = Counter(), Counter(), []
    hashes_of, read_document, apply_plan = compare.Hashes.of, lock.read_document, apply._apply

    def hashing(path, data, key):
        hashed[data] += 1
        return hashes_of(path, data, key)

    def parsing(path, *rest):
        parsed[path] += 1
        return read_document(path, *rest)

    def applying(*arguments):
        at_apply.extend((hashed.copy(), parsed.copy()))
        return apply_plan(*arguments)

    files = [path.read_bytes() for path in outdated.parent.rglob("*") if path.is_file()]
    monkeypatch.setattr(compare.Hashes, "of", hashing)
    monkeypatch.setattr(lock, "read_document", parsing)
    monkeypatch.setattr(apply, "_apply", applying)
    assert cli("update", *names, "--yes").code == 0
    assert at_apply[0] == Counter(files)
    assert 1 <= at_apply[1][project / ".skillctl/lock.json"] <= 2
    assert "Second." in (outdated / "SKILL.md").read_text("utf-8")


def test_an_edit_made_while_waiting_for_the_mutex_is_seen(cli, outdated, monkeypatch):
    exclusive, edited = apply.exclusive, []

    def after_an_edit(*arguments):
        (outdated / "scripts/run.sh").write_bytes(b"echo mine\n")
        edited.append(read_tree(outdated))
        return exclusive(*arguments)

    monkeypatch.setattr(apply, "exclusive", after_an_edit)
    result = cli("update", "--yes")
    assert result.code == 1
    assert "local edits" in result.err
    assert read_tree(outdated) == edited[0]
