"""Which sessions the background host has open, and letting go of each once nobody needs it."""

import asyncio
import contextlib
from collections import Counter

from dsh_tui.runtime.api import Api
from dsh_tui.runtime.bridge import Bridge
from dsh_tui.runtime.errors import Refused
from dsh_tui.runtime.values import Activity

LINGER_SECONDS = 3.0
"""A goal, a subagent's result or a job's end starts another turn a moment after all seems done."""


class Tenancy:
    """DSH would keep every session locked against other windows, and in memory, for ever."""

    def __init__(self) -> None:
        self.working: set[str] = set()
        self.open: set[str] = set()
        self._holds: Counter[str] = Counter()
        self._news = asyncio.Event()
        self._turn = asyncio.Lock()

    def note(self, news: Activity) -> None:
        (self.working.add if news.running else self.working.discard)(news.session_id)
        self.open.add(news.session_id)
        self._news.set()

    async def hold(self, session_id: str) -> None:
        async with self._turn:
            self._holds[session_id] += 1
            self.open.add(session_id)

    def let_go(self, session_id: str) -> None:
        self._holds -= Counter([session_id])
        self._news.set()

    async def sweep(self, api: Api, bridge: Bridge) -> None:
        """For as long as this connection lasts. A session goes after two looks at which it was not needed."""
        idle: set[str] = set()
        self.working = {row.id for row in await api.sessions() if row.running}
        while True:
            if not self.open - self.working - self._holds.keys():
                await self._news.wait()
            self._news.clear()
            await asyncio.sleep(LINGER_SECONDS / 2)
            was_idle, idle = idle, set()
            rows = (
                {row.id: row for row in await api.sessions()}
                if self.open - was_idle - self.working - self._holds.keys()
                else {}
            )
            # DSH ends a subagent with its parent.
            self.open -= {key for key, row in rows.items() if row.subagent and key not in self.working}
            for session_id in self.open - self.working - self._holds.keys():
                if await self._has_work(api, session_id):
                    continue
                async with self._turn:
                    if session_id in was_idle and session_id not in self.working | self._holds.keys():
                        await bridge.release(session_id)
                        self.open.discard(session_id)
                    else:
                        idle.add(session_id)

    async def _has_work(self, api: Api, session_id: str) -> bool:
        with contextlib.suppress(Refused):
            if self.working and any(one.id in self.working for one in await api.family(session_id)):
                return True
        return any(job.is_running for job in await api.jobs_now(session_id))
