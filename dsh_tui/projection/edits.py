"""What a call did to files."""

from collections.abc import Iterable

from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry, FileChange, NoticeEntry, ToolEntry
from dsh_tui.projection.diff import Change, Diff, DiffLine, diff_lines
from dsh_tui.projection.wire import Node

EDITING = ("edit", "write")


def created_text(arguments: Node, meta: Node) -> str | None:
    """None unless the file is new."""
    content = arguments["content"].raw
    return content if meta["operation"].text == "create" and isinstance(content, str) else None


def line_count(text: str) -> int:
    return text.removesuffix("\n").count("\n") + 1 if text else 0


def diff_of(path: str, arguments: Node, meta: Node) -> Diff:
    """Our plugin adds where each hunk starts. In a log that was written without it, lines have no numbers."""
    lines: list[DiffLine] = []
    for hunk in meta["diffs"]:
        old = hunk["oldText"].raw
        new = hunk["newText"].text
        if old == new:
            # DSH leaves the final newline out of a hunk, and here nothing else has changed.
            written = arguments["content"].text or arguments["new_string"].text
            before, after = (new, f"{new}\n") if written.endswith("\n") else (f"{new}\n", new)
        else:
            before = f"{old}\n" if isinstance(old, str) else ""
            after = new and f"{new}\n"
        lines.append(DiffLine(Change.GAP))
        lines += diff_lines(before, after, hunk["oldStart"].number, hunk["newStart"].number)
    return Diff(path, tuple(lines[1:]))


def change_of(tool: ToolEntry) -> FileChange | None:
    """None for a call that has changed nothing."""
    meta = Node(tool.meta)
    if tool.name not in EDITING or meta["unchanged"] or not (path := meta["path"].text):
        return None
    arguments = Node.parse(tool.arguments)
    if (content := created_text(arguments, meta)) is not None:
        return FileChange(path, line_count(content))
    diff = diff_of(path, arguments, meta)
    return FileChange(path, diff.count(Change.ADDED), diff.count(Change.REMOVED))


def found_changed(tool: ToolEntry) -> tuple[tuple[FileChange, ...], int]:
    """The first of the files that the checkpoints around a command found changed, and the count of all."""
    found = Node(tool.meta)["changedFiles"]
    files = tuple(
        FileChange(one["path"].text, one["added"].number, one["removed"].number) for one in found["files"]
    )
    return files, found["count"].number


def how_changed(tool: ToolEntry) -> list[str]:
    """For each of those files: "created", "deleted" or "changed"."""
    hows = (one["how"].text for one in Node(tool.meta)["changedFiles"]["files"])
    return [how if how in ("created", "deleted") else "changed" for how in hows]


def summed(changes: Iterable[FileChange]) -> tuple[FileChange, ...]:
    """One for each file, in the order of their first changes."""
    by_path: dict[str, FileChange] = {}
    for change in changes:
        before = by_path.get(change.path) or FileChange(change.path)
        by_path[change.path] = FileChange(
            change.path, before.added + change.added, before.removed + change.removed
        )
    return tuple(by_path.values())


def changed_files(document: ViewDocument) -> tuple[FileChange, ...]:
    """In the turns that are loaded."""
    tallies = [entry.tally for entry in document.entries if isinstance(entry, AssistantEntry | NoticeEntry)]
    if document.turn.running:
        tallies.append(document.turn.tally)
    return summed(file for tally in tallies if tally for file in tally.files)
