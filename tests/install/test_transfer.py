"""What is asked of a server, and how its files are read."""

import errno
import random
from itertools import count

import pytest
from git import Git

from skillctl import limits
from tests.helpers import Link, commit, git, read_tree, skill_text, spawn
from tests.install.support import forge, git_server, installed, statuses

LARGE = random.Random(1).randbytes(500_000)


@pytest.fixture
def server(upstream):
    """It sends single files, as GitHub and GitLab do."""
    git(upstream, "config", "uploadpack.allowFilter", "true")
    with git_server(upstream.parent) as running:
        yield running


@pytest.mark.parametrize("server_can", ["filter", "filter by the old protocol", "not filter"])
def test_one_small_skill_of_a_large_repository(cli, home, upstream, server_can):
    commit(upstream, {"assets/video.bin": LARGE})
    git(upstream, "config", "uploadpack.allowFilter", str(server_can != "not filter"))
    if "old" in server_can:
        git(home, "config", "--global", "protocol.version", "0")
    with git_server(upstream.parent) as server:
        assert cli("add", f"{server.url}/kit").code == 0
    assert read_tree(home / ".agents/skills") == read_tree(upstream / "skills")
    assert (server.sent < 20_000) == (server_can == "filter")


@pytest.mark.parametrize("args", [["--skill", "pdf"], ["--list"]], ids=" ".join)
def test_the_files_of_other_skills_stay_on_the_server(cli, upstream, server, args):
    commit(upstream, {"skills/xlsx/video.bin": LARGE})
    assert cli("add", f"{server.url}/kit", *args).code == 0
    assert server.sent < 20_000


@pytest.mark.parametrize(
    ("folder", "text"),
    [
        ("tests/fixtures/big", skill_text("big")),
        ("skills/big", skill_text("big", extra="metadata:\n  internal: true\n")),
        ("skills/big", "No frontmatter."),
    ],
    ids=["fixture", "internal", "broken"],
)
def test_the_files_of_a_skill_that_is_left_out_stay_there_too(
    cli, home, upstream, server, folder, text
):
    commit(upstream, {f"{folder}/SKILL.md": text, f"{folder}/video.bin": LARGE})
    assert cli("add", f"{server.url}/kit").code == 0
    assert installed(home) == ["pdf", "xlsx"]
    assert server.sent < 20_000


def test_a_skill_with_too_many_files_is_refused_before_they_come(
    cli, monkeypatch, home, upstream, server
):
    monkeypatch.setattr(limits, "SKILL_FILES", 3)
    commit(upstream, {f"skills/xlsx/{n}.bin": LARGE for n in range(4)})
    assert "limit of 3 files" in cli("add", f"{server.url}/kit/-/tree/main/skills/xlsx").text
    assert installed(home) == []
    assert server.sent < 20_000


def test_a_known_folder_takes_one_request_for_names_and_one_for_files(cli, home, upstream, server):
    assert cli("add", f"{server.url}/kit/-/tree/main/skills/pdf").code == 0
    assert server.packs == 2
    commit(upstream, {"skills/pdf/guide.md": "New."})
    assert statuses(cli("update", "-g", "-y", "--json"))["pdf"] == "updated"
    assert server.packs == 5  # One more, to see if the skill that is not installed is new.
    assert read_tree(home / ".agents/skills/pdf") == read_tree(upstream / "skills/pdf")


@pytest.mark.parametrize("room", [0, 150_000, 2**26])
def test_each_file_gets_its_own_bytes_whatever_is_kept(cli, monkeypatch, home, upstream, url, room):
    monkeypatch.setattr("skillctl.sources.git._CACHE_BYTES", room)
    chance = random.Random(2)
    contents = [chance.randbytes(chance.choice([0, 1, 900, 70_000])) for _ in range(220)]
    paths = (f"skills/{chance.choice(['pdf', 'xlsx'])}/d{n % 7}/{n}" for n in range(400))
    commit(upstream, {path: chance.choice(contents) for path in paths})
    assert cli("add", url).code == 0
    assert read_tree(home / ".agents/skills") == read_tree(upstream / "skills")


def test_a_damaged_file_stops_only_its_skill(cli, home, upstream, url):
    folder_as_file = ("100644", git(upstream, "rev-parse", "HEAD:skills/pdf/scripts"))
    good = {"SKILL.md": skill_text("good"), **{f"{n}.md": str(n) for n in range(9)}}
    bad = {"SKILL.md": skill_text("bad"), "guide.md": folder_as_file}
    forge(upstream, {"bad": bad, "good": good})
    result = cli("add", url)
    assert result.code == 0
    assert installed(home) == ["good"]
    assert "is damaged" in result.text
    assert read_tree(home / ".agents/skills/good") == {k: v.encode() for k, v in good.items()}


def test_a_git_that_fails_to_start_never_shifts_the_bytes(cli, monkeypatch, home, upstream, server):
    def files(version):
        return {f"skills/{s}/{n}": f"{s} {n} {version}" for s in ("pdf", "xlsx") for n in range(4)}

    # The link's target needs a later request, for which `git cat-file` stops and starts again.
    commit(upstream, {"skills/xlsx/shared": Link("../../shared"), "shared": "0", **files(0)})
    cli("add", f"{server.url}/kit")
    execute = Git.execute
    for failing in count(1):
        commit(upstream, {"shared": str(failing), **files(failing)})
        starts = count(1)

        def flaky(self, command, failing=failing, starts=starts, **options):
            if command[-2:] == ["cat-file", "--batch"] and next(starts) == failing:
                raise BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")
            return execute(self, command, **options)

        monkeypatch.setattr(Git, "execute", flaky)
        code = cli("update", "-g", "-y").code
        for path, data in read_tree(home / ".agents/skills").items():
            if path[-1].isdigit():
                assert data.decode().split()[:2] == path.split("/"), failing
        if code == 0:
            break
    assert failing > 2


def test_tracing_git_does_not_stall_it(monkeypatch, upstream, url):
    commit(upstream, {f"skills/pdf/{n}": str(n) for n in range(2000)})
    monkeypatch.setenv("GIT_TRACE_PACK_ACCESS", "1")
    assert spawn("add", url, "--dry-run").code == 0
