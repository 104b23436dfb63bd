"""Markdown's block structure, read a line at a time.

A parser that takes a whole document would read a long reply again for every piece that arrives.
This one emits a block as soon as no later line can change it, down to single lines of code, list
items and table rows. It follows CommonMark's containers, but is lenient about indentation, as
models are, and knows no HTML blocks: those stay text.
"""

import copy
import itertools
import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from rpds import HashTrieSet

from dsh_tui.view.kit.markdown.references import References, definition_in
from dsh_tui.view.kit.text.body import LONGEST_BLOCK, pieces

MOST_NESTED = 12
_QUOTE = re.compile(r" {0,3}> ?")
_ITEM = re.compile(r"( {0,3})(?:[-+*]|(\d{1,9})([.)]))(?: {1,4}(?=\S)| |$)")
_FENCE = re.compile(r"( *)(`{3,}(?=[^`]*$)|~{3,})\s*(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?: +|$)")
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,} *$")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,}) *$")
_DELIMITER = re.compile(r":?-+:?")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_CODE_OR_EDGE = re.compile(r"\\.|(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)|\$[^\s$|][^$]*[^\s$|]\$(?!\w)|\|")
_TASK = re.compile(r"\[([ xX])\] ")
_UNDECIDED = re.compile(r"[\s>]*(\|.*|[-=*_+#`~\d.\s]*)")


class Kind(Enum):
    TEXT = auto()
    HEADING = auto()
    RULE = auto()
    CODE_LABEL = auto()
    CODE = auto()
    TABLE_ROW = auto()
    DEFINITION = auto()


@dataclass(frozen=True, slots=True)
class Container:
    """A block quote, or a list item."""

    marker: str
    """It is ">" for a quote, "-" for a bullet, or a number with its dot."""
    start: int = 0
    indent: int = 0
    """Where the marker and the content start in the source."""
    list_id: int = -1
    place: int = 0
    """For an ordered item, which list it is in and how many items come before it there."""


@dataclass(frozen=True, slots=True)
class Block:
    kind: Kind
    text: str = ""
    containers: tuple[Container, ...] = ()
    opened: int = 0
    """How many of the innermost containers start here, and so show their marker."""
    spaced: bool = False
    number: int = 0
    """A heading's level, or the distance from the code label or the table's header."""
    continues: bool = False
    """The rest of a line too long for one block."""
    alignments: str = ""
    """On a table's header, one of "<", "^" and ">" per column."""

    @property
    def language(self) -> str:
        """The first word of a code label."""
        return self.text.partition(" ")[0][:40].lower()


def table_cells(line: str, columns: int) -> list[str]:
    """A bar in a code span or a formula is part of it, unless the row needs it to have all its columns."""
    line = line.strip().removeprefix("|")
    line = line if line.endswith("\\|") else line.removesuffix("|")
    cells = _CELL_EDGE.split(line)
    if len(cells) != columns and ("`" in line or "$" in line):
        edges = [found.start() for found in _CODE_OR_EDGE.finditer(line) if found[0] == "|"]
        cells = [line[start + 1 : end] for start, end in itertools.pairwise([-1, *edges, len(line)])]
    return [cell.strip().replace("\\|", "|") for cell in cells]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _in_formula(paragraph: str) -> bool:
    """Within displayed math, a line that starts with a minus or a plus is no list item."""
    lines = paragraph.split("\n")
    return lines.count("$$") % 2 == 1 or lines.count("\\[") > paragraph.count("\\]")


class Scanner:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        """The finished ones."""
        self._containers: tuple[Container, ...] = ()
        self._opened = 0
        self._blank = False
        self._started = False
        self._paragraph: Block | None = None
        self._fence = ""
        self._fence_indent = 0
        self._run: Kind | None = None
        self._count = 0
        self._lists = 0
        self._numbered_by_hand: HashTrieSet[int] = HashTrieSet()
        """The lists that have an item with another number than one."""
        self.references = References()

    @property
    def in_code(self) -> bool:
        return self._run is Kind.CODE

    def marker_of(self, container: Container) -> str:
        """A list with "1." on every item means "count for me". Any other numbering is kept as written."""
        if container.list_id < 0 or container.list_id in self._numbered_by_hand:
            return container.marker
        return f"{container.place + 1}{container.marker[-1]}"

    def may_renumber(self, block: Block) -> bool:
        """It is in a list that has only ones so far, and may get another item."""
        open_lists = {container.list_id for container in self._containers}
        return any(
            one.list_id in open_lists and self.marker_of(one) != one.marker for one in block.containers
        )

    def ahead(self, partial: str, *, final: bool) -> "Scanner":
        """As it would be if the text ended with this partial line, with only the blocks that it would add."""
        ahead = copy.copy(self)
        ahead.blocks = []
        # Until a line shows what it is, drawing it would flicker between readings.
        undecided = (
            not partial.strip(" `~>")
            if self._fence
            else self._run is Kind.TABLE_ROW or _UNDECIDED.fullmatch(partial[:200])
        )
        if partial and (final or not undecided):
            ahead.feed(partial)
        ahead._close_paragraph()
        return ahead

    def feed(self, line: str) -> None:
        line, matched = self._continue_containers(line if self._fence else line.expandtabs(4))
        if self._fence:
            if matched == len(self._containers):
                self._feed_fenced(line)
                return
            self._fence = ""
            self._run = None
        if self._paragraph and line.strip() and _in_formula(self._paragraph.text):
            self._feed_text(line.strip())
            return
        line, containers = self._open_containers(line, matched)
        if len(containers) > matched or (matched < len(self._containers) and not self._is_lazy(line)):
            self._close_paragraph()
            self._containers = containers
            self._opened = len(containers) - matched
            self._run = None
        if line.strip():
            self._feed_leaf(line)
        else:
            self._close_paragraph()
            if self._opened and any(one.marker != ">" for one in self._containers[-self._opened :]):
                self._emit(Kind.TEXT)
            else:
                self._blank = self._started
            self._run = self._run if self.in_code else None

    def _continue_containers(self, line: str) -> tuple[str, int]:
        for matched, container in enumerate(self._containers):
            if container.marker == ">":
                if not (quote := _QUOTE.match(line)):
                    return line, matched
                line = line[quote.end() :]
            elif line.startswith("\t"):
                line = line[1:]
            elif line.strip() and _indent(line) < container.start + 2:
                return line, matched
            else:
                line = line[min(_indent(line), container.indent) :]
        return line, len(self._containers)

    def _open_containers(self, line: str, matched: int) -> tuple[str, tuple[Container, ...]]:
        containers = self._containers[:matched]
        while len(containers) < MOST_NESTED:
            if found := _QUOTE.match(line):
                containers += (Container(">"),)
            elif (found := _ITEM.match(line)) and not _RULE.match(line[:200]):
                sibling = (
                    self._containers[matched] if len(containers) == matched < len(self._containers) else None
                )
                # In running text, a line that starts with a year and a dot is no list, nor is a bare mark.
                interrupts = (
                    self._paragraph is not None and len(containers) == len(self._containers) == matched
                )
                is_year = len(found[2] or "") > 2
                if interrupts and (is_year or not line[found.end() :].strip()):
                    break
                containers += (self._item(found, sibling),)
            else:
                break
            line = line[found.end() :]
        return line, containers

    def _item(self, found: re.Match[str], sibling: Container | None) -> Container:
        start = len(found[1])
        indent = max(found.end(), len(found[0].rstrip()) + 1)
        if not found[2]:
            return Container("-", start, indent)
        marker = found[2] + found[3]
        if sibling and sibling.marker[-1] == found[3]:
            item = Container(marker, start, indent, sibling.list_id, sibling.place + 1)
        else:
            self._lists += 1
            item = Container(marker, start, indent, self._lists)
        if found[2] != "1":
            self._numbered_by_hand = self._numbered_by_hand.insert(item.list_id)
        return item

    def _is_lazy(self, line: str) -> bool:
        """Whether an unindented line carries on the open paragraph."""
        starts_block = (
            _FENCE.match(line) or _HEADING.match(line) or _RULE.match(line[:200]) or line.startswith("|")
        )
        return self._paragraph is not None and bool(line.strip()) and not starts_block

    def _feed_leaf(self, line: str) -> None:
        paragraph = self._paragraph
        is_indented_code = paragraph is None and _indent(line) >= 4
        # In a list, models indent a fence by any amount.
        may_be_fence = not is_indented_code or (self._containers and not self.in_code)
        if may_be_fence and (fence := _FENCE.match(line)):
            self._start_code(fence[3])
            self._fence = fence[2]
            self._fence_indent = len(fence[1])
        elif is_indented_code:
            if not self.in_code:
                self._start_code("")
            elif self._blank:
                self._blank = False
                self._emit_code("")
            self._emit_code(line[4:])
        elif heading := _HEADING.match(line):
            text = line[heading.end() :].strip()
            bare = text.rstrip("#")
            self._emit_text(Kind.HEADING, bare.rstrip() if bare.endswith(" ") else text, len(heading[1]))
        elif paragraph and "\n" not in paragraph.text and (underline := _UNDERLINE.match(line)):
            self._paragraph = replace(paragraph, kind=Kind.HEADING, number=1 if "=" in underline[1] else 2)
            self._close_paragraph()
        elif _RULE.match(line[:200]) and not line.strip(" -*_"):
            self._emit_text(Kind.RULE, "", 0)
        elif self._run is Kind.TABLE_ROW and "|" in line and len(line) <= LONGEST_BLOCK:
            self._count += 1
            self._emit(Kind.TABLE_ROW, line, number=self._count)
        elif paragraph is None and len(line) <= LONGEST_BLOCK and (definition := definition_in(line)):
            self.references = self.references.defining(*definition)
            self._emit_text(Kind.DEFINITION, line.strip(), 0)
        elif not (paragraph and self._start_table(paragraph, line)):
            self._feed_text(line.strip())

    def _feed_text(self, text: str) -> None:
        self._run = None
        if self._opened and self._containers[-1].marker != ">" and (task := _TASK.match(text)):
            text = ("☐ " if task[1] == " " else "☑ ") + text[task.end() :]
        if self._paragraph and len(self._paragraph.text) + len(text) < LONGEST_BLOCK:
            self._paragraph = replace(self._paragraph, text=f"{self._paragraph.text}\n{text}")
            self.references = self.references.using(text)
        else:
            self._emit_text(Kind.TEXT, text, 0)
            self._paragraph = self.blocks.pop()

    def _start_table(self, paragraph: Block, line: str) -> bool:
        before, _, header = paragraph.text.rpartition("\n")
        if "|" not in header or "-" not in line:
            return False
        marks = table_cells(line, 0)
        if len(marks) != len(table_cells(header, len(marks))) or not all(map(_DELIMITER.fullmatch, marks)):
            return False
        alignments = "".join(map(_alignment, marks))
        if before:
            self.blocks.append(replace(paragraph, text=before))
            paragraph = replace(paragraph, opened=0, spaced=True)
        self.blocks.append(replace(paragraph, kind=Kind.TABLE_ROW, text=header, alignments=alignments))
        self._paragraph = None
        self._run = Kind.TABLE_ROW
        self._count = 0
        return True

    def _start_code(self, label: str) -> None:
        self._close_paragraph()
        self._emit(Kind.CODE_LABEL, label[:LONGEST_BLOCK].strip())
        self._run = Kind.CODE
        self._count = 0

    def _feed_fenced(self, line: str) -> None:
        mark = line.strip()
        if (
            mark.startswith(self._fence)
            and not mark.strip(self._fence[0])
            and _indent(line) < self._fence_indent + 4
        ):
            self._fence = ""
            self._run = None
        else:
            self._emit_code(line[min(_indent(line), self._fence_indent) :])

    def _emit_code(self, line: str) -> None:
        for place, piece in enumerate(pieces(line)):
            self._count += 1
            self._emit(Kind.CODE, piece, number=self._count, continues=place > 0)

    def _emit_text(self, kind: Kind, text: str, level: int) -> None:
        self._close_paragraph()
        self._run = None
        for place, piece in enumerate(pieces(text)):
            self._emit(kind, piece, number=level, continues=place > 0)

    def _emit(self, kind: Kind, text: str = "", *, number: int = 0, continues: bool = False) -> None:
        self.blocks.append(Block(kind, text, self._containers, self._opened, self._blank, number, continues))
        self._opened = 0
        self._blank = False
        self._started = True
        if kind in (Kind.TEXT, Kind.HEADING, Kind.TABLE_ROW):
            self.references = self.references.using(text)

    def _close_paragraph(self) -> None:
        if self._paragraph is not None:
            self.blocks.append(self._paragraph)
            self._paragraph = None


def code_blocks(text: str) -> list[tuple[str, str]]:
    """Each one's language and code."""
    scanner = Scanner()
    found = list[tuple[str, list[str]]]()
    for line in text.split("\n"):
        scanner.feed(line)
    for block in scanner.blocks:
        if block.kind is Kind.CODE_LABEL:
            found.append((block.language, []))
        elif block.kind is Kind.CODE:
            found[-1][1].append(block.text if block.continues or block.number == 1 else f"\n{block.text}")
    return [(language, "".join(pieces)) for language, pieces in found]


def _alignment(mark: str) -> str:
    if not mark.endswith(":"):
        return "<"
    return "^" if mark.startswith(":") else ">"
