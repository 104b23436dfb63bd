"""Making one connection, step by step, so that a failure names its step."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import asyncssh

from dsh_tui.config.files import Problem
from dsh_tui.config.paths import home_relative
from dsh_tui.remote.asking import Asker
from dsh_tui.remote.connection import SshConnection
from dsh_tui.remote.errors import Lasting, NeedsPerson, RemoteError
from dsh_tui.remote.host_keys import HostKeys, fingerprint
from dsh_tui.remote.login import Login
from dsh_tui.remote.routes import Route
from dsh_tui.remote.wires import Proxy, cause_of, tcp

# At lower levels it logs each command and path.
asyncssh.set_log_level(logging.WARNING)

_PLAIN_KEYS_FIRST = "^ssh-ed25519,ecdsa-sha2-nistp256,ecdsa-sha2-nistp384,ecdsa-sha2-nistp521,rsa-sha2-512"


class _Untrusted(Exception):
    def __init__(self, key: asyncssh.SSHKey | None) -> None:
        self.key = key
        """None if the server has none of the kinds that we know it by."""


@dataclass(frozen=True, slots=True)
class Dial:
    route: Route
    jump: SshConnection | None
    ssh_folder: Path
    environment: Mapping[str, str]
    asker: Asker | None
    hide: Callable[[str], None]

    async def link(self) -> SshConnection:
        try:
            return await self._link()
        finally:
            if self.asker:
                self.asker.rest()

    async def _link(self) -> SshConnection:
        """asyncssh cannot wait for a person's verdict on a key, so that takes a second connection."""
        keys = await asyncio.to_thread(HostKeys, self.route, self.ssh_folder)
        trusted = keys.trusted
        authorities = keys.authorities
        for _ in range(3):
            try:
                return await self._attempt(trusted, authorities, keys.revoked)
            except _Untrusted as untrusted:
                trusted = [await self._accept(keys, untrusted.key)] if untrusted.key else []
                authorities = []
        raise Lasting("ssh.key_unsteady", host=self.route.name)

    async def _accept(self, keys: HostKeys, key: asyncssh.SSHKey) -> asyncssh.SSHKey:
        host = self.route.name
        new = fingerprint(key)
        file = home_relative(keys.file)
        if key in keys.trusted:
            return key
        if keys.recorded:
            old = ", ".join(map(fingerprint, keys.recorded))
            raise Lasting("ssh.key_changed", host=host, old=old, new=new, file=file, name=keys.name)
        if self.route.get("StrictHostKeyChecking") is True:
            raise Lasting("ssh.key_strict", host=host, new=new)
        if self.asker is None:
            raise NeedsPerson("ssh.key_unknown", host=host, new=new)
        if not await self.asker.trusts(host, self.route.address, new):
            raise Lasting("ssh.key_declined", host=host, new=new)
        try:
            await asyncio.to_thread(keys.record, key)
        except OSError as error:
            self.asker.warn(Problem("ssh.key_not_saved", {"file": file, "cause": error.strerror}))
        keys.recorded = keys.trusted = [key]
        return key

    async def _attempt(self, *known: list[asyncssh.SSHKey]) -> SshConnection:
        route = self.route
        login = Login(self.route, self.environment, self.asker, self.hide)
        await asyncio.to_thread(login.load_keys, self.ssh_folder)
        agent = route.get("IdentityAgent", "SSH_AUTH_SOCK")
        if agent == "SSH_AUTH_SOCK" or str(agent).startswith("$"):
            agent = self.environment.get(agent.removeprefix("$"))
        is_new = not (known[0] or known[1] or route.get("HostKeyAlgorithms"))
        proxy = (
            await Proxy.start(route.command, self.environment) if route.command and not self.jump else None
        )
        wire = None
        if not self.jump:
            wire = proxy.socket if proxy else await tcp(route)
        try:
            from_agent = await login.consult_agent(agent or "")
            async with asyncio.timeout(route.timeout) as login.deadline, contextlib.AsyncExitStack() as stack:
                connection = await asyncssh.connect(
                    route.host,
                    route.port,
                    sock=wire,
                    tunnel=self.jump.connection if self.jump else None,
                    config=[stack.enter_context(route.file_for_asyncssh())],
                    client_factory=lambda: login,
                    username=route.user,
                    known_hosts=known,
                    server_host_key_algs=_PLAIN_KEYS_FIRST if is_new else (),
                    client_keys=login.keys,
                    client_certs=[],
                    agent_path=agent or "",
                    agent_identities=from_agent,
                    x509_trusted_certs=None,
                    x11_forwarding=False,
                    utf8_decode_errors="replace",
                    connect_timeout=None,
                    login_timeout=0,
                )
            if login.refusal is not None:
                if connection.is_closed():
                    raise login.refusal
                login.refusal = None
        except BaseException as error:
            if wire is not None:
                wire.close()
            said = await proxy.end() if proxy else ""
            if isinstance(error, OSError | ValueError | asyncssh.Error):
                raise self._explain(error, login, said, knows_keys=bool(known[0] or known[1])) from error
            raise
        finally:
            login.end()
        return SshConnection(route, connection, self.jump, proxy)

    def _explain(self, error: Exception, login: Login, proxy_said: str, *, knows_keys: bool) -> Exception:
        route = self.route
        cause = cause_of(error)
        match error:
            case _ if login.refusal:
                return login.refusal
            case asyncssh.HostKeyNotVerifiable() if login.offered:
                return _Untrusted(login.offered)
            case asyncssh.KeyExchangeFailed() if knows_keys and "host key" in cause:
                return _Untrusted(None)
            case asyncssh.HostKeyNotVerifiable():
                return Lasting("ssh.key_refused", cause=cause)
            case asyncssh.ChannelOpenError() if self.jump:
                return RemoteError(
                    "ssh.jump_onward", jump=self.jump.route.name, address=route.address, cause=cause
                )
            case TimeoutError():
                step = "ssh.login_timeout" if login.has_begun else "ssh.greeting_timeout"
                return RemoteError(step, address=route.address, seconds=route.timeout)
            case asyncssh.PermissionDenied():
                return Lasting("ssh.denied", user=route.user, host=route.name, note=[*login.notes, ""][0])
            case asyncssh.ConnectionLost() | OSError() if login.has_begun and not login.has_answered:
                return RemoteError("ssh.login", host=route.name, cause=cause)
            case _ if login.has_begun:
                return Lasting("ssh.login", host=route.name, cause=cause)
            case _ if route.command and not self.jump:
                return RemoteError("ssh.proxy", cause=proxy_said or cause)
            case ValueError():
                return Lasting("ssh.settings", cause=cause)
        return RemoteError("ssh.greeting", address=route.address, cause=cause)
