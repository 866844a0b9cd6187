import os

import pytest

from skillctl import fs
from tests.helpers import write_tree

OWN, OTHERS, FOLDER = (f".skillctl-{name}.tmp" for name in ("a.json-1", "b.json-1", "a.json-2"))


@pytest.mark.parametrize("has_mutex", [True, False])
def test_only_a_writer_with_the_mutex_deletes_drafts_and_only_its_files(tmp_path, has_mutex):
    folder = write_tree(tmp_path / "state", {OWN: "", OTHERS: "", f"{FOLDER}/x": ""})
    fs.write_atomic(folder / "a.json", b"{}", has_mutex=has_mutex)
    assert set(os.listdir(folder)) == {"a.json", OTHERS, FOLDER, *([] if has_mutex else [OWN])}
