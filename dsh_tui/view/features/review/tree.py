"""The files of a review as a tree."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from dsh_tui.control.features.review.changes import ChangeSet, Position
from dsh_tui.control.features.review.file import ReviewedFile
from dsh_tui.sanitize import one_line
from dsh_tui.view.features.review.rows import counts_of, marks_of, status_span
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.lists import pointer
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import end_of, width_of

_DEEPEST = 4


class _Node(NamedTuple):
    depth: int
    name: str
    file: int | None = None


def _nodes(files: Sequence[ReviewedFile]) -> list[_Node]:
    """Folders that hold no file of their own share a row with the one below."""
    nodes = []
    above: list[str] = []
    for at, file in enumerate(files):
        folder, slash, name = file.entry.path.removesuffix("/").rpartition("/")
        folder += slash
        while above and not folder.startswith(above[-1]):
            above.pop()
        if folder and above[-1:] != [folder]:
            nodes.append(_Node(len(above), folder.removeprefix(above[-1] if above else "")))
            above.append(folder)
        nodes.append(_Node(len(above), f"{name}/" if file.entry.path.endswith("/") else name, at))
    return nodes


class Tree:
    """It follows the cursor's file, and between that file's changes, the wheel."""

    def __init__(self, changes: ChangeSet, context: RenderContext) -> None:
        self._changes = changes
        self._context = context
        self._files: Sequence[ReviewedFile] = ()
        self._nodes: list[_Node] = []
        self._rows_of_files: list[int] = []
        self._followed: ReviewedFile | None = None
        self._first = 0

    def scroll(self, rows: int) -> None:
        self._first += rows

    def rows(self, width: int, height: int) -> list[Row]:
        changes = self._changes
        if changes.files is not self._files:
            self._files = changes.files
            self._nodes = _nodes(changes.files)
            self._rows_of_files = [row for row, node in enumerate(self._nodes) if node.file is not None]
        if changes.file is not self._followed and changes.file:
            self._followed = changes.file
            row = self._rows_of_files[changes.cursor.file]
            self._first = max(min(self._first, row - 2), row + 3 - height)
        self._first = max(0, min(self._first, len(self._nodes) - height))
        rows = [self._row(node, width - 2) for node in self._nodes[self._first : self._first + height]]
        edge = [(" │", self._context.palette.border)]
        return [
            Row([*row.spans(width - 2), *edge], on_click=row.on_click)
            for row in (*rows, *[Row()] * (height - len(rows)))
        ]

    def _row(self, node: _Node, width: int) -> Row:
        context = self._context
        palette = context.palette
        indent = (" " * min(node.depth, _DEEPEST), PLAIN)
        if node.file is None:
            return Row([(end_of(one_line(node.name), width - 6), palette.muted)], [("  ", PLAIN), indent])
        file = self._changes.files[node.file]
        is_current = file is self._changes.file
        gutter = [pointer(context, is_current=is_current), indent, status_span(file.entry, palette)]
        aside = [*marks_of(file, context), *counts_of(file.entry, context)]
        style = BOLD if is_current else PLAIN
        name = end_of(one_line(node.name), max(4, width - width_of([*gutter, *aside]) - 1))
        return Row(
            [(name, palette.muted if file.is_viewed else style)],
            gutter,
            aside,
            fill=palette.on_user if is_current else None,
            on_click=partial(self._changes.go_to, Position(node.file)),
        )
