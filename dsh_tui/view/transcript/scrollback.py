"""The transcript for a terminal's own scrollback: what is finished is handed over once, in order."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import (
    AssistantEntry,
    ContextEntry,
    Entry,
    NoticeEntry,
    Progress,
    ShellEntry,
    ToolEntry,
    UserEntry,
)
from dsh_tui.document.entry_list import EntryList
from dsh_tui.document.ids import LOCAL
from dsh_tui.projection.news import NEWS_KINDS
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.text.body import Body, fixed
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.transcript.entries import NOTHING, EntryView, has_gap, is_blank
from dsh_tui.view.transcript.groups import group_in, group_row, only_looks, run_around
from dsh_tui.view.transcript.surroundings import Surroundings

BLOCKS_AT_ONCE = 50


@dataclass(slots=True)
class _Sent:
    """How much of an entry has been handed over. Blocks, unlike rows, are the same at any width."""

    entry: Entry
    expanded: bool = False
    blocks: int = 0
    body: Body | None = None
    """Kept while a long one is handed over in parts."""

    def follow(self, entry: Entry, expanded: bool) -> Entry:
        """As it is to be drawn: nothing above the blocks that are out may change."""
        if (
            isinstance(old := self.entry, AssistantEntry)
            and isinstance(entry, AssistantEntry)
            and self.blocks
        ):
            if entry.text.strip().startswith(old.text.strip()):
                entry = replace(entry, thinking=old.thinking)
            else:
                # Another attempt.
                self.blocks = 0
        self.entry = entry
        self.expanded = self.expanded if self.blocks else expanded
        return entry


class Scrollback:
    def __init__(
        self,
        context: RenderContext,
        is_expanded: Callable[[Entry], bool] = lambda _: False,
        is_drawing: Callable[[], object] = bool,
        expands_all: Callable[[type], bool] = lambda _: False,
    ) -> None:
        """`is_drawing` holds a reply back while its diagram is being laid out."""
        self.context = context
        self._is_expanded = is_expanded
        self._is_drawing = is_drawing
        self._expands_all = expands_all
        self._entries = EntryList()
        self._done: dict[str, _Sent] = {}
        self._open: dict[str, tuple[_Sent, EntryView]] = {}
        self._above: Entry | None = None
        self.has_more = False
        """The last call has held finished rows back, so as not to keep the keys waiting."""

    def is_all_in(self, document: ViewDocument) -> bool:
        """Whether a copy of the session goes as far as the last message or reply that is out."""
        said = (
            key
            for key, sent in reversed(self._done.items())
            if isinstance(sent.entry, UserEntry | AssistantEntry)
        )
        return document.entries.get(next(said, "")) is not None

    def start_over(self) -> None:
        """For another session. This window's own messages go along into the first one."""
        self._done = {key: sent for key, sent in self._done.items() if key.startswith(LOCAL)}
        self._open = {}
        self._above = None

    def advance(
        self,
        document: ViewDocument,
        width: int,
        room: int | None = None,
        pending: Sequence[Entry] = (),
        around: Surroundings | None = None,
    ) -> tuple[list[Row], list[Row]]:
        """The rows that are newly finished, and up to `room` of the last that are still changing."""
        around = replace(around or Surroundings(document.session.cwd), is_printed=True)
        finished = list(self._afterthoughts(document, around, width))
        waiting = self._waiting(document)
        live: list[tuple[Body, int, bool]] = []
        above = self._above
        self.has_more = False
        in_groups, undecided = self._groups(waiting, document)
        for entry in (*waiting, *pending):
            is_over = entry not in pending and _is_over(entry, document) and entry.id not in undecided
            sent, view = self._open[entry.id] = self._open.get(entry.id) or (
                _Sent(entry),
                EntryView(self.context),
            )
            kept = sent.body if sent.entry is entry else None
            body = kept or view.body(
                sent.follow(entry, isinstance(entry, UserEntry) or self._is_expanded(entry)),
                around,
                expanded=sent.expanded,
                figures=self.context.detail == "full",
            )
            body = in_groups.get(entry.id, body)
            gap = not (sent.blocks or is_blank(entry)) and (above is None or has_gap(above, entry))
            ready = len(body) if is_over else view.settled
            if live:
                ready = 0
            sent.body = None
            if room is not None and ready - sent.blocks > BLOCKS_AT_ONCE:
                ready = sent.blocks + BLOCKS_AT_ONCE
                sent.body = body if is_over else None
                is_over = False
                self.has_more = True
            rows = [row for block in range(sent.blocks, ready) for row in body.rows(block, width)]
            if rows and isinstance(entry, AssistantEntry) and self._is_drawing():
                is_over = False
            elif rows or (is_over and not live):
                finished += [Row(), *rows] if gap else rows
                sent.blocks = max(sent.blocks, ready)
                gap = False
                self._above = self._above if is_blank(entry) else entry
            if is_over and not live:
                self._done[entry.id], _ = self._open.pop(entry.id)
            else:
                live.append((body, sent.blocks, gap))
            above = above if is_blank(entry) else entry
        present = {entry.id for entry in (*waiting, *pending)}
        self._open = {key: sent for key, sent in self._open.items() if key in present}
        return finished, list(itertools.islice(_upwards(live, width), 0 if self.has_more else room))[::-1]

    def _groups(self, waiting: list[Entry], document: ViewDocument) -> tuple[dict[str, Body], set[str]]:
        """What the entries of each group show, and the ids of those whose group may still change."""
        bodies: dict[str, Body] = {}
        undecided: set[str] = set()
        if self.context.detail == "compact" or self._expands_all(ToolEntry):
            return bodies, undecided
        logged = [entry for entry in waiting if not isinstance(entry, ShellEntry)]
        index = 0
        while index < len(logged):
            if not only_looks(logged[index]):
                index += 1
                continue
            run = range(
                index, run_around(logged, index, shows_thinking=self._expands_all(AssistantEntry)).stop
            )
            if members := [logged[at] for at in group_in(logged, run)]:
                bodies |= dict.fromkeys((entry.id for entry in members), NOTHING)
                bodies[members[0].id] = fixed(group_row(members, self.context, is_open=False))
            may_grow = run.stop == len(logged) and document.turn.running
            if may_grow or any(logged[at].id in document.unsettled for at in run):
                undecided.update(logged[at].id for at in run)
            index = run.stop
        return bodies, undecided

    def _waiting(self, document: ViewDocument) -> list[Entry]:
        """This window's own entries may be out already. Its commands go last, as one may run for hours."""
        recent = itertools.takewhile(
            lambda one: one.id.startswith(LOCAL) or one.id not in self._done, reversed(document.entries)
        )
        found: dict[str, Entry] = {
            one.id: one
            for one in filter(None, map(document.entries.get, self._open))
            if isinstance(one, ShellEntry)
        }
        found |= {one.id: one for one in list(recent)[::-1] if one.id not in self._done}
        return sorted(
            found.values(),
            key=lambda one: (
                isinstance(one, ShellEntry),
                isinstance(one, ShellEntry) and not _is_over(one, document),
            ),
        )

    def _afterthoughts(self, document: ViewDocument, around: Surroundings, width: int) -> Iterator[Row]:
        """A turn's end is noted on a reply that is out already, news is added to earlier news, and a repeated
        message only counts up."""
        changed = document.entries.changed_since(self._entries)
        self._entries = document.entries
        if changed is None:
            # A crash loses the log's end, and what comes next reuses those ids.
            self._done = {
                key: sent
                for key, sent in self._done.items()
                if document.entries.get(key) or key.startswith(LOCAL)
            }
        for key in (changed or set()) & self._done.keys():
            sent = self._done[key]
            entry = document.entries.get(key)
            is_news = isinstance(entry, ContextEntry) and entry.kind in NEWS_KINDS
            if isinstance(entry, NoticeEntry) and entry.tally:
                # Only its files can have changed, and it is printed for good.
                continue
            if entry and (is_news or isinstance(entry, AssistantEntry | NoticeEntry)) and entry != sent.entry:
                body = EntryView(self.context).body(
                    sent.follow(entry, sent.expanded),
                    around,
                    expanded=sent.expanded,
                    figures=self.context.detail == "full",
                )
                for block in range(0 if isinstance(entry, NoticeEntry) else sent.blocks, len(body)):
                    yield from body.rows(block, width)
                sent.blocks = len(body)


def _is_over(entry: Entry, document: ViewDocument) -> bool:
    if isinstance(entry, AssistantEntry):
        return not entry.streaming
    return entry.id not in document.unsettled and not (
        isinstance(entry, ShellEntry) and entry.state is Progress.RUNNING
    )


def _upwards(live: list[tuple[Body, int, bool]], width: int) -> Iterator[Row]:
    for body, first, gap in reversed(live):
        for block in range(len(body) - 1, first - 1, -1):
            yield from reversed(body.rows(block, width))
        if gap:
            yield Row()
