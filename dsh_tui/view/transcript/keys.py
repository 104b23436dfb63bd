"""The actions and clicks that scroll a transcript, walk its entries and expand them."""

from functools import partial

from dsh_tui.control.core.actions import Action, Actions, Hint
from dsh_tui.control.core.key_owner import AT_DRAFT, IN_CHAT, IN_TRANSCRIPT
from dsh_tui.control.core.services import Services
from dsh_tui.control.input.entry_keys import EntryActions
from dsh_tui.document.entries import AssistantEntry, Entry, NoticeEntry, ToolEntry, UserEntry
from dsh_tui.projection.cards import offer_of
from dsh_tui.view.kit.text.viewport import Place
from dsh_tui.view.transcript.entries import can_expand
from dsh_tui.view.transcript.reader import TranscriptReader
from dsh_tui.view.transcript.tool_cards import OFFER_BLOCK


class TranscriptKeys:
    def __init__(
        self, services: Services, reader: TranscriptReader, entries: EntryActions, *, prints_for_good: bool
    ) -> None:
        """If it `prints_for_good`, entries that are on the screen already cannot be expanded."""
        self._services = services
        self._reader = reader
        self._entries = entries
        self._prints_for_good = prints_for_good

    def register(self, actions: Actions) -> None:
        reader = self._reader
        words = self._services.words
        walking = Hint(320, lambda: "" if reader.walked else words("hint.entries.previous"))
        actions.add(
            Action(
                "entries.previous",
                lambda: reader.state.walk(-1),
                lambda: len(reader.state.document.entries),
                scope=IN_CHAT,
                hint=walking,
            ),
            Action("entries.up", lambda: reader.state.walk(-1), scope=IN_TRANSCRIPT),
            Action("entries.next", lambda: reader.state.walk(1), scope=IN_TRANSCRIPT),
            Action("transcript.page_up", lambda: reader.state.page(-1)),
            Action("transcript.page_down", lambda: reader.state.page(1)),
            Action("transcript.start", lambda: reader.state.to_start()),
            Action("transcript.previous_message", lambda: reader.state.jump_to_message(-1), scope=IN_CHAT),
            Action("transcript.next_message", lambda: reader.state.jump_to_message(1), scope=IN_CHAT),
            Action("transcript.end", reader.to_end),
            Action("transcript.expand_tools", partial(self._expand, ToolEntry)),
            Action("transcript.expand_thinking", partial(self._expand, AssistantEntry)),
            Action("transcript.fold", lambda: reader.state.toggle_fold(), scope=AT_DRAFT),
        )
        self._entries.add("entry.toggle", lambda entry: reader.state.toggle(entry), can_expand, Hint(110))

    def click(self, place: Place) -> None:
        state = self._reader.state
        if place.item >= len(state.feed.entries):
            return
        entry = state.feed.entries[place.item]
        if place.block < 1:
            return
        if place.block == OFFER_BLOCK and (offer := offer_of(entry)) and state.feed.is_expanded(entry):
            self._entries.offer_clicked.emit(offer)
        elif state.is_summary(place) and _has_files(entry) and self._entries.changes_clicked.has_listeners:
            self._entries.changes_clicked.emit(entry)
        elif self._entries.can_open(entry) and not isinstance(entry, UserEntry | AssistantEntry):
            self._entries.open(entry)
        else:
            state.toggle_at(place)

    def _expand(self, kind: type[ToolEntry | AssistantEntry]) -> None:
        self._reader.state.toggle_all(kind)
        if self._prints_for_good:
            self._services.flash(self._services.words("regular.from_now_on"))


def _has_files(entry: Entry) -> bool:
    return isinstance(entry, AssistantEntry | NoticeEntry) and bool(entry.tally and entry.tally.files)
