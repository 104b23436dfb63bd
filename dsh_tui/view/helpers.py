"""Running a library in a process of its own, where it can be neither slow nor noisy at our cost."""

import asyncio
import sys
from collections.abc import Callable, Coroutine
from typing import Any

from dsh_tui.foreign import clean

TIMEOUT = 15.0
_DRAW_MERMAID = "import sys, termaid; print(termaid.render(sys.stdin.read(), padding_x=2, gap=2))"
_LONGEST_DIAGRAM = 20_000


def python(*arguments: str) -> list[str]:
    """-P keeps the workspace, which the agent can write to, out of the import path."""
    return [sys.executable, "-P", "-X", "utf8", *arguments]


async def output_of(command: list[str], data: bytes) -> str | None:
    """None if it fails or takes too long."""
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        *command, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL
    )
    try:
        output, _ = await asyncio.wait_for(child.communicate(data), TIMEOUT)
    except TimeoutError:
        return None
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()
    return None if child.returncode else output.decode(errors="replace")


class Diagrams:
    """Laying out a large graph takes seconds, so each is drawn in the background, one at a time."""

    def __init__(
        self, start: Callable[[Coroutine[Any, Any, None]], object], on_drawn: Callable[[], None]
    ) -> None:
        self._start, self._on_drawn = start, on_drawn
        self._drawn: dict[str, list[str] | None] = {}
        self._turn = asyncio.Lock()

    def __call__(self, source: str) -> list[str] | None:
        if source not in self._drawn and len(source) <= _LONGEST_DIAGRAM:
            self._drawn[source] = None
            self._start(self._draw(source))
        return self._drawn.get(source)

    async def _draw(self, source: str) -> None:
        async with self._turn:
            text = await output_of(python("-c", _DRAW_MERMAID), source.encode())
        if text and text.strip():
            self._drawn[source] = [line.rstrip() for line in clean(text).expandtabs().strip("\n").split("\n")]
            self._on_drawn()
