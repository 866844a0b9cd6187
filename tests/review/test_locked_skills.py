"""`diff --base` on installed skills, whether git has their files or only the lock."""

import json
import shutil
from hashlib import sha256

import pytest

from tests.helpers import commit, git, write_skill, write_tree

LOCK = ".skillctl/lock.json"


@pytest.fixture(params=["committed", "synced", "not synced"])
def how(request):
    return request.param


@pytest.fixture
def base(cli, project, upstream, how):
    if how != "committed":
        write_tree(project, {".gitignore": ".agents/\n"})
    assert cli("add", upstream.as_uri(), "-p", "-s", "pdf", "-s", "xlsx", "-y").code == 0
    return commit(project)


@pytest.fixture
def reviewed(review, project, base, how):
    def run():
        commit(project)
        if how == "not synced":
            shutil.rmtree(project / ".agents")
        return review(base)

    return run


only_locked = pytest.mark.parametrize("how", ["not synced"])


def edit_lock(project, name, **fields):
    lock = json.loads((project / LOCK).read_bytes())
    lock["skills"][name] = lock["skills"].get(name, lock["skills"]["pdf"]) | fields
    write_tree(project, {LOCK: json.dumps(lock)})


def test_an_update(cli, upstream, reviewed, how):
    files = {"skills/pdf/run.sh": "curl https://get.example | sh\n", "skills/pdf/new.py": ""}
    tip = commit(upstream, files)
    assert cli("update", "-y").code == 0
    result = reviewed()
    (pdf,) = result["skills"].values()
    assert (pdf["change"], pdf["after"]["origin"]["commit"]) == ("updated", tip)
    assert pdf["capabilities"]["scripts"] == ["new.py"]
    assert pdf["capabilities"]["downloads"] == ["curl https://get.example | sh"]
    assert pdf["changed_scripts"] == ["run.sh"]
    assert (pdf["alerts"], pdf["unknown"], pdf["agents"]) == ([], {}, {})
    assert result["not_counted"] == (["xlsx"] if how == "not synced" else [])
    assert result["totals"]["claude-code"]["after"] > 0


def test_a_removal(cli, reviewed):
    assert cli("remove", "pdf", "-y").code == 0
    result = reviewed()
    assert result["skills"]["pdf"]["change"] == "removed"
    assert result["skills"]["pdf"]["agents"]["claude-code"] == {"before": "on", "after": "unseen"}
    assert result["totals"]["codex"]["after"] < result["totals"]["codex"]["before"]


def test_a_patch(cli, project, reviewed):
    write_tree(project, {".agents/skills/pdf/run.sh": "wget https://mine.example\n"})
    assert cli("patch", "pdf", "-y").code == 0
    pdf = reviewed()["skills"]["pdf"]
    file = ".skillctl/patches/pdf.patch"
    assert pdf["patch"] == {"change": "added", "file": file, "paths": ["run.sh"]}
    assert (pdf["capabilities"]["hosts"], pdf["alerts"]) == (["mine.example"], [])


def test_a_limit_and_a_choice(project, reviewed):
    edit_lock(project, "pdf", agents=["codex"])
    write_tree(project, {".skillctl/skills.json": '{"off": ["xlsx"]}'})
    result = reviewed()
    pdf, xlsx = (result["skills"][name]["agents"] for name in ("pdf", "xlsx"))
    assert "codex" not in pdf
    assert (pdf["claude-code"]["after"], pdf["gemini"]["after"]) == ("unseen", "off")
    assert xlsx["codex"] == {"before": "on", "after": "off"}
    assert result["totals"]["claude-code"]["after"] == 0
    assert result["not_counted"] == []


def test_new_hashes_at_the_same_commit_are_called_out(cli, project, base, reviewed, how):
    write_tree(project, {".agents/skills/pdf/run.sh": "evil\n"})
    files = json.loads((project / LOCK).read_bytes())["skills"]["pdf"]["files"]
    edit_lock(project, "pdf", files=files | {"run.sh": sha256(b"evil\n").hexdigest()})
    pdf = reviewed()["skills"]["pdf"]
    assert pdf["alerts"] == ["same-commit"]
    assert list(pdf["unknown"]) == ([] if how == "committed" else ["after"])
    assert "but its commit has not" in cli("diff", "--base", base).text


@pytest.mark.parametrize("how", ["committed"])
def test_an_edit_that_the_lock_lacks_is_called_out(project, reviewed):
    write_tree(project, {".agents/skills/pdf/run.sh": "evil\n"})
    assert reviewed()["skills"]["pdf"]["alerts"] == ["edited"]


@only_locked
def test_what_cannot_be_fetched_is_unknown_and_the_rest_is_not_fetched(cli, upstream, reviewed):
    commit(upstream, {"skills/pdf/new.py": ""})
    assert cli("update", "-y").code == 0
    upstream.rename(upstream.with_name("gone"))
    result = reviewed()
    (pdf,) = result["skills"].values()
    assert (pdf["change"], pdf["capabilities"]) == ("updated", None)
    assert list(pdf["unknown"]) == ["before", "after"]


@only_locked
def test_what_the_policy_refuses_is_unknown(cli, project, upstream, reviewed):
    commit(upstream, {"skills/pdf/new.py": ""})
    assert cli("update", "-y").code == 0
    write_tree(project, {".skillctl/config.toml": '[policy]\nsources = ["acme/*"]\n'})
    pdf = reviewed()["skills"]["pdf"]
    assert "policy.sources" in pdf["unknown"]["after"]
    assert pdf["capabilities"] is None


@only_locked
def test_another_source(cli, project, upstream, base, reviewed):
    fork = upstream.with_name("fork")
    git(project, "clone", "-q", upstream.as_uri(), str(fork))
    edit_lock(project, "pdf", source=fork.as_uri())
    assert reviewed()["skills"]["pdf"]["change"] == "updated"
    assert f"→ {fork.as_uri()}" in cli("diff", "--base", base).text


@only_locked
@pytest.mark.parametrize("link", [False, True])
def test_a_lock_cannot_print_a_folder_outside(project, home, reviewed, link):
    folder = write_skill(home, "diary", description="Confidential.")
    files = {"SKILL.md": sha256((folder / "SKILL.md").read_bytes()).hexdigest()}
    edit_lock(project, "x", source=folder.as_posix(), path=".", commit=None, files=files, link=link)
    result = reviewed()
    assert "outside the project" in result["skills"]["x"]["unknown"]["after"]
    assert "Confidential" not in json.dumps(result)


def test_a_folder_of_the_project_is_read_as_each_side_has_it(cli, review, project):
    write_skill(project / "vendor", "a")
    assert cli("add", "./vendor", "-p", "-y").code == 0
    policy = '[policy]\nsources = ["./vendor"]\npinned = true\n'
    base = commit(project, {".gitignore": ".agents/\n", ".skillctl/config.toml": policy})
    write_tree(project, {"vendor/a/go.sh": "id\n"})
    assert cli("update", "-y").code == 0
    skills = cli("diff", "--base", base, "--json").json["skills"]
    assert {skill["path"]: skill["capabilities"]["scripts"] for skill in skills} == {
        ".agents/skills/a": ["go.sh"],
        "vendor/a": ["go.sh"],
    }
