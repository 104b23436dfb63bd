"""A program that draws a picture with textual-image. The library questions the terminal as it is
imported, so it cannot share a process with the interface. Its arguments are one of:

    COLUMNS ROWS < PICTURE    as coloured half blocks
    FILE PROMPT --terminal    as well as this terminal can, until a key
"""

import contextlib
import io
import os
import signal
import sys
import termios
import tty
from pathlib import Path
from typing import IO

from rich.console import Console


def _draw(picture: IO[bytes], console: Console, *, best: bool) -> None:
    from PIL import Image as Pillow
    from textual_image.renderable import HalfcellImage, Image

    image = Pillow.open(picture)
    # A cell is about twice as tall as it is wide.
    width = max(1, min(console.width, 2 * console.height * image.width // image.height, image.width))
    console.print((Image if best else HalfcellImage)(image, width, "auto"))


def _on_terminal(path: str, prompt: str) -> None:
    columns, rows = os.get_terminal_size()
    console = Console(width=columns, height=max(1, rows - 3))
    modes = termios.tcgetattr(0)
    with console.screen(), Path(path).open("rb") as picture:
        try:
            tty.setcbreak(0)
            _draw(picture, console, best=True)
            console.print(prompt, markup=False, end="")
            tty.setraw(0, termios.TCSANOW)
            os.read(0, 64)
        finally:
            termios.tcsetattr(0, termios.TCSAFLUSH, modes)


if __name__ == "__main__":
    match sys.argv[1:]:
        case [path, prompt, "--terminal"]:
            # Unwinding restores the terminal.
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
            with contextlib.suppress(KeyboardInterrupt):
                _on_terminal(path, prompt)
        case [columns, rows]:
            piped = Console(
                width=int(columns),
                height=int(rows),
                force_terminal=True,
                color_system="truecolor",
                no_color=False,
            )
            _draw(io.BytesIO(sys.stdin.buffer.read()), piped, best=False)
