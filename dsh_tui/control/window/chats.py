"""The chats of one window: their order, which has the keys, and which are in view."""

from collections.abc import Iterator

from dsh_tui.control.window.chat import Chat
from dsh_tui.signals import Signal


class Chats:
    """The `active` one has the keys, and is in view. One that is closed is kept, to be used again."""

    def __init__(self) -> None:
        self._open: list[Chat] = []
        self._closed: list[Chat] = []
        self._by_use: list[Chat] = []
        """The active one is last."""
        self.beside: Chat | None = None
        """In view too."""
        self.added = Signal[[Chat]]()
        """Once for each, when it has been built."""

    def __iter__(self) -> Iterator[Chat]:
        return iter(self._open)

    def __len__(self) -> int:
        return len(self._open)

    def __contains__(self, chat: object) -> bool:
        return chat in self._open

    @property
    def active(self) -> Chat:
        return self._by_use[-1]

    @property
    def shown(self) -> list[Chat]:
        return [chat for chat in self._open if chat in (self.active, self.beside)]

    def add(self, chat: Chat) -> None:
        self._open.append(chat)
        self._by_use.insert(0, chat)
        self.added.emit(chat)

    def reuse(self) -> Chat | None:
        if not self._closed:
            return None
        self._open.append(chat := self._closed.pop())
        self._by_use.insert(0, chat)
        return chat

    def remove(self, chat: Chat) -> None:
        self._open.remove(chat)
        self._by_use.remove(chat)
        self._closed.append(chat)
        if self.beside in (chat, self.active):
            self.beside = None

    def activate(self, chat: Chat) -> None:
        """Of two that stand side by side, a third takes the place of the active one."""
        if chat is self.beside:
            self.beside = self.active
        self._by_use.remove(chat)
        self._by_use.append(chat)

    def showing(self, session_id: str) -> Chat | None:
        return next((chat for chat in self._open if chat.current.session.id == session_id), None)
