"""The person's own slash commands: Markdown files, as other agents have them."""

import contextlib
import itertools
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dsh_tui.config.files import MAX_BYTES, Explained
from dsh_tui.config.paths import home_relative
from dsh_tui.sanitize import one_line, unix_lines

PROJECT_FOLDERS = (".dsh/commands", ".claude/commands")
_MOST_FILES = 1000
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+)[ \t]*:[ \t]*(?:[|>][+-]?[ \t]*$)?(.*(?:\n[ \t-].*)*)", re.MULTILINE)
_SHELL_LINE = re.compile(r"(?<![^\s(])!`([^`\n]+)`|^```![ \t]*\n((?s:.*?))\n```", re.MULTILINE)
# `$5.00` is a price.
_PLACEHOLDER = re.compile(
    r"\$(?:ARGUMENTS\[(?P<index>\d{1,3})\]|(?P<all>ARGUMENTS\b|@)|(?P<place>\d)(?![.,]?\d))"
)


@dataclass(frozen=True, slots=True)
class CommandFile:
    name: str
    path: Path
    description: str = ""
    usage: str = ""


def read_text(path: Path, largest: int = MAX_BYTES) -> str:
    """Raises Explained."""
    shown = home_relative(path)
    try:
        if not path.is_file() or path.stat().st_size > largest:
            raise Explained("file.too_large" if path.is_file() else "rule.not_a_file", file=shown)
        if "\0" in (text := path.read_text(encoding="utf-8-sig")):
            raise Explained("file.not_utf8", file=shown)
    except UnicodeDecodeError as error:
        raise Explained("file.not_utf8", file=shown) from error
    except OSError as error:
        raise Explained("file.unreadable", file=shown, cause=error.strerror) from error
    return unix_lines(text)


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """A field is read as plain text, since `argument-hint: [a] [b]` is common, and is no YAML."""
    if not (found := _FRONT_MATTER.match(text)):
        return {}, text.strip()
    fields = {
        name.lower().replace("_", "-"): " ".join(value.split()) for name, value in _FIELD.findall(found[1])
    }
    unquoted = {name: re.sub(r"""^(["'])(.*)\1$""", r"\2", value) for name, value in fields.items()}
    return unquoted, text[found.end() :].strip()


def name_for(text: str) -> str:
    return re.sub(r"[^\w-]+", "-", text.lower()).strip("-_")


def markdown_in(folder: Path) -> list[Path]:
    """The shallowest first. Folders that are links are followed, three deep."""
    found = itertools.chain.from_iterable(folder.glob(f"{'*/' * depth}[!.]*.[mM][dD]") for depth in range(3))
    with contextlib.suppress(OSError):
        return sorted(itertools.islice(found, _MOST_FILES), key=lambda path: (len(path.parts), path))
    return []


def find_commands(folders: Sequence[Path]) -> dict[str, CommandFile]:
    """Blocks. An earlier folder wins. One that cannot be read is listed, and says why when it is used."""
    found: dict[str, CommandFile] = {}
    for folder in folders:
        own: dict[str, CommandFile] = {}
        for path in markdown_in(folder):
            name = name_for(path.stem)
            name = name_for(os.path.relpath(path.with_suffix(""), folder)) if name in own else name
            fields: dict[str, str] = {}
            body = ""
            with contextlib.suppress(Explained):
                fields, body = split_front_matter(read_text(path))
            about = fields.get("description") or body.partition("\n")[0].lstrip("# ")
            own[name] = CommandFile(
                name, path, one_line(about, 200), one_line(fields.get("argument-hint", ""), 100)
            )
        found = own | found
    return found


class Prompt:
    """A command's text with its arguments. They never become part of a shell line's text."""

    def __init__(self, body: str, arguments: str) -> None:
        self._body = body
        self._arguments = arguments
        try:
            self._words = shlex.split(arguments)
        except ValueError:
            self._words = arguments.split()
        # Claude Code counts from 0 now. It used to count from 1, as the others do.
        self._first = 0 if any(found["place"] == "0" for found in _PLACEHOLDER.finditer(body)) else 1
        self.shell_lines = list(dict.fromkeys(one or block for one, block in _SHELL_LINE.findall(body)))

    def argv_for(self, line: str) -> list[str]:
        line = re.sub(r"\$ARGUMENTS\[(\d{1,3})\]", lambda found: f"${{{int(found[1]) + self._first}}}", line)
        return ["/bin/sh", "-c", line, *(["sh"] if self._first else []), *self._words]

    @property
    def variables(self) -> dict[str, str]:
        return {"ARGUMENTS": self._arguments}

    def text(self, outputs: Mapping[str, str]) -> str:
        """A shell line without an output stays as it is written."""
        text = "".join(self._pieces(outputs))
        return text if _PLACEHOLDER.search(self._body) else f"{text}\n\n{self._arguments}".strip()

    def _pieces(self, outputs: Mapping[str, str]) -> Iterator[str]:
        end = 0
        for found in _SHELL_LINE.finditer(self._body):
            yield _PLACEHOLDER.sub(self._value, self._body[end : found.start()])
            yield outputs.get(found[1] or found[2], _PLACEHOLDER.sub(self._value, found[0]))
            end = found.end()
        yield _PLACEHOLDER.sub(self._value, self._body[end:])

    def _value(self, found: re.Match[str]) -> str:
        if found["all"]:
            return self._arguments
        at = int(found["index"]) if found["index"] else int(found["place"]) - self._first
        return "".join(self._words[at : at + 1])
