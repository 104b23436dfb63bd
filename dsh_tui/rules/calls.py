"""What a tool call comes to for the rules: a command, or paths that it reads and writes."""

import contextlib
import os
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass

from dsh_tui.git.ignoring import kept_files
from dsh_tui.git.run import GitError
from dsh_tui.rules.rule import HOSTS_HOME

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
            from_home = (posixpath.join(HOSTS_HOME, re.sub(r"^~[^/]*/*", "", path)) for path in given)
            return tuple(map(posixpath.normpath, from_home))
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
            tops = {os.path.realpath(one) for one in here}
            if tool == "sftp_sync":
                sent = [path for top in tops for path in _synced(top, arguments.get("exclude"), directory)]
            else:
                sent = [path for top in tops for path in _all_below(top)]
            return Call(tool, reads=(*here, *sent), writes=there, is_on_host=True)
        return Call(tool, reads=there, writes=here, is_on_host=True)
    named = (
        paths("file_path", "path", "to", are_local=not is_on_host) if tool in (*_READING, *_WRITING) else ()
    )
    writes = named if tool in _WRITING and text("command") != "view" else ()
    return Call(tool, reads=named if tool in _READING else (), writes=writes, is_on_host=is_on_host)


def _all_below(top: str) -> list[str]:
    return [posixpath.join(folder, name) for folder, _, names in os.walk(top) for name in names]


def _synced(top: str, excluded: object, workspace: str) -> list[str]:
    """Without what git ignores, or the sync is told to leave out."""
    from pathspec import GitIgnoreSpec

    left_out = GitIgnoreSpec.from_lines([])
    with contextlib.suppress(ValueError, TypeError):
        left_out = GitIgnoreSpec.from_lines(excluded if isinstance(excluded, list) else [])
    try:
        kept = kept_files(top, workspace)
    except (GitError, OSError):
        return _all_below(top)
    return [posixpath.join(top, path) for path in kept if not left_out.match_file(path)]
