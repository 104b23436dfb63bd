"""Our emulator and stock pyte, fed the same bytes."""

import statistics
import time

import pyte

from bench.terminal import COLUMNS, ROWS
from dsh_tui.terminal.emulator import Emulator
from dsh_tui.terminal.lines import KEPT_LINES

SIZE, READ = 1_000_000, 2048


def _plain(n):
    return f"tests/unit/test_module_{n % 97}.py::test_case_{n} PASSED in {n % 1000} ms\r\n"


def _coloured(n):
    return (
        f"\x1b[2m12:{n % 60:02}\x1b[0m \x1b[1;32mINFO\x1b[0m \x1b[38;5;{n % 256}mworker-{n % 8}\x1b[39m "
        f"handled \x1b[38;2;{n % 256};128;64m/api/items/{n}\x1b[0m in \x1b[33m{n % 900} ms\x1b[0m\r\n"
    )


def _full_screen(n):
    return (
        f"\x1b[{n % ROWS + 1};1H\x1b[36m{n:7}\x1b[m root │ \x1b[1m{n % 100:3}%\x1b[m "
        f"\x1b[42m{'|' * (n % 30)}\x1b[m\x1b[{n % ROWS + 1};60H/usr/bin/program --flag {n}\x1b[K"
    )


def _seconds(feed, data):
    started = time.perf_counter()
    for at in range(0, len(data), READ):
        feed(data[at : at + READ])
    return time.perf_counter() - started


def emulator_seconds(rounds):
    found = {}
    for kind, piece in {"plain": _plain, "coloured": _coloured, "full-screen": _full_screen}.items():
        data = "".join(map(piece, range(SIZE // 40))).encode()[:SIZE]
        feeds = (
            lambda: Emulator(COLUMNS, ROWS).feed,
            lambda: pyte.ByteStream(pyte.HistoryScreen(COLUMNS, ROWS, history=KEPT_LINES)).feed,
        )
        found[kind] = [statistics.median(_seconds(new(), data) for _ in range(rounds)) for new in feeds]
    return found
