"""Archives as sources: files, downloads, and what is refused."""

import json
import os
import shutil
from hashlib import sha256

import pytest

from skillctl import limits
from skillctl.env import Env
from skillctl.errors import SkillctlError
from skillctl.sources import parse_source, recorded_source
from skillctl.sources.archive import ArchiveSource
from skillctl.sources.git import GitSource
from skillctl.state.lock import LockEntry
from skillctl.web import urls
from tests.helpers import commit, read_tree, skill_text, write_tree
from tests.install.support import everything, git_server, installed, lock, skills, statuses
from tests.needs import needs
from tests.web_server import STALL, Reply, redirect, tarred, web_server, zipped

PDF = {"SKILL.md": skill_text("pdf").encode(), "notes/a.md": b"A note.\r\n"}
ATTRIBUTES = b"\x00\x05\x16\x07 attributes"


def under(folder, files=PDF):
    return {f"{folder}/{path}": data for path, data in files.items()}


def with_password(data):
    at = data.index(b"PK\x01\x02") + 8
    return data[:at] + b"\x01" + data[at + 1 :]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("bare.zip", zipped(PDF)),
        ("pdf.skill", zipped({"pdf/": ""} | under("pdf"))),
        ("My Skill (1).ZIP", zipped({k.replace("/", "\\"): v for k, v in under("pdf").items()})),
        (
            "finder.zip",
            zipped(under("pdf") | {"__MACOSX/pdf/._SKILL.md": ATTRIBUTES, "pdf/.DS_Store": "x"}),
        ),
        ("kit-main.zip", zipped(under("kit-main/skills/pdf") | {"kit-main/README.md": "A kit."})),
        ("dropbox.zip", zipped({"/": ""} | PDF)),
        ("dot.tar.gz", tarred(under("."))),
        ("mac.tgz", tarred(under("pdf") | {"._pdf": ATTRIBUTES, "pdf/._SKILL.md": ATTRIBUTES})),
        ("really-a-tar.zip", tarred(PDF)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_archives_as_people_make_them(cli, home, name, data):
    write_tree(home, {name: data})
    assert statuses(cli("add", name, "--json")) == {"pdf": "installed"}
    assert read_tree(home / ".agents/skills/pdf") == PDF
    assert lock(home)["pdf"]["sha256"] == sha256(data).hexdigest()


def test_names_in_an_unknown_code_page_are_refused(cli, home):
    data = zipped(PDF | {"XXXX.md": "x"}).replace(b"XXXX", "资料".encode("gbk"))
    write_tree(home, {"pdf.zip": data})
    assert "does not say how its file names are encoded" in cli("add", "pdf.zip").err


def test_finder_names_are_utf8_though_not_marked(cli, home):
    data = zipped(PDF | {"cafXXXXX.md": "x"}).replace(b"cafXXXXX", "café─".encode())
    cli("add", write_tree(home, {"a.zip": data}) / "a.zip")
    assert "café─.md" in lock(home)["pdf"]["files"]


@pytest.mark.parametrize(("folder", "name"), [("", "packed"), ("inner/", "inner")])
def test_a_skill_with_no_name_takes_its_folders_or_the_archives(cli, home, folder, name):
    write_tree(home, {"packed.zip": zipped({f"{folder}SKILL.md": "---\ndescription: Hi.\n---\n"})})
    cli("add", "packed.zip")
    assert installed(home) == [name]


@needs("modes")
@pytest.mark.parametrize(
    "data",
    [zipped(PDF | {"run.sh": "x"}, {"run.sh": 0o100755}), tarred(PDF | {"run.sh": "x"})],
    ids=["zip", "tar"],
)
def test_execute_bits_are_kept(cli, home, data):
    cli("add", write_tree(home, {"a.zip": data}) / "a.zip")
    assert os.access(home / ".agents/skills/pdf/run.sh", os.X_OK)


def test_a_manifest_in_the_wrapping_folder_counts(cli, home):
    files = skills("pdf", "draft") | {".claude-plugin/plugin.json": {"skills": ["./skills/pdf"]}}
    cli("add", write_tree(home, {"a.zip": zipped(under("kit-main", files))}) / "a.zip")
    assert installed(home) == ["pdf"]


REFUSED = {
    "parent": (zipped(PDF | {"../x": ""}), "unsafe-path"),
    "parent on Windows": (zipped(PDF | {"a\\..\\..\\x": ""}), "unsafe-path"),
    "absolute": (tarred(PDF | {"/x": ""}), "unsafe-path"),
    "drive": (zipped(PDF | {"C:\\x": ""}), "unsafe-path"),
    "twice": (zipped(PDF | {"./SKILL.md": ""}), "unsafe-path"),
    "case": (zipped(PDF | {"Notes/b.md": ""}), "unsafe-path"),
    "file after folder": (zipped(PDF | {"notes": ""}), "unsafe-path"),
    "folder after file": (zipped({"notes": ""} | PDF), "unsafe-path"),
    "password": (with_password(zipped(PDF)), "bad-source"),
    "cut zip": (zipped(PDF)[:-30], "bad-source"),
    "cut tar": (tarred(PDF)[:-5], "bad-source"),
    "a page": (b"<html>", "bad-source"),
    "large zip": (zipped(PDF | {"x": bytes(2 << 20)}), "limit"),
    "large tar": (tarred(PDF | {"x": bytes(2 << 20)}), "limit"),
    "many": (zipped(PDF | {str(n): "" for n in range(30)}), "limit"),
    "deep": (zipped(PDF | {"a/" * 70 + "x": ""}), "limit"),
    "empty": (zipped({}), "no-skills"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_archive_changes_nothing(cli, project, monkeypatch, case):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1 << 20)
    monkeypatch.setattr(limits, "ARCHIVE_FILES", 20)
    data, code = REFUSED[case]
    before = everything(write_tree(project, {"a.zip": data}))
    assert cli("add", "a.zip", "--project", "--json").json["error"]["code"] == code
    assert everything(project) == before


def test_update_and_sync_from_a_download(cli, project, site):
    site.pages["/latest.zip"] = redirect("/store/1")
    site.pages["/store/1"] = zipped(under("kit-1/skills/pdf") | {"kit-1/README.md": ""})
    url = f"{site.url}/latest.zip"
    assert cli("show", "pdf", "--from", url, "--json").json["skill"]["origin"]["source"] == url
    cli("add", url, "--project")
    assert statuses(cli("update", "--json")) == {"pdf": "unchanged"}

    newer = zipped(under("kit-2/skills/pdf", PDF | {"b.md": "new"}) | {"kit-2/README.md": ""})
    site.pages["/store/1"] = newer
    shutil.rmtree(project / ".agents")
    assert cli("sync", "--json").json["error"]["code"] == "hash-mismatch"
    assert statuses(cli("update", url, "--yes", "--json")) == {"pdf": "updated"}
    assert lock(project)["pdf"]["sha256"] == sha256(newer).hexdigest()
    shutil.rmtree(project / ".agents")
    assert statuses(cli("sync", "--json")) == {"pdf": "installed"}


@pytest.mark.parametrize(
    ("page", "code"),
    [
        (Reply(404), "not-found"),
        (Reply(403), "no-access"),
        (Reply(429), "rate-limited"),
        (Reply(500), "unreachable"),
        (STALL, "timeout"),
        ("<html>", "bad-source"),
        (Reply(200, {"Content-Length": 999}, b"PK"), "unreachable"),
        (Reply(200, {"Content-Length": 1 << 40}), "limit"),
        (redirect("/a.zip"), "unreachable"),
        (redirect("file:///a.zip"), "bad-source"),
        (redirect("http://["), "bad-source"),
    ],
)
def test_a_failed_download_names_no_credential(cli, home, site, monkeypatch, page, code):
    monkeypatch.setenv("SKILLCTL_GIT_TIMEOUT", "0.2" if page is STALL else "60")
    site.pages["/a.zip"] = page
    result = cli("add", f"{site.url}/a.zip?token=secret".replace("//", "//login:secret@"), "--json")
    assert result.json["error"]["code"] == code
    assert "secret" not in result.text
    assert installed(home) == []


def test_credentials_reach_only_their_server_and_are_not_stored(cli, home, site):
    with web_server() as store:
        site.pages = {"/a.zip": redirect(f"{site.url}/b"), "/b": redirect(f"{store.url}/c")}
        store.pages["/c"] = zipped(PDF)
        result = cli("add", f"{site.url}/a.zip?v=2&sig=secret".replace("//", "//login:secret@"))
    login = "Basic bG9naW46c2VjcmV0"
    assert site.asked == [("/a.zip?v=2&sig=secret", login), ("/b", login)]
    assert store.asked == [("/c", None)]
    assert lock(home)["pdf"]["source"] == f"{site.url}/a.zip?v=2"
    assert "secret" not in result.text + str(read_tree(home))


@pytest.mark.parametrize(
    "link", ["http://a.invalid/x", "ftp://a.invalid/x", "file:///x", "https://localhost/x"]
)
def test_a_site_may_point_only_to_https_elsewhere(link):
    with pytest.raises(SkillctlError, match="not followed"):
        urls.follow("https://a.invalid/index.json", link)


def test_plain_http_is_only_for_loopback():
    hosts = ["localhost", "127.0.0.1:8", "[::1]", "a.invalid", "127.0.0.1.invalid", "localhost@a"]
    assert [host for host in hosts if urls.is_allowed(f"http://{host}/a.zip")] == hosts[:3]


def relock(project, source):
    entry = lock(project)["pdf"] | {"source": source}
    write_tree(project, {".skillctl/lock.json": json.dumps({"skills": {"pdf": entry}})})
    shutil.rmtree(project / ".agents")


def test_a_cloned_lock_reads_an_outside_archive_only_after_the_question(cli, home, project):
    write_tree(project, {"vendor/a.zip": zipped(PDF)})
    cli("add", "vendor/a.zip", "--project")
    assert lock(project)["pdf"]["source"] == "./vendor/a.zip"
    write_tree(home, {"a.zip": zipped(PDF)})
    relock(project, "../home/a.zip")
    assert cli("sync", "--json").json["error"]["code"] == "needs-consent"
    assert statuses(cli("sync", "--yes", "--json")) == {"pdf": "installed"}
    relock(project, (home / "a.zip").as_uri())
    assert cli("sync", "--yes", "--json").json["error"]["code"] == "bad-source"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("team/kit.skill", GitSource("https://github.com/team/kit.skill")),
        ("https://github.com/team/kit.skill", GitSource("https://github.com/team/kit.skill")),
        ("https://a.invalid/kit.skill#v2", GitSource("https://a.invalid/kit.skill", "v2")),
        ("https://github.com/team/skill.md", GitSource("https://github.com/team/skill.md")),
        ("https://a.zip", GitSource("https://a.zip")),
        (
            "https://github.com/team/kit/blob/main/a.skill",
            ArchiveSource("https://github.com/team/kit/raw/main/a.skill"),
        ),
        (
            "https://codeload.github.com/team/kit/zip/main",
            ArchiveSource("https://codeload.github.com/team/kit/zip/main"),
        ),
    ],
)
def test_archive_or_repository(typed, meant):
    assert parse_source(Env.from_process(), typed) == meant


def test_a_repository_named_like_an_archive_is_still_one(cli, home):
    commit(home.parent / "server/kit.skill", skills("pdf"))
    with git_server(home.parent / "server") as server:
        assert statuses(cli("add", f"{server.url}/kit.skill", "--json")) == {"pdf": "installed"}
        assert statuses(cli("update", "--json")) == {"pdf": "unchanged"}


def test_an_entry_without_a_digest_is_never_an_archive(home):
    locked = LockEntry("https://a.invalid/kit.zip", None, None, ".", {})
    assert recorded_source(locked, home) == GitSource("https://a.invalid/kit.zip")


def test_too_many_entries_are_refused_before_the_zip_is_read(cli, tmp_path):
    (file := tmp_path / "a.zip").write_bytes(b"PK\x01\x02" * (limits.ARCHIVE_FILES + 1))
    assert "passes the limit of 50,000 files" in cli("add", file).err
