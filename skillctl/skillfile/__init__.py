"""One SKILL.md: its frontmatter, its findings and its cost."""

SKILL_FILE = "SKILL.md"
