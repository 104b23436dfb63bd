"""One attempt to log in: the keys to offer, and the answers to what the server asks."""

import asyncio
import contextlib
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import asyncssh
from asyncssh import SSHKey, SSHKeyPair

from dsh_tui.config.files import Problem
from dsh_tui.config.paths import expanded, home_relative
from dsh_tui.remote.asking import Asker
from dsh_tui.remote.errors import Lasting, NeedsPerson, RemoteError
from dsh_tui.remote.routes import Route

_USUAL_KEYS = ("id_rsa", "id_ecdsa", "id_ed25519")
_TRIES = 3
_PASSWORD = re.compile(r"(?<!time )(?<!new )password|密码", re.IGNORECASE)


class _Keys(list[SSHKeyPair]):
    """For an empty list asyncssh would offer the usual keys, and for None not even the agent's."""

    def __bool__(self) -> bool:
        return True


class Login(asyncssh.SSHClient):
    def __init__(
        self, route: Route, environment: Mapping[str, str], asker: Asker | None, hide: Callable[[str], None]
    ) -> None:
        self._route = route
        self._asker = asker
        self._hide = hide
        self._loop = asyncio.get_running_loop()
        self._named = environment.get(route.variable, "")
        self._tries: dict[object, int] = {}
        self._unopened: list[Path] = []
        """Encrypted keys whose public half is not known."""
        self._questions: set[asyncio.Task[object]] = set()
        self._banner = ""
        self._connection: asyncssh.SSHClientConnection | None = None
        self.deadline: asyncio.Timeout | None = None
        self.keys = _Keys()
        self.identities: list[SSHKey] = []
        self.offered: SSHKey | None = None
        """The server's key, if it is not trusted."""
        self.has_begun = self.has_answered = False
        self._password_sent = ""
        self._agent: asyncssh.SSHAgentClient | None = None
        self.refusal: RemoteError | None = None
        """Why we gave up."""
        self.notes: list[Problem] = []
        """What may explain a failure."""
        if route.variable and not self._named:
            self.notes.append(Problem("ssh.variable_unset", {"name": route.variable}))

    def load_keys(self, ssh_folder: Path) -> None:
        """Blocks. A passphrase is asked for only once the server has said that it would take the key."""
        named = self._route.get("IdentityFile")
        certificates = [expanded(one) for one in self._route.get("CertificateFile", ())]
        for path in (expanded(one) for one in named or map(ssh_folder.joinpath, _USUAL_KEYS)):
            self.identities += (public := _public_half(path))
            try:
                if public:
                    present = [one for one in certificates if one.is_file()]
                    ask: Any = self._passphrase
                    self.keys += asyncssh.load_keypairs(path, ask, present, loop=self._loop)
                else:
                    self.keys += asyncssh.load_keypairs(path)
            except (OSError, ValueError) as error:
                if str(error).startswith("Passphrase"):
                    self._unopened.append(path)
                elif named or not isinstance(error, FileNotFoundError):
                    cause = error.strerror if isinstance(error, OSError) else error
                    self.notes.append(
                        Problem("ssh.key_unusable", {"file": home_relative(path), "cause": cause})
                    )

    async def consult_agent(self, path: str) -> list[SSHKey] | None:
        """Which keys asyncssh should take from it, or None for all. A server allows only a few tries,
        so as in OpenSSH the configured ones go first, and none is offered twice."""
        held: Sequence[SSHKeyPair] = ()
        if path:
            self._agent = asyncssh.SSHAgentClient(str(expanded(path)))
            with contextlib.suppress(OSError, ValueError):
                async with asyncio.timeout(self._route.timeout):
                    held = await self._agent.get_keys()
        in_agent = {one.public_data for one in held}
        self.keys[:] = [one for one in self.keys if one.public_data not in in_agent]
        if self._route.get("IdentitiesOnly"):
            return self.identities or None
        if not (first := {one.public_data: one for one in self.identities if one.public_data in in_agent}):
            return None
        self.keys[:0] = [one for one in held if one.public_data not in first]
        return list(first.values())

    def auth_completed(self) -> None:
        """Only now, as a word that was typed by mistake would be blanked out of everything."""
        self._hide(self._password_sent)

    def connection_made(self, conn: asyncssh.SSHClientConnection) -> None:
        self._connection = conn

    def end(self) -> None:
        self.deadline = None
        if self._agent:
            self._agent.close()
        for task in self._questions:
            task.cancel()

    def validate_host_public_key(self, host: str, addr: str, port: int, key: SSHKey) -> bool:
        self.offered = key
        return False

    def begin_auth(self, username: str) -> None:
        self.has_begun = True

    def auth_banner_received(self, msg: str, lang: str) -> None:
        self._banner = msg

    async def public_key_auth_requested(self) -> Sequence[SSHKeyPair] | None:
        while self._unopened:
            path = self._unopened.pop(0)
            with contextlib.suppress(ValueError):
                return await asyncio.to_thread(
                    asyncssh.load_keypairs, path, await self._passphrase(str(path))
                )
        return None

    async def password_auth_requested(self) -> str | None:
        if (attempt := self._attempt("password")) is None:
            return None
        return await self._password("ssh.password_again" if attempt else "ssh.password", self._banner)

    def kbdint_auth_requested(self) -> str | None:
        return None if self._attempt("interactive") is None else ""

    async def kbdint_challenge_received(
        self, name: str, instructions: str, lang: str, prompts: Sequence[tuple[str, bool]]
    ) -> list[str] | None:
        answers: list[str] = []
        for prompt, _ in prompts:
            text = "\n".join(filter(None, map(str.strip, (self._banner, name, instructions, prompt))))
            ask = self._password if _PASSWORD.search(prompt) else self._ask
            title = "ssh.asks_again" if self._tries["interactive"] > 1 and not answers else "ssh.asks"
            if (answer := await ask(title, text)) is None:
                return None
            self.has_answered = True
            answers.append(answer)
        return answers

    def _attempt(self, kind: object) -> int | None:
        done = self._tries.get(kind, 0)
        self._tries[kind] = done + 1
        return done if done < _TRIES else None

    async def _password(self, title: str, text: str) -> str | None:
        answer = self._named if self._attempt("named") == 0 else ""
        self._password_sent = answer = answer or await self._ask(title, text) or ""
        self.has_answered = True
        return None if self.refusal else answer

    async def _passphrase(self, file: str) -> str:
        """Raises ValueError, on which asyncssh goes on to the next key."""

        async def opens(passphrase: str) -> bool:
            try:
                await asyncio.to_thread(asyncssh.read_private_key, file, passphrase)
            except (OSError, ValueError):
                return False
            self._hide(passphrase)
            return True

        if self._named and await opens(self._named):
            # It is this key's, so no server gets it as a password.
            self._attempt("named")
            return self._named
        while (attempt := self._attempt(file)) is not None:
            title = "ssh.passphrase_again" if attempt else "ssh.passphrase"
            if not (answer := await self._ask(title, "", file=home_relative(file))):
                break
            if await opens(answer):
                return answer
        self._tries[file] = _TRIES
        self.notes.insert(0, Problem("ssh.key_unopened", {"file": home_relative(file)}))
        raise asyncssh.KeyImportError("no passphrase")

    async def _ask(self, title: str, text: str, **values: object) -> str | None:
        """The clock stops meanwhile."""
        route = self._route
        task = asyncio.current_task()
        answer = None
        if self._asker is None:
            self.refusal = NeedsPerson("ssh.needs_secret", host=route.name)
            return None
        if self.refusal is None and self.deadline and task:
            self._questions.add(task)
            self.deadline.reschedule(None)
            try:
                about = Problem(title, {"user": route.user, "host": route.name, **values})
                answer = await self._asker.secret(about, text)
            finally:
                self._questions.discard(task)
        if self.deadline:
            self.deadline.reschedule(self._loop.time() + route.timeout)
        if answer is None and self._connection:
            self.refusal = Lasting("ssh.cancelled", host=route.name)
            self._connection.abort()
        return answer


def _public_half(path: Path) -> list[SSHKey]:
    for one in (path, f"{path}.pub"):
        with contextlib.suppress(OSError, ValueError):
            return [asyncssh.read_public_key(one)]
    return []
