import re
import shlex
import shutil

import pytest

from scripts import picture
from skillctl.agents import VERIFIED
from skillctl.cli.app import COMMANDS
from tests.helpers import FIXTURES, ROOT, commit, git, skill_text, write_skill
from tests.needs import needs

PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    ROOT / ".agents/skills/skillctl/SKILL.md",
]


@pytest.fixture
def run_examples(cli, home, project):
    """Run a page's commands in order, against a stand-in for anthropics/skills."""
    upstream = home.parent / "upstream"
    shutil.copytree(FIXTURES / "skills/brand-voice", upstream / "skills/brand-voice")
    commit(upstream, {"skills/pdf/SKILL.md": skill_text("pdf", "Merges PDF files. Use for PDFs.")})
    rewrite = f"url.{upstream.as_uri()}.insteadOf", "https://github.com/anthropics/skills"
    git(project, "config", "--global", *rewrite)
    for folder in (".claude/skills", ".codex/skills"):
        write_skill(home / folder, "copied-twice")

    def run(page):
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)
        for line in "".join(blocks).splitlines():
            match shlex.split(line, comments=True):
                case ["skillctl", *words]:
                    asks = words[0] == "tidy" or bool({"--unused", "--to-fit"} & set(words))
                    result = cli(*words, *(["--yes"] if asks else []))
                    assert result.code == 0, f"{line}\n{result.out}{result.err}"
                    assert "warning:" not in result.err, line
                    if words[0] == "new":  # The reader now writes its instructions.
                        write_skill(project / "skills", words[1])
                case ["echo", text, ">>", path]:
                    with open(path, "a", encoding="utf-8", newline="") as file:
                        file.write(f"{text}\n")
                case words:
                    assert words[0] in ("make", "uv", "pipx"), f"{line} is not tested"
        return {skill["name"]: skill for skill in cli("list", "--json").json["skills"]}

    return run


def test_the_readmes_examples_run(run_examples):
    assert run_examples("README.md")["pdf"]["managed"]


def test_the_guides_examples_run(run_examples, project):
    skills = run_examples("docs/guide.md")
    assert skills["pdf"]["patched"]
    assert skills["copied-twice"]["shadows"] == []
    assert skills["charts"]["agents"] == {"claude-code": "on", "codex": "on"}
    assert (project / "charts.zip").is_file()


@pytest.mark.parametrize("page", ["README.md", "docs/agents.md"])
def test_the_table_of_agents_that_were_run_is_true_to_the_profiles(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    versions = re.findall(r"\| ([^|]+) \| (\d+\.\d+\.\d\S*) (?=\|)", text)
    assert sorted(versions) == sorted((agent.title, agent.version) for agent in VERIFIED)


@needs("pty")
def test_the_picture_is_current(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")  # So that the generator's own value is undone.
    assert picture.PICTURE.read_text(encoding="utf-8") == picture.render(), "run make docs"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_a_page_has_no_conflict_markers(page):
    assert not re.findall(r"(?m)^[<>]{7} .*", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```|^    .*?$|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_flag_that_a_page_gives_a_command_exists(cli, page):
    commands = "|".join(COMMANDS)
    text = page.read_text(encoding="utf-8")
    for command, rest in set(re.findall(rf"(?:skillctl |`)({commands}) ([^`#\n|]*)", text)):
        flags = set(re.findall(r"(?<!\S)--[a-z][a-z-]+", rest.partition(" -- ")[0]))
        if flags and command != "use":  # Its words may look like flags.
            assert flags <= set(cli(command, "--help").out.split()), (command, rest)
