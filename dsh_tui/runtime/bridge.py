"""Our end of the socket pair to the plugin that runs inside DSH (`bridge.mjs`)."""

import asyncio
import contextlib
import itertools
import json
import socket
from collections.abc import Callable
from pathlib import Path

from dsh_tui.runtime.errors import Disconnected, Refused
from dsh_tui.runtime.values import McpServer, ModelChoice, read

_LONGEST_LINE = 64 * 1024 * 1024


class Bridge:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._ids = itertools.count()
        self._answers: dict[int, asyncio.Future[object]] = {}
        self._listeners: dict[int, Callable[[str], None]] = {}
        self.greeted = asyncio.Event()
        self._reading = asyncio.create_task(self._read(reader))

    @classmethod
    async def over(cls, channel: socket.socket) -> "Bridge":
        return cls(*await asyncio.open_connection(sock=channel, limit=_LONGEST_LINE))

    async def describe_surface(self, text: str) -> None:
        """Tell the model what it speaks through, in every session's system prompt."""
        await self._call("describeSurface", text=text)

    async def release(self, session_id: str) -> None:
        """Stop the session's agent and give up its write lock, so that another window can open it."""
        await self._call("release", sessionId=session_id)

    async def sandbox_usable(self, cwd: str) -> bool:
        return await self._call("sandboxUsable", cwd=cwd) is True

    async def add_skill(self, text: str) -> None:
        """From a SKILL.md of ours, whose front matter has a line for its name and one for its description."""
        _, front, content = text.split("---\n", 2)
        about = dict(line.split(": ", 1) for line in front.splitlines())
        await self._call("addSkill", name=about["name"], description=about["description"], content=content)

    async def configuration_file(self) -> Path:
        return Path(str(await self._call("configurationFile")))

    async def mcp_servers(self) -> tuple[McpServer, ...]:
        return read(await self._call("mcpServers"), tuple[McpServer, ...])

    async def complete(
        self, session_id: str, model: ModelChoice, text: str, on_text: Callable[[str], None]
    ) -> None:
        """One call to the model, with the session's history and then `text`, without tools or a log."""
        route = {"provider": model.provider, "model": model.model}
        effort = {"reasoningEffort": model.reasoning_effort} if model.reasoning_effort else {}
        await self._call("complete", on_text, sessionId=session_id, route=route | effort, text=text)

    def close(self) -> None:
        self._writer.close()

    async def _call(
        self, method: str, on_piece: Callable[[str], None] = lambda _: None, /, **params: object
    ) -> object:
        if self._reading.done():
            raise Disconnected("DSH has exited")
        key = next(self._ids)
        answer = self._answers[key] = asyncio.get_running_loop().create_future()
        self._listeners[key] = on_piece
        self._send(id=key, method=method, params=params)
        try:
            return await answer
        except asyncio.CancelledError:
            self._send(cancel=key)
            raise
        finally:
            del self._answers[key], self._listeners[key]

    def _send(self, **message: object) -> None:
        if not self._writer.is_closing():
            self._writer.write(json.dumps(message).encode() + b"\n")

    async def _read(self, reader: asyncio.StreamReader) -> None:
        with contextlib.suppress(ConnectionError):
            while (line := await reader.readline()).endswith(b"\n"):
                message = json.loads(line)
                if "hello" in message:
                    self.greeted.set()
                elif (answer := self._answers.get(message["id"])) is None or answer.done():
                    continue
                elif "piece" in message:
                    self._listeners[message["id"]](message["piece"])
                elif "error" in message:
                    answer.set_exception(Refused("bridge", message["error"]))
                else:
                    answer.set_result(message.get("value"))
        for answer in self._answers.values():
            if not answer.done():
                answer.set_exception(Disconnected("DSH has exited"))
