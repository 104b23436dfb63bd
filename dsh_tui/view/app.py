"""The Textual application: it routes input to the control layer and paces the screen's updates."""

import asyncio
import contextlib
import errno
import os
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path

from textual import events
from textual.app import App
from textual.geometry import Offset
from textual.keys import key_to_character
from textual.strip import Strip

from dsh_tui.config.keys import key_name
from dsh_tui.control import clipboard
from dsh_tui.control.controller import Setup
from dsh_tui.control.ports import Alarm, Clock
from dsh_tui.exits import Exit
from dsh_tui.view.attention import Attention
from dsh_tui.view.chat import Chat
from dsh_tui.view.diagrams import Diagrams
from dsh_tui.view.farewell import last_lines
from dsh_tui.view.look import Look
from dsh_tui.view.palette import DARK_TERMINAL, LIGHT_TERMINAL, PLAIN, Palette
from dsh_tui.view.printing import print_action
from dsh_tui.view.text.ansi import line_of
from dsh_tui.view.text.rows import Row
from dsh_tui.view.workarounds import Background, Driver, LoneEscape, SturdyApp

FRAME_SECONDS = 1 / 20
"""Changes from DSH are drawn at most this often. A key is drawn at once."""
_ASK_BACKGROUND = "\x1b]11;?\x07"


def name_of_key(key: str) -> str:
    """Textual spells punctuation out, and has capitals for Shift."""
    held, plus, name = key.rpartition("+")
    char = key_to_character(name) or ""
    if len(char) == 1 and char.isprintable() and char != " ":
        name = f"shift+{char}" if char.isupper() else char
    return key_name(held + plus + name) or key


class DshApp(SturdyApp, inherit_bindings=False):
    CSS_PATH = Path(__file__).with_name("chat.tcss")
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(self, setup: Setup) -> None:
        # Textual takes an empty NO_COLOR for a set one, and without `ansi_color` it would paint greys.
        if not os.environ.get("NO_COLOR"):
            os.environ.pop("NO_COLOR", None)
        super().__init__(driver_class=Driver, ansi_color=True if "NO_COLOR" in os.environ else None)
        self.setup = setup
        self.set_reactive(App.ansi_theme_dark, DARK_TERMINAL)
        self.set_reactive(App.ansi_theme_light, LIGHT_TERMINAL)
        self.window = setup.window
        self.diagrams = Diagrams(self.window.start, self.window.changed)
        self.look = Look(Palette(setup.preferences.theme), setup.window.words, diagram=self.diagrams)
        self._styled_for: object = None
        self._cursor: tuple[Offset, int] | None = None
        self.chat: Chat | None = None
        self._attention: Attention | None = None
        self._knows_focus = False
        self.is_lent = False
        self._borrower: asyncio.subprocess.Process | None = None
        self.unsent: list[str] = []
        self._clock = Clock()
        self._next_sync = Alarm(self._clock, self._sync)
        self._synced = self._due = 0.0
        self._restyle()
        self.animation_level = "none"

    def get_default_screen(self) -> Chat:
        chat = self.chat = Chat(self.setup, self.look, self)
        chat.control.actions.add(
            print_action(chat.control, self.look, lambda: chat.reader, self.lines_of, lambda: self.size.width)
        )
        self._attention = Attention(chat.control, self.look.words, self.write_to_terminal)
        return chat

    def on_mount(self) -> None:
        self.window.on_change = lambda: self._sync_in(self._synced + FRAME_SECONDS - self._clock.now())
        self.window.on_echo = lambda: self._sync_in(0)
        self.window.on_exit = self._leave
        if self.window.exit is not None:
            self._leave()
        elif self.chat is not None:
            self._ask_background()
            self.chat.control.start()
            self._sync()
            self.call_after_refresh(self.chat.control.connect)

    async def on_event(self, event: events.Event) -> None:
        """Keys skip Textual's bindings and queues, so that each has acted before the next is read."""
        if not isinstance(event, events.Key | events.Paste):
            await super().on_event(event)
            self._knows_focus |= isinstance(event, events.AppFocus | events.AppBlur)
            if isinstance(event, events.Resize | events.AppFocus | events.AppBlur):
                self._sync_in(0)
        elif self.chat is not None and self.window.exit is None:
            self.app_focus = True
            if self._attention is not None:
                self._attention.key_pressed()
            if isinstance(event, events.Paste):
                self.chat.keyboard.paste(event.text)
            else:
                text = event.character
                self.chat.keyboard.press(
                    name_of_key(event.key), text if text and text >= " " and text != "\x7f" else None
                )
            self._sync_in(0)

    def on_lone_escape(self, escape: LoneEscape) -> None:
        if self.chat is not None and self.window.exit is None:
            self.chat.keyboard.press_escape(is_certain=escape.is_certain)
            self._sync_in(0)

    def on_touched(self) -> None:
        self._sync_in(0)

    def on_app_focus(self) -> None:
        if self.chat is not None:
            self.chat.control.look_at_branch()

    def on_background(self, news: Background) -> None:
        if news.dark is None:
            self._ask_background()
        else:
            self.setup.preferences.follow_terminal(dark=news.dark)

    def on_hangup(self) -> None:
        self.window.leave(Exit(128 + signal.SIGHUP))

    async def close(self) -> None:
        """End DSH and everything else that outlives the screen."""
        await self.window.stop_work()
        await asyncio.gather(
            self.setup.host.close(), *([self.chat.control.tabs.terminals.shut_down()] if self.chat else ())
        )
        if self.chat is not None:
            await self.chat.control.remotes.close()
            await self.chat.control.history.close()

    def crashed(self, error: BaseException) -> None:
        self.window.crash(error)

    def caret(self) -> Offset:
        return self.chat.caret if self.chat and self.chat.is_mounted else Offset()

    def wants_mouse(self) -> bool:
        return self.setup.preferences.settings.mouse

    def before_sync(self, chat: Chat) -> None:
        """For another root."""

    def step_aside(self) -> None:
        """The terminal is about to go to another program, or back to the shell."""

    def last_lines(self, width: int) -> list[str]:
        """To print once the window has closed."""
        return last_lines(self.chat.control.document, self.look, width) if self.chat else []

    def lines_of(self, rows: Sequence[Row], width: int) -> list[str]:
        """With colours, on the terminal's own background."""
        return (
            [
                line_of(Strip(self.chat.pane.filtered(list(row.strip(width, PLAIN)))), self.console)
                for row in rows
            ]
            if self.chat
            else []
        )

    def _sync_in(self, seconds: float) -> None:
        due = self._clock.now() + seconds
        if self.window.exit is None and (not self._next_sync.is_set or due < self._due):
            self._due = due
            self._next_sync.set(max(0.0, seconds))

    def _sync(self) -> None:
        self._synced = self._clock.now()
        if self.chat is None or self._attention is None or self.is_lent or not self.is_running:
            return
        self._restyle()
        self.before_sync(self.chat)
        self.use_mouse(self.wants_mouse())
        if (moves_in := self.chat.sync()) is not None:
            self._sync_in(moves_in)
        self._attention.update(focused=self.app_focus if self._knows_focus else None)
        self._place_cursor(self.chat.side.cursor)

    def _place_cursor(self, cursor: tuple[Offset, int] | None) -> None:
        """Textual keeps the real cursor hidden. A program in a tab wants it, in a shape of its choice."""
        before, self._cursor = self._cursor, cursor
        if cursor is None and before is not None:
            self.write_to_terminal("\x1b[?25l\x1b[0 q")
        elif cursor is not None and cursor != before:
            (x, y), shape = cursor
            look = "" if before and before[1] == shape else f"\x1b[{shape} q\x1b[?25h"
            self.write_to_terminal(f"\x1b[{y + 1};{x + 1}H{look}")

    def _ask_background(self) -> None:
        """The answer comes in among the keys, so nothing waits for it."""
        if not self.is_lent:
            self.write_to_terminal(_ASK_BACKGROUND)

    def _restyle(self) -> None:
        look, theme, settings = self.look, self.setup.preferences.theme, self.setup.preferences.settings
        if (
            wanted := (theme, look.words.language, settings.diff_layout, settings.thinking)
        ) == self._styled_for:
            return
        first, self._styled_for = self._styled_for is None, wanted
        look.revision += 1
        look.diff_layout, look.shows_thinking = settings.diff_layout, settings.thinking == "shown"
        if first or theme != look.palette.theme:
            look.palette = Palette(theme)
            # Textual notices a theme only by its name.
            name = "even" if self.theme == "odd" else "odd"
            self.register_theme(look.palette.for_textual(name))
            self.theme = name

    @contextlib.contextmanager
    def _stepping_aside(self) -> Iterator[None]:
        """The connection to DSH carries on meanwhile."""
        self.is_lent = True
        self.step_aside()
        self._place_cursor(None)
        if self.chat is not None:
            self.chat.control.deck.watch(False)
        try:
            with contextlib.ExitStack() as stack:
                stack.enter_context(self.batch_update())
                # Textual resumes only if it sees nothing raised.
                (suspended := self.suspend()).__enter__()
                stack.callback(suspended.__exit__, None, None, None)
                yield
        finally:
            self.is_lent = False
            if self.window.exit is not None:
                self.exit()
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
            done = await clipboard.copy(text, self.setup.environment, self.write_to_terminal)
            self.window.flash(self.look.words("copy.done" if done else "copy.asked", count=len(text)))

        if text:
            self.window.start(copy())

    def _leave(self) -> None:
        self._next_sync.cancel()
        self._place_cursor(None)
        if self.chat is not None:
            self.unsent = self.chat.control.leaving.wind_down()
        if not self.is_lent:
            self.step_aside()
            self.exit()
        elif self._borrower is not None and self._borrower.returncode is None:
            self._borrower.terminate()
