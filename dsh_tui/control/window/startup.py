"""Making each connection to DSH ready for the window's chats."""

import contextlib

from dsh_tui.control.core.services import Fatal
from dsh_tui.control.session.targets import Launch, check_flags
from dsh_tui.control.window.chats import Chats
from dsh_tui.control.window.shared import Shared
from dsh_tui.document.entries import Level
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected, Refused, Unavailable
from dsh_tui.runtime.launch import TESTED_VERSION


class Startup:
    def __init__(self, shared: Shared, chats: Chats, launch: Launch) -> None:
        self._services = shared.services
        self._words = shared.services.words
        self._shared = shared
        self._chats = chats
        self._launch = launch
        self._has_checked = False
        self._services.painted.subscribe(self._connect)

    def _connect(self) -> None:
        self._services.start(self._shared.connection.keep(self._prepare))
        self._services.start(self._shared.checkpoints.load())
        self._services.start(self._shared.tools.load())
        self._services.start(self._shared.costs.load())
        self._chats.active.facts.look_at_branch()

    async def _prepare(self, api: Api) -> None:
        shared = self._shared
        self._services.start(self._listen(api))
        for chat in self._chats:
            if self._has_checked and chat.pages.last and chat.pages.last.needs_dsh:
                chat.pages.close_all()
        try:
            await shared.tools.offer()
            await shared.checkpoints.offer()
            await shared.costs.offer()
            models = await shared.models.until_usable(api)
            if not self._has_checked:
                await check_flags(api, self._launch, models, self._words)
                self._has_checked = True
                self._services.start(self._check_backend())
        except Refused as error:
            raise Fatal(self._words("error.dsh", cause=error)) from error
        await shared.sessions.connect(api, shared.connection.backend.starts)

    async def _listen(self, api: Api) -> None:
        try:
            with contextlib.suppress(Disconnected):
                await self._shared.sessions.listen(api)
        finally:
            # Without this stream no card would ever appear again, so start over with a new one.
            await api.connection.close()

    async def _check_backend(self) -> None:
        backend = self._shared.connection.backend
        notify = self._services.notify
        if version := await backend.untested_version():
            notify(self._words("host.untested", version=version, tested=TESTED_VERSION), Level.WARNING)
        if attachment := self._launch.attachment:
            notify(self._words("attach.foreign" if attachment.is_foreign else "attach.ours"))
        with contextlib.suppress(Disconnected, Unavailable):
            if not await backend.bridge.sandbox_usable(
                await backend.directory(self._launch.workspace) or "/"
            ):
                notify(self._words("host.no_sandbox"), Level.WARNING)
