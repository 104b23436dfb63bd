"""`--worktree NAME`: making or finding the worktree before the session starts."""

import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from dsh_tui.cli.arguments import UsageError
from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.config.paths import Paths
from dsh_tui.config.worktrees import Worktree, variables_at
from dsh_tui.sanitize import clean, first_names
from dsh_tui.worktrees.making import make, plan
from dsh_tui.worktrees.setup import end_setup, is_approved, setup_argv
from dsh_tui.worktrees.store import WorktreeStore

_LAST_CHARACTERS = 2000


def for_window(name: str, source: Path, paths: Paths, environment: Mapping[str, str], words: Catalog) -> Path:
    """The window runs the set-up command. Raises UsageError."""
    store = WorktreeStore(paths, environment)
    try:
        changes = plan(store, str(source), name).changes
        if changes and not _agrees(
            words("worktree.copy_question", count=len(changes), names=first_names(changes))
        ):
            changes = []
        made = make(store, str(source), name, changes)
    except Explained as error:
        raise UsageError(words.explain(error.problem)) from error
    if made.left_out:
        print(words("worktree.left_out"), first_names(made.left_out), file=sys.stderr)
    return Path(made.worktree.directory)


def for_script(
    name: str,
    source: Path,
    paths: Paths,
    environment: Mapping[str, str],
    words: Catalog,
    note: Callable[[str], None],
) -> Worktree:
    """Nobody is asked: changes stay behind, and only an approved set-up command runs. Raises Explained."""
    store = WorktreeStore(paths, environment)
    if changes := plan(store, str(source), name).changes:
        note(words("worktree.left_behind", count=len(changes), names=first_names(changes)))
    made = make(store, str(source), name)
    worktree = made.worktree
    if made.left_out:
        note(f"{words('worktree.left_out')} {first_names(made.left_out)}")
    if worktree.setup and not is_approved(worktree):
        note(words("worktree.not_approved", name=name))
    elif worktree.setup:
        ran = subprocess.run(
            setup_argv(worktree),
            env={**environment, **variables_at(worktree.path)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        if ran.returncode:
            note(ran.stdout.decode(errors="replace")[-_LAST_CHARACTERS:])
            raise Explained("worktree.setup_failed")
        end_setup(store, worktree)
    return worktree


def _agrees(question: str) -> bool:
    print(clean(question), end=" ", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
