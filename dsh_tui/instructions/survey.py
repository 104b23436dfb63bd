"""Finding the files as DSH does, and what becomes of each."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from pathlib import Path

from dsh_tui.config.other_agents import global_instructions
from dsh_tui.instructions.budget import Text, fit, section_size
from dsh_tui.instructions.imports import imports_in
from dsh_tui.instructions.rules import Rules
from dsh_tui.sanitize import unix_lines

PAUSED_SUFFIX = ".disabled"
_GLOBAL_NAME = "AGENTS.md"
_HOMES = {"DSH_HOME": ".dsh", "DSH_AGENTS_HOME": ".agents"}
_RESERVED_FOLDERS = ("user-global", "agents-global")
_SNIFFED = 8192
# What JavaScript trims, which is not what Python would.
_SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)


class State(StrEnum):
    ACTIVE = auto()
    PAUSED = auto()
    DUPLICATE = auto()
    OMITTED = auto()
    TRUNCATED = auto()
    IGNORED = auto()
    MISSING = auto()
    """It is offered for creation."""


class Flaw(StrEnum):
    TOO_LARGE = auto()
    NOT_UTF8 = auto()
    BINARY = auto()
    UNREADABLE = auto()
    NOT_A_FILE = auto()
    DANGLING = auto()


@dataclass(frozen=True, slots=True)
class File:
    path: Path
    label: str
    """As DSH names it to the model, and in its log."""
    is_global: bool
    in_workspace: bool
    """Both hold for a global file in the workspace's own folder."""
    state: State = State.MISSING
    size: int = 0
    share: int = 0
    """Bytes of the budget."""
    kept: int = 0
    """Of one that is cut."""
    flaw: Flaw | None = None
    twin: Path | None = None
    """The one that it repeats."""
    imports: tuple[str, ...] = ()

    @property
    def paused_path(self) -> Path:
        return self.path.with_name(self.path.name + PAUSED_SUFFIX)

    @property
    def stored_at(self) -> Path:
        return self.paused_path if self.state is State.PAUSED else self.path


@dataclass(frozen=True, slots=True)
class Survey:
    root: Path
    rules: Rules
    used: int
    files: tuple[File, ...]
    """In reading order."""
    unread: tuple[Path, ...] = ()
    """Other agents' global files, unless one of ours says the same."""

    @property
    def existing(self) -> list[File]:
        return [one for one in self.files if one.state is not State.MISSING]

    @property
    def project_file(self) -> File | None:
        return next(
            (one for one in self.files if [one.path] == [self.root / name for name in self.rules.names[:1]]),
            None,
        )


def _places(directory: Path, root: Path, environment: Mapping[str, str], rules: Rules) -> Iterator[File]:
    home = Path(environment.get("HOME") or Path.home())
    folders = [one for one in (*reversed(directory.parents), directory) if one.is_relative_to(root)]
    real = [os.path.realpath(one) for one in folders]
    homes = []
    for variable, usual in _HOMES.items():
        given = environment[variable] if environment.get(variable, "").strip() else f"~/{usual}"
        homes.append(
            folder := Path(
                os.path.normpath(directory / (f"{home}{given[1:]}" if given.split("/")[0] == "~" else given))
            )
        )
        label = f"~/{usual}" if folder == home / usual else f"${variable}"
        yield File(folder / _GLOBAL_NAME, f"{label}/{_GLOBAL_NAME}", True, os.path.realpath(folder) in real)
    for path in (folder / name for folder in folders for name in (*rules.names, *rules.local_names)):
        relative = path.relative_to(root)
        is_global = path.name == _GLOBAL_NAME and os.path.realpath(path.parent) in map(
            os.path.realpath, homes
        )
        yield File(
            path, ("./" if relative.parts[0] in _RESERVED_FOLDERS else "") + str(relative), is_global, True
        )


def _content(path: Path, largest: int) -> str | Flaw:
    if not os.path.isfile(path):
        return Flaw.NOT_A_FILE if os.path.exists(path) else Flaw.DANGLING
    try:
        with path.open("rb") as file:
            data = file.read(largest + 1)
        if len(data) > largest:
            return Flaw.TOO_LARGE
        text = data.decode("utf-8-sig")
    except OSError:
        return Flaw.UNREADABLE
    except UnicodeDecodeError:
        return Flaw.NOT_UTF8
    return Flaw.BINARY if b"\0" in data[:_SNIFFED] else text


def _size(path: Path) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def survey(directory: Path, environment: Mapping[str, str], rules: Rules) -> Survey:
    """Blocks."""
    marked = (
        one
        for one in (directory, *directory.parents)
        if any(os.path.exists(one / name) for name in rules.markers)
    )
    root = next(marked, directory)
    offered = [root / name for name in (*rules.names[:1], *rules.local_names[:1])]
    files: dict[Path, File] = {}
    texts: dict[Path, Text] = {}
    firsts: dict[tuple[object, str], Path] = {}
    for at, file in enumerate(_places(directory, root, environment, rules)):
        if (path := file.path) in files:
            continue
        if not os.path.lexists(path):
            if os.path.lexists(file.paused_path):
                files[path] = replace(file, state=State.PAUSED, size=_size(file.paused_path))
            elif at == 0 or path in offered:
                files[path] = file
            continue
        file = replace(file, size=_size(path))
        if isinstance(content := _content(path, rules.largest), Flaw):
            files[path] = replace(file, state=State.IGNORED, flaw=content)
        elif (
            first := firsts.setdefault((at < len(_HOMES) or path.parent, content.strip(_SPACE)), path)
        ) != path:
            files[path] = replace(file, state=State.DUPLICATE, twin=first)
        else:
            texts[path] = Text(file.label, content.encode())
            files[path] = replace(
                file, state=State.ACTIVE, share=section_size(texts[path]), imports=tuple(imports_in(content))
            )
    used, dropped, cut_to = fit(list(texts.values()), rules.budget)
    for at, path in enumerate(texts):
        if at < dropped or (cut_to == 0 and texts[path].content):
            files[path] = replace(files[path], state=State.OMITTED, share=0)
        elif cut_to:
            files[path] = replace(files[path], state=State.TRUNCATED, share=cut_to, kept=cut_to)
    known = {unix_lines(text) for _, text in firsts}
    theirs = {path: _content(path, rules.largest) for path in global_instructions(environment).values()}
    unread = (path for path, text in theirs.items() if unix_lines(text).strip(_SPACE) not in known)
    return Survey(root, rules, used, tuple(files.values()), tuple(unread))
