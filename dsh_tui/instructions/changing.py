"""Editing and pausing the files of a survey. Nothing here takes any other path. All of it blocks."""

import errno
import os
import re
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple

from dsh_tui.config.paths import replace_file
from dsh_tui.instructions.survey import File, State, Survey
from dsh_tui.sanitize import clean, unix_lines

LARGEST_EDITED = 1 << 20
_BOM = "\ufeff"


class Scope(StrEnum):
    BOTH = auto()
    WORKSPACE = auto()
    GLOBAL = auto()


class Rename(NamedTuple):
    old: Path
    new: Path


class NotPlain(Exception):
    """Only another editor can show it without changing it."""


class ChangedOnDisk(Exception):
    pass


def switch_of(file: File) -> Rename:
    return (
        Rename(file.paused_path, file.path)
        if file.state is State.PAUSED
        else Rename(file.path, file.paused_path)
    )


def renames_for(survey: Survey, scope: Scope) -> list[Rename]:
    def is_wanted(file: File) -> bool:
        return {Scope.WORKSPACE: file.in_workspace, Scope.GLOBAL: file.is_global}.get(scope, True)

    wrong = [one for one in survey.existing if is_wanted(one) == (one.state is State.PAUSED)]
    # A linked folder can put one file in the list under two names.
    return list(
        {(os.path.realpath(one.path.parent), one.path.name): switch_of(one) for one in wrong}.values()
    )


def scope_of(survey: Survey) -> Scope | None:
    return next((scope for scope in Scope if not renames_for(survey, scope)), None)


def rename_all(renames: list[Rename]) -> None:
    """All or none. Raises OSError."""
    done: list[Rename] = []
    try:
        for one in renames:
            if os.path.lexists(one.new):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(one.new))
            one.old.rename(one.new)
            done.append(one)
    except OSError:
        for one in done:
            one.new.rename(one.old)
        raise


def target_outside(file: File, survey: Survey) -> Path | None:
    """Where a link really leads, if that is out of the project, or out of a global file's folder."""
    real = Path(os.path.realpath(file.stored_at))
    home = survey.root if file.in_workspace else file.path.parent
    return None if real.is_relative_to(os.path.realpath(home)) else real


def _read(path: Path) -> bytes | None:
    if not os.path.exists(path):
        return None
    if not path.is_file():
        raise NotPlain
    with path.open("rb") as file:
        return file.read(LARGEST_EDITED + 1)


@dataclass(frozen=True, slots=True)
class Original:
    """A file as it was when it was opened or last saved."""

    path: Path
    real: Path
    data: bytes | None
    """None if there was none."""

    @classmethod
    def of(cls, file: File) -> "Original":
        """Raises NotPlain or OSError."""
        original = cls(file.stored_at, real := Path(os.path.realpath(file.stored_at)), _read(real))
        try:
            if len(original.data or b"") > LARGEST_EDITED or clean(text := original.text) != text:
                raise NotPlain
        except UnicodeDecodeError as error:
            raise NotPlain from error
        return original

    @property
    def text(self) -> str:
        return unix_lines((self.data or b"").decode("utf-8-sig"))

    def is_current(self) -> bool:
        try:
            return Path(os.path.realpath(self.path)) == self.real and _read(self.real) == self.data
        except (NotPlain, OSError):
            return False

    def save(self, text: str, *, overwrite: bool = False) -> "Original":
        """To where it led when it was opened. Raises ChangedOnDisk or OSError."""
        if not (overwrite or self.is_current()):
            raise ChangedOnDisk
        if self.real.exists() and not os.access(self.real, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        self.real.parent.mkdir(parents=True, exist_ok=True)
        replace_file(self.real, data := self._encoded(text))
        return Original(self.path, self.real, data)

    def _encoded(self, text: str) -> bytes:
        """A line that was there keeps its own end, and a new one gets the most common."""
        before = (self.data or b"").decode()
        pieces = re.split(r"(\r\n?|\n)", before.removeprefix(_BOM))
        ends: dict[str, list[str]] = {}
        for line, end in reversed(list(zip(pieces[::2], pieces[1::2], strict=False))):
            ends.setdefault(line, []).append(end)
        usual = Counter(pieces[1::2] or "\n").most_common(1)[0][0]
        (*lines, last) = text.split("\n")
        ended = [line + (ends[line].pop() if ends.get(line) else usual) for line in lines]
        return "".join([_BOM if before.startswith(_BOM) else "", *ended, last]).encode(errors="replace")
