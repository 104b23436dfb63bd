"""The root of `--screen-reader`: text is only ever added at the end, and signs are put into words."""

import re
from collections.abc import Callable, Collection, Iterable

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.window.window import Window
from dsh_tui.sanitize import clean
from dsh_tui.view.app import DshApp
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import TAB, cells, text_of
from dsh_tui.view.regular import RegularApp
from dsh_tui.view.session_pane import SessionPane

_UNWRAPPED = 4000
"""A paragraph is one line, which the terminal wraps."""
_DRAWING = re.compile("[\u2500-\u25ff\u2800-\u28ff⋮]+")
_SIGNS = {"✗": "spoken.failed", "⚠": "spoken.warning", "❯": "spoken.selected", "✓": "spoken.checked"}


def signs_in_words(ours: str, words: Catalog) -> str:
    """Without lines and shapes, which a screen reader would name one by one."""
    ours = ours.replace(f"✗ {words('tool.failed')}", words("tool.failed"))
    for sign, key in _SIGNS.items():
        ours = ours.replace(sign, words(key))
    return " ".join(_DRAWING.sub(" ", ours).split())


def spoken_line(row: Row, context: RenderContext) -> str:
    """Only what is around the body is put into words: a command or a line of code has to stay as it is."""
    border = context.palette.border
    body = "".join(_DRAWING.sub(_as_bar, text) if style is border else text for text, style in row.body)
    if not body.strip("─"):
        # A rule, of whatever colour.
        body = ""
    before, after = (signs_in_words(text_of(spans), context.words) for spans in (row.gutter, row.aside))
    line = f"{before} {body}" if before else body
    return (
        clean(f"{line.rstrip()}  {after}" if after else line.rstrip()).replace("\n", " ").replace(TAB, "\t")
    )


def _as_bar(drawn: re.Match[str]) -> str:
    """Between a table's cells."""
    return "|" if drawn[0] == "│" else ""


class Speech:
    """What to write for each frame. The cursor rests behind what has been typed."""

    def __init__(self) -> None:
        self._state: list[str] = []
        self._typed = ""

    def forget(self, lines: Collection[str]) -> None:
        """Say these again, if the next state has them."""
        self._state = [line for line in self._state if line not in lines]

    def write(self, printed: list[str], state: list[str], typed: str) -> str:
        """`printed` lines are new. Of the `state`, only those that the last frame lacked are said."""
        lines = [*printed, *(line for line in state if line not in self._state)]
        self._state = state
        before = self._typed
        self._typed = typed
        if not lines and typed.startswith(before):
            text = typed[len(before) :]
        elif not lines and typed == before[:-1] and before[-1] != "\n":
            text = "\b \b" * cells(before[-1])
        else:
            text = "".join(f"{line}\n" for line in lines) + typed
            text = f"\n{text}" if before else text
        return f"\x1b[?7h{text}".replace("\n", "\r\n") if text else ""


class SpokenApp(RegularApp):
    def __init__(self, window: Window, add_features: Callable[[DshApp, SessionPane], None]) -> None:
        super().__init__(window, add_features)
        self._speech = Speech()
        self._card: object = None
        self._body: object = None

    def needs_whole_screen(self) -> bool:
        """Only for what is a screen by its nature: a terminal, or a file that is being edited."""
        page = self.window.chats.active.pages.last
        return bool(self.window.shared.tabs.shown or (page and page.is_a_document))

    def step_aside(self) -> None:
        self.write_to_terminal(self._speech.write([], [], ""))
        super().step_aside()

    def last_lines(self, width: int) -> list[str]:
        finished, live = self.advance(_UNWRAPPED, None)
        return self._said([*finished, *live])

    def frame(self, width: int, height: int) -> str:
        pane = self.main.active
        finished, _ = self.advance(_UNWRAPPED, 0)
        card = pane.chat.cards.card
        asked = card and (card, card.title, card.corner)
        body = card and card.body
        # An approval's call can come a frame after the card, and is then said alone.
        if asked != self._card or (self._body and body != self._body):
            self._speech.forget(self._said(pane.card_rows))
        self._card = asked
        self._body = body
        editor = pane.editor
        typed = "•" * len(editor.text) if editor.is_secret() else editor.text
        return self._speech.write(self._said(finished), self._said(self._state_rows(pane)), typed)

    def _state_rows(self, pane: SessionPane) -> list[Row]:
        chat = pane.chat
        state = pane.reader.state
        rows: list[Row] = []
        if pane.page_views.covering or chat.navigator.trail or not state.is_following:
            rows += pane.pane.rows
        elif state.walked:
            rows += [row for row in pane.pane.rows if text_of(row.gutter).startswith("┃")]
        elif not len(chat.current.document.entries):
            rows += pane.welcome.added_rows(pane.size.width)
        *others, status = pane.rows_below_transcript()
        rows += [*others, Row(gutter=status.body)]
        if chat.cards.has_keys or chat.pages.top or state.walked:
            rows.append(Row(status.aside))
        return rows

    def _said(self, rows: Iterable[Row]) -> list[str]:
        """No row is cut to the window's width, as the terminal wraps it."""
        return [line for row in rows if (line := spoken_line(row, self.context)).strip()]
