"""One reviewed file as a body, with a block for each of its items."""

import stat
from functools import lru_cache

from dsh_tui.control.features.review.file import Gap, Head, Info, Line, Remark, ReviewedFile
from dsh_tui.projection.diff import Change, Diff, DiffLine
from dsh_tui.review.comments import Side, Standing
from dsh_tui.review.file_diff import FileDiff
from dsh_tui.review.requests import LARGEST_SHOWN, Entry, Staged, Status
from dsh_tui.sanitize import clean, one_line, with_controls_shown
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.palette import BOLD, PLAIN, Palette
from dsh_tui.view.kit.text.body import Body, Lazy
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import Span, end_of, joined, styled, width_of
from dsh_tui.view.transcript.diff import DiffPainter, change_counts

_PAINTED_AT_ONCE = 120
_LONGEST_LINE = 1000
_MOST_QUOTED = 4
_CONFLICT_MARKS = ("<<<<<<< ", "=======", ">>>>>>> ", "||||||| ")


def status_span(entry: Entry, palette: Palette) -> Span:
    styles = {Status.ADDED: palette.success, Status.DELETED: palette.error, Status.CONFLICT: palette.warning}
    return f"{entry.status} ", styles.get(entry.status, palette.muted)


def counts_of(entry: Entry, context: RenderContext) -> list[Span]:
    if entry.files:
        return [(context.words("review.file_count", count=entry.files), context.palette.muted)]
    return change_counts(entry.added, entry.removed, context.palette) if entry.added or entry.removed else []


def marks_of(file: ReviewedFile, context: RenderContext) -> list[Span]:
    """For the tree, where there is no room for words."""
    palette = context.palette
    marks = [(f"✎{len(file.comments)} ", palette.accent)] if file.comments else []
    if file.entry.staged is not Staged.NO:
        marks.append(("● " if file.entry.staged is Staged.ALL else "◐ ", palette.success))
    return [*marks, ("✓ ", palette.success)] if file.is_viewed else marks


def head_row(file: ReviewedFile, context: RenderContext, width: int) -> Row:
    palette = context.palette
    entry = file.entry
    facts = joined([[fact] for fact in _facts(file, context)], (" · ", palette.muted))
    aside = [*facts, ("  " if facts else "", PLAIN), *counts_of(entry, context)]
    gutter = [("▸ " if file.is_folded else "▾ ", palette.muted), status_span(entry, palette)]
    if context.in_words:
        gutter = [(f"{context.words(f'file_status.{entry.status.name.lower()}')} ", PLAIN)]
    name = " → ".join(one_line(with_controls_shown(path), 4096) for path in entry.paths)
    room = max(width // 2, width - width_of([*gutter, *aside]) - 1)
    return Row([(end_of(name, room), BOLD)], gutter, aside, fill=palette.on_surface)


def _facts(file: ReviewedFile, context: RenderContext) -> list[Span]:
    words = context.words
    palette = context.palette
    entry = file.entry
    facts = []
    if entry.status is Status.CONFLICT:
        facts.append((words("file_status.conflict"), palette.warning))
    if entry.status is Status.UNCHANGED:
        facts.append((words("file_status.unchanged"), palette.muted))
    if entry.old_mode and entry.new_mode and entry.old_mode != entry.new_mode:
        modes = f"{_mode(entry.old_mode, context)} → {_mode(entry.new_mode, context)}"
        facts.append((words("review.mode", modes=modes), palette.warning))
    elif stat.S_ISLNK(entry.new_mode or entry.old_mode):
        facts.append((words("review.link"), palette.muted))
    elif entry.status is Status.ADDED and stat.S_ISREG(entry.new_mode) and entry.new_mode & 0o100:
        facts.append((words("review.executable"), palette.muted))
    if file.is_folded and (entry.is_generated or file.is_long):
        facts.append((words("review.generated" if entry.is_generated else "review.long"), palette.muted))
    if file.comments and file.is_folded:
        facts.append((words("review.comment_count", count=len(file.comments)), palette.accent))
    if entry.staged is not Staged.NO:
        facts.append(
            (words("review.is_staged" if entry.staged is Staged.ALL else "review.partly"), palette.success)
        )
    if file.is_viewed:
        facts.append((f"✓ {words('review.is_viewed')}", palette.success))
    return facts


def _mode(mode: int, context: RenderContext) -> str:
    return context.words("review.link") if stat.S_ISLNK(mode) else f"{stat.S_IMODE(mode):o}"


class FileRows:
    """For one layout of a file. Its lines are coloured a stretch at a time, as they come into sight."""

    def __init__(self, file: ReviewedFile, context: RenderContext) -> None:
        self.items = file.items
        self._file = file
        self._diff = file.diff or FileDiff("")
        self._context = context
        self._stretch = lru_cache(maxsize=4)(self._paint)
        self.body: Body = Lazy(len(self.items), self._rows)

    def _rows(self, at: int, width: int) -> list[Row]:
        context = self._context
        match self.items[at]:
            case Head():
                return [head_row(self._file, context, width)]
            case Info(key):
                return paragraph([(self._info(key), context.palette.muted)], width, [("    ", PLAIN)])
            case Gap() as gap:
                return [self._gap(gap)]
            case Remark() as remark:
                return self._remark(remark, width)
            case Line() as line:
                return self._line(line, at, width)

    def _info(self, key: str) -> str:
        entry = self._file.entry
        ends = [blob[:10] or "–" for blob in (entry.old_blob, entry.new_blob)]
        return self._context.words(key, size=LARGEST_SHOWN >> 20, commits=" → ".join(ends))

    def _gap(self, gap: Gap) -> Row:
        palette = self._context.palette
        diff = self._diff
        hunk = next((one for one in diff.hunks if one.start >= gap.stop), None)
        heading = one_line(diff.heading_of(hunk.start), 200) if hunk else ""
        count = self._context.words("review.hidden", count=gap.stop - gap.start)
        return Row(
            [(heading, palette.accent)], [("    ⋮ ", palette.muted)], [(count, palette.muted)], copied=False
        )

    def _remark(self, remark: Remark, width: int) -> list[Row]:
        words = self._context.words
        palette = self._context.palette
        comment, spot = remark
        style = {Standing.OPEN: palette.accent, Standing.FINDING: palette.warning}.get(
            comment.standing, palette.muted
        )
        edge = [("    ┃ ", style)]
        title = [(words(f"standing.{comment.standing}"), style + BOLD)]
        if spot.is_gone:
            title.append((f" · {words('review.lines_gone')}", palette.warning))
        elif len(spot.indexes) > 1:
            numbers = self._diff.old_numbers if comment.side is Side.OLD else self._diff.new_numbers
            lines = words("review.on_lines", first=numbers[spot.indexes[0]], last=numbers[spot.indexes[-1]])
            title.append((f" · {lines}", palette.muted))
        rows = [Row(title, edge, copied=False)]
        is_beside_them = (
            spot.indexes and self._diff.lines[spot.indexes[0]].strip() == comment.lines[0].strip()
        )
        for line in comment.quote[:_MOST_QUOTED] if not is_beside_them else ():
            rows.append(Row([(clean(with_controls_shown(line.rstrip())).expandtabs(4), palette.muted)], edge))
        for line in clean(comment.text).expandtabs(4).split("\n"):
            rows += paragraph([(line, PLAIN)], width, edge, hanging=edge)
        return rows

    def _line(self, line: Line, at: int, width: int) -> list[Row]:
        painter, places = self._stretch(at // _PAINTED_AT_ONCE)
        place = places[line.at]
        sign = self._diff.signs[line.at]
        if self._file.is_split:
            left = place if sign != "+" else places.get(-1 if line.beside is None else line.beside)
            rows = painter.pair(left, None if sign == "-" else place, width)
        else:
            rows = painter.line(painter.texts[place], place, width)
        if self._file.entry.status is Status.CONFLICT and self._diff.lines[line.at].startswith(
            _CONFLICT_MARKS
        ):
            rows[0].body = styled([(rows[0].text, PLAIN)], self._context.palette.warning + BOLD)
        hunk = self._diff.hunk_at(line.at) if self._file.entry.staged is Staged.PARTLY else None
        if hunk and hunk.start in line.indexes and self._file.is_staged(hunk):
            rows[0].aside = [(self._context.words("review.is_staged"), self._context.palette.success)]
        return rows

    def _paint(self, number: int) -> tuple[DiffPainter, dict[int, int]]:
        """The painter of that stretch, and where it has each line."""
        diff = self._diff
        items = self.items[number * _PAINTED_AT_ONCE : (number + 1) * _PAINTED_AT_ONCE]
        indexes = sorted(index for item in items if isinstance(item, Line) for index in item.indexes)
        lines = tuple(self._diff_line(index) for index in indexes)
        highest = max(diff.old_numbers[-1], diff.new_numbers[-1])
        painter = DiffPainter(Diff(self._file.entry.path, lines), self._context, highest=highest)
        return painter, {index: place for place, index in enumerate(indexes)}

    def _diff_line(self, index: int) -> DiffLine:
        diff = self._diff
        sign = diff.signs[index]
        text = diff.lines[index]
        if len(text) > _LONGEST_LINE:
            text = (
                f"{text[:_LONGEST_LINE]} {self._context.words('review.cut', count=len(text) - _LONGEST_LINE)}"
            )
        partner = diff.partner_of(index)
        return DiffLine(
            Change(sign),
            text,
            0 if sign == "+" else diff.old_numbers[index],
            0 if sign == "-" else diff.new_numbers[index],
            None if partner is None else diff.lines[partner][:_LONGEST_LINE],
            # It is no news where both sides lack it, or where the file is new or gone.
            diff.lacks_newline == {index} and sign != " " and self._has_two_sides,
        )

    @property
    def _has_two_sides(self) -> bool:
        return stat.S_ISREG(self._file.entry.old_mode) and stat.S_ISREG(self._file.entry.new_mode)
