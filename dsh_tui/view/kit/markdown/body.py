"""A Markdown text as a body, kept up as more of it arrives."""

from collections.abc import Sequence

from dsh_tui.sanitize import clean
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.markdown.blocks import Block, Container, Kind, Scanner
from dsh_tui.view.kit.markdown.inline import inline_spans
from dsh_tui.view.kit.markdown.references import labels_in
from dsh_tui.view.kit.markdown.table import MEASURED_ROWS, Table
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.highlight import Highlighted
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import Span, Spans, cells, width_of

_BULLETS = "•◦▪"
_MOST_CACHED = 500


class Markdown:
    def __init__(self, context: RenderContext, gutter: Spans = ()) -> None:
        self._palette = context.palette
        self._draw_diagram = context.diagram
        self._gutter = gutter
        self._prose_width = context.prose_width
        self._scanner = Scanner()
        self._text = ""
        self._final = False
        self._fed = 0
        self._ahead = Scanner()
        """With the unfinished last line."""
        self._tail: list[Block] = []
        self._certain = 0
        """How many blocks a later definition or list item cannot change."""
        self._drawn: dict[int, tuple[object, list[Row]]] = {}
        self._tables: dict[int, Table] = {}
        self._listings: dict[int, Highlighted] = {}
        self._open_listings: dict[int, list[str]] = {}
        """The finished lines of each listing that may still grow."""
        self._stale: set[int] = set()

    @classmethod
    def of(cls, text: str, context: RenderContext) -> "Markdown":
        body = cls(context)
        body.update(text, final=True)
        return body

    def __len__(self) -> int:
        return len(self._scanner.blocks) + len(self._tail)

    @property
    def settled(self) -> int:
        """How many blocks no further text can change. A table's later rows may widen its columns."""
        if self._final:
            return len(self)
        blocks = self._scanner.blocks
        while self._certain < len(blocks) and not self._may_change(blocks[self._certain]):
            self._certain += 1
        if not (count := self._certain):
            return 0
        last = blocks[-1]
        start = count - 1 - blocks[-1].number
        if last.kind is Kind.TABLE_ROW and last.number < MEASURED_ROWS:
            return start
        if last.kind in (Kind.CODE, Kind.CODE_LABEL) and blocks[start].language == "mermaid":
            return start
        return count

    def _may_change(self, block: Block) -> bool:
        references = self._scanner.references
        if block.kind is Kind.DEFINITION:
            return not references.is_shown_by_a_link(block.text)
        is_prose = block.kind in (Kind.TEXT, Kind.HEADING, Kind.TABLE_ROW)
        if is_prose and any(label not in references.addresses for label in labels_in(block.text)):
            return True
        return self._scanner.may_renumber(block)

    def can_become(self, text: str) -> bool:
        return text == self._text or (not self._final and text.startswith(self._text))

    def update(self, text: str, *, final: bool) -> None:
        """For a text that this one `can_become`."""
        if text == self._text and (self._final or not final):
            return
        # A carriage return at the very end may be the first half of a CRLF.
        end = max(text.rfind("\n", self._fed), text.rfind("\r", self._fed, -1), self._fed - 1) + 1
        if end > self._fed:
            for line in clean(text[self._fed : end]).split("\n")[:-1]:
                self._scanner.feed(line)
            self._fed = end
        addresses = self._ahead.references.addresses
        self._ahead = self._scanner.ahead(clean(text[end:].removesuffix("\r")), final=final)
        self._tail = self._ahead.blocks
        if self._ahead.references.addresses is not addresses:
            self._tables.clear()
            self._drawn.clear()
        self._text = text
        self._final = final
        self._stale = set(self._open_listings)

    def rows(self, block: int, width: int) -> Sequence[Row]:
        found = self._block(block)
        depends_on: object = None
        if found.kind is Kind.CODE:
            depends_on = (
                self._diagram(block - found.number) or self._listing(block - found.number)[found.number - 1]
            )
        elif found.kind is Kind.TABLE_ROW:
            depends_on = self._table(block - found.number).natural
        elif found.kind is Kind.DEFINITION:
            depends_on = self._ahead.references.is_shown_by_a_link(found.text)
        key = found, width, depends_on, tuple(map(self._ahead.marker_of, found.containers))
        if (cached := self._drawn.get(block)) is None or cached[0] != key:
            if len(self._drawn) >= _MOST_CACHED:
                self._drawn.clear()
            cached = self._drawn[block] = key, self._draw(block, found, width)
        return cached[1]

    def sources(self) -> list[str]:
        return [self._block(block).text for block in range(len(self))]

    def _block(self, index: int) -> Block:
        finished = self._scanner.blocks
        return finished[index] if index < len(finished) else self._tail[index - len(finished)]

    def _is_part(self, index: int, kind: Kind, start: int) -> bool:
        return (
            index < len(self) and (block := self._block(index)).kind is kind and block.number == index - start
        )

    def _listing(self, start: int) -> Highlighted:
        finished = len(self._scanner.blocks)
        if start >= finished:
            # Even its first line is unfinished, so nothing about it is worth keeping.
            lines = [block.text for block in self._tail[start - finished + 1 :]]
            return Highlighted("", self._palette, lines)
        if start not in self._listings:
            self._listings[start] = Highlighted(self._block(start).language, self._palette)
            self._open_listings[start] = []
        elif start not in self._stale:
            return self._listings[start]
        self._stale.discard(start)
        lines = self._open_listings[start]
        end = start + 1 + len(lines)
        while self._is_part(end, Kind.CODE, start):
            end += 1
        lines += (self._block(index).text for index in range(start + 1 + len(lines), min(end, finished)))
        partial = [self._block(index).text for index in range(start + 1 + len(lines), end)]
        growing = not self._final and self._scanner.in_code and end >= finished
        self._listings[start].update([*lines, *partial], growing=growing)
        if not growing:
            del self._open_listings[start]
        return self._listings[start]

    def _diagram(self, start: int) -> Sequence[str] | None:
        if self._block(start).language != "mermaid":
            return None
        listing = self._listing(start)
        return (
            None
            if start in self._open_listings or start not in self._listings
            else self._draw_diagram("\n".join(listing.lines))
        )

    def _table(self, start: int) -> Table:
        table = self._tables.get(start) or Table(self._block(start), self._palette, self._ahead.references)
        if start < len(self._scanner.blocks):
            self._tables[start] = table
        while table.measured < MEASURED_ROWS and self._is_part(start + table.measured, Kind.TABLE_ROW, start):
            table.measure(self._block(start + table.measured))
        return table

    def _draw(self, index: int, block: Block, width: int) -> list[Row]:
        kept = len(block.containers) - block.opened
        margin = [*self._gutter, *self._margin(block.containers[:kept], marked=False)]
        markers = self._margin(block.containers, marked=True)[kept:]
        hanging = self._margin(block.containers, marked=False)[kept:]
        if block.kind not in (Kind.CODE, Kind.CODE_LABEL, Kind.TABLE_ROW):
            width = min(width, self._prose_width)
        room = max(1, width - width_of(margin) - width_of(markers))
        if not (rows := self._content(index, block, room)):
            return []
        if block.continues:
            rows[0].joint = ""
        if block.kind in (Kind.TEXT, Kind.HEADING) and all(
            one.marker != ">" for one in block.containers[kept:]
        ):
            # A list's markers are part of what a copy should hold.
            rows[0].body = [*markers, *rows[0].body]
            markers = []
        rows = [row.indented([*margin, *(hanging if place else markers)]) for place, row in enumerate(rows)]
        return [Row(gutter=margin), *rows] if block.spaced else rows

    def _content(self, index: int, block: Block, width: int) -> list[Row]:
        palette = self._palette
        references = self._ahead.references
        match block.kind:
            case Kind.DEFINITION if references.is_shown_by_a_link(block.text) and not block.opened:
                return []
            case Kind.DEFINITION:
                return paragraph([(block.text, palette.muted)], width)
            case Kind.HEADING:
                style = BOLD + palette.accent if block.number <= 2 else BOLD
                return paragraph(inline_spans(block.text, palette, style, references), width)
            case Kind.RULE:
                return [Row([("─" * width, palette.border)])]
            case Kind.CODE_LABEL:
                label = [(f" {block.text or 'text'}", palette.muted)]
                return [Row(gutter=label, fill=palette.on_surface, copied=False)]
            case Kind.CODE if (drawn := self._diagram(index - block.number)) and max(
                map(cells, drawn)
            ) < width:
                # The first line of the source stands for the whole diagram.
                return [
                    Row([(line, PLAIN)], [(" ", PLAIN)], fill=palette.on_surface)
                    for line in drawn
                    if block.number == 1
                ]
            case Kind.CODE:
                spans = self._listing(index - block.number)[block.number - 1]
                rows = paragraph(spans, width, [(" ", PLAIN)], at_words=False)
                for row in rows:
                    row.fill = palette.on_surface
                return rows
            case Kind.TABLE_ROW:
                return self._table(index - block.number).rows(block, width)
        quoted = any(container.marker == ">" for container in block.containers)
        return paragraph(
            inline_spans(block.text, palette, palette.muted if quoted else PLAIN, references), width
        )

    def _margin(self, containers: tuple[Container, ...], *, marked: bool) -> list[Span]:
        spans = []
        bullets = 0
        for container in containers:
            marker = (
                _BULLETS[bullets % len(_BULLETS)]
                if container.marker == "-"
                else self._ahead.marker_of(container)
            )
            if container.marker == "-":
                bullets += 1
            if marker == ">":
                spans.append(("▎ ", self._palette.border))
            else:
                spans.append(
                    (f"{marker} ", self._palette.muted) if marked else (" " * (len(marker) + 1), PLAIN)
                )
        return spans
