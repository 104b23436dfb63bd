"""Real programs run in our terminal. Their output is then replayed in tmux, and the screens must agree."""

import shlex
import subprocess
import sys

import pytest

from dsh_tui.terminal import pens
from dsh_tui.terminal.emulator import Emulator
from dsh_tui.terminal.terminal import Recipe
from tests.support.shells import shows, terminals_with
from tests.support.terminal import COMMAND, eventually

SOURCE = "".join(f'def f{n}(x):\n\treturn "第{n}行 {"long " * (n % 25)}"  # note\n' for n in range(200))
# For each, the command, and then by turns what to wait for and what to type.
PROGRAMS = {
    "vim": (
        "vim -u DEFAULTS -c 'set tgc nu' a.py",
        "def f9",
        "\x04\x04:vsplit\r",
        "f14",
        "Otyped 好\x1b5\x05\x19:echo 6*7 . 'done'\r",
        "42done",
    ),
    "less": ("less -N a.py", "def f9", " /f150\r", "def f150", "kkkkk", "def f149"),
    "htop": ("htop -d 100", "F10", "t\x1bOQ", "Display options"),
    "fzf": ("fzf --height 15 --border < a.py", "400/400", "f19", "> f19", "9", "f199"),
    "tmux": (
        "tmux -S inner -f /dev/null new 'cat a.py; sh' \\; set destroy-unattached on",
        "f199",
        "\x02%",
        "│",
        "echo $((6*7))done\r",
        "42done",
    ),
    "python": (
        f"{sys.executable} -q",
        ">>>",
        f"print('好' * 70, {'1+' * 60}0)\r",
        " 60",
        "\x1b[A\x01#",
        "#print",
    ),
    "dsh-tui": (
        f"{COMMAND} --dsh-bin ./other-dsh --animation off",
        "Starting DSH",
        "one\x1b[13;2u好 two",
        "好 two",
    ),
}


def looks(screen):
    """Each cell with its pen. Of a blank, only a background shows."""

    def look(cell, pen):
        return (cell, pen if cell != " " or pen & pens.REVERSE else pen & pens.BACKGROUND)

    rows = [list(map(look, row.cells, row.pens)) for row in screen.rows]
    # tmux leaves out the blanks at a row's end.
    return [row[: max((x + 1 for x, (cell, _) in enumerate(row) if cell != " "), default=0)] for row in rows]


@pytest.mark.needs("tmux", "vim", "less", "htop", "fzf")
@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.server
async def test_the_screen_equals_tmuxs(offline, home, name):
    (home / "a.py").write_text(SOURCE)
    offline.program("exec sleep 600")
    (command, *steps), recorded = PROGRAMS[name], bytearray()
    async with terminals_with(home, "sh") as terminals:
        terminal = terminals.start(Recipe(home, command))
        feed = terminal.emulator.feed
        terminal.emulator.feed = lambda data: (recorded.extend(data), feed(data))
        for at, step in enumerate(steps):
            terminal.send(step) if at % 2 else await shows(terminal, step)
        ours, cursor = looks(terminal.screen), (min(terminal.screen.cursor.x, 79), terminal.screen.cursor.y)
        (home / "recording").write_bytes(recorded + b"\x18\x1b]2;replayed\a")
        assert not terminal.fault

    def tmux(*arguments):
        return subprocess.check_output(["tmux", "-u", "-S", home / "judge", "-f", "/dev/null", *arguments])

    tmux(
        "set",
        "-g",
        "status",
        "off",
        ";",
        "new",
        "-d",
        "-x",
        "80",
        "-y",
        "24",
        f"stty raw -echo; cat {shlex.quote(str(home / 'recording'))}; sleep 600",
    )
    try:
        eventually(lambda: tmux("display", "-p", "#{pane_title}") == b"replayed\n")
        x, y = map(int, tmux("display", "-p", "#{cursor_x} #{cursor_y}").split())
        (theirs := Emulator(80, 24)).feed(
            b"\x1b)0" + tmux("capture-pane", "-p", "-e").removesuffix(b"\n").replace(b"\n", b"\r\n")
        )
    finally:
        tmux("kill-server")
    assert ["".join(cell for cell, _ in row) for row in ours] == [
        "".join(cell for cell, _ in row) for row in looks(theirs.screen)
    ]
    assert (ours, cursor) == (looks(theirs.screen), (min(x, 79), y))
