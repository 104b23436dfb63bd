"""Noticing that a repository's hooks or settings have changed, before the person's own command runs them."""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Collection
from pathlib import Path

from dsh_tui.config.paths import replace_file
from dsh_tui.git.repository import Repository, submodules
from dsh_tui.git.run import GitError

_VERSION = 1
_LARGEST_HOOK = 16 * 1024**2
_LONGEST_SCRIPT = 64 * 1024
# What the hooks of the common hook managers read.
_MANAGED = (".pre-commit-config.yaml", "lefthook.yml", ".husky/*")
_RELATIVE_PATH = re.compile(r"(?<![\w./-])[\w.][\w./-]*")


class Trust:
    """What was there before any agent worked in the directory is trusted, and what the person accepts."""

    def __init__(self, state: Path, repository: Repository) -> None:
        self._repository = repository
        name = hashlib.sha256(os.fsencode(os.path.realpath(repository.directory))).hexdigest()[:24]
        self._file = state / "repositories" / f"{name}.json"

    def note_first(self) -> None:
        if not self._file.exists():
            self.accept()

    def accept(self, but: Collection[str] = ()) -> None:
        self._write({name: value for name, value in self._fingerprints().items() if name not in but})

    def _write(self, trusted: dict[str, str]) -> None:
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(self._file, json.dumps({"version": _VERSION, "trusted": trusted}).encode())

    def digest(self) -> str:
        return _digest(json.dumps(self._fingerprints(), sort_keys=True).encode())

    def changed(self) -> list[str]:
        """The names of hooks and settings. If nothing was noted, or that cannot be read, all are."""
        trusted = {}
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            trusted = dict(json.loads(self._file.read_bytes())["trusted"])
        now = self._fingerprints()
        return sorted(name for name in now if now.get(name) != trusted.get(name))

    def _fingerprints(self) -> dict[str, str]:
        return _fingerprints(self._repository)


def _fingerprints(repository: Repository) -> dict[str, str]:
    """With the files that a hook or a setting names. Each key starts with the name of one of those two."""
    values: dict[str, list[str]] = {}
    with contextlib.suppress(GitError):
        for name, value in repository.settings:
            # Git writes these at every new branch, and they name no program.
            if not name.startswith("branch."):
                values.setdefault(name, []).append(value)
    found = {name: _digest(json.dumps(listed).encode()) for name, listed in values.items()}
    if not (top := repository.ask("rev-parse", "--show-toplevel")):
        return found
    texts = {name: " ".join(listed) for name, listed in values.items() if not name.startswith("user.")}
    for hook in _hooks(repository, top):
        if fingerprint := _fingerprint(hook):
            found[name := _name_of(hook, top)] = fingerprint
            with hook.open(errors="replace") as file:
                texts[name] = file.read(_LONGEST_SCRIPT)
    for name, text in texts.items():
        named = {word: _fingerprint(Path(top, word)) for word in set(_RELATIVE_PATH.findall(text))}
        found |= {f"{name} ({word})": fingerprint for word, fingerprint in named.items() if fingerprint}
    found |= {_name_of(link, top): str(link.readlink()) for link in _links(repository)}
    # A commit looks into each, and that runs its filters.
    for folder in submodules(repository, top):
        inner = repository.at(f"{top}/{folder}")
        if Path(inner.directory).is_dir() and inner.ask("rev-parse", "--show-toplevel") == inner.directory:
            found |= {f"{name} ({folder}/)": value for name, value in _fingerprints(inner).items()}
    return found


def _fingerprint(path: Path) -> str:
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return f"{path.stat().st_mode:o} {_digest(file.read(_LARGEST_HOOK))}"
    return ""


def _name_of(path: Path, top: str) -> str:
    """The same from every checkout."""
    _, git, rest = str(path).rpartition("/.git/")
    return f".git/{rest}" if git else os.path.relpath(path, top)


def _links(repository: Repository) -> list[Path]:
    """Among the files that a commit writes. Git would write through one, to wherever it leads."""
    listed = repository.ask("rev-parse", "--git-dir", "--git-common-dir").split("\n")
    folders = [Path(repository.directory, folder) for folder in listed]
    paths = [*folders[0].glob("*")]
    paths += [
        path for folder in set(folders) for name in ("logs", "refs") for path in (folder / name).rglob("*")
    ]
    return [path for path in paths if path.is_symlink()]


def _hooks(repository: Repository, top: str) -> list[Path]:
    # The last value is ours, which turns hooks off.
    *named, _ = repository.ask("config", "--path", "--get-all", "core.hooksPath").split("\n")
    usual = Path(repository.directory, repository.ask("rev-parse", "--git-common-dir"), "hooks")
    hooks = [
        path for path in (Path(top, named[-1]) if named else usual).glob("*") if path.suffix != ".sample"
    ]
    return hooks + [path for pattern in _MANAGED for path in Path(top).glob(pattern)]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
