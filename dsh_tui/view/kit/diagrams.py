"""Mermaid diagrams, drawn in a process where the library can be neither slow nor noisy at our cost."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from dsh_tui.programs import output_of, python
from dsh_tui.sanitize import clean

TIMEOUT = 15.0
_DRAW_MERMAID = "import sys, termaid; print(termaid.render(sys.stdin.read(), padding_x=2, gap=2))"
_LONGEST_DIAGRAM = 20_000


class Diagrams:
    """Laying out a large graph takes seconds, so each is drawn in the background, one at a time."""

    def __init__(
        self, start: Callable[[Coroutine[Any, Any, None]], object], on_drawn: Callable[[], None]
    ) -> None:
        self._start = start
        self._on_drawn = on_drawn
        self._drawn: dict[str, list[str] | None] = {}
        self._turn = asyncio.Lock()
        self.waiting = 0

    def __call__(self, source: str) -> list[str] | None:
        if source not in self._drawn and len(source) <= _LONGEST_DIAGRAM:
            self._drawn[source] = None
            self.waiting += 1
            self._start(self._draw(source))
        return self._drawn.get(source)

    async def _draw(self, source: str) -> None:
        async with self._turn:
            drawn = await output_of(python("-c", _DRAW_MERMAID), TIMEOUT, source.encode())
        if (text := (drawn or b"").decode(errors="replace")).strip():
            self._drawn[source] = [line.rstrip() for line in clean(text).expandtabs().strip("\n").split("\n")]
        self.waiting -= 1
        self._on_drawn()
