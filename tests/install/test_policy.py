"""`[policy]`: what it refuses is never asked for, whichever command wants it."""

import json
import shutil
from hashlib import sha256
from http.server import BaseHTTPRequestHandler

import pytest

from skillctl.env import Env
from skillctl.sources import parse_source
from skillctl.sources.policy import Policy
from tests.helpers import CONFIG, commit, git, skill_text, write_skill, write_tree
from tests.install.support import git_server, installed, lock, serving, skills, stand_in, statuses
from tests.plugins import CLAUDE, install_plugin, kit_files, marketplace_files
from tests.web_server import INDEX, publish, redirect, web_server, zipped

PROJECT_CONFIG = ".skillctl/config.toml"


def rules(**keys):
    return "[policy]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


@pytest.fixture
def policy(project):
    return lambda **keys: write_tree(project, {PROJECT_CONFIG: rules(**keys)})


@pytest.fixture
def kit(home, upstream):
    """team/kit, with the tag v1.0.0, which git fetches from a folder."""
    git(upstream, "tag", "v1.0.0")
    stand_in(home, "https://github.com/", home.parent / "server")
    return upstream


def is_refused(result, rule):
    return result.code == 1 and f"policy.{rule} in" in result.text


def allows(typed):
    env = Env.from_process()
    return Policy(env, with_project=True).allows(parse_source(env, typed).address)


SPELLINGS = [
    "{}/kit",
    "{}/kit/skills/pdf@pdf",
    "github:{}/kit#v1",
    "github.com/{}/kit",
    "https://github.com/{}/kit.git/",
    "https://WWW.GitHub.com.:443/{}/KIT",
    "https://me:secret@github.com/{}/kit",
    "https://github.com/{}/kit/tree/main/skills",
    "https://github.com/other/../{}/./kit",
    "https://github.com/{}/%6Bit",
    "https://github.com/{}/kit/archive/main.zip",
    "https://codeload.github.com/{}/kit/zip/main",
    "https://raw.githubusercontent.com/{}/kit/main/SKILL.md",
    "git@github.com:{}/kit.git",
    "ssh://git@github.com:22/{}/kit",
    "ssh://git@ssh.github.com:443/{}/kit",
    "git://github.com/{}/kit",
]


@pytest.mark.parametrize(
    "pattern",
    [
        "github.com/acme/*",
        "acme/kit",
        "Acme/k*",
        "https://github.com/acme/kit.git",
        "git@github.com:acme/*",
    ],
)
def test_every_spelling_gets_one_answer(policy, pattern):
    policy(sources=[pattern])
    assert [spelling for spelling in SPELLINGS if not allows(spelling.format("acme"))] == []
    assert [spelling for spelling in SPELLINGS if allows(spelling.format("acme-evil"))] == []


@pytest.mark.parametrize(
    "address",
    [
        "https://github.com.evil.test/acme/x",
        "https://evilgithub.com/acme/x",
        "https://evil.test/github.com/acme/x",
        "https://github.com@evil.test/acme/x",
        "https://evil.test\\@github.com/acme/x",
        "https://evil.test#@github.com/acme/x",
        "https://evil.test?@github.com/acme/x",
        "ssh://evil.test%2f@github.com/acme/x",
        "evil.test:x@github.com:acme/x",
        "https://github.com/acme/../evil/x",
        "https://github.com/acme/%2e%2e/evil/x",
        "https://github.com/evil/%2e%2e/acme/x",
        "https://github.com/evil//../acme/x",
        "https://github.com/acme/x%2f..%2f..%2fevil/x",
        "https://github.com/acme/..;/evil/x",
        "https://github.com/evil/x?/../../acme/x",
        "ssh://github.com/acme/x?path=/../../evil/x",
        "https://github.com/acme",
        "https://github.com/\N{KELVIN SIGN}it/x",
        "https://git.acme.test:3001/team/x",
        "npm:@acme-evil/x",
        "npm:*",
        "pypi:@acme/x",
    ],
)
def test_a_look_alike_is_refused(policy, address):
    policy(sources=["github.com/acme/*", "kit/*", "git.acme.test:3000", "npm:@acme/*"])
    assert not Policy(Env.from_process(), with_project=True).allows(address)


@pytest.fixture
def watched(home, upstream):
    """A git server that counts what it sends."""
    commit(upstream, marketplace_files(kit_files()))
    with git_server(home.parent / "server") as server:
        yield server


@pytest.mark.parametrize(
    "command",
    [
        "add URL --project",
        "add URL --project --follow",
        "add URL --project --dry-run",
        "add URL --list",
        "show pdf --from URL",
        "search pdf --from URL",
        "search pdf --online",
        "adopt --from URL",
        "adopt",
        "adopt --plugin kit --project --yes",
        "update --yes",
        "update --check",
        "sync",
        "sync --check --verify",
        "diff xlsx",
        "patch xlsx",
    ],
)
def test_no_command_asks_a_refused_source(cli, home, project, upstream, watched, command):
    url = f"{watched.url}/team/kit"
    assert cli("add", url, "--skill", "xlsx", "--project").code == 0
    shutil.copytree(upstream / "skills/pdf", project / ".claude/skills/pdf")
    record = {"source": url, "sourceType": "git", "computedHash": "0" * 64}
    write_tree(project, {"skills-lock.json": json.dumps({"version": 1, "skills": {"pdf": record}})})
    write_tree(home, {".claude/settings.json": "{}"})
    install_plugin(home, CLAUDE, git=(url, git(upstream, "rev-parse", "HEAD")))
    write_tree(project, {".agents/skills/xlsx/SKILL.md": skill_text("xlsx", body="Mine.\n")})
    if command == "sync":
        shutil.rmtree(project / ".agents")
    config = f'sources = ["{url}"]\n'
    args = command.replace("URL", url).split()

    write_tree(project, {PROJECT_CONFIG: config + rules(sources=["acme/*"])})
    watched.sent = 0
    assert is_refused(cli(*args), "sources")
    assert watched.sent == 0

    write_tree(project, {PROJECT_CONFIG: config + rules(sources=["127.0.0.1/team/*"])})
    assert "policy" not in cli(*args).text.replace(str(home.parent), "")
    assert watched.sent


def test_a_review_does_not_ask_a_refused_source(cli, project, watched, policy):
    commit(project, {".gitignore": ".agents/\n"})
    assert cli("add", f"{watched.url}/team/kit", "--skill", "pdf", "--project").code == 0
    shutil.rmtree(project / ".agents")
    policy(sources=["acme/*"])
    watched.sent = 0
    assert "policy.sources" in cli("diff", "--base", "HEAD").text
    assert watched.sent == 0


def test_a_followed_source_is_not_asked(cli, project, watched):
    follow = f'[[follow]]\nsource = "{watched.url}/team/kit"\n'
    write_tree(project, {PROJECT_CONFIG: follow + rules(sources=[])})
    result = cli("update", "--yes", "--json")
    assert (result.code, result.json["error"]["code"], watched.sent) == (1, "policy", 0)


def test_no_file_widens_another(cli, home, project, kit, policy, monkeypatch):
    files = [home.parent / "system/skillctl/config.toml", home / CONFIG / "config.toml"]
    files.append(project / PROJECT_CONFIG)
    for strict in files:
        for file in files:
            write_tree(file.parent, {file.name: rules(sources=[] if file == strict else ["*"])})
        result = cli("add", "team/kit", "--project", "--json")
        assert result.json["error"]["code"] == "policy"
        assert Env.from_process().shorten(strict) in result.json["error"]["message"]
    (project / "sub").mkdir()
    monkeypatch.chdir(home)
    assert is_refused(cli("-C", project / "sub", "add", "team/kit", "--project"), "sources")
    assert cli("-C", project, "add", "team/kit", "--global").code == 0
    assert cli("-C", project, "update", "--global").code == 0


@pytest.mark.parametrize(
    "text",
    [
        '[policy]\nsources = "team/*"',
        "[policy]\npined = true",
        "[policy]\npinned = 1",
        "policy = 1",
        '[policy]\nsources = ["team"]',
        "[polciy]",
        "[policy",
    ],
)
def test_a_bad_policy_stops_installs_only(cli, home, project, kit, text):
    assert cli("add", "team/kit", "--project").code == 0
    write_tree(home.parent / "system/skillctl", {"config.toml": text})
    for command in (["list"], ["off", "pdf"], ["remove", "pdf"]):
        assert cli(*command).code == 0
    for command in (["add", "team/kit"], ["restore", "pdf"], ["sync", "--check"], ["update"]):
        result = cli(*command)
        assert (result.code, "config.toml" in result.err) == (1, True)
    assert (installed(project), installed(home)) == (["xlsx"], [])


def test_folders_and_packages_must_be_listed(cli, project, folder, policy):
    write_skill(folder, "outer")
    write_skill(project / "vendor", "inner")
    manifest = json.dumps({"name": "kit", "version": "1.0.0"})
    write_tree(project / "node_modules/kit", {"package.json": manifest, **skills("packed")})
    wanted = [[folder], [folder, "--link"], ["./vendor"], ["npm:kit"]]
    policy(sources=["acme/*"])
    assert all(is_refused(cli("add", *words, "--project", "--yes"), "sources") for words in wanted)
    policy(sources=[folder.as_posix(), "./v*", "npm:k*"])
    assert [cli("add", *words, "--project", "--yes").code for words in wanted] == [0] * 4
    assert cli("sync", "--check").code == 0
    policy(sources=["./vendor"], pinned=True)
    result = cli("sync", "--check", "--json")
    assert statuses(result) == {"inner": "unchanged", "outer": "failed", "packed": "failed"}


def test_a_site_or_a_redirect_cannot_lead_to_a_refused_server(cli, project, site, policy):
    with web_server() as other:
        other.pages["/a.zip"] = zipped(skills("a"))
        site.pages["/a.zip"] = redirect(f"{other.url}/a.zip")
        publish(site, {"b": skill_text("b")})[0]["url"] = f"{other.url}/files/b"
        policy(sources=[site.url])
        assert is_refused(cli("add", f"{site.url}/a.zip", "--project"), "sources")
        assert is_refused(cli("add", site.url + INDEX, "--project"), "sources")
        assert other.asked == []
        policy(sources=[site.url, other.url])
        assert cli("add", f"{site.url}/a.zip", "--project").code == 0


def test_a_site_is_still_found_after_git(cli, project, site, policy):
    publish(site, {"b": skill_text("b")})
    site.pages["/info/refs"] = redirect("/missing")
    policy(sources=[site.url])
    assert cli("add", site.url, "--project").code == 0


def test_git_follows_no_redirect(cli, project, watched, policy):
    class Moved(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(301)
            self.send_header("Location", watched.url + self.path)
            self.end_headers()

        def log_message(self, *_):
            pass

    with serving(Moved) as old:
        policy(sources=[old.url])
        assert is_refused(cli("add", f"{old.url}/team/kit", "--project"), "sources")
        assert watched.sent == 0
        policy()
        assert cli("add", f"{old.url}/team/kit", "--list").code == 0


def test_the_index_offers_only_what_is_allowed(cli, site, policy, monkeypatch):
    monkeypatch.setenv("SKILLCTL_SEARCH_URL", f"{site.url}/")
    found = [
        {"name": "pdf", "skillId": "pdf", "source": f"{owner}/kit"} for owner in ("acme", "evil")
    ]
    site.pages["/api/search"] = {"skills": found}
    policy(sources=["acme/*"])
    result = cli("search", "pdf", "--online")
    assert ("acme/kit" in result.out, "evil" in result.text) == (True, False)
    assert "left out 1 result" in result.text


def test_pinned_takes_tags_ranges_and_commits(cli, project, kit, policy):
    git(kit, "tag", "--annotate", "--message=stable", "stable")
    head = git(kit, "rev-parse", "HEAD")
    policy(pinned=True)
    for ref in ("v1.0.0", "stable", "refs/tags/stable", "^1", "latest", head, head[:9]):
        assert cli("add", "team/kit", "--ref", ref, "--project", "--yes").code == 0, ref
        assert cli("sync", "--check", "--verify").code == 0, ref
        shutil.rmtree(project / ".agents")
        assert cli("sync").code == 0, ref
    assert cli("add", "team/kit", "--list").code == 0


def test_pinned_refuses_a_branch_whatever_its_name(cli, project, kit, policy):
    short = git(kit, "rev-parse", "--short", "HEAD")
    for name in ("v2.0.0", short, "v1.0.0"):
        git(kit, "update-ref", f"refs/heads/{name}", "HEAD")
    git(kit, "update-ref", "refs/pull/1/head", "HEAD")
    policy(pinned=True)
    for ref in ("HEAD", "main", "heads/main", "v2.0.0", short, "v1.0.0", "pull/1/head"):
        assert is_refused(cli("add", "team/kit", "--ref", ref, "--project"), "pinned"), ref
    for typed in ("team/kit", "https://github.com/team/kit/tree/main/skills"):
        assert is_refused(cli("add", typed, "--project"), "pinned")
    assert installed(project) == []


@pytest.mark.parametrize("ref", ["HEAD", "main", "v2.0.0"])
def test_a_branch_that_is_locked_already_fails_offline(cli, project, kit, policy, ref):
    git(kit, "branch", "v2.0.0")
    assert cli("add", "team/kit", "--ref", ref, "--project").code == 0
    policy(pinned=True)
    away = kit.rename(kit.with_name("away"))
    assert is_refused(cli("sync", "--check"), "pinned")
    away.rename(kit)
    assert cli("update", "--ref", "v1.0.0", "--yes").code == 0
    assert cli("sync", "--check").code == 0


@pytest.mark.parametrize(("ref", "code"), [("stable", 0), ("v2.0.0", 1), (None, 1)])
def test_adopting_needs_a_pin_too(cli, project, kit, policy, ref, code):
    git(kit, "tag", "stable")
    git(kit, "branch", "v2.0.0")
    shutil.copytree(kit / "skills/pdf", project / ".agents/skills/pdf")
    record = {"source": "team/kit", "sourceType": "github", "ref": ref}
    write_tree(project, {"skills-lock.json": json.dumps({"version": 1, "skills": {"pdf": record}})})
    policy(pinned=True)
    assert (cli("adopt").code, "pdf" in lock(project)) == (code, not code)


def test_the_hint_for_a_pin_works_for_adopt(cli, project, kit, policy):
    shutil.copytree(kit / "skills/pdf", project / ".agents/skills/pdf")
    policy(pinned=True)
    assert "--from SOURCE#v1.2.0" in cli("adopt", "--from", "team/kit").text
    assert cli("adopt", "--from", "team/kit#v1.0.0").code == 0
    assert cli("sync", "--check", "--verify").code == 0


def test_a_branch_that_looks_like_a_version_cannot_come_back(cli, project, kit, policy):
    git(kit, "branch", "v2.0.0")
    assert cli("add", "team/kit", "--ref", "v2.0.0", "--project").code == 0
    policy(pinned=True)
    assert cli("remove", "pdf").code == 0
    for command in (["restore", "pdf"], ["undo", "--yes"]):
        result = cli(*command)
        assert is_refused(result, "pinned")
        assert "the branch v2.0.0" in result.text
    assert installed(project) == ["xlsx"]


@pytest.mark.parametrize(("ref", "code"), [("stable", 0), ("v2.0.0", 1), (None, 1)])
def test_adopting_a_plugin_needs_a_pin_too(cli, home, project, policy, ref, code):
    shop = home.parent / "repository"
    head = commit(shop, marketplace_files(kit_files(), "kit", "shop"))
    git(shop, "tag", "stable")
    git(shop, "branch", "v2.0.0")
    install_plugin(home, CLAUDE, git=(shop.as_uri(), head))
    source = {"source": "git", "url": shop.as_uri()} | ({"ref": ref} if ref else {})
    known = json.dumps({"shop": {"source": source}})
    write_tree(home, {".claude/plugins/known_marketplaces.json": known})
    policy(pinned=True)
    result = cli("adopt", "--plugin", "kit", "--project", "--yes")
    assert (result.code, is_refused(result, "pinned")) == (code, bool(code)), result.text
    assert installed(project) == ([] if code else ["alpha", "beta"])
    assert cli("sync", "--check", "--verify").code == 0


def test_the_server_decides_what_a_lock_calls_a_tag(cli, project, kit, policy):
    assert cli("add", "team/kit", "--ref", "main", "--project").code == 0
    entries = {name: entry | {"ref_kind": "tag"} for name, entry in lock(project).items()}
    write_tree(project, {".skillctl/lock.json": json.dumps({"version": 1, "skills": entries})})
    policy(pinned=True)
    assert is_refused(cli("sync", "--check", "--verify"), "pinned")
    shutil.rmtree(project / ".agents")
    assert is_refused(cli("sync"), "pinned")
    assert installed(project) == []


def test_pinned_wants_a_digest_and_no_site_or_outside_folder(cli, project, site, folder, policy):
    site.pages["/a.zip"] = data = zipped(skills("a"))
    publish(site, {"b": skill_text("b")})
    write_skill(folder)
    policy(pinned=True)
    for source in (f"{site.url}/a.zip", site.url + INDEX, folder):
        assert is_refused(cli("add", source, "--project", "--yes"), "pinned")
    assert site.asked == []
    digest = f"sha256={sha256(data).hexdigest()}"
    assert cli("add", f"{site.url}/a.zip", "--ref", digest, "--project").code == 0
    assert cli("sync", "--check").code == 0


def test_a_refused_skill_can_go_and_cannot_come_back(cli, project, kit, policy):
    assert cli("add", "team/kit", "--project").code == 0
    policy(sources=["acme/*"])
    assert is_refused(cli("sync", "--check"), "sources")
    assert cli("remove", "pdf").code == 0
    for command in (["restore", "pdf"], ["undo", "--yes"], ["undo", "--dry-run"]):
        assert is_refused(cli(*command), "sources")
    assert installed(project) == ["xlsx"]


def test_own_names_the_skills_that_need_no_entry(cli, home, project, kit, policy):
    (home / ".claude").mkdir()
    policy(own=["team-*"])
    assert is_refused(cli("new", "mine"), "own")
    assert is_refused(cli("new", "mine", "--in", ".claude/skills"), "own")
    for command in (["team-a"], ["mine", "--global"]):
        assert cli("new", *command).code == 0
    assert cli("add", "team/kit", "--project").code == 0
    shutil.copytree(project / ".agents/skills/pdf", project / ".cursor/skills/pdf")
    assert cli("sync", "--check").code == 0

    write_skill(project / ".claude/skills", "stray")
    write_skill(project / "app/.claude/skills", "nested")
    write_skill(project / ".cursor/skills", "xlsx", body="Something else.\n")
    result = cli("sync", "--check")
    assert result.code == 1
    assert result.text.count("has no lock entry") == 3
    assert is_refused(cli("tidy", "stray", "--yes"), "own")
    assert cli("remove", "stray", "--force", "--yes").code == 0
    assert is_refused(cli("restore", "stray"), "own")
