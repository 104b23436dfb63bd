"""The root of `--regular`. The whole chat is laid out as ever, but only its lower part reaches the screen."""

from collections.abc import Callable

from dsh_tui.control.core.interfaces import Alarm
from dsh_tui.control.window.window import Window
from dsh_tui.document.document import ViewDocument
from dsh_tui.sanitize import one_line
from dsh_tui.view.app import DshApp
from dsh_tui.view.kit.context import MARGIN
from dsh_tui.view.kit.text.ansi import line_of
from dsh_tui.view.kit.text.rows import Row, plain_text
from dsh_tui.view.live_area import LiveArea
from dsh_tui.view.session_pane import SessionPane
from dsh_tui.view.transcript.scrollback import Scrollback

_RESIZING_SECONDS = 0.5
"""For so long after a resize, the terminal may have a size that we have not heard of: tmux holds back
the news of the next one. Only from the live area's top is the cursor's way back certain then."""


class RegularApp(DshApp):
    uses_normal_screen = True

    def __init__(self, window: Window, add_features: Callable[[DshApp, SessionPane], None]) -> None:
        super().__init__(window, add_features)
        self._area = LiveArea()
        self._scrollback = Scrollback(
            self.context,
            lambda entry: self.main.active.reader.state.feed.is_expanded(entry),
            lambda: self.diagrams.waiting,
            lambda kind: self.main.active.reader.state.feed.expands_all(kind),
        )
        self._is_borrowing = self._was_walking = False
        self._session: str | None = None
        self._drawn_for: object = None
        self._known: object = None
        self._resizing = Alarm(self._clock, lambda: self.main.paint_soon())

    def wants_mouse(self) -> bool:
        """Otherwise it is the terminal's, for selecting and scrolling."""
        return self._is_borrowing and super().wants_mouse()

    def on_resize(self) -> None:
        """Also if the size is the same again: what was drawn in between may have been cut."""
        if self._drawn_for is not None or self._resizing.is_set:
            self._resizing.set(_RESIZING_SECONDS)
        self._drawn_for = None

    def before_sync(self) -> None:
        chat = self.window.chats.active
        reader = self.main.active.reader.state
        if self._was_walking and reader.walked is None:
            reader.to_end()
        self._was_walking = reader.walked is not None
        self._borrow(self.needs_whole_screen())
        if (known := (id(chat.current.document), self.diagrams.waiting)) != self._known:
            # Textual paints only when something on its own screen has changed.
            self._known = known
            self.main.active.status.refresh()

    def needs_whole_screen(self) -> bool:
        chat = self.window.chats.active
        is_reading = self._was_walking or not self.main.active.reader.state.is_following
        return bool(chat.pages.last or self.window.shared.tabs.shown or chat.navigator.trail or is_reading)

    def step_aside(self) -> None:
        self._borrow(False)
        self.write_to_terminal(self._area.erase(max(1, self.size.width)))

    def last_lines(self, width: int) -> list[str]:
        """Whatever was still live, as it stands."""
        finished, live = self.advance(width, None)
        return plain_text([*finished, *live], width)

    def takes_frame(self) -> bool:
        if self._is_borrowing:
            return False
        width, height = size = self.size
        # After a resize that Textual has yet to hear of, another frame follows.
        if not self.has_started or self.services.exit or self.is_lent or not self.has_size(size):
            return True
        self.write_frame(self.frame(width, height))
        return True

    def frame(self, width: int, height: int) -> str:
        """What to write to the normal screen."""
        size = (width, height)
        strips = self.strips()
        below = self.main.active.pane.region.bottom
        chrome = [*strips[below:], *strips[: len(self.main.header.rows)]]
        finished, live = self.advance(width, max(1, min(height // 2, height - 1 - len(chrome))))
        rows = [*self.lines_of(live, width), *(line_of(strip, self.console) for strip in chrome)][
            -max(1, height - 1) :
        ]
        erased = "" if size == self._drawn_for else self._area.erase(width)
        self._drawn_for = size
        drawn = erased + self._area.draw(self.lines_of(finished, width), rows)
        chat = self.window.chats.active
        column, line = self.caret()
        row = len(rows) - len(chrome) + line - below
        is_typing = not (chat.current.is_busy and chat.fields.draft.is_empty)
        return drawn + (
            self._area.move_to(column, row)
            if is_typing and 0 <= row < len(rows) and not self._resizing.is_set
            else self._area.move_to(0, 0)
        )

    def advance(self, width: int, room: int | None) -> tuple[list[Row], list[Row]]:
        current = self.window.chats.active.current
        document = current.document
        heading = self.main.active.welcome.printed_rows(width) if self._session is None else []
        if document.session.id != self._session:
            is_clone = document.session.parent == self._session and self._scrollback.is_all_in(document)
            if not is_clone:
                self._scrollback.start_over()
            if self._session or len(document.entries) > 1:
                heading += self._rule(document, names_the_gap=not is_clone)
            self._session = document.session.id
        finished, live = self._scrollback.advance(
            document, width - 1, room, current.outbox.starting(), self.main.active.reader.surroundings
        )
        if self._scrollback.has_more:
            self.main.paint_soon()
        if not (len(document.entries) or live) and room is not None:
            live = self.main.active.welcome.added_rows(width)[:room]
        return [*heading, *finished], live

    def _rule(self, document: ViewDocument, *, names_the_gap: bool) -> list[Row]:
        words = self.context.words
        muted = self.context.palette.muted
        rows = [Row(), Row([(f"── {one_line(document.session.title) or words('session.untitled')}", muted)])]
        if names_the_gap and document.window.has_older:
            rows.append(Row([(words("regular.earlier"), muted)], MARGIN))
        return rows

    def _borrow(self, wanted: bool) -> None:
        """The alternate screen."""
        if wanted != self._is_borrowing:
            self._is_borrowing = wanted
            if wanted:
                self.write_to_terminal(self._area.erase(max(1, self.size.width)))
            self.switch_terminal_screen(alternate=wanted)
            self.use_mouse(self.wants_mouse())
            self.refresh(layout=True)
