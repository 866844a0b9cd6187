"""Skills that are installed for some agents only: `add --agent` and `remove --agent`."""

import json
import shutil

import pytest

from skillctl import discover
from tests.helpers import (
    CONFIG,
    Link,
    commit,
    git,
    native,
    read_tree,
    set_home,
    skill_text,
    split_command,
    write_skill,
    write_tree,
)
from tests.install.support import installed, lock, statuses

EVERY = {"claude-code", "codex", "gemini", "opencode"}
SCOPES = ["--global", "--project"]


def set_up_agents(home, project):
    for folder in (".claude", ".codex", ".config/opencode"):
        (home / folder).mkdir(parents=True)
    write_tree(home, {".gemini/trustedFolders.json": json.dumps({str(project): "TRUST_FOLDER"})})


@pytest.fixture(autouse=True)
def agents(home, project):
    set_up_agents(home, project)


@pytest.fixture
def run(cli):
    def checked(*args):
        result = cli(*args)
        assert result.code == 0, result
        return result

    return checked


@pytest.fixture
def offering(run):
    """The agents that tell their model of a skill with this name."""

    def ask(name="pdf", agents=EVERY):
        rows = {agent: run("list", "--agent", agent, "--json").json["skills"] for agent in agents}
        return {
            agent
            for agent in agents
            if any(row["name"] == name and row["agents"][agent] == "on" for row in rows[agent])
        }

    return ask


@pytest.fixture
def files(home, project):
    """All but skillctl's own files."""

    def take():
        every = {**read_tree(home), **{f"p/{k}": v for k, v in read_tree(project).items()}}
        return {path: data for path, data in every.items() if "skillctl" not in path}

    return take


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("agent", sorted(EVERY))
@pytest.mark.slow
def test_no_later_command_gives_it_to_another_agent(run, offering, files, upstream, agent, scope):
    before = files()
    added = run("add", upstream.as_uri(), "-s", "pdf", "-a", agent, scope, "--json").json
    verdicts = added["skills"][0]["agents"]
    assert verdicts.keys() == EVERY
    assert {id_ for id_ in EVERY if verdicts[id_] == "on"} == offering() == {agent}
    commit(upstream, {"skills/pdf/notes.md": "More.\n"})
    for command in (
        ["sync", "--check"],
        ["sync"],
        ["update", "--yes"],
        ["tidy", "--yes"],
        ["restore", "pdf", "--yes"],
        ["adopt"],
        ["on", "pdf"],
        ["off", "pdf"],
        ["reset", "pdf"],
        ["add", upstream.as_uri(), "-s", "pdf", "--yes"],
        ["remove", "pdf"],
        ["restore", "pdf"],
        ["sync", "--check"],
    ):
        run(*command, scope)
        assert offering() == (set() if command[0] in ("off", "remove") else {agent}), command
    run("remove", "pdf", scope)
    assert files() == before


def test_the_lock_has_a_higher_version_only_while_it_names_agents(run, home, url, offering):
    def version():
        return json.loads((home / CONFIG / "lock.json").read_text("utf-8"))["version"]

    run("add", url, "-s", "pdf", "--agent", "claude")
    assert (lock(home)["pdf"]["agents"], version()) == (["claude-code"], 2)
    run("add", url, "-s", "pdf", "--agent", "codex")
    assert set(lock(home)["pdf"]["agents"]) == offering() == {"claude-code", "codex"}
    run("add", url, "-s", "pdf", "--all-agents")
    assert ("agents" in lock(home)["pdf"], version(), offering()) == (False, 1, EVERY)
    assert "skillctl remove pdf --agent" in run("add", url, "-s", "pdf", "--agent", "codex").err
    assert offering() == EVERY


@pytest.mark.parametrize("key", ["agents", "without_agents"])
def test_a_wrong_value_in_the_lock_is_named(cli, run, home, url, key):
    run("add", url)
    document = {"version": 2, "skills": {"pdf": lock(home)["pdf"] | {key: "codex"}}}
    write_tree(home / CONFIG, {"lock.json": json.dumps(document)})
    result = cli("sync", "--global")
    assert result.code == 1
    assert f'"{key}" of pdf must be a list' in result.err


def test_a_dry_run_writes_nothing_and_undo_takes_all_back(run, files, url):
    before = files()
    planned = run("add", url, "-a", "claude-code", "--dry-run", "--json").json
    assert files() == before
    done = run("add", url, "-a", "claude-code", "--json").json
    assert (planned["steps"], planned["totals"]) == (done["steps"], done["totals"])
    assert done["totals"]["codex"] == 0
    run("undo", "--yes")
    assert files() == before


@pytest.mark.parametrize("commits_skills", [True, False])
def test_a_teammate_follows_the_lock(
    run, offering, home, project, url, monkeypatch, commits_skills
):
    def become(its_home, its_project):
        set_home(monkeypatch, its_home)
        monkeypatch.setenv("USERPROFILE", str(its_home))
        monkeypatch.chdir(its_project)

    ignored = ".claude/settings.local.json\n" + ("" if commits_skills else "skills/\n")
    run("add", url, "-s", "pdf", "--project", "-a", "claude-code")
    commit(project, {".gitignore": ignored})
    other, clone = home.parent / "other", home.parent / "clone"
    git(home, "clone", "--quiet", str(project), str(clone))
    set_up_agents(other, clone)
    become(other, clone)
    run("sync", "--agent", "claude-code")
    assert offering() == {"claude-code"}

    become(home, project)
    run("add", url, "-s", "pdf", "--project", "-a", "codex", "-a", "gemini")
    run("remove", "pdf", "-a", "claude-code")
    commit(project)
    become(other, clone)
    git(clone, "pull", "--quiet")
    run("sync")
    assert offering() == {"codex", "gemini"}
    run("sync", "--check")
    run("add", url, "-s", "pdf", "--project", "--all-agents")
    assert offering() == EVERY


def test_an_agent_that_comes_later_is_kept_from_it_by_sync(cli, run, offering, home, url):
    (home / ".codex").rmdir()
    run("add", url, "-s", "pdf", "-a", "gemini")
    (home / ".codex").mkdir()
    checked = cli("sync", "--check", "--global")
    assert checked.code == 1
    assert "pdf is installed for gemini only, but Codex still offers it" in checked.err
    findings = run("doctor", "--global", "--json").json["findings"]
    assert [finding["agents"] for finding in findings if finding["rule"] == "state-drift"] == [
        ["codex"]
    ]
    run("sync", "--global")
    assert offering() == {"gemini"}


def test_sync_takes_away_a_link_that_the_lock_does_not_allow(cli, run, offering, home, url):
    run("add", url, "-s", "pdf", "-a", "codex")
    write_tree(home, {".claude/skills/pdf": Link("../../.agents/skills/pdf")})
    assert cli("sync", "--check", "--global").code == 1
    run("sync", "--global")
    assert not (home / ".claude/skills/pdf").is_symlink()


def test_an_agent_that_reads_the_shared_folder_through_a_link_gets_a_setting(
    run, offering, home, url
):
    (home / ".agents/skills").mkdir(parents=True)
    write_tree(home, {".claude/skills": Link("../.agents/skills")})
    run("add", url, "-a", "codex")
    assert offering() == {"codex"}


def test_skills_inside_it_and_a_new_name_are_kept_from_the_others(run, offering, upstream):
    commit(upstream, {"skills/pdf/forms/SKILL.md": skill_text("forms")})
    run("add", upstream.as_uri(), "-s", "pdf", "-a", "codex")
    assert offering("forms") == {"codex"}
    commit(upstream, {"skills/pdf/SKILL.md": skill_text("paper")})
    run("update", "--global", "--yes")
    assert offering("paper") == {"codex"}


def test_an_agent_that_cannot_be_kept_from_it_is_named_with_its_cost(run, home, url):
    (home / ".cursor").mkdir()
    added = run("add", url, "-s", "pdf", "-a", "claude-code", "--json").json
    assert added["skills"][0]["agents"]["cursor"] == "on"
    not_kept = added["limits"][0]["not_kept"]
    assert list(not_kept) == ["cursor"]
    assert not_kept["cursor"] > 0
    said = f"cursor cannot be kept from it, at {not_kept['cursor']} tokens"
    assert said in run("sync", "--global").out
    run("sync", "--global", "--check")


def test_an_agent_that_shares_its_settings_is_named(run, offering, home, url):
    write_tree(home / CONFIG, {"config.toml": 'agents = ["opencode", "opencode2"]\n'})
    added = run("add", url, "-s", "pdf", "-a", "opencode2", "--json").json
    assert list(added["limits"][0]["not_kept"]) == ["opencode"]
    assert offering(agents={*EVERY, "opencode2"}) == {"opencode", "opencode2"}


def test_kilo_keeps_what_only_opencode_is_to_lose(run, offering, home, url, files):
    (home / ".config/kilo").mkdir()
    run("add", url, "-s", "xlsx", "--project")
    before = files()
    run("off", "xlsx", "-a", "opencode")
    run("add", url, "-s", "pdf", "--project", "-a", "kilo")
    run("sync")
    assert (
        offering("pdf", {"kilo", "opencode"}) == offering("xlsx", {"kilo", "opencode"}) == {"kilo"}
    )
    run("reset", "xlsx", "-a", "opencode")
    run("remove", "pdf")
    assert files() == before


@pytest.mark.parametrize(("own", "agent"), [(".claude", "claude-code"), (".codex", "codex")])
def test_an_agents_own_skill_of_that_name_stays(run, offering, home, url, own, agent):
    run("add", url, "-s", "pdf", "-a", "gemini")
    shutil.copytree(home / ".agents/skills/pdf", home / own / "skills/pdf")
    for command in (["sync"], ["tidy", "--yes"], ["off", "pdf"], ["reset", "pdf"]):
        run(*command, "--global")
    assert offering() == {"gemini", agent}


def test_a_setting_that_also_hides_another_copy_says_so(run, home, url):
    write_skill(home / ".agents/skills", "pdf")
    added = run("add", url, "-s", "pdf", "--project", "-a", "codex", "--json").json
    reasons = [outcome["reason"] for outcome in added["limits"][0]["agents"].values()]
    assert any(native("also hides ~/.agents/skills/pdf") in reason for reason in reasons)


def test_a_projects_on_does_not_lift_a_global_limit(run, offering, url):
    run("add", url, "-s", "pdf", "-a", "claude-code")
    run("on", "pdf", "--project")
    run("sync")
    run("sync", "--check")
    assert offering() == {"claude-code"}
    assert [skill.name for skill in discover().enabled(agent="claude-code")] == ["pdf"]
    assert discover().enabled(agent="codex") == ()


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_on_for_another_agent_names_the_command_that_works(cli, run, offering, home, url, agent):
    run("add", url, "-s", "pdf", "-a", "gemini")
    refused = cli("on", "pdf", "--agent", agent)
    assert (refused.code, (home / CONFIG / "skills.json").exists()) == (1, False)
    remedy = run("show", "pdf", "--json").json["skill"]["reasons"][agent]["remedy"]
    command = remedy.partition(" installs it")[0]
    assert command in " ".join(refused.err.split())
    run(*split_command(command)[1:])
    assert offering() == {"gemini", agent}


@pytest.mark.parametrize("scope", SCOPES)
@pytest.mark.parametrize("agent", sorted(EVERY))
@pytest.mark.parametrize("back", [["restore", "pdf"], ["undo", "--yes"]])
def test_remove_takes_it_from_that_agent_only(run, offering, files, url, agent, scope, back):
    run("add", url, scope)
    before = files()
    assert statuses(run("remove", "pdf", "-a", agent, "--json")) == {"pdf": "limited"}
    assert statuses(run("remove", "pdf", "-a", agent, "--json")) == {"pdf": "unchanged"}
    run("sync", scope, "--check")
    run("sync", scope)
    assert (offering(), offering("xlsx")) == (EVERY - {agent}, EVERY)
    run(*back)
    assert files() == before


def test_removal_for_the_last_agent_moves_it_to_the_trash(run, offering, home, url):
    run("add", url, "-s", "pdf", "-a", "codex", "-a", "claude-code")
    run("off", "pdf", "-a", "codex")
    run("remove", "pdf", "-a", "claude-code")
    assert lock(home)["pdf"]["agents"] == ["codex"]
    assert run("remove", "pdf", "-a", "codex", "--json").json["limits"][0]["only_agents"] == []
    assert installed(home) == []
    run("restore", "pdf")
    assert (lock(home)["pdf"]["agents"], offering()) == (["codex"], set())
    run("reset", "pdf")
    assert offering() == {"codex"}


def test_restore_of_an_older_version_does_not_undo_an_earlier_removal(run, offering, upstream):
    run("add", upstream.as_uri(), "-s", "pdf")
    run("remove", "pdf", "-a", "codex")
    commit(upstream, {"skills/pdf/notes.md": "More.\n"})
    run("update", "--global", "--yes")
    run("restore", "pdf", "--yes")
    assert offering() == EVERY - {"codex"}


def test_a_skill_that_the_lock_lacks_is_not_removed_for_all(cli, home):
    write_skill(home / ".agents/skills", "own")
    result = cli("remove", "own", "--force", "--agent", "codex")
    assert (result.code, installed(home)) == (1, ["own"])
    assert "skillctl off own --agent codex" in result.err
