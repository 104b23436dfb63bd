"""The review: a heading, and the files one under the other with the cursor among their lines."""

import re
from dataclasses import replace
from functools import partial

from dsh_tui.control.features.review.changes import Position
from dsh_tui.control.features.review.file import ReviewedFile
from dsh_tui.control.features.review.page import ReviewPage
from dsh_tui.review.requests import Listing, ScopeKind
from dsh_tui.sanitize import one_line
from dsh_tui.view.features.review.rows import FileRows
from dsh_tui.view.features.review.tree import Tree
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.body import Body, fixed, indented
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import Spans, cells, marked, styled, width_of
from dsh_tui.view.kit.text.viewport import Line, Place, Viewport
from dsh_tui.view.kit.widgets.pane import Pane
from dsh_tui.view.pages.view import PageView, note_rows
from dsh_tui.view.transcript.diff import SPLIT_COLUMNS, change_counts

_TREE_FROM_COLUMNS = 110
_TABS_FROM_ROWS = 12
_MARGIN_ROWS = 3
"""Between the cursor and the top or the bottom."""


class ReviewView(PageView[ReviewPage]):
    """The cursor keeps its row on the screen, so nothing that loads or changes around it moves the reader."""

    def __init__(self, page: ReviewPage, context: RenderContext) -> None:
        super().__init__(page, context)
        self.tree = Tree(page.changes, context)
        self._changes = page.changes
        self._viewport = Viewport(lambda: len(self._changes.files) + 1, self._body)
        self._bodies: dict[ReviewedFile, tuple[object, Body]] = {}
        self._revision = context.revision
        self._lines: list[Line] = []
        self._y = 0
        self._drawn: tuple[ReviewedFile | None, object, int, int] = (None, None, 0, 0)
        """The cursor's file, that file's items, the cursor's item, and the page's scrolls."""
        self._totals: tuple[Listing | None, Spans] = (None, ())

    def place(self, width: int) -> int:
        """Returns the columns of the tree."""
        context = self.context
        has_tree = width >= _TREE_FROM_COLUMNS and bool(self._changes.files) and not context.in_words
        tree = min(44, max(30, width // 4)) if has_tree else 0
        narrowest = {"auto": SPLIT_COLUMNS - 30, "split": 24}.get(context.diff_layout)
        self._changes.set_split(narrowest is not None and width - tree >= narrowest and not context.in_words)
        return tree

    def wheel(self, rows: int) -> None:
        self.page.scroll(rows)

    def pointed_at(self, start: Place, end: Place, *, extends: bool) -> None:
        changes = self._changes
        places = [place for place in (start, end) if place.item < len(changes.files)]
        for at, place in enumerate(places):
            position = Position(place.item, min(place.block, len(changes.files[place.item].items) - 1))
            changes.go_to(position, extends=extends or (at > 0 and start[:2] != end[:2]))
        # What is clicked stays under the pointer.
        self._y = next(
            (y for y, (place, _) in enumerate(self._lines) if place[:2] == changes.cursor), self._y
        )
        self.page.scrolls += 1
        if places and start == end and not extends and changes.is_on_a_fold:
            self.page.choose()

    def draw(self, pane: Pane) -> None:
        width, height = pane.size
        head = self._head(width, height)
        if not self._changes.files:
            self._lines = []
            pane.show_rows([*head, Row(), *self._instead_of_files()])
            return
        viewport = self._viewport
        viewport.width = max(1, width - pane.right_margin)
        viewport.height = max(0, height - len(head))
        if self._revision != self.context.revision:
            self._revision = self.context.revision
            self._bodies.clear()
        cursor = Place(*self._changes.cursor)
        viewport.hold(cursor, self._row_for(cursor))
        self._lines = viewport.lines()
        self._y = next((y for y, (place, _) in enumerate(self._lines) if place == cursor), 0)
        pane.show(viewport, head=head, decorate=self._decorated, numbering=id(self._changes.files))

    def report(self) -> None:
        files = self._changes.files
        places = [place for place, _ in self._lines if place.item < len(files)]
        if places:
            self.page.page_items = max(1, len({place[:2] for place in places}) - 2)
            self.page.note_sight(range(places[0].item, places[-1].item + 1))
            self._bodies = {
                file: self._bodies[file]
                for file in files[places[0].item : places[-1].item + 1]
                if file in self._bodies
            }

    def _row_for(self, cursor: Place) -> int:
        changes = self._changes
        file = changes.files[cursor.item]
        was_in, items, was_on, scrolls = self._drawn
        self._drawn = (file, file.items, cursor.block, self.page.scrolls)
        height = self._viewport.height
        margin = min(_MARGIN_ROWS, height // 3)
        own = len(self._body(cursor.item).rows(cursor.block, self._viewport.width))
        lowest = max(min(1, height - 1), height - own - margin)
        is_same_place = file is was_in and (file.items is not items or cursor.block == was_on)
        if is_same_place and file.items is not items and changes.comment:
            # The lines that it is about may just have been loaded, and they stand above it.
            return min(max(self._y, margin), height - 1)
        if is_same_place or scrolls != self.page.scrolls:
            return max(0, min(self._y, height - 1))
        if not cursor.block and not changes.has_stepped:
            return 0
        seen = next((y for y, (place, _) in enumerate(self._lines) if place == cursor), None)
        if seen is not None:
            return min(max(seen, margin), lowest)
        if changes.has_stepped and self._lines:
            return lowest if cursor > self._lines[0][0] else margin
        return min(height // 3, lowest)

    def _body(self, at: int) -> Body:
        files = self._changes.files
        if at == len(files):
            # So that the last file can stand at the top.
            return fixed(*[Row(copied=False)] * (self._viewport.height + 1))
        file = files[at]
        if file not in self._bodies or self._bodies[file][0] is not file.items:
            self._bodies[file] = (file.items, indented(FileRows(file, self.context).body, MARGIN))
        return self._bodies[file][1]

    def _decorated(self, place: Place, row: Row) -> Row:
        changes = self._changes
        palette = self.context.palette
        is_cursor = place[:2] == changes.cursor
        if place == self._lines[0][0] and place.block and not is_cursor and place.item < len(changes.files):
            # The name of the file stays in view.
            return self._body(place.item).rows(0, self._viewport.width)[0]
        if sought := self.page.sought:
            for found in re.finditer(re.escape(sought), row.text, re.IGNORECASE):
                row = replace(
                    row,
                    body=marked(row.body, *found.span(), palette.current_hit if is_cursor else palette.hit),
                )
        if place.item != changes.cursor.file or place.block not in changes.selection:
            return row
        mark = ("❯ " if is_cursor and not place.row else "┃ ", palette.accent + BOLD)
        gutter = [mark, *styled(row.gutter[1:], palette.on_selection)]
        return replace(row, gutter=gutter, fill=row.fill or palette.on_user)

    def _head(self, width: int, height: int) -> list[Row]:
        page = self.page
        words = self.context.words
        palette = self.context.palette
        scope = page.scope
        key = "scope_title.turn_number" if scope.turn else f"scope_title.{scope.kind}"
        title = [(words(key, ref=one_line(scope.ref) or "…", turn=scope.turn), BOLD)]
        if page.ignores_space:
            title.append((f"  {words('review.space_ignored')}", palette.warning))
        rows = [Row(title, MARGIN, self._corner())]
        if height >= _TABS_FROM_ROWS:
            rows.append(self._tabs())
        if page.trouble:
            rows += note_rows(page.trouble, self.context, width)[:4]
        elif page.listing and (gap := page.listing.gap):
            rows += paragraph([(words.explain(gap.problem), palette.warning)], width - 1, MARGIN)[:2]
        return rows[: max(0, height - 1)]

    def _tabs(self) -> Row:
        palette = self.context.palette
        row = Row(gutter=MARGIN)
        for scope in self.page.scopes:
            name = (
                one_line(scope.ref, 20)
                if scope.kind is ScopeKind.REF
                else self.context.words(f"scope_name.{scope.kind}")
            )
            is_current = scope == self.page.scope
            start = width_of([*MARGIN, *row.body])
            tab = (f"‹{name}›", palette.accent + BOLD) if is_current else (f" {name} ", palette.muted)
            row.body = [*row.body, tab, (" ", PLAIN)]
            row.targets = [*row.targets, (start, start + cells(tab[0]), partial(self.page.show, scope))]
        if self._changes.files:
            row.aside = [(f"{self._changes.cursor.file + 1}/{len(self._changes.files)}", palette.muted)]
        return row

    def _corner(self) -> Spans:
        listing = self.page.listing
        if listing is not self._totals[0] and listing:
            files = listing.files
            count = (f"{self.context.words('tool.files', count=len(files))} ", self.context.palette.muted)
            lines = change_counts(
                sum(one.added for one in files), sum(one.removed for one in files), self.context.palette
            )
            self._totals = (listing, [count, *lines] if files else ())
        return self._totals[1]

    def _instead_of_files(self) -> list[Row]:
        if self.page.trouble:
            return []
        text = self.context.words("changes.none" if self.page.listing else "page.loading")
        return [Row([(text, self.context.palette.muted)], MARGIN)]
