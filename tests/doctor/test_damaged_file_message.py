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


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('pinned = "yes"', "policy.pinned must be true or false"),
        ('source = ["acme/*"]', "unknown key policy.source"),
        ('sources = ["acme"]', '"acme" in policy.sources is no address'),
    ],
)
def test_a_policy_that_stops_every_install_is_reported(doctor, line, message):
    [finding] = doctor({".skillctl/config.toml": f"[policy]\n{line}\n"})
    assert (finding["rule"], finding["message"]) == ("damaged-file", f"config.toml: {message}")


def test_a_sound_policy_is_not_reported(doctor):
    files = {".skillctl/config.toml": '[policy]\nsources = ["acme/*"]\n'}
    assert doctor(files, "--allow-empty") == []
