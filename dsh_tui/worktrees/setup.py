"""A project's set-up command, and the texts of it that the person has approved."""

import shlex
from pathlib import Path

import msgspec
from msgspec.structs import replace

from dsh_tui.config.files import Explained, Unreadable, problem, read_toml, unknown
from dsh_tui.config.paths import replace_file
from dsh_tui.config.worktrees import Worktree
from dsh_tui.sanitize import clean, unix_lines
from dsh_tui.worktrees.furnishing import SETUP_FILE
from dsh_tui.worktrees.store import WorktreeStore, explained

LONGEST_COMMAND = 2000


class _Approved(msgspec.Struct, frozen=True):
    version: int = 1
    commands: tuple[str, ...] = ()


def read_setup(top: Path) -> str:
    """Empty if the project has none. Raises Explained."""
    if not (file := top / SETUP_FILE).is_file():
        return ""
    try:
        table = read_toml(file)
        if others := [name for name in table if name != "setup"]:
            raise Unreadable(unknown(file, others[0], ["setup"]))
        command = table.get("setup", "")
        command = unix_lines(command).strip() if isinstance(command, str) else None
        # The person must be able to read all that they approve.
        if command is None or len(command) > LONGEST_COMMAND or clean(command) != command:
            raise Unreadable(problem("worktree.bad_setup", file, limit=LONGEST_COMMAND))
    except Unreadable as error:
        raise Explained(error.problem.message, **error.problem.values) from error
    return command


def is_approved(worktree: Worktree) -> bool:
    return worktree.setup in _approved(worktree)


def approve(worktree: Worktree) -> None:
    """For every worktree of its repository."""
    commands = (*_approved(worktree), worktree.setup)
    with explained():
        replace_file(_file(worktree), msgspec.json.encode(_Approved(commands=commands)))


def setup_argv(worktree: Worktree) -> list[str]:
    """A project's text must mean the same whichever shell the person uses."""
    return ["/bin/sh", "-ec", f"cd {shlex.quote(worktree.path)}\n{worktree.setup}"]


def end_setup(store: WorktreeStore, worktree: Worktree) -> None:
    store.update(worktree.path, lambda now: replace(now, setup=""))


def _file(worktree: Worktree) -> Path:
    return Path(worktree.path).with_name(".approved.json")


def _approved(worktree: Worktree) -> tuple[str, ...]:
    try:
        return msgspec.json.decode(_file(worktree).read_bytes(), type=_Approved).commands
    except (OSError, msgspec.DecodeError):
        return ()
