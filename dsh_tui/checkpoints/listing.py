"""Which files may have changed. Git finds them by an index of ours, as fast as it would for `git status`."""

import contextlib
import itertools
import os
import stat
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from dsh_tui.checkpoints import limits
from dsh_tui.checkpoints.disk import Reader, folders_of
from dsh_tui.checkpoints.objects import Objects
from dsh_tui.git.blocking import BlockingGit, joined_by_nul, split_at_nul
from dsh_tui.git.run import GitError

_OTHERS = ("ls-files", "-z", "--others", "--exclude-standard")
_MOST_NAMED_FOLDERS = 100
_MOST_EMPTY_FOLDERS = 500


class UserRepository:
    """The repository that the workspace lies in, if any. It is only asked what it ignores."""

    def __init__(self, root: str, git: BlockingGit, environment: Mapping[str, str]) -> None:
        self._root = root
        self._git = git
        self._environment = environment

    def top(self) -> str:
        """From where .gitignore files count. One that ignores the whole workspace has no say."""
        top = self._ask("rev-parse", "--show-toplevel")
        is_above = top.startswith("/") and self._root.startswith(f"{top}/")
        return top if is_above and not self._ask("check-ignore", "--no-index", self._root) else self._root

    def other_rules(self) -> bytes:
        """Those that are in no .gitignore."""
        usual = Path(self._environment.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")
        paths = [self._ask("config", "--path", "--get", "core.excludesFile") or str(usual)]
        if not self._ask("check-ignore", "--no-index", self._root):
            paths.append(self._ask("rev-parse", "--git-path", "info/exclude"))
        rules = []
        for path in (Path(self._root, one) for one in paths):
            with contextlib.suppress(OSError):
                if path.is_file() and path.stat().st_size <= limits.LARGEST_FILE:
                    rules.append(path.read_bytes())
        return b"\n".join(rules)

    def tracked_despite_rules(self) -> list[str]:
        return self._ask("ls-files", "-z", "--cached", "--ignored", "--exclude-standard").split("\0")[:-1]

    def _ask(self, *arguments: str) -> str:
        try:
            return os.fsdecode(self._git.run(self._root, self._environment, *arguments)).removesuffix("\n")
        except GitError:
            return ""


class Index:
    """It only says where to look. The records say what each file was, so the index can be lost or behind."""

    def __init__(self, root: str, top: str, objects: Objects, git: BlockingGit) -> None:
        self._root = root
        self._git = git
        self._objects = objects
        self._file = objects.folder / "index"
        self._environment = {**objects.environment, "GIT_WORK_TREE": top}
        self._no_index = {"GIT_INDEX_FILE": str(objects.folder / "no-index")}

    @property
    def exists(self) -> bool:
        return self._file.exists()

    def discard(self) -> None:
        self._file.unlink(missing_ok=True)

    def set_other_rules(self, rules: bytes) -> bool:
        """True if they are not the same as before."""
        file = self._objects.folder / "info" / "exclude"
        before = file.read_bytes() if file.exists() else rules
        file.write_bytes(rules)
        return before != rules

    def suspects(self) -> set[str]:
        """All that differs from the index, or is not in it and not ignored. Raises NotCovered."""
        differing = ("diff-files", "-z", "--name-only", "--relative")
        with self._git.start(self._root, self._environment, *differing) as output:
            others = self._list(self._root, self._environment, "--directory")
            changed = split_at_nul(output.read())
        # Git does not list a folder that has taken the place of a file in the index.
        others += [f"{path}/" for path in changed if self._is_folder(path)]
        folders = [path for path in others if path.endswith("/")]
        if "./" in folders or len(folders) > _MOST_NAMED_FOLDERS:
            others += self._list(self._root, self._environment)
        elif folders:
            inside = self._list(self._root, self._environment | self._no_index, "--", *folders)
            others = [*(path for path in others if not path.endswith("/")), *inside]
        files = {
            *changed,
            *self._with_nested(others, skipped=set(folders) - set(self._repositories(folders))),
        }
        holding = folders_of(files)
        empty = itertools.islice(self._folders_under(folders, holding), _MOST_EMPTY_FOLDERS)
        return {*files, *holding, *empty} - {"."}

    def update(self, present: Collection[str], gone: Collection[str]) -> None:
        """Raises GitError if a file changes its kind meanwhile."""
        for paths, options in ((gone, ["--force-remove"]), (present, ["--add", "--replace", "--info-only"])):
            if paths:
                arguments = ("update-index", *options, "-z", "--stdin")
                self._git.run(self._root, self._environment, *arguments, given=joined_by_nul(sorted(paths)))

    def ignored(self, paths: Collection[str]) -> set[str]:
        return self._ignored(self._root, self._environment, paths)

    def ignored_by(self, rules: Mapping[str, bytes], paths: Collection[str]) -> set[str]:
        """If the .gitignore files were these."""
        with tempfile.TemporaryDirectory(dir=self._objects.folder, prefix="tmp") as folder:
            for name, data in rules.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(data)
            return self._ignored(folder, self._environment | {"GIT_WORK_TREE": folder}, paths)

    def _ignored(self, folder: str, environment: dict[str, str], paths: Collection[str]) -> set[str]:
        # This command refuses literal pathspecs. The "./" keeps a name from being read as magic.
        environment = environment | {"GIT_LITERAL_PATHSPECS": "0"}
        given = joined_by_nul(f"./{path}" for path in paths)
        arguments = ("check-ignore", "--no-index", "-z", "--stdin")
        found = self._git.run(folder, environment, *arguments, given=given, success=(0, 1))
        return {path.removeprefix("./") for path in split_at_nul(found)}

    def _list(self, folder: str, environment: Mapping[str, str], *arguments: str) -> list[str]:
        pieces = []
        count = 0
        with self._git.start(folder, environment, *_OTHERS, *arguments) as output:
            while piece := output.read(1 << 16):
                pieces.append(piece)
                if (count := count + piece.count(0)) > limits.MOST_FILES:
                    raise limits.NotCovered(limits.TOO_MANY)
        return split_at_nul(b"".join(pieces))

    def _is_folder(self, path: str) -> bool:
        status = Reader(self._root).status(path)
        return status is not None and stat.S_ISDIR(status.st_mode)

    def _repositories(self, folders: Sequence[str]) -> list[str]:
        return [one for one in folders if one != "./" and os.path.lexists(f"{self._root}/{one}.git")]

    def _with_nested(self, listed: Sequence[str], skipped: Collection[str]) -> set[str]:
        """Git lists a repository inside the workspace as one folder. Each is listed again, as a top."""
        files = {path for path in listed if not path.endswith("/")}
        nested = {path for path in listed if path.endswith("/") and path not in skipped}
        while nested:
            folder = nested.pop()
            top = f"{self._root}/{folder}"
            inside = self._list(top, self._environment | self._no_index | {"GIT_WORK_TREE": top})
            files.update(folder + path for path in inside if not path.endswith("/"))
            nested.update(folder + path for path in inside if path.endswith("/"))
            if len(files) > limits.MOST_FILES:
                raise limits.NotCovered(limits.TOO_MANY)
        return files

    def _folders_under(self, folders: Sequence[str], holding: Collection[str]) -> Iterator[str]:
        """Git does not list the empty folders in a new one. One with only ignored files is not entered."""
        for top in folders:
            for folder, inner, files in os.walk(os.path.normpath(f"{self._root}/{top}")):
                path = os.path.relpath(folder, self._root)
                is_entered = path == "." or path in holding or not files
                inner[:] = [name for name in inner if name != ".git"] if is_entered else []
                if path not in holding:
                    yield path
