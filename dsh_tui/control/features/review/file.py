"""One file in a review: which of its lines are shown, and where its comments stand."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from dsh_tui.review.comments import Comment, Locator, Spot
from dsh_tui.review.file_diff import CONTEXT, FileDiff, Run, are_near
from dsh_tui.review.requests import Entry, FileText, Staged, Status

LONGEST_UNFOLDED = 2000
_OPENED_AT_ONCE = 20


class Head(NamedTuple):
    """The file's name."""


class Gap(NamedTuple):
    """Lines that are not shown. It heads the hunk below it, if there is one."""

    start: int
    stop: int


class Line(NamedTuple):
    at: int
    beside: int | None = None
    """Side by side, the removed line that stands to the left of this added one."""

    @property
    def indexes(self) -> tuple[int, ...]:
        return (self.at,) if self.beside is None else (self.beside, self.at)


class Remark(NamedTuple):
    comment: Comment
    spot: Spot


class Info(NamedTuple):
    key: str
    """A message key."""


Item: TypeAlias = Head | Gap | Line | Remark | Info


class ReviewedFile:
    """Its diff is there only while the reader is near. `items` always starts with the Head."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.diff: FileDiff | None = None
        self.text: FileText | None = None
        """Without its patch."""
        self.is_stale = False
        self.comments: Sequence[Comment] = ()
        self.is_viewed = False
        self.is_split = False
        self.unfolded: bool | None = None
        """The person's choice, if they have made one."""
        self.opened: list[tuple[int, int]] = []
        """Stretches of unchanged lines that the person has opened, by their old numbers."""
        self.items: list[Item] = [Head()]

    @property
    def is_long(self) -> bool:
        return self.entry.added + self.entry.removed > LONGEST_UNFOLDED

    @property
    def is_folded(self) -> bool:
        if self.unfolded is not None:
            return not self.unfolded
        is_dull = self.entry.is_generated or self.is_long or self.entry.status is Status.FOLDER
        return self.is_viewed or (is_dull and not self.comments)

    @property
    def needs_reading(self) -> bool:
        return self.entry.has_lines and not self.is_folded and (self.text is None or self.is_stale)

    def forget(self) -> None:
        self.diff = self.text = None

    def open_gap(self, gap: Gap) -> None:
        """Some lines at each end that is next to a change."""
        if diff := self.diff:
            first = diff.old_numbers[gap.start]
            stop = first + gap.stop - gap.start
            if gap.start:
                self.opened.append((first, first + _OPENED_AT_ONCE))
            if gap.stop < len(diff) or not gap.start:
                self.opened.append((stop - _OPENED_AT_ONCE, stop))

    def is_staged(self, hunk: Run) -> bool:
        if self.entry.staged is not Staged.PARTLY or not (self.diff and self.text and self.text.unstaged):
            return self.entry.staged is Staged.ALL
        lines = self.diff.numbers_of(hunk).new
        return not any(are_near(lines, other) for other in self.text.unstaged)

    def lay_out(self, context: int) -> None:
        self.items = [Head()]
        if self.is_folded:
            return
        diff = self.diff
        locator = Locator(diff) if diff and self.comments else None
        is_gone = bool(self.text and self.text.trouble == "gone") or (diff is not None and not diff)
        remarks = [
            Remark(one, locator.find(one) if locator else Spot(is_gone=is_gone and bool(one.lines)))
            for one in self.comments
        ]
        if info := self._info():
            self.items.append(Info(info))
        self.items += [remark for remark in remarks if not remark.spot.indexes]
        if diff:
            self.items += self._lines(diff, [one for one in remarks if one.spot.indexes], context)

    def _info(self) -> str:
        entry = self.entry
        if entry.status is Status.FOLDER:
            return "unshown.folder" if entry.files else "unshown.repository"
        if entry.is_large:
            return "unshown.large"
        if not entry.has_lines:
            return "unshown.binary" if entry.is_binary else "unshown.submodule"
        if self.text is None:
            return "page.loading"
        if self.text.trouble:
            return f"unshown.{self.text.trouble}"
        return "" if self.diff else "unshown.empty"

    def _lines(self, diff: FileDiff, remarks: Sequence[Remark], context: int) -> list[Item]:
        wanted = [(run.start - context, run.stop + context) for run in diff.runs]
        wanted += [(one.spot.indexes[0] - CONTEXT, one.spot.indexes[-1] + 1 + CONTEXT) for one in remarks]
        wanted += [(diff.index_of_old(first), diff.index_of_old(stop)) for first, stop in self.opened]
        if context > len(diff):
            wanted.append((0, len(diff)))
        facing = {added: removed for removed, added in diff.pairs()} if self.is_split else {}
        moved = {removed: added for added, removed in facing.items()}
        under: dict[int, list[Remark]] = {}
        for remark in remarks:
            last = remark.spot.indexes[-1]
            under.setdefault(moved.get(last, last), []).append(remark)
        items: list[Item] = []
        shown = 0
        for stretch in _joined(wanted, len(diff)):
            if stretch.start:
                items.append(Gap(shown, stretch.start))
            for at in self._in_order(stretch, moved):
                items += [Line(at, facing.get(at)), *under.get(at, ())]
            shown = stretch.stop
        return [*items, Gap(shown, len(diff))] if shown < len(diff) else items

    def _in_order(self, indexes: range, moved: dict[int, int]) -> Sequence[int]:
        """An added line stands in the place of the removed one beside it."""
        if not moved:
            return indexes
        return list(dict.fromkeys(moved.get(at, at) for at in indexes))

    def landmark(self, at: int) -> tuple[Item, int, str]:
        """What `find` needs to know of an item, once the lines have changed."""
        item = self.items[at]
        index = _index_of(item)
        if self.diff is None or index is None or index >= len(self.diff):
            return item, 0, ""
        return item, self.diff.old_numbers[index], self.diff.signs[index] + self.diff.lines[index]

    def find(self, landmark: tuple[Item, int, str]) -> int:
        item, number, text = landmark
        if isinstance(item, Remark):
            ids = [one.comment.id if isinstance(one, Remark) else "" for one in self.items]
            if item.comment.id in ids:
                return ids.index(item.comment.id)
        if (diff := self.diff) is None or (was := _index_of(item)) is None:
            return 0

        def distance(at: int) -> tuple[int, int, int]:
            if (index := _index_of(other := self.items[at])) is None or isinstance(other, Remark):
                return 2, 0, 0
            apart = abs(diff.old_numbers[index] - number)
            is_same = diff.signs[index] + diff.lines[index] == text and apart <= _OPENED_AT_ONCE
            return 0 if is_same else 1, apart, abs(index - was)

        return min(range(len(self.items)), key=distance)


def _joined(wanted: Iterable[tuple[int, int]], length: int) -> list[range]:
    stretches = [range(0)]
    for start, stop in sorted(wanted):
        last = stretches[-1]
        # A row that hides one line might as well be that line.
        if start > last.stop + 1:
            stretches.append(range(start, min(stop, length)))
        else:
            stretches[-1] = range(last.start, max(last.stop, min(stop, length)))
    return stretches


def _index_of(item: Item) -> int | None:
    match item:
        case Line(at):
            return at
        case Gap(start):
            return start
        case Remark(_, spot) if spot.indexes:
            return spot.indexes[-1]
    return None
