"""The person's own editor, which borrows the terminal."""

import contextlib
import shlex
import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.document.entries import Level
from dsh_tui.programs import find_program, output_of
from dsh_tui.sanitize import unix_lines

_LOOK_SECONDS = 2.0
_NOT_RUN = (126, 127)
"""How a shell says that it could not start a command."""


def editor_of(environment: Mapping[str, str]) -> str:
    usual = (shlex.quote(path) for name in ("nano", "vi") if (path := find_program(name, environment)))
    return environment.get("VISUAL", "").strip() or environment.get("EDITOR", "").strip() or next(usual, "")


def editor_command(editor: str) -> list[str]:
    """As git runs it: the setting is shell code, and the file's name is an argument to that."""
    return [editor] if shutil.which(editor) else ["/bin/sh", "-c", f'{editor} "$@"', editor]


def _at_line(editor: str, path: Path, line: int) -> list[str]:
    if not line:
        return [str(path)]
    program = Path(editor if shutil.which(editor) else editor.split()[0].strip("'\"")).name
    if program in ("code", "code-insiders", "codium", "cursor", "windsurf"):
        return ["--goto", f"{path}:{line}"]
    return [f"{path}:{line}"] if program in ("hx", "helix", "subl", "zed") else [f"+{line}", str(path)]


async def can_run(editor: str, environment: Mapping[str, str]) -> bool:
    if not editor or shutil.which(editor):
        return bool(editor)
    command = ["/bin/sh", "-c", f'set -- {editor}; command -v "$1"']
    return await output_of(command, _LOOK_SECONDS, environment=environment) is not None


async def edit_file(services: Services, outer: OuterTerminal, path: Path, line: int = 0) -> bool:
    """False, after saying why, unless the editor ran and ended well."""
    editor = editor_of(services.environment)
    if not editor:
        services.notify(services.words("external.failed", cause=services.words("external.none")), Level.ERROR)
        return False
    try:
        code = await outer.lend([*editor_command(editor), *_at_line(editor, path, line)])
    except OSError as error:
        services.notify(services.words("external.failed", cause=f"{editor}: {error.strerror}"), Level.ERROR)
        return False
    if code in _NOT_RUN:
        cause = f"{editor}: {services.words('external.none')}"
        services.notify(services.words("external.failed", cause=cause), Level.ERROR)
    elif code:
        services.notify(services.words("external.gave_up", editor=editor, code=code), Level.WARNING)
    return not code


async def edit_text(
    services: Services, outer: OuterTerminal, name: str, text: str, take: Callable[[str, bool], None]
) -> None:
    """`take` gets the changed text and whether the editor ended well, also when the window is closing."""
    try:
        with tempfile.TemporaryDirectory(prefix="dsh-tui-") as folder:
            (path := Path(folder, name)).write_text(text, encoding="utf-8", errors="replace")
            accepted = False
            try:
                accepted = await edit_file(services, outer, path)
            finally:
                with contextlib.suppress(FileNotFoundError):
                    if (
                        after := unix_lines(path.read_text("utf-8-sig", "replace")).rstrip("\n")
                    ) != text.rstrip("\n"):
                        take(after, accepted and services.exit is None)
    except OSError as error:
        raise Declined(services.words("external.failed", cause=error)) from error
