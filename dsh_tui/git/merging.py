"""Merging two changes to one text."""

import os
import tempfile
from pathlib import Path

from dsh_tui.git.blocking import BlockingGit
from dsh_tui.git.run import GitError

_NO_SETTINGS = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": os.devnull}


def merge_texts(git: BlockingGit, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """None if the changes overlap, or are not to text."""
    if ours == base:
        return theirs
    with tempfile.TemporaryDirectory(prefix="dsh-tui-") as folder:
        sides = {"ours": ours, "base": base, "theirs": theirs}
        for name, data in sides.items():
            Path(folder, name).write_bytes(data)
        try:
            return git.run(folder, _NO_SETTINGS, "merge-file", "--stdout", *sides)
        except GitError:
            return None
