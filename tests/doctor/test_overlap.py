import random

import pytest

from skillctl.doctor.rules import overlap
from tests.helpers import skill_text, write_skill, write_tree

ONE = "Plots CSV files as bar or line charts. Use when the user asks for a chart of a table."
NEAR = ONE.replace("Plots", "Draws").upper()
OTHER = "Merges PDF files into one. Use when the user asks for a single document."


@pytest.fixture
def overlaps(cli, project):
    def run(skills, *args):
        files = {
            f"{folder}/SKILL.md": skill_text(folder.rpartition("/")[2], description)
            for folder, description in skills.items()
        }
        write_tree(project, files)
        found = cli("doctor", "--json", *args).json["findings"]
        return [
            finding["message"].partition("that of ")[2]
            for finding in found
            if "overlap" in finding["rule"]
        ]

    return run


def test_near_copies_give_one_note(cli, overlaps):
    assert overlaps({"s/a": ONE, "s/b": NEAR, "s/c": ONE, "s/d": OTHER}) == ["b, c"]
    [finding] = cli("doctor", "--json").json["findings"]
    assert (finding["severity"], finding["line"]) == ("note", 3)


def test_a_series_that_names_its_subjects_passes(overlaps):
    text = "Lists the costs of {} resources. Use when the user asks about the bill."
    assert overlaps({"s/aws-costs": text.format("AWS"), "s/gcp-costs": text.format("GCP")}) == []
    assert overlaps({"t/bill": text.format("all"), "t/spend": text.format("cloud")}) == ["spend"]


def test_text_without_spaces_is_compared_too(overlaps):
    text = "把表格文件画成柱状图或折线图。当用户想要看图表时使用这个技能"
    assert overlaps({"s/a": text, "s/b": text.replace("想要", "需要")}) == ["b"]


def test_skills_in_different_folders_that_no_agent_finds_are_apart(overlaps):
    assert overlaps({"one/a": ONE, "two/b": ONE}) == []


def test_a_users_skill_counts_until_it_is_off(cli, home, overlaps):
    (home / ".codex").mkdir()
    write_skill(home / ".agents/skills", "b", description=NEAR)
    assert overlaps({".agents/skills/a": ONE}) == ["b"]
    cli("off", "b", "--global")
    assert overlaps({}) == []


def test_skills_of_different_agents_are_apart(overlaps):
    skills = {".claude/skills/a": ONE, ".agents/skills/b": ONE}
    assert overlaps(skills, "--agent", "codex", "--agent", "claude-code") == []


def test_copies_of_one_skill_do_not_overlap(overlaps):
    assert overlaps({".agents/skills/a": ONE, ".codex/skills/a": ONE}, "--agent", "codex") == []


def test_comparisons_do_not_grow_with_the_square(monkeypatch):
    """Few words make every pair common, which is the worst case for looking them up."""
    chance, compared = random.Random(0), []
    monkeypatch.setattr(overlap, "_overlap", lambda one, other: compared.append(1))
    texts = (" ".join(chance.choices("abcdef", k=12)) for _ in range(2000))
    overlap._groups([overlap._Described(None, True, set(), overlap._word_pairs(t)) for t in texts])
    assert len(compared) < 2000 * 70
