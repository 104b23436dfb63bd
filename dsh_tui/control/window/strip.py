"""The strip of tabs: the chats first, and then the terminals."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum, auto
from functools import partial
from typing import TypeAlias

from dsh_tui.control.cards.queue import RETURN_SECONDS
from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.services import Services
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.session.targets import Existing, Launch, Target
from dsh_tui.control.window.chat import Chat
from dsh_tui.control.window.chats import Chats
from dsh_tui.document.entries import UserEntry
from dsh_tui.sanitize import one_line
from dsh_tui.terminal.terminal import Terminal

MOST_CHATS = 20
Tab: TypeAlias = Chat | Terminal


class TabState(StrEnum):
    IDLE = auto()
    WORKING = auto()
    WAITING = auto()
    """For the person."""
    UNREAD = auto()
    """It has finished out of sight."""


class TabStrip:
    """It opens, closes and changes chats. No session is ever in two of them."""

    def __init__(self, services: Services, chats: Chats, terminals: TerminalTabs, launch: Launch) -> None:
        self._services = services
        self._chats = chats
        self._terminals = terminals
        self._launch = launch
        self._unread: set[Chat] = set()
        self._were_busy: set[Chat] = set()
        self._cards: dict[Chat, object] = {}
        self.build_chat: Callable[[Launch], Chat] | None = None
        """The screen sets this, as a chat needs its widgets."""
        chats.added.subscribe(self._watch)

    @property
    def all(self) -> list[Tab]:
        return [*self._chats, *self._terminals.terminals.all]

    @property
    def chats(self) -> list[Chat]:
        return list(self._chats)

    @property
    def machine(self) -> str:
        return self._launch.machine

    @property
    def has_several(self) -> bool:
        return len(self._chats) > 1 or bool(self._terminals.terminals.all)

    @property
    def current(self) -> Tab:
        terminal = self._terminals.current
        return terminal if terminal and self._terminals.is_focused else self._chats.active

    def title_of(self, chat: Chat) -> str:
        document = chat.current.document
        texts = (entry.text for entry in document.entries if isinstance(entry, UserEntry))
        workspace = chat.current.workspace
        untitled = "" if workspace == self._launch.workspace or self.machine else workspace.name
        title = document.session.title or next(texts, untitled)
        return one_line(title, 100) or self._services.words("tabs.chat")

    def state_of(self, chat: Chat) -> TabState:
        if chat.cards.card:
            return TabState.WAITING
        if chat.current.is_busy:
            return TabState.WORKING
        return TabState.UNREAD if chat in self._unread else TabState.IDLE

    def go_to(self, tab: Tab) -> None:
        if tab not in self.all:
            return
        if isinstance(tab, Terminal):
            self._terminals.focus(tab)
            return
        self._terminals.leave()
        if tab is not self._chats.active:
            self._chats.activate(tab)
            # A key that was meant for the last tab must not land on a card of this one.
            tab.cards.typing(RETURN_SECONDS / 2)
        self._services.changed()

    def pick(self, index: int) -> None:
        if index < len(tabs := self.all):
            self.go_to(tabs[index])

    def step(self, steps: int) -> None:
        tabs = self.all
        self.go_to(tabs[(tabs.index(self.current) + steps) % len(tabs)])

    def next_in_need(self) -> Chat | None:
        """One that waits comes before one that is unread."""
        chats = list(self._chats)
        at = chats.index(self._chats.active)
        others = [*chats[at + 1 :], *chats[: at + 1 if self._terminals.is_focused else at]]
        needs = (TabState.WAITING, TabState.UNREAD)
        return next((chat for need in needs for chat in others if self.state_of(chat) is need), None)

    def check_room(self, count: int) -> None:
        """Raises Declined."""
        if len(self._chats) + count > MOST_CHATS:
            raise Declined(self._services.words("tabs.too_many_chats", limit=MOST_CHATS))

    def open(self, target: Target, prompt: str = "", *, goes_there: bool = True) -> Chat:
        """Raises Declined."""
        chat = self.showing(target.session_id) if isinstance(target, Existing) else None
        if chat is None:
            self.check_room(1)
            chat = self._chats.reuse()
            if chat is None:
                assert self.build_chat is not None
                with self._services.on_behalf_of(None):
                    chat = self.build_chat(replace(self._launch, target=None, prompt=""))
                chat.open(target)
                chat.begin()
            else:
                chat.open(target)
        if prompt:
            chat.current.outbox.send(prompt)
        if goes_there:
            self.go_to(chat)
        return chat

    def close(self, chat: Chat) -> None:
        """Raises Declined."""
        words = self._services.words
        if len(self._chats) == 1:
            raise Declined(words("tabs.last_chat"))
        if chat.current.is_opening or chat.current.outbox.is_delivering:
            raise Declined(words("tabs.still_sending"))
        said = [words("tabs.goes_on")] if chat.current.session.has_or_expects_work else []
        if chat.fields.draft.value.strip():
            said.append(words("tabs.draft_kept"))
        self._chats.remove(chat)
        self._unread.discard(chat)
        self._were_busy.discard(chat)
        chat.close()
        self._chats.active.cards.typing(RETURN_SECONDS)
        self._services.flash(" ".join(said))

    def close_by_click(self, tab: Tab) -> None:
        """With the questions that its key would ask."""
        if isinstance(tab, Chat):
            self._services.attempt(partial(self.close, tab))
            return
        before = self.current
        self.go_to(tab)
        self._chats.active.actions.run("tab.close")
        if tab not in self.all:
            self.go_to(before)

    def put_beside(self, tab: Tab | None) -> None:
        """Beside the current tab. None leaves that alone in view."""
        if tab is not None and tab not in self.all:
            return
        self._terminals.beside = None
        if isinstance(current := self.current, Terminal) and tab is not None:
            if isinstance(tab, Terminal):
                self._terminals.beside = tab
                self._services.changed()
                return
            self._chats.activate(tab)
            tab = current
        self._chats.beside = tab if isinstance(tab, Chat) else None
        self._terminals.layout = "beside" if isinstance(tab, Terminal) else "full"
        if isinstance(tab, Terminal):
            self._terminals.current = tab
        self._services.changed()

    def settle(self, in_sight: list[Chat]) -> None:
        """Call before each frame. It tells of what has happened out of sight."""
        words = self._services.words
        for chat in self._chats:
            card = chat.cards.card
            news = ""
            if card and card.is_from_agent and card.key != self._cards.get(chat):
                news = "attention.decision"
            elif chat in self._were_busy and not chat.current.is_busy:
                news = "attention.done"
            self._cards[chat] = card and card.key
            (self._were_busy.add if chat.current.is_busy else self._were_busy.discard)(chat)
            if chat in in_sight:
                self._unread.discard(chat)
            elif news == "attention.done" and len(self._chats) > 1:
                self._unread.add(chat)
            if news and chat is not self._chats.active:
                self._services.alert(text := words(news, title=self.title_of(chat)))
                self._services.flash(text)

    def _watch(self, chat: Chat) -> None:
        chat.current.goes_to_tab = partial(self._goes_to_tab, chat)

    def _goes_to_tab(self, asking: Chat, session_id: str) -> bool:
        if (chat := self.showing(session_id)) is None or chat is asking:
            return False
        self.go_to(chat)
        return True

    def showing(self, session_id: str) -> Chat | None:
        """Or about to."""
        for chat in self._chats:
            target = chat.current.target
            if isinstance(target, Existing) and target.session_id == session_id:
                return chat
        return self._chats.showing(session_id)
