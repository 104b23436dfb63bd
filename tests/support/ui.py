"""The whole application in this process, driven by the bytes that a terminal would send."""

import asyncio
import contextlib
import shlex
from pathlib import Path

from dsh_tui.cli.arguments import parse
from dsh_tui.cli.features import FEATURES
from dsh_tui.cli.window import build_app
from dsh_tui.config.catalog import Catalog
from dsh_tui.control.core.interfaces import Clock
from dsh_tui.exits import Exit
from dsh_tui.runtime.launch import Launcher
from dsh_tui.view.platform.tokens import Tokenizer
from dsh_tui.view.platform.workarounds import KeyDecoder, LoneEscape
from tests.support.terminal import PATIENCE

ENTER, ESC, TAB, BACKSPACE = "\r", "\x1b", "\t", "\x7f"
UP, DOWN, RIGHT, LEFT = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
PAGE_UP, PAGE_DOWN, CTRL_HOME, CTRL_END = "\x1b[5~", "\x1b[6~", "\x1b[1;5H", "\x1b[1;5F"
ALT_ENTER, ALT_UP = "\x1b\r", "\x1b\x1b[A"
FOCUS_IN, FOCUS_OUT = "\x1b[I", "\x1b[O"


def ctrl(letter):
    return chr(ord(letter.upper()) - 64)


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def mouse(x, y, button=0, *, release=False):
    return f"\x1b[<{button};{x + 1};{y + 1}{'m' if release else 'M'}"


class Ui:
    def __init__(self, app, pilot):
        self.app = app
        self.pilot = pilot
        self.services = app.services
        self.shared = app.window.shared

    @property
    def pane(self):
        return self.app.main.active

    @property
    def chat(self):
        return self.pane.chat

    @property
    def current(self):
        return self.chat.current

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def draft(self):
        return self.chat.fields.draft.value

    @property
    def session_id(self):
        return self.current.document.session.id

    def part_of(self, feature, name):
        return self.app._add_features.__self__._parts[feature][name]

    def shows(self, document):
        """In a window whose DSH has not started."""
        self.current.session._unfollowed = document

    def row_of(self, text):
        return next(y for y, line in enumerate(self.lines) if text in line)

    async def keys(self, *reads):
        """Each argument arrives in one read."""
        decoder = KeyDecoder()
        for data in reads:
            tokenizer = Tokenizer()
            for token in [*tokenizer.feed(data), *tokenizer.flush()]:
                for message in decoder.decode(token):
                    self.app.post_message(message)
        if self.app.is_running:
            await self.pilot.pause()

    async def escape(self, *, is_certain):
        """One of the two steps in which an ESC byte that came alone is told of."""
        self.app.post_message(LoneEscape(is_certain))
        await self.pilot.pause()

    async def until(self, condition):
        deadline = asyncio.get_running_loop().time() + PATIENCE
        while not condition():
            assert asyncio.get_running_loop().time() < deadline, f"{self.app.services.exit}\n{self.text}"
            await asyncio.sleep(0.02)

    async def sees(self, *texts):
        def shown():
            assert self.app.services.exit is None, self.app.services.exit
            flowing = " ".join(self.text.split())
            return all(text in flowing for text in texts)

        await self.until(shown)

    async def loses(self, text):
        await self.until(lambda: text not in self.text)

    async def ready(self):
        await self.until(lambda: self.current.outbox.is_open)

    async def idle(self):
        await self.until(lambda: not self.current.is_busy)

    async def ask(self, prompt, reply="ok"):
        await self.keys(prompt, ENTER)
        await self.sees(reply)
        await self.idle()

    async def card(self):
        """Wait for a card that can be answered."""
        cards = self.chat.cards
        await self.until(lambda: cards.has_keys and all(choice.enabled for choice in cards.card.choices))

    def edits_with(self, change):
        """Stand in for the person at their editor, as there is no terminal to lend here."""

        async def lend(command):
            (path := Path(command[-1])).write_text(change(path.read_text()))
            return 0

        self.services.environment["EDITOR"], self.app.lend = "true", lend

    async def exited(self):
        await self.until(lambda: self.app.services.exit)
        return self.app.services.exit


def app_in(world, flags="", clock=None, features=FEATURES):
    words = Catalog()
    with contextlib.chdir(world.project):
        arguments = parse(shlex.split(flags), words)
    launcher = Launcher(world.environment, arguments.workspace, arguments.dsh_bin)
    return build_app(arguments, launcher, None, world.paths, words, clock or Clock(), features)


@contextlib.asynccontextmanager
async def window(world, flags="", size=(80, 24), clock=None, features=FEATURES):
    app = app_in(world, flags, clock, features)
    loop = asyncio.get_running_loop()
    faults = []
    loop.set_exception_handler(lambda _, context: faults.append(context))
    try:
        async with app.run_test(size=size) as pilot:
            yield Ui(app, pilot)
            app.services.leave(Exit())
    finally:
        await app.window.close()
    assert not faults, faults
    assert app.services.exit.code != 1, app.services.exit


def window_before_dsh(world, flags="", **options):
    """A window whose DSH never finishes starting."""
    return window(world, f"--dsh-bin {world.program('exec sleep 600')} {flags}", **options)
