"""One forward at work: listening at one end, and connecting again whenever the host is lost."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from dsh_tui.config.files import Problem
from dsh_tui.remote.errors import Lasting, RemoteError
from dsh_tui.remote.store import Forward, endpoint

if TYPE_CHECKING:
    from dsh_tui.remote.connection import SshConnection

PAUSES = (1, 2, 4, 8, 15)


class Forwarding:
    def __init__(
        self,
        forward: Forward,
        connect: Callable[[], Awaitable["SshConnection"]],
        on_change: Callable[[], None],
    ) -> None:
        self._forward = forward
        self._connect = connect
        self._changed = on_change
        self._link: SshConnection | None = None
        self._was_active = False
        self.carrying: set[asyncio.Task[None]] = set()
        self.total = 0
        self.trouble: Problem | None = None
        """Why the host was lost, or why the last connection went nowhere."""

    @property
    def is_active(self) -> bool:
        return self._link is not None

    async def run(self) -> None:
        """Ends only with a Lasting error. A local port is held throughout, so that nothing else takes it."""
        with contextlib.ExitStack() as held:
            held.callback(self._cut_all)
            if self._forward.kind == "local":
                held.callback((await self._listen_here(partial(asyncio.start_server, self._accept))).close)
            failures = 0
            while True:
                try:
                    await self._through(link := await self._connect())
                    self.trouble = link.lost().problem
                    failures = 0
                except Lasting:
                    raise
                except RemoteError as error:
                    self.trouble = error.problem
                self._changed()
                await asyncio.sleep(PAUSES[min(failures, len(PAUSES) - 1)])
                failures += 1

    async def _through(self, link: "SshConnection") -> None:
        with contextlib.ExitStack() as held:
            if self._forward.kind == "remote":
                held.callback((await self._listen_there(link)).close)
            elif self._forward.kind == "dynamic":
                held.callback((await self._listen_here(link.connection.forward_socks)).close)
            self._link = link
            self._was_active = True
            self.trouble = None
            self._changed()
            try:
                await asyncio.wait([link.closed])
            finally:
                self._link = None

    async def _listen_here(self, listen: Callable[[str, int], Awaitable[Any]]) -> Any:
        bind = self._forward.bind
        port = self._forward.port
        try:
            return await listen(bind, port)
        except (OSError, ValueError) as error:
            from dsh_tui.remote.wires import cause_of

            raise Lasting("tunnel.port", address=endpoint(bind, port), cause=cause_of(error)) from error

    async def _listen_there(self, link: "SshConnection") -> Any:
        import asyncssh

        bind = self._forward.bind
        port = self._forward.port
        async with link.step():
            try:
                return await link.connection.start_server(lambda *_: self._accept, bind, port)
            except asyncssh.ChannelListenError as error:
                # The host holds the port of a connection that was cut until it notices.
                kind = RemoteError if self._was_active or link.is_closed else Lasting
                raise kind(
                    "tunnel.remote_port", address=endpoint(bind, port), host=link.route.name
                ) from error

    def _accept(self, reader: Any, writer: Any) -> None:
        def ended(task: asyncio.Task[None]) -> None:
            writer.close()
            self.carrying.discard(task)
            self._changed()

        self.carrying.add(task := asyncio.create_task(self._carry(reader, writer)))
        task.add_done_callback(ended)
        self.total += 1
        self._changed()

    async def _carry(self, reader: Any, writer: Any) -> None:
        if (link := self._link) is None:
            return
        from dsh_tui.remote.relay import relay
        from dsh_tui.remote.wires import cause_of

        target = self._forward.to_host, self._forward.to_port
        try:
            if self._forward.kind == "local":
                async with link.step():
                    ends = (reader, writer), await link.connection.open_connection(*target)
            else:
                async with asyncio.timeout(link.route.timeout):
                    ends = await asyncio.open_connection(*target), (reader, writer)
        except (RemoteError, OSError, ValueError) as error:
            cause = (
                error.problem.values.get("cause", error.problem)
                if isinstance(error, RemoteError)
                else cause_of(error)
            )
            self.trouble = Problem("tunnel.target", {"address": endpoint(*target), "cause": cause})
            return
        self.trouble = None
        await relay(*ends)

    def _cut_all(self) -> None:
        for task in self.carrying:
            task.cancel()
