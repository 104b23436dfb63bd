"""Plans and their outcomes in words."""

from collections.abc import Collection, Sequence

from dsh_tui.checkpoints.requests import Counted, Hold, PlannedFile, Restored
from dsh_tui.config.catalog import Catalog
from dsh_tui.config.paths import home_relative
from dsh_tui.sanitize import one_line

_MOST_LISTED = 500
_MOST_NAMED = 5


def relative(path: str, directory: str) -> str:
    inside = path.removeprefix(f"{directory.rstrip('/')}/")
    return one_line(inside if inside != path else home_relative(path), 500)


def start_of(text: str, limit: int) -> str:
    return f"{one_line(text, limit - 1)}…" if len(text) > limit else one_line(text)


def counts(added: int, removed: int) -> str:
    return f"+{added} −{removed}" if added or removed else ""


def summary(files: Sequence[Counted], words: Catalog) -> str:
    """Such as "2 files +5 −1"."""
    lines = counts(sum(one.added for one in files), sum(one.removed for one in files))
    return f"{words('tool.files', count=len(files))} {lines}".strip()


def names(files: Sequence[Counted | PlannedFile], directory: str) -> str:
    shown = [relative(file.path, directory) for file in files[:_MOST_NAMED]]
    return ", ".join([*shown, "…"] if len(files) > _MOST_NAMED else shown)


def verb(file: PlannedFile, words: Catalog, *, is_chosen: bool) -> str:
    if not is_chosen:
        return words("undo.leave")
    return words("undo.merge") if file.hold is Hold.MERGE else words(f"effect.{file.effect}")


def plan_lines(
    files: Sequence[PlannedFile], keys: Collection[str], directory: str, words: Catalog
) -> list[str]:
    """Those that need a second look come first."""
    listed = sorted(files, key=lambda file: file.hold is None)[:_MOST_LISTED]
    verbs = [verb(file, words, is_chosen=file.key in keys) for file in listed]
    width = max(map(len, verbs), default=0)
    lines = []
    for file, action in zip(listed, verbs, strict=True):
        about = counts(file.added, file.removed) if file.key in keys else ""
        if file.hold and file.key not in keys:
            about = f"({words(f'hold.{file.hold}')})"
        lines.append(f"{action:<{width}}  {relative(file.path, directory)}  {about}".rstrip())
    if more := len(files) - len(listed):
        lines.append(words("tool.more_changed", count=more))
    return lines


def outcome(restored: Restored, directory: str, words: Catalog) -> list[str]:
    """A sentence for the files that were changed, and one for those that were not."""
    sentences = []
    if restored.done:
        sentences.append(
            words("undo.put_back", count=len(restored.done), names=names(restored.done, directory))
        )
    if restored.left:
        sentences.append(words("undo.left_alone", names=names(restored.left, directory)))
    return sentences
