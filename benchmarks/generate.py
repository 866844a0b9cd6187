"""Skills of 4 to 5 KB, the same on every run, with the kinds of content that real ones have."""

import json
import random
import subprocess
from pathlib import Path

from skillctl.agents import known_agents
from skillctl.agents.opencode.config import data_folder
from skillctl.config import Config
from skillctl.env import Env

VOCABULARY = """
read write check build report table column chart branch commit release review test module value
request response schema record folder index summary section example option result before after
when each every the a of to and in with from for is should then first next only never keep
"""
WORDS = VOCABULARY.split()

# Half of the skills have one of these, which need a real YAML parser.
EXTRAS = (
    "",
    "license: MIT\n",
    "metadata:\n  version: '1.2'\n  team: platform\n",
    "allowed-tools:\n  - Read\n  - Bash(git log:*)\n",
)


def sentence(rng: random.Random) -> str:
    return " ".join(rng.choices(WORDS, k=rng.randint(8, 16))).capitalize() + "."


def section(rng: random.Random, number: int) -> str:
    prose = " ".join(sentence(rng) for _ in range(4))
    steps = "".join(f"- `{rng.choice(WORDS)}` — {sentence(rng)}\n" for _ in range(3))
    code = f"```sh\ngit log --oneline -n {number}\n```\n\n" if number % 2 else ""
    return f"## Step {number}\n\n{prose}\n\n{steps}\n{code}"


def write_skill(parent: Path, number: int) -> None:
    rng = random.Random(number)
    name = skill_name(number)
    text = (
        f"---\nname: {name}\ndescription: {sentence(rng)} Use when the user asks for report "
        f"{number}.\n{EXTRAS[number % len(EXTRAS)]}---\n\n# Report {number}\n\n"
    )
    folder = parent / name
    folder.mkdir(parents=True)
    if number % 3 == 0:
        text += "Start with [the guide](references/guide.md).\n\n"
        (folder / "references").mkdir()
        (folder / "references" / "guide.md").write_text(section(rng, 1), encoding="utf-8")
    while len(text) < 4100:
        text += section(rng, text.count("\n## ") + 1)
    (folder / "SKILL.md").write_text(text, encoding="utf-8")


def skill_name(number: int) -> str:
    return f"report-{number:05}"


def make_repository(root: Path, skills: str, count: int) -> Path:
    subprocess.run(["git", "init", "--quiet", root], check=True)
    for number in range(count):
        write_skill(root / skills, number)
    return root


def make_project(root: Path, home: Path, count: int) -> Path:
    """Installed skills, each linked for Claude Code, with Codex and Gemini CLI detected too."""
    make_repository(root, ".agents/skills", count)
    (root / ".claude/skills").mkdir(parents=True)
    for name in map(skill_name, range(count)):
        (root / ".claude/skills" / name).symlink_to(f"../../.agents/skills/{name}")
    for agent in (".claude", ".codex", ".gemini"):
        (home / agent).mkdir(parents=True, exist_ok=True)
    trust_in_gemini(home, root)
    return root


def trust_in_gemini(home: Path, project: Path) -> None:
    (home / ".gemini/trustedFolders.json").write_text(json.dumps({str(project): "TRUST_FOLDER"}))


def detect_every_agent(home: Path, project: Path) -> None:
    env = Env(home, project, project, project, home, home, home, (), variables={})
    for agent in known_agents(Config()).values():
        agent.user_folder(env).mkdir(parents=True, exist_ok=True)
    data_folder(env).joinpath("shell").mkdir(parents=True)  # Only OpenCode 2 makes this.
    (log := data_folder(env) / "log").mkdir()
    (log / "opencode.log").write_text(" version=1.19.5\n")
    trust_in_gemini(home, project)
    (home / ".pi/agent/trust.json").write_text(json.dumps({str(project): True}))
    (home / ".copilot/config.json").write_text(json.dumps({"trustedFolders": [str(project)]}))


def commit(repository: Path) -> None:
    git = ["git", "-C", str(repository), "-c", "user.name=x", "-c", "user.email=x@example.com"]
    subprocess.run([*git, "add", "--all"], check=True)
    subprocess.run([*git, "-c", "gc.auto=0", "commit", "--quiet", "-m", "Skills"], check=True)
