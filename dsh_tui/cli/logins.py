"""What a subcommand's login has to ask, on the terminal."""

import getpass
import sys

from dsh_tui.cli.scripts import Script
from dsh_tui.config.files import Problem
from dsh_tui.remote.asking import Asker


class _TerminalAsker:
    """It blocks, as a thread that reads the terminal would outlast a Ctrl+C."""

    def __init__(self, script: Script) -> None:
        self._script = script

    async def secret(self, title: Problem, text: str) -> str | None:
        self._script.note(f"{self._script.words.explain(title)} {text}".strip())
        try:
            return getpass.getpass("> ")
        except EOFError:
            return None

    async def trusts(self, host: str, address: str, fingerprint: str) -> bool:
        self._script.note(self._script.words("script.trust", host=host, address=address, key=fingerprint))
        return sys.stdin.readline().strip().lower() == "yes"

    def warn(self, problem: Problem) -> None:
        self._script.note(self._script.words.explain(problem))

    def rest(self) -> None:
        """Nothing of it stays on the screen."""


def asker_for(script: Script) -> Asker | None:
    """None where nobody could answer."""
    return _TerminalAsker(script) if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty() else None
