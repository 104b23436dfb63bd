"""A picture, in half blocks that any terminal can show, and at full resolution on request."""

import asyncio
import tempfile
from pathlib import Path

from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.page import Page
from dsh_tui.document.entries import Attachment
from dsh_tui.programs import output_of, python
from dsh_tui.runtime.errors import DshError

_PROGRAM = ("-m", "dsh_tui.view.features.pictures.program")
_SECONDS = 15.0


class PicturePage(Page):
    kind = "picture"

    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        outer: OuterTerminal,
        session_id: str,
        image: Attachment,
    ) -> None:
        super().__init__()
        self._services = services
        self._connection = connection
        self._outer = outer
        self._session_id = session_id
        self._data = b""
        self._size = 0, 0
        self._drawing: asyncio.Task[None] | None = None
        self.image = image
        self.lines: list[str] | None = None
        """With colours."""
        self.trouble = ""

    @property
    def can_choose(self) -> bool:
        return bool(self._data)

    @property
    def choose_hint(self) -> str:
        return "hint.picture.sharp"

    def choose(self) -> None:
        async def show() -> None:
            with tempfile.NamedTemporaryFile() as file:
                await asyncio.to_thread(Path(file.name).write_bytes, self._data)
                prompt = self._services.words("picture.any_key")
                await self._outer.lend(python(*_PROGRAM, file.name, prompt, "--terminal"))

        self._services.start(show())

    def fit(self, columns: int, rows: int) -> None:
        if (columns, rows) == self._size:
            return
        self._size = columns, rows
        if self._drawing is not None:
            self._drawing.cancel()
        self._drawing = self._services.start(self._draw(columns, rows))
        self.own(self._drawing)

    async def _draw(self, columns: int, rows: int) -> None:
        words = self._services.words
        try:
            self._data = self._data or await self._connection.require().image(
                self._session_id, self.image.image_id
            )
        except DshError as error:
            self.trouble = words("error.dsh", cause=error)
        else:
            text = await output_of(python(*_PROGRAM, str(columns), str(rows)), _SECONDS, self._data)
            self.trouble = words("picture.failed") if text is None else ""
            self.lines = (text or b"").decode(errors="replace").rstrip("\n").split("\n")
        self._services.changed()
