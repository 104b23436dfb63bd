"""The user's repository, from a thread."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import IO

from dsh_tui.git.blocking import BlockingGit, split_at_nul
from dsh_tui.git.run import GitError

# The user's own LFS filter runs the extensions that a repository names.
FILTER_SECTIONS = ("filter.", "lfs.extension.")


class Repository:
    """One is made for each piece of work, as it keeps what it has read of the configuration."""

    def __init__(self, directory: str, git: BlockingGit, environment: Mapping[str, str]) -> None:
        self.directory = directory
        self.git = git
        self.environment = {**environment, "GIT_LITERAL_PATHSPECS": "1"}

    @cached_property
    def settings(self) -> list[tuple[str, str]]:
        """The names and values in the repository's own configuration, which the agent can write."""
        listed = self.git.run(self.directory, self.environment, "config", "--list", "--show-scope", "-z")
        fields = split_at_nul(listed)
        pairs = zip(fields[::2], (field.partition("\n") for field in fields[1::2]), strict=True)
        return [(name, value) for scope, (name, _, value) in pairs if scope in ("local", "worktree")]

    def run(self, *arguments: str, given: bytes = b"", index: str = "", with_filters: bool = False) -> bytes:
        with self.start(*arguments, given=given, index=index, with_filters=with_filters) as output:
            return output.read()

    def start(
        self, *arguments: str, given: bytes = b"", index: str = "", with_filters: bool = False
    ) -> contextlib.AbstractContextManager[IO[bytes]]:
        """`index` is a file to use in place of the user's. Raises GitError."""
        options = [] if with_filters else list(self._without_filters())
        environment = self.environment | ({"GIT_INDEX_FILE": index} if index else {})
        return self.git.start(self.directory, environment, *options, *arguments, given=given)

    def ask(self, *arguments: str) -> str:
        """Empty if git fails."""
        try:
            return os.fsdecode(self.run(*arguments, with_filters=True)).removesuffix("\n")
        except GitError:
            return ""

    def at(self, directory: str | os.PathLike[str]) -> "Repository":
        return Repository(os.fspath(directory), self.git, self.environment)

    def branch(self) -> str:
        """Empty on a detached head."""
        return self.ask("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")

    def commit_of(self, ref: str) -> str:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def _without_filters(self) -> Iterator[str]:
        for name, _ in self.settings:
            if name.startswith(FILTER_SECTIONS):
                if "=" in name:
                    raise GitError("a filter's name in the repository's configuration contains '='")
                yield from ("-c", f"{name}=")


def submodules(repository: Repository, top: str) -> dict[str, str]:
    """The commit that the index has for each, by its folder."""
    listed = repository.ask("-C", top, "ls-files", "-z", "--stage").split("\0")
    return {line.partition("\t")[2]: line.split()[1] for line in listed if line.startswith("160000 ")}
