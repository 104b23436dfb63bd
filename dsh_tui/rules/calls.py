"""What a tool call comes to for the rules: a command, or paths that it reads and writes."""

import contextlib
import os
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass

_RUNNING = ("bash", "tty_run", "tty_open", "orca_run", "orca_launch")
# Nobody knows who reads this text, or by which grammar, so no rule allows it.
_TYPING = {"tty_send": "data", "terminal_send": "text", "pwsh": "command"}
_READING = (
    "read",
    "read_image",
    "grep",
    "glob",
    "edit",
    "str_replace_editor",
    "sftp_read",
    "orca_read",
    "orca_grep",
)
_WRITING = ("write", "edit", "str_replace_editor", "sftp_write", "sftp_remove", "sftp_rename", "sftp_mkdir")


@dataclass(frozen=True, slots=True)
class Call:
    tool: str
    command: str = ""
    is_typed: bool = False
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    """Each path as it is given, and as its links lead."""
    is_on_host: bool = False

    @property
    def takes_folders(self) -> bool:
        return self.tool in ("sftp_copy", "sftp_sync", "sftp_remove", "sftp_rename")


def call_of(tool: str, arguments: Mapping[str, object], directory: str) -> Call:
    """Blocks."""

    def text(*names: str) -> str:
        return next(
            (value for name in names if (value := arguments.get(name)) and isinstance(value, str)), ""
        )

    def paths(*names: str, are_local: bool) -> tuple[str, ...]:
        given = [text(name).replace("\0", "") for name in names if text(name)]
        if not are_local:
            return tuple(posixpath.normpath(posixpath.join("/", path)) for path in given)
        joined = [
            posixpath.join(directory, form) for path in given for form in {path, posixpath.expanduser(path)}
        ]
        return tuple({form for path in joined for form in (posixpath.normpath(path), os.path.realpath(path))})

    is_on_host = tool.startswith(("orca_", "sftp_")) or (tool.startswith("tty_") and bool(text("book")))
    if tool in _RUNNING or tool in _TYPING:
        command = (
            text(_TYPING.get(tool, "command")).replace("\r", "\n") if tool in _TYPING else text("command")
        )
        return Call(tool, command, tool in _TYPING, is_on_host=is_on_host)
    if tool in ("sftp_copy", "sftp_sync"):
        here = paths("local", are_local=True)
        there = paths("remote", are_local=False)
        if text("direction") == "upload":
            return Call(
                tool, reads=_with_contents(here, arguments.get("exclude")), writes=there, is_on_host=True
            )
        return Call(tool, reads=there, writes=here, is_on_host=True)
    named = (
        paths("file_path", "path", "to", are_local=not is_on_host) if tool in (*_READING, *_WRITING) else ()
    )
    writes = named if tool in _WRITING and text("command") != "view" else ()
    return Call(tool, reads=named if tool in _READING else (), writes=writes, is_on_host=is_on_host)


def _with_contents(paths: tuple[str, ...], excluded: object) -> tuple[str, ...]:
    """Without what a sync is told to leave out."""
    from pathspec import GitIgnoreSpec

    left_out = GitIgnoreSpec.from_lines([])
    with contextlib.suppress(ValueError, TypeError):
        left_out = GitIgnoreSpec.from_lines(excluded if isinstance(excluded, list) else [])
    contents = []
    for top in {os.path.realpath(one) for one in paths}:
        for folder, _, names in os.walk(top):
            found = (posixpath.join(folder, name) for name in names)
            contents += [path for path in found if not left_out.match_file(path.removeprefix(f"{top}/"))]
    return (*paths, *contents)
