"""Whether a lock's commits lie on the refs that it names. A host serves a fork's commits too."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from skillctl.errors import SkillctlError
from skillctl.sources import releases
from skillctl.sources.git import GitSource, GitTree, names_commit, on_branch
from skillctl.sources.git_repository import HEADS, TAGS, ScratchRepository
from skillctl.state import syntax
from skillctl.state.lock import LockEntry


class RefHistory:
    """The history of all the refs that some entries of one repository name, from one fetch."""

    def __init__(
        self, source: GitSource, repository: ScratchRepository, entries: Collection[LockEntry]
    ) -> None:
        self._source, self._repository = source, repository
        self._tips = repository.tips()
        if refs := {ref for locked in entries for ref in self._refs_of(locked)}:
            repository.fetch_refs({ref: self._tips[ref] for ref in sorted(refs)})
        self._histories: dict[tuple[str, ...], set[str]] = {}

    def tree_at(self, commit: str) -> GitTree:
        return GitTree(self._source, self._repository, commit)

    def why_not_on_ref(self, locked: LockEntry) -> str | None:
        """Why the locked commit is not on the locked ref, if so.

        Raises if the ref is a branch and the policy wants a pin.
        """
        source, ref, commit = self._source, locked.ref, locked.commit
        if not commit:
            return "the lock records no commit"
        if ref and HEADS + ref in self._tips and not locked.tag:
            self._repository.policy.require_pin(*on_branch(source, ref))
        if not (refs := self._refs_of(locked)):
            return f"{source} has no branch or tag for {locked.tag or ref or 'HEAD'}"
        if locked.tag and not _meets(locked.tag, ref):
            return f"its tag {locked.tag} does not meet its ref, {ref or 'the default branch'}"
        if self._is_at_commit(locked):
            is_on, place = commit in self._history(refs), "on any branch or tag"
        elif refs[0].startswith(TAGS):
            is_on = any(self._is_at_tag(commit, tag) for tag in refs)
            place = f"at {locked.tag or ref}"
        else:
            is_on, place = commit in self._history(refs), f"on {ref or 'the default branch'}"
        return None if is_on else f"commit {commit[:7]} is not {place} of {source}"

    def _refs_of(self, locked: LockEntry) -> tuple[str, ...]:
        """The server's refs, of which one must have the commit."""
        ref = locked.ref or "HEAD"
        if locked.tag:
            return (TAGS + locked.tag,) if TAGS + locked.tag in self._tips else ()
        if self._is_at_commit(locked):
            return tuple(self._tips)
        # In the order in which git looks a name up.
        names = (ref, f"refs/{ref}", TAGS + ref, HEADS + ref)
        if found := next((name for name in names if name in self._tips), None):
            return (found,)
        return tuple(TAGS + tag for tag in self._tags if _meets(tag, ref))

    def _is_at_commit(self, locked: LockEntry) -> bool:
        return not locked.tag and names_commit(locked.ref or "", locked.commit or "")

    def _is_at_tag(self, commit: str, tag: str) -> bool:
        """Whether the tag is or was at the commit.

        A tag such as v1 moves, so any release v1.X.Y in its history counts.
        """
        if self._tips[tag] == commit:
            return True
        longer = (commit for ref, commit in self._tips.items() if ref.startswith(f"{tag}."))
        return commit in longer and commit in self._history((tag,))

    @property
    def _tags(self) -> Mapping[str, str]:
        return {
            ref.removeprefix(TAGS): commit
            for ref, commit in self._tips.items()
            if ref.startswith(TAGS)
        }

    def _history(self, refs: tuple[str, ...]) -> set[str]:
        if refs not in self._histories:
            self._histories[refs] = self._repository.commits_before(refs)
        return self._histories[refs]


def _meets(tag: str, ref: str | None) -> bool:
    with suppress(SkillctlError):
        if ref and syntax.is_range(ref):
            return bool(releases.release_in_range("", ref, [tag], None))
    return False
