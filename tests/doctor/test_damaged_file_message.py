"""A finding shows a damaged file's path already, so its message has only the file's name."""

import pytest


@pytest.mark.parametrize("name", ["lock.json", "skills.json"])
@pytest.mark.parametrize(
    ("text", "start"),
    [("[]", "cannot read {}: it is not"), ('{"version": 99}', "{} has format version 99;")],
)
def test_the_message_names_the_file_without_its_folder(doctor, name, text, start):
    [finding] = doctor({f".skillctl/{name}": text})
    assert finding["message"].startswith(start.format(name))
