"""The words that have not reached the agent, kept for when a window ends or is killed."""

from collections.abc import Callable

from dsh_tui.config.paths import home_relative
from dsh_tui.control.core.history import History
from dsh_tui.control.core.services import Services
from dsh_tui.control.input.commands import parse_command
from dsh_tui.control.session.log import SessionLog
from dsh_tui.control.session.outbox import Unread
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.control.window.chat import Chat
from dsh_tui.control.window.chats import Chats
from dsh_tui.control.window.rescue import Rescue, Words
from dsh_tui.document.entries import Level, UserEntry


class UnsentWords:
    def __init__(
        self, services: Services, chats: Chats, sessions: SessionSet, history: History, *, is_attached: bool
    ) -> None:
        self._services = services
        self._words = services.words
        self._chats = chats
        self._sessions = sessions
        self._history = history
        self._is_attached = is_attached
        self._rescue = Rescue(services, services.paths.state / "drafts", self._in_the_making)
        self._queued: list[Unread] = []
        self.unsaved_files: dict[str, Callable[[], str]] = {}
        """The files that were edited and not saved, with their texts."""
        chats.added.subscribe(self._watch)
        services.painted.subscribe(lambda: services.start(self._recover()))

    def put_files_away(self) -> None:
        """So that `unsaved_files` has them."""
        for chat in self._chats:
            if _is_editing(chat):
                chat.pages.close_all()

    def save(self, *, queue_goes_on: bool) -> list[str]:
        """As the window closes: put them into the history, and return them."""
        self.put_files_away()
        unsent = [text() for text in self.unsaved_files.values()]
        for chat in self._chats:
            unsent += _unsent_in(chat, all_unread=not queue_goes_on)
        unsent = [text for text in unsent if text.strip()]
        self._rescue.close()
        self._history.stop_browsing()
        for text in unsent:
            self._history.add(text)
        return unsent

    def _watch(self, chat: Chat) -> None:
        chat.keyboard.settled.subscribe(self._rescue.touch)
        chat.draft.restored.subscribe(self._rescue.touch)
        chat.current.changed.subscribe(self._note_queue)
        chat.current.opened.subscribe(lambda log: self._services.start(self._return_queued(chat, log)))

    async def _recover(self) -> None:
        await self._history.load()
        left = await self._rescue.recover()
        for text in left.texts:
            self._history.add(text)
        for path in left.damaged:
            self._services.notify(self._words("composer.damaged", path=home_relative(path)), Level.WARNING)
        if any(left.texts):
            self._services.notify(self._words("composer.rescued"))

    async def _return_queued(self, chat: Chat, log: SessionLog) -> None:
        """Put what a killed window had queued in this session into the composer."""
        if not (queued := await self._rescue.take_queued(log.id)):
            return
        read = {entry.request_id for entry in log.document.entries if isinstance(entry, UserEntry)}
        # If DSH was killed too, it still had them, and they are back already.
        back = f"\n\n{chat.fields.draft.value}\n\n"
        texts = [
            one.text for one in queued if one.request_id not in read and f"\n\n{one.text}\n\n" not in back
        ]
        if texts:
            chat.draft.restore("\n\n".join(texts))
            self._services.notify(self._words("composer.queue_rescued", count=len(texts)))

    def _unread(self) -> list[Unread]:
        """The queue of an attached window's session goes on without it."""
        return [] if self._is_attached else [one for session in self._sessions for one in session.unread]

    def _note_queue(self) -> None:
        if (queued := self._unread()) != self._queued:
            self._queued = queued
            self._rescue.save_now()

    def _in_the_making(self) -> Words:
        texts = [text() for text in self.unsaved_files.values()]
        for chat in self._chats:
            if _is_editing(chat):
                texts.append(chat.fields.file.value)
            texts += [text for text in _unsent_in(chat, all_unread=False) if is_worth_keeping(text, chat)]
        return Words(texts, self._unread())


def _unsent_in(chat: Chat, *, all_unread: bool) -> list[str]:
    texts = chat.current.outbox.texts(all_unread=all_unread)
    if not chat.cards.is_writing_secret:
        texts.append(chat.fields.answer.value)
    if not chat.first_run.wants(draft := chat.fields.draft.value):
        texts.append(draft)
    return [text for text in texts if text.strip()]


def is_worth_keeping(text: str, chat: Chat) -> bool:
    """A command's bare name is not, and what follows /login is likely to be a key."""
    if (command := parse_command(text)) is None:
        return text != "/"
    action = chat.commands.action_in(text)
    return bool(command[1]) and not (action and action.takes_no_secret)


def _is_editing(chat: Chat) -> bool:
    return any(page.is_a_document for page in chat.pages.down_from_last())
