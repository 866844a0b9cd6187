"""`search`: here, in sources, and in a stand-in for the public index."""

import json

import pytest

from tests.helpers import CONFIG, commit, skill_text, split_command, write_skill, write_tree
from tests.install.support import installed, skills, stand_in
from tests.web_server import INDEX, STALL, Reply, publish, redirect, zipped

PDF = "Merges and splits PDF files."
SEARCH = "/api/search"


@pytest.fixture
def mine(home):
    folder = home / ".agents/skills"
    write_skill(folder, "pdf", description=PDF)
    write_skill(folder, "charts", body="Can be saved as a PDF, or NEAR a table.")
    write_skill(folder, "zh", description="合并多个PDF文件并提取表格")
    write_skill(folder, "ja", description="スライドを作成して議事録を要約する")
    return folder


@pytest.fixture
def index(site, monkeypatch):
    monkeypatch.setenv("SKILLCTL_SEARCH_URL", f"{site.url}/")
    return site


@pytest.fixture
def kit(home):
    """The repository team/kit, which git fetches from a folder."""
    repo = home.parent / "server/team/kit"
    commit(repo, skills("pdf", description=PDF) | skills("xlsx"))
    stand_in(home, "https://github.com/", home.parent / "server")
    return repo


def names(result):
    return [hit["name"] for hit in result.json["results"]]


def paste(cli, result):
    """Run each command that the search printed."""
    for line in result.out.splitlines():
        if line.startswith("  skillctl add"):
            assert cli(*split_command(line)[1:]).code == 0


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("please merging my PDFs", ["pdf", "zh", "charts"]),
        ("提取表格", ["zh"]),
        ("表", ["zh"]),
        ("議事録の要約", ["ja"]),
        ("ｽﾗｲﾄﾞ", ["ja"]),
        ("NEAR", ["charts"]),
        ('name:"splits* AND (NOT ^x -y', ["pdf"]),
        ('*"', []),
        ("the zebra", []),
    ],
)
def test_words(cli, mine, words, found):
    assert names(cli("search", words, "--json")) == found


def test_an_exact_name_leads(cli, mine):
    write_skill(mine, "pdf-pdf", description="PDF, PDF and PDF.", body="PDF " * 9)
    assert names(cli("search", "pdf", "--limit", 1, "--json")) == ["pdf"]


@pytest.mark.parametrize("args", [[], [" "], ["pdf", "--limit", "0"]])
def test_wrong_usage(cli, args):
    assert cli("search", *args).code == 2


def test_words_that_only_the_body_has_are_told_apart(cli, mine):
    hits = cli("search", "split a pdf", "--json").json["results"]
    words = {hit["name"]: hit["words"] for hit in hits}
    assert words == {"pdf": ["split", "pdf"], "zh": ["pdf"], "charts": []}


def agents(cli, words, *ids):
    flags = (word for id_ in ids for word in ("--agent", id_))
    hit = cli("search", words, *flags, "--json").json["results"][0]
    return [hit["agents"][id_]["status"] for id_ in ids]


def test_what_each_agent_gets(cli, home, mine):
    assert agents(cli, "merge", "codex", "claude-code") == ["name-only", "not-loaded"]
    write_tree(home, {".codex/config.toml": "[features]\nomit_skill_descriptions = false\n"})
    assert agents(cli, "merge", "codex") == ["offered"]
    write_skill(home / ".claude/skills", "pdf", description=PDF)
    assert agents(cli, "merge", "claude-code") == ["offered"]
    for setting, status in (("name-only", "name-only"), ("off", "not-offered")):
        write_tree(
            home, {".claude/settings.json": json.dumps({"skillOverrides": {"pdf": setting}})}
        )
        assert agents(cli, "merge", "claude-code") == [status]


def test_a_skill_past_the_budget_is_listed_by_name(cli, home):
    for number in range(60):
        write_skill(home / ".claude/skills", f"s{number:02}", description="Word. " * 150)
    result = cli("search", "s59")
    assert "listed by name only in claude (it is past its budget" in result.text
    assert "does not predict" in result.text


def test_broken_skills_and_commands_are_found(cli, home):
    files = {"skills/bad/SKILL.md": "---\nname: bad\n---\nZebra.", "commands/go.md": "Okapi."}
    write_tree(home / ".claude", files)
    assert names(cli("search", "zebra", "--json")) == ["bad"]
    assert agents(cli, "okapi", "claude-code") == ["offered"]


def test_only_online_sends_the_words(cli, index, mine):
    cli("search", "zebra")
    cli("search", "pdf", "--from", mine)
    assert index.asked == []


def test_from_every_kind_of_source(cli, home, site, kit):
    commit(kit, skills("deep", under="a") | skills("deep", under="b", body="Other."))
    write_tree(home, {"it's here.zip": zipped(skills("zipped")), "a b/SKILL.md": skill_text("ab")})
    publish(site, {"sited": skill_text("sited")})
    sources = ("team/kit/a#main", "team/kit@xlsx", "it's here.zip", "./a b", site.url + INDEX)
    args = ["search", "chart", *(word for source in sources for word in ("--from", source))]
    paste(cli, cli(*args))
    assert installed(home) == ["ab", "deep", "sited", "xlsx", "zipped"]
    assert [hit["add"] for hit in cli(*args, "--json").json["results"]] == [None] * 5


def test_a_namesake_from_elsewhere_is_not_installed(cli, home, kit):
    write_skill(home / ".agents/skills", "pdf")
    hit = cli("search", "merge", "--from", "team/kit", "--json").json["results"][0]
    assert hit["add"] == ["team/kit", "--skill", "pdf"]


def test_online(cli, home, index, kit):
    write_tree(home, {f"{CONFIG}/config.toml": 'sources = ["own"]'})
    write_skill(home / "own", "ours", description=PDF)
    entry = {"name": "pdf", "source": "team/kit", "installs": 1200}
    index.pages = {SEARCH: redirect("/moved"), "/moved": {"skills": [entry, entry], "more": 1}}
    result = cli("search", "merge", "a&b", "--online")
    assert index.asked[0][0] == f"{SEARCH}?q=merge+a%26b&limit=10"
    assert "1,200 installs" in result.out
    paste(cli, result)
    assert installed(home) == ["ours", "pdf"]
    assert "skillctl add" not in cli("search", "merge", "--online").out


def test_odd_text_in_the_reply_gives_only_commands_that_work(cli, home, index, kit):
    (home / "team/kit").mkdir(parents=True)
    index.pages[SEARCH] = {
        "skills": [
            {"name": "$(x)\x1b[2J\n", "skillId": "pdf", "source": "team/kit", "installs": "x"},
            {"name": "*", "id": "team/kit/xlsx", "source": "team/kit"},
            {"name": "--yes", "source": "team/kit"},
            *(
                {"name": "pdf", "source": source}
                for source in ("--global", "../kit", "a/b; x", "a/..", 7)
            ),
            None,
        ]
    }
    result = cli("search", "pdf", "--online")
    assert "left out 7 of the index's results" in result.text
    assert "\x1b" not in result.out
    paste(cli, result)
    assert installed(home) == ["pdf", "xlsx"]


@pytest.mark.parametrize(
    ("page", "code"),
    [
        (Reply(404), "not-found"),
        (Reply(429), "rate-limited"),
        (STALL, "timeout"),
        ("<html>", "bad-reply"),
        ({"error": "no"}, "bad-reply"),
        ({"skills": [{"title": "pdf"}]}, "bad-reply"),
    ],
)
def test_a_failed_search_is_an_error(cli, index, monkeypatch, page, code):
    monkeypatch.setenv("SKILLCTL_GIT_TIMEOUT", "0.2" if page is STALL else "60")
    index.pages[SEARCH] = page
    assert cli("search", "pdf", "--online", "--json").json["error"]["code"] == code
    result = cli("search", "pdf", "--online")
    assert (result.code, result.out) == (1, "")


def test_no_match_online_is_no_error(cli, index):
    index.pages[SEARCH] = {"skills": []}
    assert cli("search", "pdf", "--online").text == "No skill matches these words."


def test_a_project_may_not_name_a_source_outside_it(cli, home, project, index):
    index.pages[SEARCH] = {"skills": []}
    write_skill(home / "private", "secret")
    write_skill(project / "own", "ours")
    write_tree(project, {".skillctl/config.toml": 'sources = ["~/private", "./own"]'})
    result = cli("search", "chart", "--online", "--json")
    assert result.json["error"]["code"] == "bad-config"
    assert names(result) == ["ours"]


def test_skills_that_share_a_name_are_found_and_added_by_path(cli, tmp_path):
    for chat in ("discord", "telegram"):
        write_skill(tmp_path / "kit" / chat, "access", description=f"Manage access to {chat}.")

    def best(word):
        return cli("search", word, "--from", tmp_path / "kit", "--json").json["results"][0]

    assert cli("add", *best("telegram")["add"]).code == 0
    assert best("telegram")["installed"]
    assert not best("discord")["installed"]


def test_a_source_that_is_not_there_stops_no_other(cli, mine):
    result = cli("search", "merge", "--from", mine, "--from", "./absent", "--json")
    assert result.code == 1
    assert names(result) == ["pdf"]


@pytest.mark.parametrize("command", [["search", "chart", "--from"], ["add"]])
def test_it_is_said_when_an_address_loses_its_query(cli, site, command):
    site.pages["/kit.zip"] = zipped(skills("a"))
    result = cli(*command, f"{site.url}/kit.zip?id=77777")
    assert "without its credentials or query" in result.err
    assert "id=" not in result.out + result.err


def test_a_capital_letter_with_a_dot_matches(cli, mine):
    write_skill(mine, "city", description="Maps of İstanbul.")
    assert names(cli("search", "İstanbul", "--json")) == ["city"]
