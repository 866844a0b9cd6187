"""What becomes of an address's credentials and parameters."""

import json
import shutil

import pytest

from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.sources import parse_source
from tests.helpers import CONFIG, commit, git, read_tree, skill_text, write_skill
from tests.install.support import installed, lock, skills, stand_in, statuses
from tests.web_server import INDEX, publish, zipped

HOST = "127.0.0.1:1"
WITH_SECRETS = [
    f"https://u:SECRET@{HOST}/x",
    f"https://SECRET@{HOST}/x",
    f"HTTPS://u:SECRET@{HOST}/x",
    f"git+https://u:SECRET@{HOST}/x",
    f"https:/u:SECRET@{HOST}/x",
    f"https://u:SECRET/SECRET@{HOST}/x",
    f"https://u:SECRET?SECRET#SECRET@{HOST}/x.zip",
    f"https://u:SECRET SECRET@{HOST}/x",
    f"https://u:SECRET@SECRET@{HOST}/x",
    f"ftp://u:SECRET@{HOST}/{'x' * 300}.zip",
    f"git://u:SECRET@{HOST}/x",
    f"<https://u:SECRET@{HOST}/x>",
    "u:SECRET@127.0.0.1/x",
    "SECRET@127.0.0.1/x",
    "team/kit?token=SECRET",
    f"https://{HOST}/x?token=SECRET",
    f"https://{HOST}/x;session=SECRET",
    f"https://{HOST}/x.zip?SECRET",
    f"https://{HOST}/x.zip?v=1;token=SECRET",
    f"https://{HOST}/x.zip?v=1%26token%3DSECRET",
    f"https://{HOST}/x.zip;session=SECRET",
    f"https://{HOST}/x.zip#SECRET",
    f"https://{HOST}/x#token=SECRET SECRET",
    f"https://{HOST}/o/_git/x?version=GBa&token=SECRET",
]


@pytest.mark.parametrize("url", WITH_SECRETS, ids=lambda url: url[:60])
def test_no_credential_is_printed_or_stored_wherever_it_is_typed(cli, home, url):
    write_skill(home / ".agents/skills", "a")
    for args in (
        ["update", url],
        ["add", url],
        ["add", url, "--ref", "v1"],
        ["off", url],
        ["show", "a", "--from", url],
        ["search", url, f"--from={url}"],
        ["search", "a", "--limit", url],
        ["add", "./a", url],
        ["doctor", url],
        ["list", f"--agent={url}"],
        ["-C", url, "list"],
    ):
        assert "SECRET" not in cli(*args, "--json").text, args
    assert "SECRET" not in str(read_tree(home))


def test_a_fragment_that_is_no_ref_is_not_repeated(cli, home, upstream):
    stand_in(home, "https://example.invalid/", upstream.parent)
    result = cli("add", "https://example.invalid/kit#SECRET", "--json")
    assert result.json["error"]["code"] == "unknown-ref"
    assert "SECRET" not in result.text


def test_addresses_that_differ_only_in_a_secret_are_each_fetched_whole(cli, site):
    site.pages["/kit.zip"] = zipped(skills("a"))
    paths = ["/kit.zip?id=1", "/kit.zip", "/kit.zip?id=2"]
    assert cli("search", "chart", *(f"--from={site.url}{path}" for path in paths)).code == 0
    assert [path for path, _ in site.asked] == paths


def test_a_request_reaches_the_model_as_typed(cli, home):
    write_skill(home / ".agents/skills", "a")
    url = "https://example.invalid/page?id=7#top"
    assert url in cli("use", "a", "read", url).out


@pytest.mark.parametrize("query", ["channel=stable", "v=1;channel=stable"])
def test_a_parameter_that_picks_the_build_is_kept(cli, home, site, query):
    site.pages["/kit.zip"] = zipped(skills("a"))
    assert cli("add", f"{site.url}/kit.zip?{query}").code == 0
    site.pages["/kit.zip"] = zipped(skills("a", body="New.\n"))
    assert statuses(cli("update", "--yes", "--json")) == {"a": "updated"}
    assert [path for path, _ in site.asked] == [f"/kit.zip?{query}"] * 2


@pytest.mark.parametrize(
    "path",
    [
        "/kit.zip?build=SECRET",
        "/kit.zip?v=1;token=SECRET",
        "/kit.zip;session=SECRET",
        f"{INDEX}?key=SECRET",
    ],
)
def test_an_address_that_lost_a_parameter_is_not_fetched(cli, home, site, path):
    def release(body):
        publish(site, {"a": skill_text("a", body=body)})
        archive = zipped(skills("a", body=body))
        site.pages |= {"/kit.zip": archive, "/kit.zip;session=SECRET": archive}

    release("Old.\n")
    added = cli("add", site.url + path, "--json")
    assert statuses(added) == {"a": "installed"}
    assert "SECRET" not in added.text + str(read_tree(home))
    site.asked.clear()
    assert cli("update", "--yes", "--json").json["error"]["code"] == "address-shortened"
    shutil.rmtree(home / ".agents/skills/a")
    assert cli("sync", "--json").json["error"]["code"] == "address-shortened"
    assert site.asked == []

    release("New.\n")
    assert cli("add", site.url + path, "--yes").code == 0
    assert "New." in (home / ".agents/skills/a/SKILL.md").read_text("utf-8")


def test_adding_again_records_whether_the_address_is_whole(cli, home, site):
    site.pages["/kit.zip"] = zipped(skills("a"))
    for query, code in (("", 0), ("?id=7", 1), ("?utm_source=news", 0)):
        assert cli("add", f"{site.url}/kit.zip{query}").code == 0
        assert cli("update").code == code


def test_a_printed_command_does_not_fetch_another_address(cli, home, site):
    site.pages["/kit.zip"] = zipped(skills("a"))
    found = cli("search", "chart", "--from", f"{site.url}/kit.zip?id=7")
    [address] = [word.strip("'\"") for word in found.out.split() if "kit.zip?" in word]
    assert cli("add", address, "--json").json["error"]["code"] == "address-shortened"
    assert len(site.asked) == 1


def test_a_secret_in_an_older_lock_is_not_printed_and_leaves_at_the_next_write(cli, home, site):
    site.pages["/kit.zip"] = zipped(skills("a"))
    assert cli("add", f"{site.url}/kit.zip?v=1").code == 0
    file = home / CONFIG / "lock.json"
    file.write_bytes(file.read_text("utf-8").replace("?v=1", "?v=1;token=SECRET").encode())
    assert "SECRET" not in cli("show", "a", "--json").text + cli("list").text + cli("update").text
    assert cli("add", write_skill(home / "mine", "b")).code == 0
    assert "SECRET" not in json.dumps(lock(home))
    assert cli("update", "a", "--json").json["error"]["code"] == "address-shortened"


AZURE = ["https://dev.azure.com/o/p/_git/", "https://o.visualstudio.com/DefaultCollection/p/_git/"]


@pytest.fixture
def versions(home, upstream):
    """The commit of each version of `upstream`, whose `pdf` says which version it is."""
    for prefix in AZURE:
        git(
            home,
            "config",
            "--global",
            "--add",
            f"url.{upstream.parent.as_uri()}/.insteadOf",
            prefix,
        )
    commits = {}
    for ref in ("heads/release/1", "tags/v1", "heads/both", "tags/both", "heads/main"):
        commits[ref] = commit(upstream, skills("pdf", body=ref))
        git(upstream, "update-ref", f"refs/{ref}", commits[ref])
    return commits


@pytest.mark.parametrize("prefix", AZURE)
@pytest.mark.parametrize(
    ("query", "version", "ref"),
    [
        ("path=/skills/pdf&version=GBrelease/1", "heads/release/1", "release/1"),
        ("version=GTv1&path=%2Fskills%2Fpdf%2FSKILL.md&_a=preview&line=2", "tags/v1", "v1"),
        ("path=/skills/pdf&version=GBboth", "heads/both", "refs/heads/both"),
        ("path=/skills/pdf&version=GTboth", "tags/both", "refs/tags/both"),
        ("path=/skills/pdf&version=GC{commit}", "tags/v1", "{commit}"),
        ("path=/skills/pdf", "heads/main", None),
    ],
)
def test_an_azure_page_names_a_folder_and_a_version(
    cli, home, versions, prefix, query, version, ref
):
    query, ref = (text and text.format(commit=versions[version]) for text in (query, ref))
    assert statuses(cli("add", f"{prefix}kit?{query}", "--json")) == {"pdf": "installed"}
    entry = lock(home)["pdf"]
    assert [entry[key] for key in ("source", "ref")] == [f"{prefix}kit", ref]
    assert entry["commit"] == versions[version]
    assert statuses(cli("update", f"{prefix}kit?{query}", "--json")) == {"pdf": "unchanged"}


@pytest.mark.parametrize(
    "end", ["?version=release", "?version=GB", "?version=GBmissing", "?path=/missing", "?at=v1"]
)
def test_a_wrong_azure_page_installs_nothing(cli, home, versions, end):
    assert cli("add", f"{AZURE[0]}kit{end}").code != 0
    assert installed(home) == []


@pytest.mark.parametrize(
    "typed",
    [
        "https://example.invalid/kit.git?ref=v1",
        "https://github.com/team/kit?path=/skills/a",
        "https://example.invalid/kit;branch=v1",
        "git@example.invalid:team/kit?ref=v1",
        "team/kit?ref=v1",
    ],
)
def test_a_repository_with_an_unknown_parameter_is_refused(typed):
    with pytest.raises(SkillctlError, match="does not understand"):
        parse_source(Env.from_process(), typed)
