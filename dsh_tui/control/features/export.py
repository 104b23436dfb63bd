"""Writing the whole session to a file."""

import asyncio
import os
import re
import time
from pathlib import Path

from dsh_tui.config.paths import home_relative
from dsh_tui.control.actions import Action, Declined
from dsh_tui.control.controller import Controller
from dsh_tui.control.conversation import Conversation
from dsh_tui.control.typed_paths import typed_path
from dsh_tui.document.entries import Level
from dsh_tui.projection.export import as_json, as_markdown
from dsh_tui.runtime.values import Frame

_FORMATS = ("md", "json")


class Export:
    def __init__(self, control: Controller) -> None:
        self._control, self._words = control, control.words

    def actions(self) -> list[Action]:
        return [
            Action("session.export", lambda: self._export(""), commands=("export",), run_with=self._export)
        ]

    def _export(self, arguments: str) -> None:
        control = self._control

        async def export(session: Conversation) -> None:
            try:
                await self._gather(arguments, session)
            except Declined:
                if arguments and control.fields.draft.is_empty:
                    control.give_back(f"/export {arguments}")
                raise

        if (session := control.sessions.current) is None or not session.document.turn.number:
            control.window.notify(self._words("export.nothing"), Level.ERROR)
        else:
            control.window.start(export(session))

    async def _gather(self, arguments: str, session: Conversation) -> None:
        control = self._control
        kind, path = await asyncio.to_thread(self._target, arguments, session)
        api, events, before = (
            await control.link.connected(),
            list[Frame](),
            session.document.window.last_seq + 1,
        )
        while before > 0:
            page = await api.page(session.address, before)
            events[:0], before = page.records, page.first_seq
        about = session.document.session
        text = await asyncio.to_thread(
            lambda: as_json(about, events) if kind == "json" else as_markdown(about, events, self._words)
        )
        await self._write(path, text, overwrite=False)

    def _target(self, arguments: str, session: Conversation) -> tuple[str, Path]:
        first, _, rest = arguments.partition(" ")
        kind, typed = (first.lower(), rest) if first.lower() in _FORMATS else ("", arguments)
        path = typed_path(typed, self._control.sessions.directory)
        directory = self._control.sessions.directory
        if path.is_relative_to(directory) and not os.path.isdir(directory):
            raise Declined(self._control.sessions.explain_missing(directory))
        if not kind and typed.isalnum() and not os.path.isdir(path):
            raise Declined(self._words("command.bad_value", value=typed, known=f"md, json, {typed}.md"))
        kind = kind or ("json" if path.suffix.lower() == ".json" else "md")
        if os.path.isdir(path) or typed.endswith("/"):
            slug = (
                "-".join(re.findall(r"\w+", session.document.session.title.lower()))[:40].strip("-")
                or "session"
            )
            path /= f"{slug}-{time.strftime('%Y-%m-%d')}.{kind}"
        return kind, path

    async def _write(self, path: Path, text: str, *, overwrite: bool) -> None:
        control, shown = self._control, home_relative(path)

        def write() -> None:
            # Without asking, "x" also refuses a link that points nowhere yet.
            with path.open("w" if overwrite else "x", encoding="utf-8", errors="replace") as file:
                file.write(text)

        try:
            await asyncio.to_thread(write)
        except FileExistsError:
            control.ask.confirm(
                "confirm.overwrite",
                "confirm.overwrite_yes",
                lambda: control.window.start(self._write(path, text, overwrite=True)),
                shown,
                late=True,
            )
        except OSError as error:
            raise Declined(self._words("export.failed", path=shown, cause=error.strerror)) from error
        else:
            control.window.notify(self._words("export.done", path=shown))
