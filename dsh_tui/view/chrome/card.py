"""The card above the composer: what is to be decided, whole and scrollable, and the choices."""

import itertools
from functools import partial

from rich.style import Style

from dsh_tui.control.cards.card import Card, Choice, Tone
from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.projection.preview import Preview
from dsh_tui.sanitize import one_line, reveal
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.markdown.body import Markdown
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.body import Body, Stack, fixed, indented, single
from dsh_tui.view.kit.text.frames import ROUND, SQUARE, framed
from dsh_tui.view.kit.text.highlight import language_of
from dsh_tui.view.kit.text.listings import code, prose
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import Span, cells, joined, width_of
from dsh_tui.view.kit.text.viewport import START, Viewport
from dsh_tui.view.kit.widgets.rows import RowView
from dsh_tui.view.transcript.diff import diff_body, diff_counts
from dsh_tui.view.transcript.sections import file_body, file_heading

_INDENT = (*MARGIN, *MARGIN)
_FEWEST_BODY_ROWS = 4
_FRAMED_FROM_ROWS = 10
_FRAMED_FROM_COLUMNS = 40
_CENTRED_COLUMNS = 100


class CardView(RowView):
    def __init__(self, context: RenderContext, cards: CardQueue) -> None:
        super().__init__(context, "card")
        self._cards = cards
        self._shown: tuple[Card, object, object] | None = None
        self._body: Body = Stack()
        self._viewport = Viewport(lambda: 1, lambda _: self._body)
        self.can_scroll_up = self.can_scroll_down = False
        self.left = 0
        """Where its content starts."""
        self.wheeled.subscribe(self._wheel)

    def _wheel(self, rows: int) -> None:
        self._viewport.scroll(rows)
        self._cards.key_pressed()

    def page(self, pages: int) -> None:
        self._viewport.scroll(pages * max(1, self._viewport.height - 1))

    def show(self, width: int, height: int, *, style: str, focused: bool, scroll_keys: str) -> None:
        self.can_scroll_up = self.can_scroll_down = False
        if (card := self._cards.card) is None:
            self._shown = None
            self.fit([])
            return
        palette = self.context.palette
        line = self._tone(card) if focused else palette.border
        if (
            style == "plain"
            or self.context.in_words
            or height < _FRAMED_FROM_ROWS
            or width < _FRAMED_FROM_COLUMNS
        ):
            self.left = 0
            rule = [Row([("─" * width, line)])] if height >= 7 and not self.context.in_words else []
            self.fit([*rule, *self._rows(card, width, height - len(rule), focused, scroll_keys)])
            return
        outer = width if style == "box" else min(width - 6, _CENTRED_COLUMNS)
        self.left = (width - outer) // 2 + 1
        rows = self._rows(card, outer - 3, height - 2, focused, scroll_keys)
        rows = [
            Row(
                row.spans(outer - 3),
                fill=palette.on_surface if style == "centred" else None,
                on_click=row.on_click,
            )
            for row in rows
        ]
        self.fit(framed(rows, outer, ROUND if style == "box" else SQUARE, line, left=(width - outer) // 2))

    def _tone(self, card: Card) -> Style:
        return self.context.palette.warning if card.tone is Tone.WARNING else self.context.palette.accent

    def _rows(self, card: Card, width: int, height: int, focused: bool, scroll_keys: str) -> list[Row]:
        aside = self._aside(card)
        title_fits = (
            "\n" not in card.title and cells(card.title) + sum(cells(text) for text, _ in aside) + 6 <= width
        )
        # The model writes the reason, and must not be able to push what would run off the card.
        reason_rows = max(0, min(2, (height - 4) // 2))
        reason_first = "\n" not in card.text and cells(card.text) <= (width - 8) * reason_rows
        # That of a patch is ours, and has the directory and the inexact matches.
        reason_first |= isinstance(card.body, Preview) and bool(card.body.files)
        self._prepare(card, (title_fits, reason_first))
        mark = [*MARGIN, ("⚠ " if card.tone is Tone.WARNING else "? ", self._tone(card))]
        title = one_line(card.title) if title_fits or isinstance(card.body, Preview) else ""
        head = [Row([(title, BOLD)], mark, aside)] if title or aside or height >= 6 else []
        room = height - len(head) - min(_FEWEST_BODY_ROWS, len(self._body) + 1 if len(self._body) else 0)
        choices = [] if card.writing else self._choices(card, width, max(1, room), focused)
        if card.writing and card.writing.suggested:
            # The field's own hint is hidden by the text in it.
            choices = paragraph([(card.writing.prompt, self.context.palette.muted)], width, MARGIN)
        body = self._scrolled(width, max(1, height - len(head) - len(choices)), scroll_keys)
        gap = [Row()] if body and choices and len(head) + len(body) + len(choices) < height else []
        return [*head, *body, *gap, *choices]

    def _aside(self, card: Card) -> list[Span]:
        palette = self.context.palette
        seconds = self._cards.seconds_left
        left = "" if seconds is None else f"{seconds // 60}:{seconds % 60:02}"
        if self.context.in_words:
            left = self.context.words("spoken.timeout", count=card.timeout) if card.timeout else ""
        others = len(self._cards.all) - 1
        parts = [
            [(one_line(card.corner, 40), palette.muted)],
            [(self.context.words("card.waiting", count=others), palette.warning)] if others else [],
            [(left, palette.muted)] if left else [],
        ]
        return joined(parts, (" · ", palette.muted))

    def _prepare(self, card: Card, layout: tuple[bool, bool]) -> None:
        shown = self._shown
        (title_fits, reason_first) = layout
        if (
            shown
            and shown[0] is card
            and shown[1] is card.body
            and shown[2] == (layout, self.context.revision)
        ):
            return
        self._shown = (card, card.body, (layout, self.context.revision))
        self._viewport.top = START
        parts = [] if title_fits else [prose(card.title, BOLD)]
        reason = [prose(reveal(card.text))] if card.text else []
        if isinstance(card.body, Preview):
            preview = self._preview(card.body)
            parts = [*reason, *preview] if reason_first else [*preview, *reason]
        else:
            parts += [*reason, *([Markdown.of(card.body, self.context)] if card.body else [])]
        self._body = indented(Stack(*parts), _INDENT)

    def _preview(self, preview: Preview) -> list[Body]:
        palette = self.context.palette
        parts = []
        if preview.command:
            parts.append(code(reveal(preview.command), preview.language, palette, [("$ ", palette.muted)]))
        if preview.content:
            parts.append(
                code(reveal(preview.content), language_of(preview.language), palette, first_number=1)
            )
        if preview.files[1:]:
            parts += [file_heading(file, self.context, reveal) for file in preview.files]
        for file in (one for one in preview.files if one.diff.lines or not preview.files[1:]):
            if parts:
                parts.append(fixed(Row()))
            parts.append(file_body(file, self.context, width_of(_INDENT) + 1, reveal))
        if diff := preview.diff:
            title = [
                (reveal(diff.path.replace("\n", "‹U+000A›")).expandtabs(), BOLD),
                ("  ", PLAIN),
                *diff_counts(diff, palette),
            ]
            parts += [
                single(lambda width: paragraph(title, width, at_words=False)),
                diff_body(diff, self.context, inset=width_of(_INDENT) + 1, show=reveal),
            ]
        if preview.arguments:
            arguments = prose(reveal(preview.arguments), palette.muted)
            # A few short arguments, such as the directory, change what the command means.
            parts.insert(0 if len(arguments) <= 2 and len(preview.arguments) <= 60 else len(parts), arguments)
        return parts

    def _scrolled(self, width: int, height: int, keys: str) -> list[Row]:
        viewport = self._viewport
        viewport.width = max(1, width - 1)
        whole = list(itertools.islice(viewport.down_from(START), height + 1))
        if len(whole) <= height:
            return [row for _, row in whole]
        viewport.height = max(1, height - 1)
        lines = viewport.lines()
        self.can_scroll_up = viewport.has_more_above(lines)
        self.can_scroll_down = viewport.top is not None
        text = self.context.words("card.more_below" if self.can_scroll_down else "card.more_above", keys=keys)
        style = self.context.palette.warning if self.can_scroll_down else self.context.palette.muted
        return [*(row for _, row in lines), Row([(text, style)], _INDENT)]

    def _choices(self, card: Card, width: int, height: int, focused: bool) -> list[Row]:
        """With their details wrapped if there is room, else one row each, around the highlighted one."""
        drawn = [
            self._choice(card, index, choice, width, focused) for index, choice in enumerate(card.choices)
        ]
        if sum(map(len, drawn)) <= height:
            return [row for rows in drawn for row in rows]
        at = card.highlighted or 0
        rows = [row for index, rows in enumerate(drawn) for row in (rows if index == at else rows[:1])]
        if len(rows) <= height:
            return rows
        shown = max(1, height - 1)
        first = max(0, min(at - shown // 2, len(rows) - shown))
        more = Row(
            [(self.context.words("card.choices", count=len(drawn)), self.context.palette.muted)], _INDENT
        )
        return [*rows[first : first + shown], more][:height]

    def _choice(self, card: Card, index: int, choice: Choice, width: int, focused: bool) -> list[Row]:
        palette = self.context.palette
        current = focused and card.highlighted == index
        style = PLAIN if focused and choice.enabled else palette.muted
        if current:
            style = palette.accent + BOLD
        tick = "[x] " if index in card.ticked else "[ ] "
        if choice.then:
            tick = ""
        number = f"{index + 1}." if index < 9 else " ·"
        gutter = [*MARGIN, ("❯ " if current else "  ", style), (f"{number} {tick}", style)]
        detail = f"  {one_line(choice.detail)}" if choice.detail else ""
        rows = paragraph([(one_line(choice.label), style), (detail, palette.muted)], width - 1, gutter)
        for row in rows:
            row.on_click = partial(self._cards.click, index)
        return rows
