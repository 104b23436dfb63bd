"""How the program ends. A signal's exit code is 128 plus its number."""

from dataclasses import dataclass

EXIT_CRASH = 1
EXIT_DEADLINE = 2
EXIT_USAGE = 3
EXIT_FAILED = 4
EXIT_STALLED = 5


@dataclass(frozen=True, slots=True)
class Exit:
    code: int = 0
    message: str = ""
    """One line for stderr."""
    demo: bool = False
    """Start the demo next."""
    attach: str = ""
    """Open that session on the background host next."""
