"""The person's own slash commands: Markdown files, as other agents have them."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dsh_tui.config.files import MAX_BYTES, Explained
from dsh_tui.config.paths import home_relative
from dsh_tui.sanitize import one_line, unix_lines

PROJECT_FOLDERS = (".dsh/commands", ".claude/commands")
# A skill never had one of these names. It keeps any other, also when we add a command of that name.
KEPT_FROM_SKILLS = frozenset(
    """
    ? btw clear clone compose config context copy diff doctor effort exit export fleet fork help hotkeys
    init instructions jobs keymap lang language login m mcp mode model new perm permission plugins preset
    quit r rate rename resume rewind scrollback search settings sftp ssh status suspend tabs term theme
    thinking tips top trace trajectory tunnels workspace
    """.split()  # noqa: SIM905
)
# Nor can a project's file stand in for DSH's commands, or for what guards against the project.
KEPT_FROM_FILES = KEPT_FROM_SKILLS | {
    "compact",
    "feedback",
    "goal",
    "plan",
    "rules",
    "undo",
    "redo",
    "budget",
}
_MOST_FILES = 1000
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+)[ \t]*:[ \t]*(?:[|>][+-]?[ \t]*$)?(.*(?:\n[ \t-].*)*)", re.MULTILINE)
_SHELL_LINE = re.compile(r"(?<![^\s(])!`([^`\n]+)`|^```![ \t]*\n((?s:.*?))\n```", re.MULTILINE)
_WORD = re.compile(r"""(?:"([^"]*)"|'([^']*)')(?!\S)|([A-Z_]+="[^"]*"|\S+)""")
_CODE = re.compile(r"'\{[^\n]*\}'|^```(?s:.*?)^```", re.MULTILINE)
# `$5.00` is a price.
_PLACEHOLDER = re.compile(
    r"\$(?:ARGUMENTS\[(?P<index>\d{1,3})\]|(?P<all>ARGUMENTS\b|@)|(?P<place>\d)(?![.,]?\d)|(?P<name>[A-Z][A-Z_]*\b|\$(?=[\dA-Z])))"
)


@dataclass(frozen=True, slots=True)
class CommandFile:
    name: str
    path: Path
    description: str = ""
    usage: str = ""
    name_in_full: str = ""
    """With its folders, as in `git:commit`."""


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
            in_full = ":".join(map(name_for, path.with_suffix("").relative_to(folder).parts))
            name = in_full if name in own or name in KEPT_FROM_FILES else name
            fields: dict[str, str] = {}
            body = ""
            with contextlib.suppress(Explained):
                fields, body = split_front_matter(read_text(path))
            about = fields.get("description") or body.partition("\n")[0].lstrip("# ")
            own[name] = CommandFile(
                name, path, one_line(about, 200), one_line(fields.get("argument-hint", ""), 100), in_full
            )
        found = own | found
    return found


class Prompt:
    """A command's text with its arguments. They never become part of a shell line's text."""

    def __init__(self, body: str, arguments: str) -> None:
        self._body = body
        self._arguments = arguments
        self._words = [found[1] or found[2] or found[3] or "" for found in _WORD.finditer(arguments)]
        self._used: set[int] = set()
        # Claude Code counts from 0 now. It used to count from 1, as the others do.
        self._first = (
            0 if any(found["place"] == "0" for found in _PLACEHOLDER.finditer(_CODE.sub("", body))) else 1
        )
        self.shell_lines = list(dict.fromkeys(one or block for one, block in _SHELL_LINE.findall(body)))

    def argv_for(self, line: str) -> list[str]:
        line = re.sub(r"\$ARGUMENTS\[(\d{1,3})\]", lambda found: f"${{{int(found[1]) + self._first}}}", line)
        return ["/bin/sh", "-c", line, *(["sh"] if self._first else []), *self._words]

    @property
    def variables(self) -> dict[str, str]:
        return {"ARGUMENTS": self._arguments}

    def text(self, outputs: Mapping[str, str]) -> str:
        """A shell line without an output stays as it is written. Words that nothing takes go at the end."""
        text = "".join(self._pieces(outputs))
        left = [word for at, word in enumerate(self._words) if at not in self._used]
        return f"{text}\n\n{' '.join(left) if self._used else self._arguments}".strip()

    def _pieces(self, outputs: Mapping[str, str]) -> Iterator[str]:
        end = 0
        for found in _SHELL_LINE.finditer(self._body):
            yield _PLACEHOLDER.sub(self._value, self._body[end : found.start()])
            yield outputs.get(found[1] or found[2], _PLACEHOLDER.sub(self._value, found[0]))
            end = found.end()
        yield _PLACEHOLDER.sub(self._value, self._body[end:])

    def _value(self, found: re.Match[str]) -> str:
        if found["all"]:
            self._used.update(range(len(self._words)))
            return self._arguments
        if found["name"]:
            # As in Codex: `$FILE` takes `FILE=a.py`, and `$$` is one dollar.
            named = (at for at, word in enumerate(self._words) if word.startswith(f"{found['name']}="))
            if (at := next(named, -1)) < 0:
                return "$" if found["name"] == "$" else found[0]
            self._used.add(at)
            return self._words[at].partition("=")[2].strip('"')
        at = int(found["index"]) if found["index"] else int(found["place"]) - self._first
        if not 0 <= at < len(self._words):
            return found[0]
        self._used.add(at)
        return self._words[at]
