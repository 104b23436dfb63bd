"""Terminals as the model is told of them. Text is masked before it is cut, as half a secret is not known."""

import sys
from collections.abc import Callable

from dsh_tui.config.catalog import Catalog
from dsh_tui.sanitize import clean, one_line
from dsh_tui.terminal.journal import State
from dsh_tui.terminal.terminal import Terminal
from dsh_tui.terminal.terminals import signal_name

LONGEST_OUTPUT = 20_000
_LONGEST_NAME = 80
_STATES = {
    State.IDLE: "idle at its prompt",
    State.RUNNING: "running a command",
    State.UNKNOWN: "state unknown, as it has no shell integration",
}


def ending(code: int | None) -> str:
    if code is None:
        return "no exit code is known"
    return f"exit code {code}" if code >= 0 else f"killed by {signal_name(code)}"


class Describer:
    def __init__(self, mask: Callable[[str], str]) -> None:
        self._mask = mask
        self._explain = Catalog().explain

    def short(self, text: str) -> str:
        return one_line(self._mask(text), _LONGEST_NAME)

    def about(self, terminal: Terminal) -> str:
        name = self.short(terminal.label or terminal.recipe.persist or terminal.name)
        directory = one_line(self._mask(terminal.directory))
        host = terminal.recipe.host
        name = name.removeprefix(f"{host}: ") if name != host else "shell"
        where = f"host {host}" if host else "local"
        return f"{terminal.id} · {where}: {name} · {directory} · opened by the {terminal.recipe.owner}"

    def state(self, terminal: Terminal) -> str:
        if terminal.lost:
            return f"is not connected: {self._explain(terminal.lost)}"
        if terminal.is_connecting:
            return "connecting"
        if terminal.has_ended:
            return f"has ended: {ending(terminal.code)}"
        last = terminal.journal.last
        command = self.short(terminal.journal.command)
        state = _STATES[terminal.state] + (f" ({command})" if command else "")
        return (
            f"{state}; last command: {ending(last.code)}" if last and terminal.state is State.IDLE else state
        )

    def tail(self, lines: list[str], count: int, skip: int = 0) -> str:
        if skip:
            # A secret of several lines may lie across the cut.
            earlier = self._mask("\n".join(lines)).split("\n")[:-skip]
            return f"{self.tail(earlier, count)}\n[{skip} later lines left out]".lstrip("\n")
        text = self._mask(clean("\n".join(line.rstrip() for line in lines[-count:]))).strip("\n")
        cut = len(lines) > count or len(text) > LONGEST_OUTPUT
        return ("[earlier output left out]\n" if cut else "") + text[-LONGEST_OUTPUT:]

    def output(self, terminal: Terminal, count: int, skip: int = 0) -> str:
        if skip:
            return self.tail(terminal.tail(count + skip + 1, sys.maxsize), count, skip)
        return self.tail(terminal.tail(count + 1, 2 * LONGEST_OUTPUT), count)
