"""The person's copies between machines, one after another. They outlast the page that began them."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dsh_tui.config.files import Explained
from dsh_tui.control.window import Window
from dsh_tui.document.entries import Level

if TYPE_CHECKING:
    from dsh_tui.remote.transfer import Transfer

_MOST_TOLD = 10


@dataclass(slots=True, eq=False)
class Copy:
    label: str
    task: asyncio.Task[None] | None = None
    transfer: "Transfer | None" = None


class Copies:
    def __init__(self, window: Window) -> None:
        self._window, self._words, self._turn = window, window.words, asyncio.Lock()
        self.waiting: list[Copy] = []
        """The first is under way."""
        self.on_end: Callable[[str, Level], bool] = lambda *_: False
        """True if it has shown the outcome."""

    def add(self, label: str, prepare: Callable[[], Awaitable["Transfer | None"]]) -> None:
        """`prepare` plans it, and may think better of it."""
        self.waiting.append(copy := Copy(label))
        copy.task = self._window.start(self._run(copy, prepare))
        copy.task.add_done_callback(lambda _: self._forget(copy))

    def cancel(self) -> None:
        for copy in self.waiting:
            if copy.task:
                copy.task.cancel()
        self.on_end(self._words("browser.stopped"), Level.WARNING)

    def _forget(self, copy: Copy) -> None:
        self.waiting.remove(copy)
        self._window.changed()

    async def _run(self, copy: Copy, prepare: Callable[[], Awaitable["Transfer | None"]]) -> None:
        words = self._words
        try:
            async with self._turn:
                if (transfer := await prepare()) is None:
                    return
                copy.transfer, transfer.on_progress = transfer, self._window.changed
                await transfer.run()
        except Explained as error:
            told = "browser.cut" if copy.transfer else "browser.not_copied"
            self._tell(words(told, name=copy.label, cause=words.explain(error.problem)), Level.ERROR)
            return
        failures = [words.explain(one) for one in transfer.failures[:_MOST_TOLD]]
        text = words("browser.copied", name=copy.label, count=transfer.copied, skipped=transfer.skipped)
        if failures:
            text = "\n".join([f"{text} {words('browser.failed', count=len(transfer.failures))}", *failures])
        self._tell(text, Level.ERROR if failures else Level.INFO)

    def _tell(self, text: str, level: Level) -> None:
        if not self.on_end(text, level) or level is Level.ERROR:
            self._window.notify(text, level)
