"""The Textual application: it routes input to the control layer and paces the screen's updates."""

import asyncio
import contextlib
import errno
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from textual import events
from textual.app import App
from textual.geometry import Offset
from textual.keys import key_to_character
from textual.strip import Strip

from dsh_tui.config.keys import key_name
from dsh_tui.control.core import clipboard
from dsh_tui.control.core.actions import Action
from dsh_tui.control.core.interfaces import Alarm, Clock
from dsh_tui.control.session.targets import Launch
from dsh_tui.control.window.window import Window
from dsh_tui.document.document import ViewDocument
from dsh_tui.exits import Exit
from dsh_tui.view.chrome.attention import Attention
from dsh_tui.view.kit.context import PROSE_COLUMNS, WIDE_COLUMNS, RenderContext
from dsh_tui.view.kit.diagrams import Diagrams
from dsh_tui.view.kit.palette import DARK_TERMINAL, LIGHT_TERMINAL, PLAIN, Palette
from dsh_tui.view.kit.text.ansi import line_of
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.platform.workarounds import Background, LoneEscape, SturdyApp
from dsh_tui.view.screen import MainScreen
from dsh_tui.view.session_pane import SessionPane
from dsh_tui.view.transcript.farewell import last_lines

FRAME_SECONDS = 1 / 12
"""Changes from DSH are drawn at most this often. A key is drawn at once."""
TERMINAL_FRAME_SECONDS = 1 / 20
TYPING_SECONDS = 0.15
SLOW_TYPING_SECONDS = 0.25
"""On a slow link."""
_ECHO_SECONDS = 0.005
"""Long enough for a field to paint what was typed, ahead of the frame with the rest of a reply."""
_ASK_BACKGROUND = "\x1b]11;?\x07"


def name_of_key(key: str) -> str:
    """Textual spells punctuation out, and has capitals for Shift."""
    held, plus, name = key.rpartition("+")
    char = key_to_character(name) or ""
    if len(char) == 1 and char.isprintable() and char != " ":
        name = f"shift+{char}" if char.isupper() else char
    return key_name(held + plus + name) or key


class DshApp(SturdyApp, inherit_bindings=False):
    CSS_PATH = Path(__file__).with_name("screen.tcss")
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(self, window: Window, add_features: Callable[["DshApp", SessionPane], None]) -> None:
        """`add_features` is called for each chat, before it begins."""
        # Textual takes an empty NO_COLOR for a set one, and without `ansi_color` it would paint greys.
        if not os.environ.get("NO_COLOR"):
            os.environ.pop("NO_COLOR", None)
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.set_reactive(App.ansi_theme_dark, DARK_TERMINAL)
        self.set_reactive(App.ansi_theme_light, LIGHT_TERMINAL)
        self.window = window
        self.services = window.services
        self.is_lent = False
        self._preferences = window.shared.preferences
        self._add_features = add_features
        self.diagrams = Diagrams(self.services.start, self.services.changed)
        self.context = RenderContext(
            Palette(self._preferences.theme), self.services.words, diagram=self.diagrams
        )
        self._attention = Attention(window.shared, window.chats, self.write_to_terminal)
        self._styled_for: object = None
        self._cursor: tuple[Offset, int] | None = None
        self._knows_focus = False
        self._borrower: asyncio.subprocess.Process | None = None
        self._clock = Clock()
        self._next_sync = Alarm(self._clock, self._sync)
        self._synced = self._due = self._typed = 0.0
        window.strip.build_chat = lambda launch: self._add_pane(launch).chat
        self._restyle()
        self.animation_level = "none"

    @cached_property
    def main(self) -> MainScreen:
        """Textual can make widgets only once it runs."""
        return MainScreen(self.window.shared, self.window.chats, self.window.strip, self.context, self)

    @property
    def has_started(self) -> bool:
        return len(self.window.chats) > 0

    def get_default_screen(self) -> MainScreen:
        self._add_pane(self.window.launch)
        return self.main

    def on_mount(self) -> None:
        services = self.services
        services.state_changed.subscribe(lambda: self._sync_in(self._until_next_frame()))
        services.key_echoed.subscribe(lambda: self._sync_in(0))
        services.leaving.subscribe(self._leave)
        if services.exit is not None:
            self._leave()
            return
        self._ask_background()
        self._preferences.start(self.window.chats.active.actions)
        self.window.chats.active.begin()
        self._sync()
        self.call_after_refresh(services.painted.emit)

    async def on_event(self, event: events.Event) -> None:
        """Keys skip Textual's bindings and queues, so that each has acted before the next is read."""
        if not isinstance(event, events.Key | events.Paste):
            await super().on_event(event)
            self._knows_focus |= isinstance(event, events.AppFocus | events.AppBlur)
            if isinstance(event, events.Resize | events.AppFocus):
                self.forget_screen()
            if isinstance(event, events.Resize | events.AppFocus | events.AppBlur):
                self._sync_in(0)
        elif self.has_started and self.services.exit is None:
            self.app_focus = True
            is_typed = isinstance(event, events.Key) and (event.is_printable or event.key == "backspace")
            if is_typed:
                self._typed = self._clock.now()
            self._attention.key_pressed()
            chat = self.window.chats.active
            with self.services.on_behalf_of(chat):
                if isinstance(event, events.Paste):
                    chat.keyboard.paste(event.text)
                else:
                    text = event.character
                    chat.keyboard.press(
                        name_of_key(event.key), text if text and text >= " " and text != "\x7f" else None
                    )
            self._sync_in(_ECHO_SECONDS if is_typed and self._is_streaming else 0)

    def on_lone_escape(self, escape: LoneEscape) -> None:
        if self.has_started and self.services.exit is None:
            with self.services.on_behalf_of(chat := self.window.chats.active):
                chat.keyboard.press_escape(is_certain=escape.is_certain)
            self._sync_in(0)

    def on_touched(self) -> None:
        self._sync_in(0)

    def on_app_focus(self) -> None:
        for chat in self.window.chats:
            chat.facts.look_at_branch()

    def on_background(self, news: Background) -> None:
        if news.dark is None:
            self._ask_background()
        else:
            self._preferences.follow_terminal(dark=news.dark)

    def on_hangup(self) -> None:
        self.services.leave(Exit(128 + signal.SIGHUP))

    def crashed(self, error: BaseException) -> None:
        self.services.crash(error)

    def caret(self) -> Offset:
        return self.main.caret if self.has_started and self.main.is_mounted else Offset()

    def wants_mouse(self) -> bool:
        return self._preferences.settings.mouse

    def before_sync(self) -> None:
        """For another root."""

    def step_aside(self) -> None:
        """The terminal is about to go to another program, or back to the shell."""

    def last_lines(self, width: int) -> list[str]:
        """To print once the window has closed."""
        return last_lines(self.window.chats.active.current.document, self.context, width)

    def lines_of(self, rows: Sequence[Row], width: int) -> list[str]:
        """With colours, on the terminal's own background."""
        filtered = self.main.header.filtered
        return [line_of(Strip(filtered(list(row.strip(width, PLAIN)))), self.console) for row in rows]

    def lines_of_session(self, document: ViewDocument) -> list[str]:
        """All of it, and how to come back from it."""
        from dsh_tui.view.transcript.scrollback import Scrollback

        width = self.size.width
        feed = self.main.active.reader.state.feed
        scrollback = Scrollback(self.context, feed.is_expanded, expands_all=feed.expands_all)
        finished, live = scrollback.advance(document, width - 1, around=self.main.active.reader.surroundings)
        go_back = Row([(self.context.words("regular.go_back"), self.context.palette.accent)])
        return self.lines_of([*finished, *live, Row(), go_back], width)

    def _add_pane(self, launch: Launch) -> SessionPane:
        pane = self.main.add_pane(launch)
        pane.chat.actions.add(Action("app.suspend", self.suspend_program, commands=("suspend",)))
        self._add_features(self, pane)
        return pane

    @property
    def _is_streaming(self) -> bool:
        return self.window.chats.active.current.document.turn.running and not self.window.shared.tabs.shown

    def _until_next_frame(self) -> float:
        """What changes while someone types follows the next key's echo, and so is never in its way."""
        now = self._clock.now()
        waits_for_key = self._typed + (SLOW_TYPING_SECONDS if self.is_link_slow else TYPING_SECONDS) - now
        pause = TERMINAL_FRAME_SECONDS if self.window.shared.tabs.shown else FRAME_SECONDS
        return max(self._synced + pause - now, waits_for_key if self._is_streaming else 0)

    def _sync_in(self, seconds: float) -> None:
        due = self._clock.now() + seconds
        if self.services.exit is None and (not self._next_sync.is_set or due < self._due):
            self._due = due
            with self.services.on_behalf_of(None):
                self._next_sync.set(max(0.0, seconds))

    def _sync(self) -> None:
        self._synced = self._clock.now()
        if self.is_lent or not self.is_running:
            return
        self._restyle()
        self.before_sync()
        self.use_mouse(self.wants_mouse())
        if (moves_in := self.main.sync()) is not None:
            self._sync_in(max(moves_in, self._until_next_frame()))
        self._attention.update(focused=self.app_focus if self._knows_focus else None)
        self._place_cursor(self.main.terminal.cursor)

    def _place_cursor(self, cursor: tuple[Offset, int] | None) -> None:
        """Textual keeps the real cursor hidden. A program in a tab wants it, in a shape of its choice."""
        before = self._cursor
        self._cursor = cursor
        if cursor is None and before is not None:
            self.write_to_terminal("\x1b[?25l\x1b[0 q")
        elif cursor is not None and cursor != before:
            (x, y), shape = cursor
            restyle = "" if before and before[1] == shape else f"\x1b[{shape} q\x1b[?25h"
            self.write_to_terminal(f"\x1b[{y + 1};{x + 1}H{restyle}")

    def _ask_background(self) -> None:
        """The answer comes in among the keys, so nothing waits for it."""
        if not self.is_lent:
            self.write_to_terminal(_ASK_BACKGROUND)

    def _restyle(self) -> None:
        context = self.context
        theme = self._preferences.theme
        settings = self._preferences.settings
        prose_width = PROSE_COLUMNS if self.size.width >= WIDE_COLUMNS else sys.maxsize
        looks = (settings.diff_layout, settings.thinking, settings.detail, prose_width)
        if (wanted := (theme, context.words.language, looks)) == self._styled_for:
            return
        first = self._styled_for is None
        self._styled_for = wanted
        context.revision += 1
        context.detail = settings.detail
        context.prose_width = prose_width
        context.in_words = self._preferences.is_spoken
        context.diff_layout = settings.diff_layout
        context.shows_thinking = settings.thinking == "shown"
        if first or theme != context.palette.theme:
            context.palette = Palette(theme)
            # Textual notices a theme only by its name.
            name = "even" if self.theme == "odd" else "odd"
            self.register_theme(context.palette.for_textual(name))
            self.theme = name

    @contextlib.contextmanager
    def _stepping_aside(self) -> Iterator[None]:
        """The connection to DSH carries on meanwhile."""
        self.is_lent = True
        self.step_aside()
        self._place_cursor(None)
        for chat in self.window.chats:
            chat.cards.watch(False)
        try:
            with contextlib.ExitStack() as stack:
                stack.enter_context(self.batch_update())
                # Textual resumes only if it sees nothing raised.
                (suspended := self.suspend()).__enter__()
                stack.callback(suspended.__exit__, None, None, None)
                yield
        finally:
            self.is_lent = False
            if self.services.exit is not None:
                self.exit()
            self.forget_screen()
            self.refresh(layout=True)
            self._sync_in(0)

    async def lend(self, command: list[str]) -> int:
        if self.is_lent:
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))
        with self._stepping_aside():
            self._borrower = await asyncio.create_subprocess_exec(*command)
            return await self._borrower.wait()

    def suspend_program(self) -> None:
        with self._stepping_aside():
            # Textual's own handler would step aside a second time. The whole job stops, as with Ctrl+Z.
            handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
            os.killpg(0, signal.SIGTSTP)
            signal.signal(signal.SIGTSTP, handler)

    def copy(self, text: str) -> None:
        async def copy() -> None:
            done = await clipboard.copy(text, self.services.environment, self.write_to_terminal)
            self.services.flash(self.context.words("copy.done" if done else "copy.asked", count=len(text)))

        if text:
            self.services.start(copy())

    def _leave(self) -> None:
        self._next_sync.cancel()
        self._place_cursor(None)
        if not self.is_lent:
            self.step_aside()
            self.exit()
        elif self._borrower is not None and self._borrower.returncode is None:
            self._borrower.terminate()
