import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from skillctl.cli.commands.shell import SCRIPTS
from tests.helpers import ROOT, skill_text, spawn, write_skill, write_tree
from tests.needs import require, require_program

OFFERS = [
    ("skillctl sh", {"show"}),
    ("skillctl list --so", {"--sort"}),
    ("skillctl show ", {"pdf-forms", "pdf-tables"}),
    ("skillctl off pdf-f", {"pdf-forms"}),
    ("skillctl disable pdf-f", {"pdf-forms"}),
    ("skillctl list --agent cod", {"codex", "codeaf"}),
    ("skillctl doctor --explain yaml-", {"yaml-syntax"}),
]

# Each prints, one to a line, what the shell would offer for $LINE.
BASH = r"""
source "$SCRIPT"
read -ra COMP_WORDS <<< "$LINE"
[[ $LINE == *" " ]] && COMP_WORDS+=("")
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_skillctl_completion
printf "%s\n" "${COMPREPLY[@]}"
"""
POWERSHELL = """
. $Env:SCRIPT
(TabExpansion2 $Env:LINE $Env:LINE.Length).CompletionMatches.CompletionText
"""
ASK = {
    "bash": ["bash", "-c", BASH],
    "fish": ["fish", "--no-config", "-c", 'source "$SCRIPT"; complete -C "$LINE"'],
    "powershell": ["pwsh", "-NoProfile", "-Command", POWERSHELL],
}

# A real interactive zsh, which loads the script from $fpath on the first Tab.
FIRST_TAB = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'fpath=(${SCRIPT:h} $fpath); autoload -U compinit; compinit -u -D'
zpty -w shell 'bindkey -e; echo RE""ADY'
zpty -r shell seen '*READY*'
zpty -w -n shell "$LINE"$'\t\C-aecho GOT""=\C-e EN""D\n'
zpty -r shell seen '*GOT=*END*'
print -r -- $seen
"""


@pytest.fixture(autouse=True)
def skills(project, monkeypatch):
    for name in ("pdf-forms", "pdf-tables"):
        write_skill(project / ".agents/skills", name)
    write_tree(project, {".agents/skills/odd/SKILL.md": skill_text("pdf-$(touch ran)")})
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def in_shell(shell, command, line):
    if shell != "powershell":
        require("scripts")  # On Windows, `bash` may be another system's, through WSL.
    require_program(command[0])
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off", "TERM": "dumb"}
    script = str(ROOT / "completions" / SCRIPTS[shell])
    variables = {**os.environ, **quiet, "SCRIPT": script, "LINE": line}
    return subprocess.check_output(command, env=variables, encoding="utf-8", timeout=120)


@pytest.mark.parametrize("shell", SCRIPTS)
def test_a_script_speaks_typers_protocol(cli, shell):
    def protocol(script):
        return set(
            re.findall(r"_TYPER_\w+|_SKILLCTL_COMPLETE|COMP_\w+|complete_[a-z]+\b(?<!path)", script)
        )

    typers = spawn(env={**os.environ, "_SKILLCTL_COMPLETE": f"source_{shell}"}).out
    ours = cli("completion", shell).out
    assert ours == (ROOT / "completions" / SCRIPTS[shell]).read_text("utf-8")
    assert protocol(ours) == protocol(typers) != set()


@pytest.mark.parametrize(("line", "offers"), OFFERS)
@pytest.mark.parametrize("shell", ASK)
def test_what_a_shell_offers(shell, line, offers):
    assert {row.split("\t")[0] for row in in_shell(shell, ASK[shell], line).splitlines()} == offers


@pytest.mark.parametrize(("line", "offers"), [case for case in OFFERS if len(case[1]) == 1])
def test_zsh_answers_the_first_tab(line, offers):
    screen = in_shell("zsh", ["zsh", "-f", "-c", FIRST_TAB], line)
    assert re.findall(r"GOT=skillctl .*?(\S+) +END", screen) == list(offers)


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("pa", {"pack", "patch"}),
        ("on --set ", {"front_end"}),
        ("restore ", {"old"}),
        *(
            (f"{command} pdf-f", {"pdf-forms"})
            for command in ("diff", "patch", "tidy", "pack", "usage")
        ),
    ],
)
def test_sets_trashed_skills_and_names_are_offered(cli, project, line, offers):
    write_tree(project, {".skillctl/config.toml": '[sets]\nfront_end = ["pdf-*"]\n"$(x)" = ["a"]'})
    write_skill(project / ".agents/skills", "old")
    cli("remove", "old", "--force", "--yes")
    assert set(in_shell("bash", ASK["bash"], f"skillctl {line}").split()) == offers
