"""How the program ends. A signal's exit code is 128 plus its number."""

from dataclasses import dataclass

EXIT_CRASH = 1
EXIT_USAGE = 3


@dataclass(frozen=True, slots=True)
class Exit:
    code: int = 0
    message: str = ""
    """One line for stderr."""
    demo: bool = False
    """Start the demo next."""
