"""What a body means by a path: the skill's own file, the user's, or only an example.

Parsing Markdown is slow, so each function asks for a path's region last.
"""

import os
import posixpath
import re
import stat
from collections import defaultdict
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import lru_cache

from skillctl.doctor.folders import PLUGIN_FOLDER
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.references import USUAL_FOLDERS, Reference
from skillctl.patterns import lazy_regex
from skillctl.skillfile import SKILL_FILE

_SHORT_LINES = 10
"""A body of up to this many lines has no room for examples."""

_PLACEHOLDER = lazy_regex(
    r"[{}<>$*|\[\]]|\.\.\.|…|path/to|(?<![a-z])(?:xxx+|foo|my(?:project|app|script)?|yyyy|nnn+|your|(?:file|script)[_-]?name)(?![a-z])"
    r"|(?<![^/])(?-i:SCRIPT|NAME|FILE|TOPIC|X)\.\w+\Z",
    re.I,
)
_EXTENSION = lazy_regex(r"\w\.[A-Za-z]\w{0,7}\Z")
_PROJECT_PATH = lazy_regex(
    r"(?:\.[\w-]+|src|lib|apps?|docs?|tests?|packages|public|node_modules|build|dist|out(?:put)?)/"
    r"|(?:README|AGENTS|CLAUDE|GEMINI|CONTRIBUTING|CHANGELOG|SECURITY|CODE_OF_CONDUCT)\.md\Z"
    r"|(?:package|tsconfig)\.json\Z|(?:pyproject|Cargo)\.toml\Z|[\w-]+\.(?:com|org|io|dev|net)(?:/|\Z)"
)
_INTERPRETER = lazy_regex(
    r"(?<![\w-])(?:python[\d.]*|bash|sh|zsh|node|tsx|ruby|perl|pwsh|source|(?:uv|bun|deno) run)"
    r"(?: +-[\w-]+)* +[\"']?\Z"
)
_COMMAND_START = lazy_regex(
    r"(?:\A[ \t]*(?:\$ )?(?:[A-Z_]+=\S* )*|\A[^|]+\| |(?:&&|\|\||\$\() *|`|\b[Rr]un )[\"']?\Z"
)
_ARGUMENT = lazy_regex(r"[\"']? (?:--?\w|[\w<\"'$\\])")
_RUN = lazy_regex(r"\b(?:run|execute) [`\"']*\Z", re.I)
_CHMOD = lazy_regex(r"chmod(?<!\wchmod) +(?:-R +)?(?:[ugoa]*\+x|0?7\d\d) +([^\n`&;|]{1,300})")
_NAME = lazy_regex(r"(?<=[`:/*])[a-z0-9]++(?![\w-])|[a-z0-9]++(?:-[a-z0-9]++)++")
_READ = lazy_regex(r"\b(?:see|read|open|edit|in|from) `\Z", re.I)
_WRITE = lazy_regex(r"\b(?:create|generate|save|write)s? (?:\w+ ){0,3}[`*]*\Z", re.I)
_SAVES_TO_LINK = lazy_regex(
    r"\b(?:save|write|export)s? (?:\w+ ){0,5}(?:to|as|into):? [`*]*\[[^\]]*\]\(\Z", re.I
)
# A pattern for new skills links to files that its user is to write.
_TEMPLATE = lazy_regex(r"[/\\](?:skill[_-])?template\Z|[/\\]assets[/\\][\w-]*template\Z", re.I)
# What is only an example, is yet to be written, or belongs to another skill.
_NOT_YET_THERE = lazy_regex(
    r"\b(?:examples?\b|e\.g\.|such as|for instance|(?:creat|generat|sav|writ)(?:e|es|ing)\b)"
    r"|` skill\b|(?:\ban? |skill's |> *|-o |--output[ =])[`\"']?\Z",
    re.I,
)
_SKILL_MATERIAL = lazy_regex(
    rf"/(?:{'|'.join(USUAL_FOLDERS)}|_?shared)/.*\.(?:md|py|sh)\Z|/{re.escape(SKILL_FILE)}\Z"
)
_CONSULT = lazy_regex(r"\b(?:read|see|load|follow|consult|refer to):? [`*]*\Z", re.I)
_ELSEWHERE = lazy_regex(
    r"git clone|(?:repo|repository|project|checkout) root|root of (?:the|your)"
    r"|from (?:the|your) (?!skill)\w+ root",
    re.I,
)
# Signs that a body's commands are run in some project, whose `scripts/` is then not the skill's.
_IN_A_PROJECT = lazy_regex(
    r"\b(?:repo|repository|monorepo|codebase|checkout|submodule|(?:your|the|this|user's) project"
    r"|(?:npm|pnpm|yarn|bun) (?:run|test)|package\.json|git (?:add|commit|diff|push|status))\b"
    r"|\.venv/|\.github/workflows|\bBash\(|仓库|项目|リポジトリ|プロジェクト",
    re.I,
)
_PROJECT_COMMAND = lazy_regex(
    r"^\s*(?:git|make|cargo|docker|(?:npm|pnpm|yarn) (?:run|test)"
    r"|(?:python3? -m |uv run )?(?:pytest|black|ruff|pylint|mypy)) ",
    re.M,
)
# A bare path counts only after words that send the reader there, or as an entry in a list of files.
_SENDS_TO = lazy_regex(
    r"(?:\b(?:see|read|load|open|follow|consult|check|review|use|refer to|per|in|from|at)(?: the)?"
    r"|\.md[`*]*(?:,|,? and|,? or)|[见考读阅载]|[:\uff1a]\**) ?[`*]*(?:\./)?\Z",
    re.I,
)
_ENTRY_START = lazy_regex(r"(?:\A\s*(?:[-*]|\d+\.|#+)|\|) +[`*]*\Z")
_ENTRY_END = lazy_regex(r"[`*]* *(?:[-\u2013\u2014:\uff1a|]|for\b|$)", re.M)
# Words beside a path that give it to something else.
_OWNER = r"(?:skill|repo|repository|project|package|library|plugin|codebase|template|app|SDK)"
_OWNER_BEFORE = lazy_regex(
    rf"(?:\b(?:its|their|your)(?: own)?|(?<!this )(?<!the )\b{_OWNER}(?:'s| 的| 中的)"
    r"|\b(?:user|project|repo|repository|package)'s(?: own)?"
    rf"|(?<!this )\b(?!skill){_OWNER}(?: (?:has|contains|ships|provides|includes)|[,:](?: \w+)?))"
    r"\s[`*\[]*(?:[^\]\n]*\]\()?\Z",
    re.I,
)
_OWNER_AFTER = lazy_regex(
    rf"[^\s]*\s\(?(?:in|from|of|inside)\s(?!this |the skill)(?:\S+\s){{0,3}}?{_OWNER}\b", re.I
)
_IF_THERE = lazy_regex(
    r"\b(?:if|when) (?:\S+ ){0,3}(?:exists?|present|available)\b|\bgit-?ignored\b", re.I
)
# A list's item that starts with the name of a skill, with the lines that continue it.
_ITEM_OF_SKILL = lazy_regex(r"^[-*] [`*]+([a-z\d]+(?:-[a-z\d]+)+)[`*].*(?:\n +[^\s*-].*)*\Z", re.M)
_STATE = lazy_regex(r"\.(?:jsonl?|log|db|sqlite3?|txt|csv|env|ya?ml|toml|ini|conf|pid)\Z")
_SOURCE_CODE = lazy_regex(r"\.(?:[cm]?[jt]sx?|go|rs|java|kt|swift|cs|cc?|cpp|h|php|rb|vue|css)\Z")


def is_placeholder(path: str) -> bool:
    return bool(_PLACEHOLDER.search(path))


def is_live_link(subject: LintedSkill, reference: Reference) -> bool:
    """False for a link that is a placeholder or part of an example."""
    return not _PLACEHOLDER.search(reference.written) and subject.region(reference.start) == "prose"


def is_own_file(subject: LintedSkill, reference: Reference) -> bool:
    """Whether a path that leads nowhere was meant to lie in the skill."""
    if _TEMPLATE.search(subject.real):
        return False
    path = reference.path
    top, _, rest = path.partition("/")
    if reference.is_link:
        is_path = _EXTENSION.search(path) or reference.written.endswith("/")
        own_folders = dict(subject.snapshot.cache.folder(subject.real).subfolders)
        is_code = rest and top not in USUAL_FOLDERS and _SOURCE_CODE.search(path)
        foreign = (is_code or _PROJECT_PATH.match(path)) and top not in own_folders
        is_absent = is_path and not foreign and not _is_linked_output(subject, reference)
        meant = bool(is_absent) and is_live_link(subject, reference)
    elif not (reference.anchored or (rest and top in USUAL_FOLDERS)):
        return False
    else:
        meant = bool(_EXTENSION.search(path)) and _is_run_or_read(subject, reference)
    if not meant or any(subject.exists(path, base) for base in subject.projects):
        return False
    if reference.anchored:
        return True
    is_own = reference.is_link or _fits_layout(subject, path)
    return is_own and not _has_other_owner(subject, reference)


def _fits_layout(subject: LintedSkill, path: str) -> bool:
    """Whether the skill's structure shows that a bare path was meant to be one of its files."""
    if _is_about_skills(subject.text):
        return False
    folder, name = posixpath.split(path)
    is_short = subject.text.count("\n", subject.skill.frontmatter.body_start) <= _SHORT_LINES
    if subject.exists(folder):
        files = subject.snapshot.cache.folder(os.path.join(subject.real, folder)).files
        is_among_own_files = not _files_in_use(subject)[folder].isdisjoint(files)
        return is_short or is_among_own_files or bool(get_close_matches(name, files, cutoff=0.85))
    if folder.startswith("references"):
        return is_short or _has_lost(subject, folder)
    # Most projects have a `scripts/` too, so several missing scripts show nothing by themselves.
    if is_short:
        return folder == "scripts" and not _IN_A_PROJECT.search(subject.text)
    return _has_lost(subject, "references")


def _has_lost(subject: LintedSkill, folder: str) -> bool:
    return not subject.exists(folder) and len(_files_in_use(subject)[folder]) > 1


@lru_cache(maxsize=1)
def _files_in_use(subject: LintedSkill) -> defaultdict[str, set[str]]:
    """The names that the body links to, runs or reads, by folder."""
    used: defaultdict[str, set[str]] = defaultdict(set)
    for reference in subject.references:
        folder, name = posixpath.split(reference.path)
        if folder.startswith(USUAL_FOLDERS) and _EXTENSION.search(name):
            is_used = is_live_link if reference.is_link else _is_run_or_read
            if is_used(subject, reference):
                used[folder].add(name)
    return used


@lru_cache(maxsize=1)
def _is_about_skills(text: str) -> bool:
    """A guide to writing skills keeps naming SKILL.md, and its paths are those of other skills."""
    return text.count(SKILL_FILE) - text.count(f"/{SKILL_FILE}") > 1


def _is_linked_output(subject: LintedSkill, reference: Reference) -> bool:
    """As in "save the report to [report.md](report.md)"."""
    return bool(_SAVES_TO_LINK.search(_before(subject, reference)))


def _has_other_owner(subject: LintedSkill, reference: Reference) -> bool:
    """As in "the package's `references/api.md`" or "`scripts/ci.sh` in your repository"."""
    text, start = subject.text, reference.start
    if _OWNER_AFTER.match(text, start, start + 300):
        return True
    # A link starts at its own file, whoever is named before it.
    return not reference.is_link and bool(
        _OWNER_BEFORE.search(text, max(start - 100, 0), start)
        or _IF_THERE.search(text, *subject.line_around(start))
        or _is_under_related_skill(subject, start)
        or _belongs_to_neighbour(subject, reference)
    )


def _is_under_related_skill(subject: LintedSkill, offset: int) -> bool:
    """In a list of other skills, an item may name the files of its skill."""
    item = _ITEM_OF_SKILL.search(subject.text, max(offset - 500, 0), offset)
    if not item or item[1] == subject.skill.name:
        return False
    heading = subject.text[:offset].rpartition("\n#")[2].partition("\n")[0]
    return "skill" in f"{heading} {item[0]}".lower()


def is_run_by_interpreter(text: str, start: int) -> bool:
    return bool(_INTERPRETER.search(text, max(start - 100, 0), start))


def is_consulted(text: str, start: int) -> bool:
    return bool(_CONSULT.search(text, max(start - 100, 0), start))


def means_file_outside(subject: LintedSkill, reference: Reference) -> bool:
    """Whether a path that leaves the skill starts at its folder, and not at the user's."""
    if reference.is_link:
        return is_live_link(subject, reference)
    before = _before(subject, reference)
    if subject.exists(reference.path):
        target = os.path.normpath(os.path.join(subject.real, reference.path))
        is_run = reference.anchored or _INTERPRETER.search(before)
        return os.path.isfile(target) and bool(
            is_run or subject.region(reference.start) != "code block"
        )
    if not _EXTENSION.search(reference.path) or is_placeholder(reference.written):
        return False
    if _NOT_YET_THERE.search(before):
        return False
    is_read = reference.path.endswith(".md") and _CONSULT.search(before)
    return reference.anchored or (
        bool(is_read or _SKILL_MATERIAL.search(reference.path))
        and subject.region(reference.start) in ("prose", "code span")
    )


def means_file_on_disk(subject: LintedSkill, reference: Reference) -> bool:
    """Whether a path stands for the skill's file that it matches but for the case."""
    if reference.is_link:
        return is_live_link(subject, reference)
    if reference.on_disk == SKILL_FILE or not _EXTENSION.search(reference.path):
        return False
    if "/" in reference.path:
        return True
    # A bare name may be the project's README.md, or a copy to make from the skill's template.
    before = _before(subject, reference)
    is_copy = reference.on_disk in before.rpartition("`")[2] or _WRITE.search(before)
    return not (is_copy or _PROJECT_PATH.match(reference.path))


def is_run_directly(subject: LintedSkill, reference: Reference) -> bool:
    """Whether a script with no execute bit stands where a command starts."""
    if reference.is_link or "/" not in reference.written:
        return False
    before = _before(subject, reference)
    if not _starts_command(subject, reference, before) or _READ.search(before):
        return False
    if not _lacks_execute_bit(os.path.join(subject.real, reference.path)):
        return False
    if any(fnmatchcase(os.path.basename(reference.path), glob) for glob in _chmods(subject.text)):
        return False
    has_argument = bool(_ARGUMENT.match(subject.text, reference.start + len(reference.written)))
    if reference.anchored:  # After the variable, a path may be only mentioned.
        anywhere, in_code = has_argument or bool(_RUN.search(before)), True
    else:  # Without ./ it may be shorthand in a sentence, or a line in a list of files.
        anywhere, in_code = reference.written.startswith("./"), has_argument
    if anywhere:
        return subject.region(reference.start) != "comment"
    return in_code and subject.region(reference.start) == "code block"


@lru_cache(maxsize=1)
def _chmods(text: str) -> set[str]:
    """The file names, or globs, on which the body first sets the execute bit."""
    words = (word for found in _CHMOD.findall(text)[:20] for word in found.split())
    return {word.strip("\"'").rpartition("/")[2] for word in words}


def _starts_command(subject: LintedSkill, reference: Reference, before: str) -> bool:
    if not before.strip():
        above = subject.text[max(reference.start - 200, 0) : reference.start]
        return not above.rstrip().endswith("\\")
    return bool(_COMMAND_START.search(before)) and not _INTERPRETER.search(before)


def _is_run_or_read(subject: LintedSkill, reference: Reference) -> bool:
    """Whether the body tells the model to run or read a path that is no link."""
    before = _before(subject, reference)
    if _PLACEHOLDER.search(reference.written) or _NOT_YET_THERE.search(before):
        return False
    if reference.anchored:  # A skill may keep its settings and state there once it has run.
        return reference.path.startswith(USUAL_FOLDERS) or not _STATE.search(reference.path)
    if reference.path.startswith("references/"):
        end = reference.start + len(reference.written)
        is_listed = _ENTRY_START.search(before) and _ENTRY_END.match(subject.text, end)
        is_meant = is_listed or _SENDS_TO.search(before)
        return bool(is_meant) and subject.region(reference.start) in ("prose", "code span")
    explicit = reference.written.startswith("./scripts/")
    direct = explicit and _starts_command(subject, reference, before)
    if not (direct or _INTERPRETER.search(before)):
        return False
    block = subject.text[max(reference.start - 500, 0) : reference.start].rpartition("```")[2]
    return not (_PROJECT_COMMAND.search(block) or _mentions_other_repository(subject.text))


@lru_cache(maxsize=1)
def _mentions_other_repository(text: str) -> bool:
    return bool(_ELSEWHERE.search(text))


def _before(subject: LintedSkill, reference: Reference) -> str:
    """The line up to a path, without the variable that anchors it."""
    before = subject.text[max(reference.start - 200, 0) : reference.start].rpartition("\n")[2]
    return re.sub(r"\$?\{?\w+\}?/\Z", "", before) if reference.anchored else before


def _belongs_to_neighbour(subject: LintedSkill, reference: Reference) -> bool:
    """Whether the file is in the skill or plugin around it, or in a sibling that is named."""
    parent = os.path.dirname(subject.real)
    above = subject.folders.up_to_repository(parent)
    outer = [
        folder
        for _, folder, listing in above
        if listing.has_skill or any(PLUGIN_FOLDER.fullmatch(name) for name, _ in listing.subfolders)
    ]
    if os.path.basename(parent) == "skills":  # A plugin needs no manifest.
        outer.append(os.path.dirname(parent))
    named = _names_in(subject.text)
    beside = subject.snapshot.cache.folder(parent).subfolders
    others = (*outer, *(real for name, real in beside if name in named))
    return any(subject.exists(reference.path, folder) for folder in others)


@lru_cache(maxsize=1)
def _names_in(text: str) -> frozenset[str]:
    return frozenset(_NAME.findall(text))


def _lacks_execute_bit(file: str) -> bool:
    try:
        mode = os.stat(file).st_mode
        if not stat.S_ISREG(mode) or mode & 0o111:
            return False
        with open(file, "rb") as stream:
            return stream.read(2) == b"#!" or file.endswith((".sh", ".bash", ".py"))
    except OSError:
        return False
