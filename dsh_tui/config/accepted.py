"""Which contents of a project's file the person has accepted. The agent or a clone can write one."""

from pathlib import Path

import msgspec

from dsh_tui.config.files import Explained
from dsh_tui.config.paths import home_relative, replace_file


class _Record(msgspec.Struct, frozen=True):
    version: int = 1
    projects: dict[str, list[str]] = {}
    """For each, the digests."""


class Accepted:
    """Its methods block. A record that cannot be read accepts nothing."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def has(self, project: Path, digest: str) -> bool:
        return digest in self._read().get(str(project), ())

    def add(self, project: Path, digest: str) -> None:
        """Raises Explained."""
        self._write(project, [*self._read().get(str(project), ()), digest])

    def forget(self, project: Path) -> None:
        self._write(project, [])

    def _write(self, project: Path, digests: list[str]) -> None:
        try:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(
                self._file, msgspec.json.encode(_Record(projects=self._read() | {str(project): digests}))
            )
        except (OSError, UnicodeError) as error:
            raise Explained("rule.not_saved", file=home_relative(self._file), cause=error) from error

    def _read(self) -> dict[str, list[str]]:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=_Record).projects
        except (OSError, msgspec.DecodeError):
            return {}
