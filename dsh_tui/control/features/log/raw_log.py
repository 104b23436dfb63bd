"""A session's whole log, loaded from the end and kept up while someone looks at it."""

import asyncio

from dsh_tui.control.core.services import Services
from dsh_tui.control.session.log import SessionLog
from dsh_tui.projection.trajectory import Record, placed, record_of
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.values import Frame

_REPLACED = 500
"""How far into the newer records an older page can settle a turn or a tool's name."""


class RawLog:
    def __init__(self, services: Services, api: Api, conversation: SessionLog) -> None:
        self._services = services
        self._conversation = conversation
        self.records: list[Record] = []
        self.complete = False
        self._stop_listening = conversation.heard.subscribe(self._heard)
        self._loading = services.start(self._load(api, conversation.document.window.last_seq + 1))

    def close(self) -> None:
        self._loading.cancel()
        self._stop_listening()

    def _heard(self, frame: Frame) -> None:
        if frame.get("type") == "event":
            self.records += placed([record_of(frame)], self.records)

    async def _load(self, api: Api, before: int) -> None:
        while before > 0:
            page = await api.page(self._conversation.address, before)
            older = await asyncio.to_thread(list, map(record_of, page.records))
            self.records[:_REPLACED] = placed([*older, *self.records[:_REPLACED]])
            before = page.first_seq
            self._services.changed()
        self.complete = True
        self._services.changed()
