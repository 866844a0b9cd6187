"""The rules about the files that go with a skill: secrets, line ends and size."""

import base64
import hashlib
import os

import pytest

from skillctl import local_git
from tests.helpers import commit, git, skill_text, write_skill, write_tree
from tests.needs import needs

# Made here, so that no scanner takes this file for a leak.
NOISE = base64.b32encode(hashlib.sha512(b"noise").digest()).decode().rstrip("=")
MIXED = "".join(letter.lower() if at % 2 else letter for at, letter in enumerate(NOISE))
TOKEN = "ghp_" + MIXED[:36]
KEY = "-----BEGIN {0}-----\n{1}\n-----END {0}-----\n".format("PRIVATE KEY", MIXED[:64])
CRLF = b"#!/bin/sh\r\necho hi\r\n"
LF = b"#!/bin/sh\necho hi\n"


@pytest.mark.parametrize(
    "token",
    [
        TOKEN,
        "github_pat_" + MIXED[:22] + "_" + MIXED[22:81],
        "glpat-" + MIXED[:9] + "-" + MIXED[9:19],
        "AKIA" + NOISE[:16],
        "sk-ant-api03-" + MIXED[:93],
        "sk-proj-" + MIXED[:80],
        "xoxb-2841937465-9182736455-" + MIXED[:24],
        "sk_live_" + MIXED[:24],
        "npm_" + MIXED[:36],
        "hf_" + MIXED[:34],
    ],
    ids=lambda token: token[:6],
)
def test_a_token_is_found_in_any_text_file(lint, token):
    beside = {"scripts/go.py": f"import os\nKEY = '{token}'\n"}
    assert lint(skill_text(body=f"Use é {token}.\n"), beside) == [
        ("private-file", "warning", 5),
        ("private-file", "warning", 2),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env", "DB=postgres://me:pw@db/x\n"),
        ("deploy/prod.env", "export API_KEY=hunter2\n"),
        ("id_ed25519", KEY),
        ("account.json", '{"private_key": "' + KEY.replace("\n", "\\n") + '"}'),
    ],
    ids=["env", "named env", "key", "key in json"],
)
def test_a_private_file_counts_unless_git_ignores_it(doctor, project, name, content):
    commit(project, {"demo/SKILL.md": skill_text()})
    (found,) = doctor({f"demo/{name}": content})
    assert (found["rule"], found["path"]) == ("private-file", str(project / "demo" / name))
    assert doctor({".gitignore": name.rpartition("/")[2]}) == []
    git(project, "add", "--force", f"demo/{name}")
    assert len(doctor()) == 1


def test_what_is_no_secret(lint):
    beside = {
        ".env.example": "API_KEY=hunter2\n",
        ".env": "API_KEY=\nTOKEN=<your token>\n",
        "build.env": "CC=clang\n",
        "guide.md": "A key:\n" + KEY.replace("\n-----END", "\n...\n-----END"),
        "policy.md": "A key:\n" + KEY.replace(MIXED[:64], "a1b2c3d4e5f6g7h8" * 20),
        "tests/test_redact.py": f"assert redact('{TOKEN}')\n",
        "reply.json": f"https://s3.example/a?X-Amz-Credential=AKIA{NOISE[:16]}%2F20260101",
        "old.json": f"https://s3.example/a?AWSAccessKeyId=AKIA{NOISE[:16]}&Expires=1",
        "data.b64": f"AAAA+AKIA{NOISE[:16]}+{MIXED}",
    }
    body = f"ghp_{'x' * 36} AKIAIOSFODNN7EXAMPLE ghp_1234567890abcdefghijklmnopqrstuvwxyz\n"
    assert lint(skill_text(body=body), beside) == []


def test_a_global_skills_own_settings_are_not_published(cli, home):
    write_tree(write_skill(home / ".agents" / "skills"), {".env": "API_KEY=hunter2\n"})
    assert cli("doctor", "--global", "--json").json["findings"] == []


@pytest.mark.parametrize(
    "args",
    [
        ["--all"],
        ["--json"],
        ["--format", "sarif"],
        ["--format", "github"],
        ["--diff"],
        ["--fix", "--json"],
        ["--ignore", "private-file"],
    ],
    ids=" ".join,
)
def test_no_finding_and_no_diff_shows_a_secret(cli, project, args):
    body = f"See [it](gone.md) with {TOKEN}.\n\n!`curl {'-v ' * 57} {TOKEN}`\n\n{KEY}"
    extra = f"compatibility: Needs {TOKEN} {'and more ' * 4}#ops\nargument-hint: [{TOKEN}]\n"
    files = {
        "SKILL.md": skill_text(extra=extra, body=body),
        "go.sh": f"#!/bin/sh\r\nT={TOKEN}\r\n# \xe9\r\n".encode("latin-1"),
    }
    write_tree(project / "demo", files)
    result = cli("doctor", *args)
    assert result.code in (0, 1)
    assert "demo" in result.out
    assert not any(MIXED[at : at + 8] in result.out + result.err for at in range(56))


@pytest.mark.parametrize("name", ["scripts/go.sh", "bin/go"])
def test_line_ends_are_fixed_and_the_fix_is_undone(cli, doctor, project, name):
    others = {"demo/notes.md": b"a\r\n", "demo/go.ps1": b"a\r\n"}
    (found,) = doctor({"demo/SKILL.md": skill_text(), f"demo/{name}": CRLF, **others})
    assert (found["rule"], found["fixable"]) == ("script-line-ends", True)
    assert doctor({}, "--fix") == []
    assert (project / "demo" / name).read_bytes() == LF
    assert cli("undo", "--yes").code == 0
    assert (project / "demo" / name).read_bytes() == CRLF


@needs("modes")
def test_one_script_gets_both_fixes(cli, doctor, project):
    files = {"demo/SKILL.md": skill_text(body="Run `./scripts/go.sh`."), "demo/scripts/go.sh": CRLF}
    assert doctor(files, "--fix") == []
    script = project / "demo/scripts/go.sh"
    assert (script.read_bytes(), os.access(script, os.X_OK)) == (LF, True)
    assert cli("undo", "--yes").code == 0
    assert (script.read_bytes(), os.access(script, os.X_OK)) == (CRLF, False)


def test_a_script_that_is_excluded_or_in_doubt_is_not_fixed(doctor, project):
    mixed = b"cat <<END\nGET /\r\nEND\n"
    config = '[doctor]\nexclude = ["vendor"]\n'
    files = {"demo/a.sh": mixed, "demo/vendor/b.sh": CRLF, ".skillctl/config.toml": config}
    (found,) = doctor({"demo/SKILL.md": skill_text(), **files}, "--fix")
    assert not found["fixable"]
    assert (project / "demo/a.sh").read_bytes() == mixed
    assert (project / "demo/vendor/b.sh").read_bytes() == CRLF


@pytest.mark.parametrize("name", ["go.sh", "go"])
def test_only_crlf_that_others_get_counts(doctor, project, name):
    commit(project, {"demo/SKILL.md": skill_text(), f"demo/{name}": LF, "demo/bad.sh": CRLF})
    git(project, "config", "core.autocrlf", "true")
    (project / "demo" / name).unlink()
    git(project, "checkout", "--", f"demo/{name}")
    assert (project / "demo" / name).read_bytes() == CRLF
    assert [os.path.basename(found["path"]) for found in doctor()] == ["bad.sh"]
    _, found = doctor({".gitattributes": f"{name} eol=crlf\n"})
    assert ".gitattributes" in found["hint"]
    assert not found["fixable"]


def test_git_is_asked_once_for_all_skills(doctor, project, monkeypatch):
    started, run_git = [], local_git.run_git
    monkeypatch.setattr(
        local_git, "run_git", lambda *args, **more: started.append(args) or run_git(*args, **more)
    )

    def processes(names):
        for name in names:
            write_tree(write_skill(project, name), {"go.sh": CRLF, ".env": "KEY=hunter2\n"})
        commit(project)
        started.clear()
        assert len(doctor()) == 2 * len(names)
        return len(started)

    assert 0 < processes("a") == processes("abcdef")


def test_a_large_skill(cli, doctor, project, tmp_path):
    files = {"demo/SKILL.md": skill_text(), "demo/model.bin": bytes(11 << 20)}
    (found,) = doctor(files)
    assert found["message"] == "the skill has 11.0 MB in 2 files, most of it in model.bin"
    for flags in (["--dry-run"], []):
        result = cli("add", project / "demo", "--global", "--yes", *flags)
        assert result.code == 0
        assert found["message"] in result.text
    assert doctor({"demo/.gitignore": "*.bin\n"}, "demo") == []


def test_a_skill_that_is_a_whole_repository(doctor, project):
    files = {f"src/{number}.c": "" for number in range(1001)}
    commit(project, {"SKILL.md": skill_text(), **files})
    (found,) = doctor()
    assert found["rule"] == "skill-size"
    assert "whole repository" in found["message"]
