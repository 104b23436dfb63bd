"""After any run of frames, a terminal shows what a full repaint would."""

import itertools
import random
import re
import subprocess
from pathlib import Path

import pytest
from rich.color import ColorSystem
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from dsh_tui.terminal import pens
from dsh_tui.terminal.emulator import Emulator
from dsh_tui.view.platform.backlog import QUESTION, Backlog
from dsh_tui.view.platform.cells import Pen, cells_of
from dsh_tui.view.platform.painter import Line, Painter
from tests.support.terminal import eventually

WORDS = ("a", "word", "longer words here", "  ", " " * 12, "中文", "宽", "🙂", "e\u0301", "│", "─" * 9, "✓")
STYLES = [
    Style.parse(text)
    for text in (
        "none",
        "bold",
        "dim italic",
        "bold dim #102030",
        "red on #203040",
        "on blue",
        "reverse",
        "underline green",
    )
]
SIDE = 12
EDGE = Strip([Segment("│")])


def strip_of(chance, width):
    segments = [Segment(chance.choice(WORDS), chance.choice(STYLES)) for _ in range(chance.randrange(9))]
    return Strip(segments).adjust_cell_length(width, chance.choice(STYLES[::5]))


def frames(seed):
    """Each is its size and its rows: a text that scrolls and changes, beside a panel that does not scroll."""
    chance = random.Random(seed)
    for _ in range(2):
        width, height = chance.randrange(40, 90), chance.randrange(8, 20)
        text = [strip_of(chance, width - SIDE) for _ in range(height)]
        side = [strip_of(chance, SIDE) for _ in range(height)]
        for _ in range(12):
            top, bottom = chance.randrange(3), height - chance.randrange(3)
            for _ in range(chance.randrange(4)):
                leaves, enters = (top, bottom - 1) if seed % 3 else (bottom - 1, top)
                text.pop(leaves)
                text.insert(enters, strip_of(chance, width - SIDE))
            at, cut = chance.randrange(height), chance.randrange(width - SIDE)
            shifted = text[at].crop(chance.randrange(3), width)
            text[at] = Strip.join([text[at].crop(0, cut), shifted]).adjust_cell_length(width - SIDE)
            side[chance.randrange(height)] = strip_of(chance, SIDE)
            # Tmux captures no erased cell at the end of a row.
            yield (width + 1, height), [(one, other + EDGE) for one, other in zip(text, side, strict=True)]


def lines_of(rows):
    lines = []
    for text, side in rows:
        width = text.cell_length + side.cell_length
        lines.append(line := Line([" "] * width, [Pen()] * width))
        line.put(0, cells_of(text, ColorSystem.TRUECOLOR))
        line.put(text.cell_length, cells_of(side, ColorSystem.TRUECOLOR))
    return lines


def repainted(rows):
    """As Textual would write it."""
    console = Console(color_system="truecolor")
    return "".join(f"\x1b[{at}H{Strip.join(row).render(console)}" for at, row in enumerate(rows, 1))


def looks(emulator):
    def look(cell, pen):
        return cell, pen if cell != " " or pen & (pens.REVERSE | pens.UNDERLINE) else pen & pens.BACKGROUND

    rows = [list(map(look, row.cells, row.pens)) for row in emulator.screen.rows]
    return [row + [(" ", 0)] * (emulator.screen.columns - len(row)) for row in rows]


def differences(ours, theirs):
    rows = enumerate(zip(ours, theirs, strict=True))
    return [
        (y, x, *pair)
        for y, row in rows
        for x, pair in enumerate(zip(*row, strict=True))
        if pair[0] != pair[1]
    ]


def shown_by(size, written):
    (emulator := Emulator(*size)).feed(f"\x1b[?7l{written}".encode())
    return looks(emulator)


@pytest.mark.parametrize("erases_in_colour", [True, False])
def test_our_emulator_shows_each_frame(erases_in_colour):
    everything = ""
    for seed in range(30):
        painter = Painter(erases_in_colour=erases_in_colour)
        (emulator := Emulator(80, 24)).feed(b"\x1b[?7l")
        for size, rows in frames(seed):
            emulator.screen.resize(*size[::-1])
            emulator.feed((written := painter.paint(lines_of(rows))).encode())
            assert differences(looks(emulator), shown_by(size, repainted(rows))) == [], seed
            everything += written
    assert all(re.search(rf"r\x1b\[\d+H\x1b\[\d+{way}", everything) for way in "LM")


@pytest.mark.needs("tmux")
@pytest.mark.server
def test_tmux_shows_each_frame(home):
    def tmux(*arguments):
        command = ["tmux", "-u", "-S", home / "judge", "-f", "/dev/null", *map(str, arguments)]
        return subprocess.check_output(command).decode()

    def show(window, size, text):
        terminal = tmux("display", "-p", "-t", window, "#{pane_tty}").strip()
        mark = str(next(marks))
        tmux("resize-window", "-t", window, "-x", size[0], "-y", size[1])
        Path(terminal).write_text(f"\x1b[?7l{text}\x1b]2;{mark}\a")
        eventually(lambda: tmux("display", "-p", "-t", window, "#{pane_title}").strip() == mark)
        return shown_by(
            size, tmux("capture-pane", "-t", window, "-peN").removesuffix("\n").replace("\n", "\r\n")
        )

    marks = itertools.count()
    tmux("new", "-d", "sleep 600", ";", "new-window", "sleep 600")
    try:
        for seed in range(4):
            painter = Painter()
            for size, rows in frames(seed):
                ours = show(":0", size, painter.paint(lines_of(rows)))
                assert differences(ours, show(":1", size, repainted(rows))) == [], seed
    finally:
        tmux("kill-server")


def test_a_new_line_costs_little_more_than_its_text():
    def frame(first):
        texts = [Strip([Segment(f"This is line number {first + row}".ljust(60))]) for row in range(30)]
        return lines_of([(text, Strip.blank(SIDE)) for text in texts])

    (painter := Painter()).paint(frame(0))
    assert painter.paint(frame(0)) == ""
    assert painter.paint(frame(1)) == "\x1b[1;30r\x1b[1H\x1b[1M\x1b[r\x1b[30HThis is line number 30\x1b[K"


def test_only_a_terminal_that_answers_can_be_behind():
    backlog = Backlog()
    large = "x" * 3000
    assert [backlog.question_after(frame) for frame in ("x", *[large] * 4)] == ["", *[QUESTION] * 3, ""]
    assert not backlog.is_behind
    backlog.hear_answer()
    assert (backlog.is_behind, backlog.question_after(large), backlog.is_behind) == (False, QUESTION, True)
