"""Copying text: through the platform's tool where there is one, else by asking the terminal."""

import base64
import shutil
from collections.abc import Callable, Mapping

from dsh_tui.programs import output_of

TOOL_TIMEOUT = 3.0
# Each with the variable that says its display is there.
_TOOLS = (
    ("WAYLAND_DISPLAY", ("wl-copy",)),
    ("DISPLAY", ("xclip", "-selection", "clipboard")),
    ("DISPLAY", ("xsel", "--clipboard", "--input")),
    ("PATH", ("pbcopy",)),
)


def clipboard_tools(environment: Mapping[str, str]) -> list[tuple[str, ...]]:
    # Over SSH, a tool would fill the clipboard of the wrong machine.
    return [
        command
        for variable, command in (() if environment.get("SSH_CONNECTION") else _TOOLS)
        if environment.get(variable) and shutil.which(command[0], path=environment.get("PATH"))
    ]


async def copy(text: str, environment: Mapping[str, str], write: Callable[[str], None]) -> bool:
    """True only when the text is known to be on the clipboard. A terminal may ignore us in silence."""
    data = text.encode(errors="replace")
    for command in clipboard_tools(environment):
        if await _run(command, data, environment):
            return True
    request = f"\x1b]52;c;{base64.b64encode(data).decode()}\x07"
    if environment.get("TMUX"):
        # By default tmux drops the request, wrapped or not, but forwards a buffer of its own.
        await _run(("tmux", "load-buffer", "-w", "-"), data, environment)
        request += f"\x1bPtmux;\x1b{request}\x1b\\"
    write(request)
    return False


async def _run(command: tuple[str, ...], data: bytes, environment: Mapping[str, str]) -> bool:
    return await output_of(command, TOOL_TIMEOUT, data, environment, lingers=True) is not None
