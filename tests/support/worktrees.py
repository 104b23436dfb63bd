"""A repository with one commit, and our worktrees of it."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from dsh_tui.worktrees.making import make
from dsh_tui.worktrees.merging import Way, command_for, conflicts_in, land, propose
from dsh_tui.worktrees.store import WorktreeStore
from tests.support.checkpoints import sh

COMMIT = "git add -A; git commit -qm"


def repository(world, script=""):
    (world.home / ".gitconfig").write_text(
        '[user]\nname = A\nemail = a@b\n[protocol "file"]\nallow = always\n'
    )
    sh(world.project, "git init -q -b main; seq 20 > a; echo b > b; mkdir src; echo c > src/c")
    # A DSH that tests share has another home.
    sh(world.project, "git config user.name A; git config user.email a@b")
    sh(world.project, f"printf '.env\\nbuild/\\n*.local.md\\n' > .gitignore; {COMMIT} start; {script}")
    return WorktreeStore(world.paths, os.environ)


def made(store, world, name="fix", changes=()):
    return make(store, str(world.project), name, changes).worktree


def merged(store, worktree, way=Way.MERGE):
    """The conflicts, or the command's exit code."""
    merge = propose(store, worktree)
    with tempfile.TemporaryDirectory() as name:
        command = command_for(store, merge, way, "Work", folder := Path(name))
        code = subprocess.run(
            shlex.split(command), cwd=worktree.path, check=False, process_group=0
        ).returncode
        if code == 0:
            land(store, merge, folder)
        return conflicts_in(folder) or code


def status(folder):
    return sh(folder, "git status --short").splitlines()


def subjects(folder, ref="HEAD"):
    return sh(folder, f"git log --topo-order --format=%s {ref}").splitlines()
