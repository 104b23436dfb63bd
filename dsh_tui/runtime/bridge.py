"""Our end of the socket pair to the plugin that runs inside DSH (`bridge.mjs`)."""

import asyncio
import contextlib
import itertools
import json
import socket

from dsh_tui.runtime.errors import Disconnected, Refused


class Bridge:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._ids = itertools.count()
        self._answers: dict[int, asyncio.Future[object]] = {}
        self.greeted = asyncio.Event()
        self._reading = asyncio.create_task(self._read(reader))

    @classmethod
    async def over(cls, channel: socket.socket) -> "Bridge":
        return cls(*await asyncio.open_connection(sock=channel))

    async def describe_surface(self, text: str) -> None:
        """Tell the model what it speaks through, in every session's system prompt."""
        await self._call("describeSurface", text=text)

    async def release(self, session_id: str) -> None:
        """Stop the session's agent and give up its write lock, so that another window can open it."""
        await self._call("release", sessionId=session_id)

    async def sandbox_usable(self, cwd: str) -> bool:
        return await self._call("sandboxUsable", cwd=cwd) is True

    def close(self) -> None:
        self._writer.close()

    async def _call(self, method: str, **params: object) -> object:
        if self._reading.done():
            raise Disconnected("DSH has exited")
        key = next(self._ids)
        answer = self._answers[key] = asyncio.get_running_loop().create_future()
        self._writer.write(json.dumps({"id": key, "method": method, "params": params}).encode() + b"\n")
        try:
            return await answer
        finally:
            del self._answers[key]

    async def _read(self, reader: asyncio.StreamReader) -> None:
        with contextlib.suppress(ConnectionError):
            while (line := await reader.readline()).endswith(b"\n"):
                message = json.loads(line)
                if "hello" in message:
                    self.greeted.set()
                elif (answer := self._answers.get(message["id"])) is None or answer.done():
                    continue
                elif "error" in message:
                    answer.set_exception(Refused("bridge", message["error"]))
                else:
                    answer.set_result(message.get("value"))
        for answer in self._answers.values():
            if not answer.done():
                answer.set_exception(Disconnected("DSH has exited"))
