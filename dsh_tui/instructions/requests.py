"""All that the manager does on disk, as requests that the machine with the files answers. It all blocks."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import msgspec
from msgspec import Struct

from dsh_tui.instructions.changing import (
    ChangedOnDisk,
    NotPlain,
    Original,
    Rename,
    rename_all,
    target_outside,
)
from dsh_tui.instructions.rules import Rules
from dsh_tui.instructions.survey import File, State, Survey, survey


class Link(Struct, frozen=True):
    leads_nowhere: bool
    outside: Path | None


class Look(Struct, frozen=True, tag=True):
    gives: ClassVar[object] = Survey
    directory: Path
    rules: Rules


class Follow(Struct, frozen=True, tag=True):
    gives: ClassVar[object] = Link
    file: File
    survey: Survey


class Open(Struct, frozen=True, tag=True):
    gives: ClassVar[object] = Original
    file: File
    template: str | None = None
    """With one, a missing file is made."""


class IsCurrent(Struct, frozen=True, tag=True):
    gives: ClassVar[object] = bool
    original: Original


class Save(Struct, frozen=True, tag=True):
    gives: ClassVar[object] = Original
    original: Original
    text: str
    overwrite: bool


class RenameAll(Struct, frozen=True, tag=True):
    gives: ClassVar[object] = None
    renames: list[Rename]


Request: TypeAlias = Look | Follow | Open | IsCurrent | Save | RenameAll


def answer(request: Request, environment: Mapping[str, str]) -> Any:
    """It is of the type that the request `gives`. Raises NotPlain, ChangedOnDisk or OSError."""
    match request:
        case Look(directory, rules):
            return survey(directory.expanduser(), environment, rules)
        case Follow(file, found):
            is_gone = file.state is not State.MISSING and not os.access(file.stored_at, os.F_OK)
            return Link(is_gone, target_outside(file, found))
        case Open(file, template):
            original = Original.of(file)
            return original.save(template) if template is not None and original.data is None else original
        case IsCurrent(original):
            return original.is_current()
        case Save(original, text, overwrite):
            return original.save(text, overwrite=overwrite)
        case RenameAll(renames):
            return rename_all(renames)


def as_json(value: object) -> object:
    return msgspec.to_builtins(value, enc_hook=os.fspath)


def _from_json(value: object, kind: Any) -> Any:
    return msgspec.convert(value, kind, dec_hook=lambda _, text: Path(text))


def answer_json(request: object, environment: Mapping[str, str]) -> object:
    try:
        return {"value": as_json(answer(_from_json(request, Request), environment))}
    except (NotPlain, ChangedOnDisk) as error:
        return {"refused": type(error).__name__}
    except OSError as error:
        return {"failed": [error.errno, error.strerror, str(error.filename)]}


def answer_in(found: Any, request: Request) -> Any:
    """From `answer_json`, with the errors of `answer`."""
    if "refused" in found:
        raise NotPlain if found["refused"] == NotPlain.__name__ else ChangedOnDisk
    if "failed" in found:
        raise OSError(*found["failed"])
    return _from_json(found["value"], request.gives)
