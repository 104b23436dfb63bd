"""Remembering a window's chats and their drafts, and offering them back at `--continue`."""

import asyncio
import contextlib
import hashlib
import json
from functools import partial
from pathlib import Path

import msgspec

from dsh_tui.config.paths import replace_file
from dsh_tui.control.core.interfaces import Alarm
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.targets import Existing, Latest, Launch, New
from dsh_tui.control.window.chat import Chat
from dsh_tui.control.window.chats import Chats
from dsh_tui.control.window.strip import MOST_CHATS, TabStrip
from dsh_tui.control.window.unsent import is_worth_keeping
from dsh_tui.sanitize import clean, one_line

_VERSION = 1
_SAVE_SECONDS = 1.0


class _Tab(msgspec.Struct, frozen=True):
    session: str
    """Empty for one in which nothing was sent."""
    title: str
    directory: str
    draft: str


class _Saved(msgspec.Struct, frozen=True):
    version: int
    tabs: list[_Tab]


class SavedTabs:
    """One record for each workspace, from the window that last had several chats there.

    The history has each draft too, so a record that cannot be written or read loses no words."""

    def __init__(self, services: Services, chats: Chats, strip: TabStrip, launch: Launch) -> None:
        self._services = services
        self._chats = chats
        self._strip = strip
        name = hashlib.sha256(ascii((launch.machine, str(launch.workspace))).encode()).hexdigest()[:24]
        self._path = services.paths.state / "tabs" / f"{name}.json"
        self._saved: list[_Tab] = []
        self._is_offer_due = isinstance(launch.target, Latest)
        self._alarm = Alarm(services.clock, self._save_soon)
        self._turn = asyncio.Lock()
        chats.added.subscribe(self._watch)
        services.leaving.subscribe(self._save_at_close)

    def _save_soon(self) -> None:
        self._services.start(self._save(self._tabs()))

    def _watch(self, chat: Chat) -> None:
        chat.keyboard.settled.subscribe(self._touch)
        chat.current.message_logged.subscribe(lambda _: self._touch())
        chat.current.opened.subscribe(lambda _: self._opened(chat))

    def _opened(self, chat: Chat) -> None:
        self._touch()
        if self._is_offer_due:
            self._is_offer_due = False
            self._services.start(self._offer(chat))

    def _touch(self) -> None:
        if (len(self._chats) > 1 or self._saved) and not self._alarm.is_set and self._services.exit is None:
            self._alarm.set(_SAVE_SECONDS)

    def _save_at_close(self) -> None:
        self._alarm.cancel()
        self._services.at_close(partial(self._save, self._tabs()))

    def _tabs(self) -> list[_Tab]:
        return [self._tab_of(chat) for chat in self._chats] if len(self._chats) > 1 else []

    def _tab_of(self, chat: Chat) -> _Tab:
        current = chat.current
        session = current.session.id if current.document.turn.number else ""
        if isinstance(target := current.target, Existing):
            session = target.session_id
        draft = chat.fields.draft.value
        if chat.first_run.wants(draft) or not is_worth_keeping(draft, chat):
            draft = ""
        mask = self._services.secrets.mask
        return _Tab(session, mask(self._strip.title_of(chat)), str(current.workspace), mask(draft))

    async def _save(self, tabs: list[_Tab]) -> None:
        async with self._turn:
            if tabs != self._saved:
                await asyncio.to_thread(self._write, tabs)
                self._saved = tabs

    def _write(self, tabs: list[_Tab]) -> None:
        with contextlib.suppress(OSError):
            if tabs:
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                replace_file(self._path, json.dumps(msgspec.to_builtins(_Saved(_VERSION, tabs))).encode())
            else:
                self._path.unlink()

    def _read(self) -> list[_Tab]:
        with contextlib.suppress(OSError, ValueError):
            saved = msgspec.convert(json.loads(self._path.read_bytes()), _Saved)
            if saved.version == _VERSION:
                return [tab for tab in saved.tabs if tab.session or tab.draft]
        return []

    async def _offer(self, chat: Chat) -> None:
        tabs = await asyncio.to_thread(self._read)
        if any(tab.draft or tab.session != chat.current.session.id for tab in tabs):
            text = "\n".join(f"· {one_line(tab.title, 70)}" for tab in tabs)

            def forget() -> None:
                self._services.start(asyncio.to_thread(self._write, []))

            chat.dialogs.confirm(
                "tabs.bring_back", "tabs.open_them", partial(self._open, tabs), text, forget, late=True
            )

    def _open(self, tabs: list[_Tab]) -> None:
        for tab in tabs:
            if len(self._chats) < MOST_CHATS:
                target = Existing(tab.session) if tab.session else New(workspace=Path(tab.directory))
                self._strip.open(target, goes_there=False).draft.restore(clean(tab.draft))
