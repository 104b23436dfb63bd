"""Help with the draft: the person's own editor, and the history."""

from functools import partial

from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.core.actions import Action
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.external_editor import edit_text
from dsh_tui.control.core.history import History
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.key_owner import AT_DRAFT
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.chooser import Chooser, Option
from dsh_tui.control.pages.page import Pages
from dsh_tui.sanitize import one_line

_SEARCHED_CHARACTERS = 5000


class WritingAids:
    def __init__(
        self,
        services: Services,
        draft: Draft,
        history: History,
        pages: Pages,
        cards: CardQueue,
        outer: OuterTerminal,
    ) -> None:
        self._services = services
        self._draft = draft
        self._history = history
        self._pages = pages
        self._cards = cards
        self._outer = outer
        self._words = services.words

    def actions(self) -> list[Action]:
        return [
            Action(
                "draft.compose",
                self._compose,
                commands=("compose",),
                run_with=self._compose_from,
                takes_lines=True,
                scope=AT_DRAFT,
            ),
            Action("history.search", self._search_history, scope=AT_DRAFT),
        ]

    def _compose_from(self, text: str) -> None:
        self._draft.field.set_value(text)
        self._compose()

    def _compose(self) -> None:
        before = self._draft.field.value

        def take(after: str, accepted: bool) -> None:
            if not accepted:
                self._history.add(after)
            elif self._draft.field.value == before:
                self._replace_draft(after)
            else:
                # A message came back to the draft meanwhile.
                self._draft.restore(after)

        self._pages.close_all()
        self._services.start(edit_text(self._services, self._outer, "message.md", before, take))

    def _replace_draft(self, text: str) -> None:
        self._history.stop_browsing()
        self._history.add(self._draft.field.value)
        self._cards.typing()
        self._draft.field.set_value(text)
        self._services.changed()

    def _search_history(self) -> None:
        options = [
            Option(
                one_line(text, 300), partial(self._replace_draft, text), hidden=text[:_SEARCHED_CHARACTERS]
            )
            for text in self._history.newest_first()
        ]
        self._pages.open(Chooser(self._pages, "history.title", lambda: options, filtered=True))
