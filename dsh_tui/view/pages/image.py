"""A picture, in half blocks that any terminal can show, and at full resolution on request."""

import asyncio
import tempfile
from pathlib import Path

from dsh_tui.control.ports import Desk
from dsh_tui.control.reading import Reading
from dsh_tui.control.window import Window
from dsh_tui.document.entries import Attachment
from dsh_tui.programs import output_of, python
from dsh_tui.runtime.errors import DshError
from dsh_tui.view.look import Look
from dsh_tui.view.pages.base import TextPage
from dsh_tui.view.text.body import Lazy
from dsh_tui.view.text.listings import output_spans, prose
from dsh_tui.view.text.rows import Row
from dsh_tui.view.tool_cards import attachment_spans
from dsh_tui.view.widgets.pane import Pane

_PROGRAM = ("-m", "dsh_tui.view.picture")
_SECONDS = 15.0


class Picture(TextPage):
    def __init__(
        self,
        look: Look,
        window: Window,
        reading: Reading,
        image: Attachment,
        desk: Desk,
    ) -> None:
        super().__init__(look, image.name)
        self.corner = attachment_spans(image, look)[1:]
        self._window, self._reading, self._image, self._desk = window, reading, image, desk
        self._data = b""
        self._size = 0, 0
        self._drawing: asyncio.Task[None] | None = None

    @property
    def can_choose(self) -> bool:
        return bool(self._data)

    def choose(self) -> None:
        async def show() -> None:
            with tempfile.NamedTemporaryFile() as file:
                await asyncio.to_thread(Path(file.name).write_bytes, self._data)
                await self._desk.lend(
                    python(*_PROGRAM, file.name, self.look.words("picture.any_key"), "--terminal")
                )

        self._window.start(show())

    def closed(self) -> None:
        if self._drawing is not None:
            self._drawing.cancel()

    def paint(self, pane: Pane) -> None:
        super().paint(pane)
        if (size := (max(1, self.viewport.width - 2), max(1, self.viewport.height))) != self._size:
            self.closed()
            self._size, self._drawing = size, self._window.start(self._draw(*size))

    async def _draw(self, columns: int, rows: int) -> None:
        try:
            self._data = self._data or await self._reading.api.image(
                self._reading.document.session.id, self._image.image_id
            )
        except DshError as error:
            self.set_body(prose(self.look.words("error.dsh", cause=error), self.look.palette.error))
            self._window.changed()
            return
        if (
            text := await output_of(python(*_PROGRAM, str(columns), str(rows)), _SECONDS, self._data)
        ) is None:
            self.set_body(prose(self.look.words("picture.failed"), self.look.palette.error))
        else:
            lines = text.decode(errors="replace").rstrip("\n").split("\n")
            self.set_body(Lazy(len(lines), lambda at, _: [Row(output_spans(lines[at]), copied=False)]))
        self._window.changed()
