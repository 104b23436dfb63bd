"""One running DSH process: waiting for it to serve, draining its output, and ending it."""

import asyncio
import contextlib
import logging
import os
import re
import signal
from collections import deque
from typing import Any

from dsh_tui.runtime.bridge import Bridge
from dsh_tui.runtime.errors import StartFailed
from dsh_tui.runtime.launch import Spawned
from dsh_tui.runtime.values import Address

log = logging.getLogger("dsh")

START_TIMEOUT = 90.0
BRIDGE_TIMEOUT = 10.0
STOP_TIMEOUT = 3.0
_READY = re.compile(r"dsh web: (https?://[^/\s]+)/\?token=(\S+)")
_COMPLAINT = re.compile(r"\w*error\b.*:|^dsh: ", re.IGNORECASE)


class Process:
    def __init__(self, spawned: Spawned, bridge: Bridge) -> None:
        self.bridge = bridge
        self._child = spawned.process
        self._variables = spawned.variables
        self._address: asyncio.Future[Address] = asyncio.get_running_loop().create_future()
        self._last_lines: deque[str] = deque(maxlen=60)
        if spawned.address:
            self._address.set_result(Address(*spawned.address))
            bridge.greeted.set()
        self._draining = asyncio.create_task(self._drain())

    @classmethod
    async def adopt(cls, spawned: Spawned) -> "Process":
        return cls(spawned, await Bridge.over(spawned.bridge))

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    async def ready(self) -> Address:
        either: list[asyncio.Future[Any]] = [self._address, self._draining]
        await asyncio.wait(either, timeout=START_TIMEOUT, return_when=asyncio.FIRST_COMPLETED)
        if not self._address.done():
            exited = self._draining.done()
            await self.stop()
            fate = f"it exited with status {self._child.poll()}" if exited else "it did not answer in time"
            raise StartFailed(self._complaint() or fate)
        try:
            # A plugin that fails to load is only a warning to DSH.
            await asyncio.wait_for(self.bridge.greeted.wait(), BRIDGE_TIMEOUT)
        except TimeoutError:
            await self.stop()
            raise StartFailed(f"it did not load the dsh-tui plugin. {self._complaint()}".strip()) from None
        if self._variables:
            await self.bridge.call("setVariables", variables=self._variables)
        return self._address.result()

    @property
    def output_descriptor(self) -> int:
        assert self._child.stdout is not None
        return self._child.stdout.fileno()

    def disown(self) -> None:
        """Another process has its socket and its output now."""
        self.bridge.close()
        self._draining.cancel()

    async def stop(self) -> None:
        if self.alive:
            self._child.terminate()
            await asyncio.wait([self._draining], timeout=STOP_TIMEOUT)
            # It has exited or had its chance. Until it is reaped, its group id cannot be reused.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
            await asyncio.to_thread(self._child.wait)
        self.bridge.close()
        self._draining.cancel()

    def _complaint(self) -> str:
        """The line of its output that best names what went wrong."""
        lines = self._last_lines
        return next(filter(_COMPLAINT.search, lines), lines[-1] if lines else "")

    async def _drain(self) -> None:
        reader = asyncio.StreamReader()
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(reader), self._child.stdout
        )
        with contextlib.closing(transport):
            while not reader.at_eof():
                try:
                    line = (await reader.readline()).decode(errors="replace").strip()
                except ValueError:
                    line = "(a line too long to keep)"
                if ready := _READY.search(line):
                    if not self._address.done():
                        self._address.set_result(Address(ready[1], ready[2]))
                elif line:
                    self._last_lines.append(line)
                    log.info("%s", line)
