"""The person's own editor, which borrows the terminal."""

import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from dsh_tui.control.ports import Desk
from dsh_tui.control.window import Window
from dsh_tui.document.entries import Level


def editor_of(environment: Mapping[str, str]) -> str:
    usual = (name for name in ("nano", "vi") if shutil.which(name, path=environment.get("PATH")))
    return environment.get("VISUAL", "").strip() or environment.get("EDITOR", "").strip() or next(usual, "")


async def edit_file(window: Window, desk: Desk, environment: Mapping[str, str], path: Path) -> bool:
    """False, after saying why, unless the editor ran and ended well."""
    editor = editor_of(environment)
    try:
        command = [editor] if shutil.which(editor) else shlex.split(editor)
        if not (command and shutil.which(command[0])):
            raise ValueError(f"{editor}: {window.words('external.none')}".removeprefix(": "))
        code = await desk.lend([*command, str(path)])
    except (OSError, ValueError) as error:
        cause = f"{editor}: {error.strerror}" if isinstance(error, OSError) else error
        window.notify(window.words("external.failed", cause=cause), Level.ERROR)
        return False
    if code:
        window.notify(window.words("external.gave_up", editor=editor, code=code), Level.WARNING)
    return not code
