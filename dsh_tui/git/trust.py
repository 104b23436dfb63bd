"""Noticing that a repository's hooks or settings have changed, before the person's own command runs them."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

from dsh_tui.config.paths import replace_file
from dsh_tui.git.repository import Repository
from dsh_tui.git.run import GitError

_VERSION = 1
_LARGEST_HOOK = 16 * 1024**2
# What the hooks of the common hook managers read.
_MANAGED = (".pre-commit-config.yaml", "lefthook.yml", ".husky/*")


class Trust:
    """What was there before any agent worked in the directory is trusted, and what the person accepts."""

    def __init__(self, state: Path, repository: Repository) -> None:
        self._repository = repository
        name = hashlib.sha256(os.fsencode(os.path.realpath(repository.directory))).hexdigest()[:24]
        self._file = state / "repositories" / f"{name}.json"

    def note_first(self) -> None:
        if not self._file.exists():
            self.accept()

    def accept(self) -> None:
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(self._file, json.dumps({"version": _VERSION, "trusted": self._fingerprints()}).encode())

    def digest(self) -> str:
        return _digest(json.dumps(self._fingerprints(), sort_keys=True).encode())

    def changed(self) -> list[str]:
        """The names of hooks and settings. If nothing was noted, or that cannot be read, all are."""
        trusted = {}
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            trusted = dict(json.loads(self._file.read_bytes())["trusted"])
        now = self._fingerprints()
        return sorted(name for name in {*now, *trusted} if now.get(name) != trusted.get(name))

    def _fingerprints(self) -> dict[str, str]:
        repository = self._repository
        values: dict[str, list[str]] = {}
        with contextlib.suppress(GitError):
            for name, value in repository.settings:
                # Git writes these at every new branch, and they name no program.
                if not name.startswith("branch."):
                    values.setdefault(name, []).append(value)
        found = {name: _digest(json.dumps(listed).encode()) for name, listed in values.items()}
        if top := repository.ask("rev-parse", "--show-toplevel"):
            # The last value is ours, which turns hooks off.
            *named, _ = repository.ask("config", "--path", "--get-all", "core.hooksPath").split("\n")
            usual = Path(repository.directory, repository.ask("rev-parse", "--git-common-dir"), "hooks")
            hooks = Path(top, named[-1]) if named else usual
            for path in (*hooks.glob("*"), *(path for one in _MANAGED for path in Path(top).glob(one))):
                with contextlib.suppress(OSError):
                    if path.suffix != ".sample" and path.is_file():
                        with path.open("rb") as file:
                            data = file.read(_LARGEST_HOOK)
                        found[os.path.relpath(path, top)] = f"{path.stat().st_mode:o} {_digest(data)}"
        return found


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
