"""The person's copies between machines, one after another. They outlast the page that began them."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dsh_tui.config.files import Explained
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.page import Note
from dsh_tui.document.entries import Level
from dsh_tui.signals import Signal

if TYPE_CHECKING:
    from dsh_tui.remote.sync import Sync
    from dsh_tui.remote.transfer import Transfer

_MOST_TOLD = 10


@dataclass(slots=True, eq=False)
class Copy:
    label: str
    task: asyncio.Task[None] | None = None
    transfer: "Transfer | None" = None


class Copies:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._words = services.words
        self._turn = asyncio.Lock()
        self.waiting: list[Copy] = []
        """The first is under way."""
        self.ended = Signal[[Note]]()
        """A browser that is open listens, and shows the outcome."""

    def add(self, label: str, prepare: Callable[[], Awaitable["Transfer | Sync | None"]]) -> None:
        """`prepare` plans it, and may think better of it."""
        self.waiting.append(copy := Copy(label))
        copy.task = self._services.start(self._run(copy, prepare))
        copy.task.add_done_callback(lambda _: self._forget(copy))

    def what_would_stop(self) -> str:
        return self._words("browser.would_stop") if self.waiting else ""

    def cancel(self) -> None:
        for copy in self.waiting:
            if copy.task:
                copy.task.cancel()
        self.ended.emit(Note(self._words("browser.stopped"), Level.WARNING))

    def _forget(self, copy: Copy) -> None:
        self.waiting.remove(copy)
        self._services.changed()

    async def _run(self, copy: Copy, prepare: Callable[[], Awaitable["Transfer | Sync | None"]]) -> None:
        from dsh_tui.remote.copy_words import outcome, replaced_newer
        from dsh_tui.remote.transfer import Transfer

        words = self._words
        try:
            async with self._turn:
                if (work := await prepare()) is None:
                    return
                transfer = copy.transfer = work if isinstance(work, Transfer) else work.transfer
                transfer.progressed.subscribe(self._services.changed)
                await work.run()
        except Explained as error:
            told = "browser.cut" if copy.transfer else "browser.not_copied"
            self._tell(words(told, name=copy.label, cause=words.explain(error.problem)), Level.ERROR)
            return
        if not isinstance(work, Transfer):
            level = Level.WARNING if work.left else Level.INFO
            self._tell(f"{copy.label}: {outcome(work, words)}", Level.ERROR if transfer.failures else level)
            return
        failures = [words.explain(one) for one in transfer.failures[:_MOST_TOLD]]
        text = words(
            "browser.copied",
            name=copy.label,
            count=transfer.copied + len(transfer.mode_changes),
            skipped=transfer.skipped,
        )
        text = f"{text} {replaced_newer(transfer, words)}".strip()
        if failures:
            text = "\n".join([f"{text} {words('browser.failed', count=len(transfer.failures))}", *failures])
        self._tell(text, Level.ERROR if failures else Level.INFO)

    def _tell(self, text: str, level: Level) -> None:
        self.ended.emit(Note(text, level))
        if not self.ended.has_listeners or level is Level.ERROR:
            self._services.notify(text, level)
