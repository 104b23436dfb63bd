"""Our end of the socket pair to the plugin that runs inside DSH (`plugin/bridge.mjs`)."""

import asyncio
import contextlib
import itertools
import json
import logging
import socket
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias, cast

import msgspec

from dsh_tui.runtime.errors import Disconnected, Refused
from dsh_tui.runtime.values import McpServer, ModelChoice, read

LONGEST_LINE = 64 * 1024 * 1024

log = logging.getLogger(__name__)
_readers: set[asyncio.Task[None]] = set()
"""asyncio refers to tasks and streams only weakly, and a bridge is dropped before its end has been read."""

Serve: TypeAlias = Callable[[str, Mapping[str, Any]], Awaitable[Mapping[str, object]]]
"""Answers a request of the plugin's, by its method."""


class Lines(Protocol):
    async def readline(self) -> bytes: ...


class Sink(Protocol):
    def write(self, data: bytes, /) -> None: ...

    def is_closing(self) -> bool: ...

    def close(self) -> None: ...


class Bridge:
    """The background host speaks the same to its clients, and passes on what is for the plugin."""

    def __init__(self, reader: Lines, writer: Sink) -> None:
        self._writer = writer
        # Those of a process that had this socket before may still be answered.
        self._ids = itertools.count(time.monotonic_ns() // 1000)
        self._answers: dict[int, asyncio.Future[object]] = {}
        self._listeners: dict[int, Callable[[str], None]] = {}
        self._servers: dict[str, Serve] = {}
        self._serving: dict[int, asyncio.Task[None]] = {}
        self._is_given_up = False
        self.greeted = asyncio.Event()
        self._reading = asyncio.create_task(self._read(reader))
        _readers.add(self._reading)
        self._reading.add_done_callback(_readers.discard)

    @classmethod
    async def over(cls, channel: socket.socket) -> "Bridge":
        return cls(*await asyncio.open_connection(sock=channel, limit=LONGEST_LINE))

    async def describe_surface(self, text: str) -> None:
        """Tell the model what it speaks through, in every session's system prompt."""
        await self.call("describeSurface", text=text)

    async def release(self, session_id: str) -> None:
        """Stop the session's agent and give up its write lock, so that another window can open it."""
        await self.call("release", sessionId=session_id)

    async def sandbox_usable(self, cwd: str) -> bool:
        return await self.call("sandboxUsable", cwd=cwd) is True

    async def add_skill(self, text: str) -> None:
        """From a SKILL.md of ours, whose front matter has a line for its name and one for its description."""
        _, front, content = text.split("---\n", 2)
        about = dict(line.split(": ", 1) for line in front.splitlines())
        await self.call("addSkill", name=about["name"], description=about["description"], content=content)

    async def set_tools(self, described: Sequence[Mapping[str, object]], serve: Serve | None) -> None:
        """Every call waits for `serve`, also one of DSH's own tools."""
        if serve:
            self._servers |= dict.fromkeys(("gate", "call", "hidden", "denied", "limits"), serve)
        await self.call("watchCalls", isOn=serve is not None)
        await self.call("setTools", described=described)

    async def count_calls(self, serve: Serve | None) -> None:
        """It hears of each call to a model, before and after."""
        if serve:
            self._servers |= dict.fromkeys(("beforeModelCall", "budgetAnswered", "modelCalled"), serve)
        await self.call("countCalls", isOn=serve is not None)

    async def ask_host(self, service: str, request: Any) -> Any:
        """Of the background host. The answer is of the type that the request `gives`."""
        found = await self.call(service, request=msgspec.to_builtins(request))
        try:
            return msgspec.convert(found, request.gives, str_keys=True)
        except msgspec.ValidationError as error:
            raise Refused("background", f"the background host is of another release: {error}") from error

    async def watch_steps(self, file_tools: str, harmless_tools: str, serve: Serve) -> None:
        """A call that may change files waits for `serve`, before and after. The tools are patterns."""
        self._servers |= dict.fromkeys(("messageTaken", "stepBegun", "stepEnded"), serve)
        await self.call("watchSteps", fileTools=file_tools, harmlessTools=harmless_tools)

    def on_close(self, act: Callable[[], object]) -> None:
        self._reading.add_done_callback(lambda _: act())

    async def withhold(self, variables: Sequence[str]) -> None:
        """From the environment of the agent's commands."""
        await self.call("withhold", names=variables)

    async def tell(self, session_id: str, kind: str, text: str) -> None:
        """Queue a turn with a message that is not the person's. It takes the session's lock."""
        await self.call("tell", sessionId=session_id, kind=kind, text=text)

    def set_context(self, text: str) -> None:
        """What the model is told before each step. It is in place before any later answer of ours is."""
        self._send(id=next(self._ids), method="setContext", params={"text": text})

    async def confine(self, argv: Sequence[str], workspace: str, mode: str) -> list[str]:
        """The command that runs it in the agent's sandbox."""
        return read(await self.call("confine", argv=argv, cwd=workspace, mode=mode), list[str])

    async def select_model_for_one(self, session_id: str, name: str) -> None:
        """The user's default stays as it is."""
        provider, _, model = name.partition("/")
        await self.call("selectModelForOne", sessionId=session_id, provider=provider, model=model)

    async def configuration_file(self) -> Path:
        return Path(str(await self.call("configurationFile")))

    async def mcp_servers(self) -> tuple[McpServer, ...]:
        return read(await self.call("mcpServers"), tuple[McpServer, ...])

    async def complete(
        self,
        session_id: str,
        model: ModelChoice,
        text: str,
        on_text: Callable[[str], None],
        *,
        with_history: bool = True,
    ) -> None:
        """One call to the model at the session's cost, without tools or a log."""
        route = {"provider": model.provider, "model": model.model}
        effort = {"reasoningEffort": model.reasoning_effort} if model.reasoning_effort else {}
        await self.call(
            "complete",
            on_text,
            sessionId=session_id if with_history else "",
            payerId=session_id,
            route=route | effort,
            text=text,
        )

    @property
    def is_open(self) -> bool:
        return not self._reading.done()

    def close(self) -> None:
        self._writer.close()

    async def until_served(self) -> None:
        """Until no request of the plugin's is being answered."""
        while self._serving:
            await asyncio.wait(list(self._serving.values()))

    async def give_up(self, patience: float) -> int:
        """Returns its socket's descriptor, with nothing under way on it, for another process."""
        assert isinstance(self._writer, asyncio.StreamWriter)
        await self.call("holdRequests")
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.until_served(), patience)
        for task in self._serving.values():
            task.cancel()
        await self.until_served()
        for key in self._answers:
            self._send(cancel=key)
        # All that was sent before it has been read once this is answered.
        await self.call("holdRequests")
        self._is_given_up = True
        cast(asyncio.Transport, self._writer.transport).pause_reading()
        return int(self._writer.get_extra_info("socket").fileno())

    async def call(
        self, method: str, on_piece: Callable[[str], None] = lambda _: None, /, **params: object
    ) -> object:
        if self._reading.done() or self._is_given_up:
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
        if not (self._writer.is_closing() or self._is_given_up):
            self._writer.write(json.dumps(message).encode() + b"\n")

    async def _answer(self, key: int, method: str, params: Mapping[str, Any]) -> None:
        answer: Mapping[str, object] = {"kind": "deny", "reason": "The call was cancelled."}
        try:
            if serve := self._servers.get(method):
                answer = await serve(method, params)
        except Exception as error:
            # The agent can carry on without this result, and so can the window.
            log.exception("%s failed", params.get("name", method))
            answer = {
                "kind": "deny",
                "reason": f"The tool failed with an internal error ({type(error).__name__}).",
            }
        finally:
            del self._serving[key]
            self._send(reply=key, value=answer)

    async def _read(self, reader: Lines) -> None:
        with contextlib.suppress(OSError, ValueError):
            while (line := await reader.readline()).endswith(b"\n"):
                message = json.loads(line)
                if "hello" in message:
                    self.greeted.set()
                elif key := message.get("request"):
                    self._serving[key] = asyncio.create_task(
                        self._answer(key, message["method"], message["params"])
                    )
                    # A task that is cancelled before it has begun would never answer.
                    await asyncio.sleep(0)
                elif "withdraw" in message:
                    if task := self._serving.get(message["withdraw"]):
                        task.cancel()
                elif (answer := self._answers.get(message["id"])) is None or answer.done():
                    continue
                elif "piece" in message:
                    self._listeners[message["id"]](message["piece"])
                elif "error" in message:
                    answer.set_exception(Refused("bridge", message["error"]))
                else:
                    answer.set_result(message.get("value"))
        for task in self._serving.values():
            task.cancel()
        for answer in self._answers.values():
            if not answer.done():
                answer.set_exception(Disconnected("DSH has exited"))
