"""Acting on an entry of the transcript. Features add what they can do with one."""

from collections.abc import Callable, Sequence
from functools import partial

from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.core.actions import Action, Actions, Hint
from dsh_tui.control.core.interfaces import Transcript
from dsh_tui.control.core.key_owner import IN_TRANSCRIPT, ON_CARD, OUTSIDE_TERMINAL
from dsh_tui.control.pages.chooser import Option, do_or_choose
from dsh_tui.control.pages.page import Pages
from dsh_tui.document.entries import Entry, ToolEntry
from dsh_tui.projection.card_model import Offer
from dsh_tui.signals import Signal


class EntryActions:
    def __init__(
        self, actions: Actions, pages: Pages, transcript: Transcript, navigator: SubagentNavigator
    ) -> None:
        self._actions = actions
        self._pages = pages
        self._transcript = transcript
        self._navigator = navigator
        self._openers: list[Callable[[Entry], Sequence[Option]]] = []
        self.offer_clicked = Signal[[Offer]]()
        self.changes_clicked = Signal[[Entry]]()
        """The files in a turn's summary."""
        self.add("entry.open", self.open, self.can_open, Hint(100))
        actions.add(
            Action("entries.leave", transcript.stop_walking, scope=IN_TRANSCRIPT, hint=Hint(120)),
            Action(
                "subagent.leave",
                navigator.leave_child,
                lambda: navigator.trail,
                scope=OUTSIDE_TERMINAL - ON_CARD,
                hint=Hint(130),
            ),
        )

    def add(
        self, action_id: str, run: Callable[[Entry], object], suits: Callable[[Entry], object], hint: Hint
    ) -> None:
        """An action on the entry that has been walked to."""

        def on_walked(function: Callable[[Entry], object]) -> object:
            return (entry := self._transcript.walked) is not None and function(entry)

        self._actions.add(
            Action(
                action_id, partial(on_walked, run), partial(on_walked, suits), scope=IN_TRANSCRIPT, hint=hint
            )
        )

    def add_opener(self, things_in: Callable[[Entry], Sequence[Option]]) -> None:
        """For what Enter or a click can open in an entry."""
        self._openers.append(things_in)

    def can_open(self, entry: Entry) -> bool:
        return bool(self._things_in(entry))

    def open(self, entry: Entry) -> None:
        do_or_choose(self._pages, "page.open_which", self._things_in(entry))

    def _things_in(self, entry: Entry) -> list[Option]:
        things = [thing for things_in in self._openers for thing in things_in(entry)]
        if isinstance(entry, ToolEntry):
            things += [Option(child.label, partial(self._navigator.enter, child)) for child in entry.children]
        return things
