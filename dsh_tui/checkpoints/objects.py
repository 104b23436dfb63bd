"""The contents of files, as blobs in a git repository of ours. It has no commits and no refs."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import IO

from dsh_tui.checkpoints import limits
from dsh_tui.checkpoints.disk import blob_id
from dsh_tui.git.blocking import BlockingGit, split_at_nul
from dsh_tui.git.merging import merge_texts

_CONFIG = """[core]
repositoryformatversion = 0
bare = true
compression = 1
protectNTFS = false
protectHFS = false
"""
_FEWEST_IN_A_PACK = 100
# It outranks every .gitattributes file.
_ATTRIBUTES = "* -text -ident !eol !filter !working-tree-encoding !diff\n"


class Objects:
    def __init__(self, folder: Path, git: BlockingGit) -> None:
        self.folder = folder
        self._git = git
        self.environment = {
            "PATH": os.defpath,
            "HOME": str(folder),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_DIR": str(folder),
            "GIT_LITERAL_PATHSPECS": "1",
        }
        """Nothing of the user's configuration reaches this repository."""

    @property
    def exists(self) -> bool:
        return all((self.folder / name).exists() for name in ("HEAD", "objects", "refs", "info/attributes"))

    def create(self) -> None:
        for name in ("objects", "refs", "info"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        (self.folder / "config").write_text(_CONFIG)
        (self.folder / "info" / "attributes").write_text(_ATTRIBUTES)
        (self.folder / "HEAD").write_text("ref: refs/heads/unused\n")

    @contextlib.contextmanager
    def adding(self, *, in_a_pack: bool = False) -> Iterator[Callable[[bytes], None]]:
        """What is given to the function is stored when the block ends. Git prefers a blob `in_a_pack`
        to one in a file of its own, which may be damaged."""
        with tempfile.TemporaryFile(dir=self.folder) as stream:

            def add(data: bytes) -> None:
                stream.writelines((b"blob\ndata %d\n" % len(data), data))

            yield add
            if stream.tell():
                limit = f"fastimport.unpackLimit={0 if in_a_pack else _FEWEST_IN_A_PACK}"
                self._run("-c", limit, "fast-import", "--quiet", "--depth=0", given=stream)

    def read(self, blobs: Sequence[str]) -> Iterator[bytes]:
        """One at a time. Raises NotCovered at one that is missing or damaged."""
        if not blobs:
            return
        asked = "".join(f"{blob}\n" for blob in blobs).encode()
        with self._git.start(self.folder, self.environment, "cat-file", "--batch", given=asked) as output:
            for blob in blobs:
                match output.readline().split():
                    case [_, b"blob", size] if blob_id(data := output.read(int(size))) == blob:
                        output.read(1)
                        yield data
                    case _:
                        self._git.check()
                        (self.folder / "objects" / blob[:2] / blob[2:]).unlink(missing_ok=True)
                        raise limits.NotCovered(limits.DAMAGED)

    def compare(self, pairs: Sequence[tuple[str, str]], *options: str) -> bytes:
        """What `git diff-tree` says of pairs of blobs, each named by its index. An empty id is no file."""
        listings = (
            "".join(f"100644 blob {pair[side]}\t{at}\n" for at, pair in enumerate(pairs) if pair[side])
            for side in (0, 1)
        )
        trees = self._run("mktree", "--batch", given="".join(f"{one}\n" for one in listings).encode())
        return self._run("diff-tree", *options, *trees.decode().split())

    def count_lines(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[int, int]]:
        """Those added and removed from one blob to the other."""
        counts = [(0, 0)] * len(pairs)
        for line in split_at_nul(self.compare(pairs, "--numstat", "-z")):
            added, removed, at = line.split("\t")
            if added.isdigit():
                counts[int(at)] = (int(added), int(removed))
        return counts

    def merge(self, base: str, ours: str, theirs: str) -> str | None:
        """Of the changes from `base` to the other two. None if they overlap, or are not to text."""
        if (merged := merge_texts(self._git, *self.read([base, ours, theirs]))) is None:
            return None
        with self.adding() as add:
            add(merged)
        return blob_id(merged)

    def measure(self) -> tuple[int, int]:
        """Its bytes on disk, and how many objects have a file of their own."""
        facts = dict(line.split(": ") for line in self._run("count-objects", "-v").decode().splitlines())
        kilobytes = sum(int(facts[name]) for name in ("size", "size-pack", "size-garbage"))
        return kilobytes * 1024, int(facts["count"])

    def keep_only(self, blobs: Collection[str]) -> None:
        """In one pack. The old files go only when that is whole."""
        objects = self.folder / "objects"
        asked = "".join(f"{blob}\n" for blob in blobs).encode()
        answers = self._run("cat-file", "--batch-check=%(objectname)", given=asked).splitlines(keepends=True)
        present = b"".join(line for line in answers if b" " not in line)
        options = ("--quiet", "--threads=1", "--window-memory=32m")
        pack = self._run("pack-objects", *options, "objects/pack/pack", given=present).decode().strip()
        for path in [*objects.glob("pack/*"), *objects.glob("??")]:
            if path.stem != f"pack-{pack}":
                _delete(path)

    def remove_leftovers(self) -> None:
        """Of a git that was killed. Only while no other can be writing."""
        for pattern in ("tmp*", "*.lock", "fast_import_crash_*", "objects/pack/tmp_*", "objects/pack/*.keep"):
            for path in self.folder.glob(pattern):
                _delete(path)

    def _run(self, *arguments: str, given: bytes | IO[bytes] = b"") -> bytes:
        return self._git.run(self.folder, self.environment, *arguments, given=given)


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
