"""The root of `--regular`. The whole chat is laid out as ever, but only its lower part reaches the screen."""

from dsh_tui.control.controller import Setup
from dsh_tui.document.document import ViewDocument
from dsh_tui.foreign import one_line
from dsh_tui.view import bars
from dsh_tui.view.app import DshApp
from dsh_tui.view.chat import Chat
from dsh_tui.view.live_area import LiveArea
from dsh_tui.view.look import MARGIN
from dsh_tui.view.scrollback import Scrollback
from dsh_tui.view.text.ansi import line_of
from dsh_tui.view.text.rows import Row, plain_text


class RegularApp(DshApp):
    uses_normal_screen = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._area = LiveArea()
        self._scrollback = Scrollback(
            self.look,
            lambda entry: bool(self.chat and self.chat.reader.feed.is_expanded(entry)),
            lambda: self.diagrams.waiting,
        )
        self._is_borrowing = self._was_walking = False
        self._session: str | None = None
        self._drawn_for: object = None
        self._known: object = None

    def wants_mouse(self) -> bool:
        """Otherwise it is the terminal's, for selecting and scrolling."""
        return self._is_borrowing and super().wants_mouse()

    def before_sync(self, chat: Chat) -> None:
        control, reader = chat.control, chat.reader
        if self._was_walking and reader.walked is None:
            reader.to_end()
        self._was_walking = reader.walked is not None
        self._borrow(
            bool(
                control.pages.last
                or control.tabs.shown
                or chat.reading.trail
                or self._was_walking
                or not reader.is_following
            )
        )
        if (known := (id(control.document), self.diagrams.waiting)) != self._known:
            # Textual paints only when something on its own screen has changed.
            self._known = known
            chat.bars["status"].refresh()

    def step_aside(self) -> None:
        self._borrow(False)
        self.write_to_terminal(self._area.erase())

    def last_lines(self, width: int) -> list[str]:
        """Whatever was still live, as it stands."""
        finished, live = self._advance(self.chat, width, None) if self.chat else ([], [])
        return plain_text([*finished, *live], width)

    def takes_frame(self) -> bool:
        if self._is_borrowing:
            return False
        width, height = size = self.size
        # After a resize that Textual has yet to hear of, another frame follows.
        if self.chat is None or self.window.exit or self.is_lent or not self.has_size(size):
            return True
        strips, below = self.strips(), self.chat.pane.region.bottom
        chrome = [*strips[below:], *strips[: len(self.chat.header.rows)]]
        finished, live = self._advance(self.chat, width, max(1, min(height // 2, height - 1 - len(chrome))))
        rows = [*self.lines_of(live, width), *(line_of(strip, self.console) for strip in chrome)][
            -max(1, height - 1) :
        ]
        erased, self._drawn_for = "" if size == self._drawn_for else self._area.erase(), size
        self.write_frame(erased + self._area.draw(self.lines_of(finished, width), rows))
        return True

    def _advance(self, chat: Chat, width: int, room: int | None) -> tuple[list[Row], list[Row]]:
        control, document = chat.control, chat.control.document
        heading = bars.welcome(control, self.look, width) if self._session is None else []
        if document.session.id != self._session:
            self._scrollback.start_over()
            if self._session or len(document.entries) > 1:
                heading += self._rule(document)
            self._session = document.session.id
        finished, live = self._scrollback.advance(
            document, width - 1, room, control.outbox.starting(), control.parked.working
        )
        return [*heading, *finished], live

    def _rule(self, document: ViewDocument) -> list[Row]:
        words, muted = self.look.words, self.look.palette.muted
        rows = [Row(), Row([(f"── {one_line(document.session.title) or words('session.untitled')}", muted)])]
        return rows + [Row([(words("regular.earlier"), muted)], MARGIN)] * document.window.has_older

    def _borrow(self, wanted: bool) -> None:
        """The alternate screen."""
        if wanted != self._is_borrowing:
            self._is_borrowing = wanted
            self.write_to_terminal(self._area.erase() * wanted)
            self.switch_terminal_screen(alternate=wanted)
            self.use_mouse(self.wants_mouse())
            self.refresh(layout=True)
