"""Writing the whole session to a file."""

import asyncio
import os
import re
import time
from pathlib import Path

from dsh_tui.config.paths import home_relative
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Declined
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.services import Services
from dsh_tui.control.core.typed_paths import typed_path
from dsh_tui.control.session.log import SessionLog
from dsh_tui.document.entries import Level
from dsh_tui.projection.export import as_json, as_markdown
from dsh_tui.runtime.values import Frame

_FORMATS = ("md", "json", "html")


class Export:
    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        current: CurrentSession,
        draft: Draft,
        dialogs: Dialogs,
    ) -> None:
        self._services = services
        self._connection = connection
        self._current = current
        self._draft = draft
        self._dialogs = dialogs
        self._words = services.words

    def actions(self) -> list[Action]:
        return [
            Action(
                "session.export",
                lambda: self._export(""),
                commands=("export",),
                run_with=self._export,
                waits_for_session=True,
            )
        ]

    def _export(self, arguments: str) -> None:

        async def export(session: SessionLog) -> None:
            try:
                await self._gather(arguments, session)
            except Declined:
                if arguments and self._draft.field.is_empty:
                    self._draft.restore(f"/export {arguments}")
                raise

        if (session := self._current.log) is None or not session.document.turn.number:
            self._services.notify(self._words("export.nothing"), Level.ERROR)
        else:
            self._services.start(export(session))

    async def _gather(self, arguments: str, session: SessionLog) -> None:
        kind, path = await asyncio.to_thread(self._target, arguments, session)
        api = await self._connection.connected()
        events = list[Frame]()
        before = session.document.window.last_seq + 1
        while before > 0:
            page = await api.page(session.address, before)
            events[:0] = page.records
            before = page.first_seq
        about = session.document.session

        def text() -> str:
            if kind == "html":
                from dsh_tui.control.features.export.html import HtmlExport

                return HtmlExport(self._words, self._services.secrets.mask).page(about, events)
            return as_json(about, events) if kind == "json" else as_markdown(about, events, self._words)

        await self._write(path, await asyncio.to_thread(text), overwrite=False)

    def _target(self, arguments: str, session: SessionLog) -> tuple[str, Path]:
        first, _, rest = arguments.partition(" ")
        kind, typed = (first.lower(), rest) if first.lower() in _FORMATS else ("", arguments)
        path = typed_path(typed, self._current.directory)
        directory = self._current.directory
        if path.is_relative_to(directory) and not os.path.isdir(directory):
            raise Declined(self._current.explain_missing(directory))
        if not kind and typed.isalnum() and not os.path.isdir(path):
            raise Declined(self._words("command.bad_value", value=typed, known=f"md, json, html, {typed}.md"))
        kind = kind or {".json": "json", ".html": "html", ".htm": "html"}.get(path.suffix.lower(), "md")
        if os.path.isdir(path) or typed.endswith("/"):
            slug = (
                "-".join(re.findall(r"\w+", session.document.session.title.lower()))[:40].strip("-")
                or "session"
            )
            path /= f"{slug}-{time.strftime('%Y-%m-%d')}.{kind}"
        return kind, path

    async def _write(self, path: Path, text: str, *, overwrite: bool) -> None:
        shown = home_relative(path)

        def write() -> None:
            # Without asking, "x" also refuses a link that points nowhere yet.
            with path.open("w" if overwrite else "x", encoding="utf-8", errors="replace") as file:
                file.write(text)

        try:
            await asyncio.to_thread(write)
        except FileExistsError:
            self._dialogs.confirm(
                "confirm.overwrite",
                "confirm.overwrite_yes",
                lambda: self._services.start(self._write(path, text, overwrite=True)),
                shown,
                late=True,
            )
        except OSError as error:
            raise Declined(self._words("export.failed", path=shown, cause=error.strerror)) from error
        else:
            self._services.notify(self._words("export.done", path=shown))
