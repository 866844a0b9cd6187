"""What a body means by a path: the skill's own file, the user's, or only an example.

Parsing Markdown is slow, so each function asks for a path's region last.
"""

import os
import re
import stat
from fnmatch import fnmatchcase
from functools import lru_cache

from skillctl.doctor.folders import PLUGIN_FOLDER
from skillctl.doctor.linted_skill import LintedSkill
from skillctl.doctor.references import USUAL_FOLDERS, Reference
from skillctl.patterns import lazy_regex
from skillctl.skillfile import SKILL_FILE
from skillctl.skillfile.markdown import is_in_sample_page

_SHORT_LINES = 60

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
_ENTERS_FOLDER = lazy_regex(r"\bcd +(?!\S*skill)", re.I)
_PROJECT_COMMAND = lazy_regex(
    r"^\s*(?:git|make|cargo|docker|(?:npm|pnpm|yarn) (?:run|test)"
    r"|(?:python3? -m |uv run )?(?:pytest|black|ruff|pylint|mypy)) ",
    re.M,
)
# A list of examples, or of what is still to come.
_LIST_OF_EXAMPLES = lazy_regex(r"\b(?:examples?|e\.g\.|such as|planned|future)\b[\s:*]*\Z", re.I)
_PLANNED = lazy_regex(r"\b(?:TODO|TBD)\b|(?i:\b(?:pending|planned|coming soon|not yet)\b)")
# A bare path counts only after words that send the reader there, or as an entry in a list of files.
_SENDS_TO = lazy_regex(
    r"(?:\b(?:see|read|load|open|follow|consult|check|review|use|refer to|per|in|from|at)(?: the)?"
    r"|\.md[`*]*(?:,|,? and|,? or)|[见考读阅载]|[:\uff1a]\**) ?[`*]*(?:\./)?\Z",
    re.I,
)
# A checklist says where something should be, unless its item tells the reader to open the file.
_CRITERION = lazy_regex(r"\s*[-*] \[[ x]\] (?!.*\b(?:see|read|load|follow)\b).* in [`*]*\Z", re.I)
_ENTRY_START = lazy_regex(r"(?:\A\s*(?:[-*]|\d+\.|#+)|\|) +[`*]*\Z")
_ENTRY_END = lazy_regex(r"[`*]* *(?:[-\u2013\u2014:\uff1a|]|for\b|$)", re.M)
_INSTALLS = lazy_regex(r"\b(?:pip3?|npm|pnpm|yarn|uv|cargo) (?:install|add|i) ([^\n]{1,100})")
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
    return reference.anchored or not _has_other_owner(subject, reference)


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
        or _PLANNED.search(text, *subject.line_around(start))
        or _is_in_list_of_examples(subject, start)
        or _is_under_related_skill(subject, start)
        or _is_to_be_written(text, reference.path)
        or _belongs_to_neighbour(subject, reference)
    )


def _is_in_list_of_examples(subject: LintedSkill, offset: int) -> bool:
    lines = subject.text[max(offset - 1000, 0) : offset].split("\n")
    is_item = [line.lstrip().startswith(("- ", "* ")) for line in lines]
    above = (line for line, item in zip(lines[::-1], is_item[::-1], strict=True) if not item)
    title = next(filter(str.strip, above), "") if is_item[-1] else ""
    return bool(_LIST_OF_EXAMPLES.search(title))


def _is_under_related_skill(subject: LintedSkill, offset: int) -> bool:
    """In a list of other skills, an item may name the files of its skill."""
    item = _ITEM_OF_SKILL.search(subject.text, max(offset - 500, 0), offset)
    if not item or item[1] == subject.skill.name:
        return False
    heading = subject.text[:offset].rpartition("\n#")[2].partition("\n")[0]
    return "skill" in f"{heading} {item[0]}".lower()


def _is_to_be_written(text: str, path: str) -> bool:
    """Whether the body has the model write the file, or prints it under its name."""
    name = rf"(?:\./)?{re.escape(path)}"
    return bool(
        re.search(
            rf"(?:\b(?:create|generate|write|save|add|copy)s?\b[^\n.]{{0,40}} |> *)[`*]*{name}"
            rf"|^(?:#+|//|/?\*+) *(?:File: )?[`*]*{name}[`*:]*$",
            text,
            re.I | re.M,
        )
    )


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
        is_meant = is_listed or (_SENDS_TO.search(before) and not _CRITERION.match(before))
        return bool(is_meant) and subject.region(reference.start) in ("prose", "code span")
    explicit = reference.written.startswith("./scripts/")
    direct = explicit and _starts_command(subject, reference, before)
    if not (direct or _INTERPRETER.search(before)):
        return False
    # A skill about another repository runs that one's scripts, which often lie in subfolders.
    folder = os.path.dirname(reference.path)
    if not subject.exists(folder) and ("/" in folder or not _has_lost_its_scripts(subject)):
        return False
    block = subject.text[max(reference.start - 500, 0) : reference.start].rpartition("```")[2]
    if _ENTERS_FOLDER.search(block) or _PROJECT_COMMAND.search(block):
        return False
    if _mentions_other_repository(subject.text):
        return False
    return not is_in_sample_page(
        subject.text, subject.skill.frontmatter.body_start, reference.start
    )


def _has_lost_its_scripts(subject: LintedSkill) -> bool:
    """For a skill with no `scripts/`.

    A single script is taken for an example if other folders did arrive, or if a long body names it
    only once.
    """
    packages = re.findall(r"[a-z0-9]{3,}", " ".join(_INSTALLS.findall(subject.text)).lower())
    is_about_a_package = not set(packages).isdisjoint(subject.skill.name.split("-"))
    if is_about_a_package or _works_in_a_project(subject.text):
        return False
    scripts = [each.path for each in subject.references if each.path.startswith("scripts/")]
    if len(set(scripts)) > 1:
        return True
    is_central = len(scripts) > 1 or subject.text.count("\n") < _SHORT_LINES
    return is_central and not subject.snapshot.cache.folder(subject.real).subfolders


@lru_cache(maxsize=1)
def _works_in_a_project(text: str) -> bool:
    return bool(_IN_A_PROJECT.search(text))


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
