"""What a login may have to ask of the person."""

from typing import Protocol

from dsh_tui.config.files import Problem


class Asker(Protocol):
    async def secret(self, title: Problem, text: str) -> str | None:
        """`text` is the server's own. None if they cancel."""

    async def trusts(self, host: str, address: str, fingerprint: str) -> bool: ...

    def warn(self, problem: Problem) -> None: ...

    def rest(self) -> None:
        """The login is over, one way or the other."""
