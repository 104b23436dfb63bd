"""Calls over HTTP and streams over one WebSocket, to a DSH that someone else may own."""

import asyncio
import contextlib
import itertools
import json
from collections.abc import AsyncGenerator
from typing import Any

import aiohttp

from dsh_tui.runtime.errors import Disconnected, DshError, Gone, Refused
from dsh_tui.runtime.values import Address, Frame

CONNECT_TIMEOUT = 15.0
GATHER_SECONDS = 0.025
_SMALL_FRAME = 1024


class _Connector(aiohttp.TCPConnector):
    """Remembers the newest connection's transport, which a WebSocket does not give away."""

    transport: asyncio.Transport | None = None

    async def connect(self, *args: Any, **options: Any) -> aiohttp.connector.Connection:
        connection = await super().connect(*args, **options)
        self.transport = connection.transport
        return connection


class Connection:
    def __init__(
        self,
        http: aiohttp.ClientSession,
        socket: aiohttp.ClientWebSocketResponse,
        transport: asyncio.Transport | None,
    ) -> None:
        self._http = http
        self._socket = socket
        self._transport = transport
        self._ids = map(str, itertools.count())
        self._streams: dict[str, asyncio.Queue[Frame | None]] = {}
        self._reading = asyncio.create_task(self._read())

    @classmethod
    async def open(cls, address: Address) -> "Connection":
        # The default jar refuses cookies from an IP address. A command such as /compact may take minutes.
        connector = _Connector()
        http = aiohttp.ClientSession(
            address.url,
            connector=connector,
            cookie_jar=aiohttp.CookieJar(unsafe=True),
            timeout=aiohttp.ClientTimeout(total=None),
        )
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT):
                query = {"token": address.token, "interactions": "answer"}
                async with http.get("/connect", params=query, allow_redirects=False) as response:
                    if response.status == 401:
                        raise Gone("DSH did not accept the token, which changes each time that it starts")
                    if response.status >= 400:
                        raise Disconnected(f"DSH refused the connection (HTTP {response.status})")
                # The cookie lives only as long as this socket.
                socket = await http.ws_connect("/api/remote.mux", max_msg_size=0)
                return cls(http, socket, connector.transport)
        except (aiohttp.ClientError, OSError) as error:
            await http.close()
            # The error's own text can quote the address, token and all.
            raise Disconnected(f"cannot connect to DSH ({type(error).__name__})") from None
        except BaseException:
            await http.close()
            raise

    @property
    def is_open(self) -> bool:
        return not (self._reading.done() or self._http.closed)

    async def closed(self) -> None:
        await asyncio.wait([self._reading])

    async def close(self) -> None:
        await self._http.close()
        self._reading.cancel()
        await self.closed()

    async def call(self, method: str, **args: object) -> Any:
        if not self.is_open:
            raise Disconnected("the connection to DSH is closed")
        body = {
            "type": "client-request",
            "rpcId": next(self._ids),
            "method": method,
            "payload": {"args": args},
        }
        try:
            async with self._http.post(f"/api/{method}", json=body) as response:
                if response.status == 401:
                    raise ConnectionAbortedError
                if response.status != 200:
                    raise Refused("http", f"DSH answered {method} with HTTP {response.status}")
                result = json.loads(await response.read())["result"]
        except (aiohttp.ClientError, OSError) as error:
            # Callers wait for a reconnect, so the socket has to go even if it is still sound.
            self._reading.cancel()
            raise Disconnected(f"the connection to DSH broke ({type(error).__name__})") from error
        if not result["ok"]:
            raise _refusal(result["error"])
        return result.get("value")

    async def stream(self, endpoint: str, **args: object) -> AsyncGenerator[Frame]:
        """Yield a stream's items. Use it with `contextlib.aclosing`, so that DSH hears when we leave."""
        key = next(self._ids)
        queue = self._streams[key] = asyncio.Queue()
        try:
            await self._send(
                {"type": "open", "streamId": key, "endpoint": endpoint, "payload": {"args": args}}
            )
            while (frame := await queue.get()) is not None:
                match frame["type"]:
                    case "item":
                        yield frame["value"]
                    case "error":
                        raise _refusal(frame["error"])
                    case "end":
                        return
            raise Disconnected("the connection to DSH dropped")
        finally:
            del self._streams[key]
            with contextlib.suppress(Disconnected):
                await self._send({"type": "cancel", "streamId": key})

    async def _send(self, frame: Frame) -> None:
        if not self.is_open:
            raise Disconnected("the connection to DSH is closed")
        try:
            await self._socket.send_json(frame)
        except (aiohttp.ClientError, OSError) as error:
            raise Disconnected("the connection to DSH dropped") from error

    async def _read(self) -> None:
        try:
            async for message in self._socket:
                if message.type is aiohttp.WSMsgType.TEXT:
                    # The standard decoder, unlike faster ones, accepts the half of a surrogate
                    # pair that JavaScript leaves when it cuts a string.
                    frame = json.loads(message.data)
                    if (queue := self._streams.get(frame.get("streamId"))) is not None:
                        queue.put_nowait(frame)
                    if len(message.data) < _SMALL_FRAME:
                        self._let_frames_gather()
        finally:
            for queue in self._streams.values():
                queue.put_nowait(None)

    def _let_frames_gather(self) -> None:
        """A reply is hundreds of small frames a second, and waking for one costs more than folding it."""
        if self._transport is not None and self._transport.is_reading():
            self._transport.pause_reading()
            asyncio.get_running_loop().call_later(GATHER_SECONDS, self._transport.resume_reading)


def _refusal(error: Frame) -> DshError:
    return Refused(str(error.get("code", "")), str(error.get("message", "")))
