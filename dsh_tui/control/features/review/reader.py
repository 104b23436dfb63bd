"""Opening a review, and what its keys do."""

from collections.abc import Callable
from functools import partial

from dsh_tui.config.keys import key_label
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.review.changes import WHOLE_FILE, Position
from dsh_tui.control.features.review.commenting import Commenting
from dsh_tui.control.features.review.editing import Editing
from dsh_tui.control.features.review.file import Gap, Head, Remark
from dsh_tui.control.features.review.notes import Notebooks
from dsh_tui.control.features.review.page import ReviewPage
from dsh_tui.control.features.review.searching import Searching
from dsh_tui.control.features.review.source import Source
from dsh_tui.control.machines.tab_opener import TabOpener
from dsh_tui.control.pages.chooser import Chooser, Option
from dsh_tui.control.pages.page import Pages
from dsh_tui.review.comments import Standing
from dsh_tui.review.requests import Scope, ScopeKind
from dsh_tui.sanitize import one_line

_KEYS_OF_ANY_PAGE = {
    "page.switch": "review.key_scope",
    "page.choose": "review.key_open",
    "page.refresh": "review.key_refresh",
}


def scope_named(name: str) -> Scope:
    """Any other word is a ref. One that is called like a scope can be given as `heads/NAME`."""
    name = name.strip()
    if name in list(ScopeKind) and name != ScopeKind.REF:
        return Scope(ScopeKind(name))
    return Scope(ScopeKind.REF, name) if name else Scope()


class Reader:
    def __init__(
        self,
        services: Services,
        actions: Actions,
        connection: DshConnection,
        current: CurrentSession,
        pages: Pages,
        dialogs: Dialogs,
        draft: Draft,
        outer: OuterTerminal,
        opener: TabOpener,
        source: Source,
        notebooks: Notebooks,
    ) -> None:
        self._services = services
        self._words = services.words
        self._actions = actions
        self._current = current
        self._pages = pages
        self._source = source
        self._notebooks = notebooks
        self._undos: list[Callable[[], object]] = []
        self.commenting = Commenting(services, pages, dialogs, draft, self._undos)
        self.editing = Editing(services, connection, current, outer, opener, self._undos)
        self.searching = Searching(services, dialogs)

    def open(self, scope: Scope, *, at_findings: bool = False) -> None:
        async def to_first_finding() -> None:
            await self._services.until(lambda: page.listing)
            self.commenting.step(page, lambda comment: comment.standing is Standing.FINDING)

        if not self._source.is_in_reach():
            return
        notebook = self._notebooks.of(self._current.machine, self._source.directory)
        page = ReviewPage(self._services, self._source, self._current, notebook, scope)
        page.on_choose = partial(self._choose, page)
        self._undos.clear()
        self._pages.open(page)
        if at_findings:
            page.own(self._services.start(to_first_finding()))

    def step_hunk(self, page: ReviewPage, steps: int) -> None:
        """During a search, these keys go from hit to hit."""
        if page.sought:
            self.searching.step(page, steps)
        elif not page.changes.step_hunk(steps):
            self._services.flash(self._words("review.no_more_hunks"))

    def widen(self, page: ReviewPage, steps: int) -> None:
        page.changes.widen(steps)
        lines = page.changes.context
        self._services.flash(
            self._words("review.whole" if lines == WHOLE_FILE else "review.context", count=lines)
        )

    def toggle_viewed(self, page: ReviewPage) -> None:
        changes = page.changes
        if file := changes.file:
            page.notebook.set_viewed(file.entry.path, file.entry.version, is_viewed=not file.is_viewed)
            if file.is_viewed:
                later = range(changes.cursor.file, len(changes.files))
                at = next((at for at in later if not changes.files[at].is_viewed), changes.cursor.file)
                changes.go_to(Position(at))

    def pick_file(self, page: ReviewPage) -> None:
        changes = page.changes

        def go_to(path: str) -> None:
            for at, file in enumerate(changes.files):
                if file.entry.path == path:
                    changes.go_to(Position(at))

        options = [
            Option(
                f"{file.entry.status} {one_line(file.entry.path)}",
                partial(go_to, file.entry.path),
                aside=f"+{file.entry.added} −{file.entry.removed}",
                muted=file.is_viewed,
            )
            for file in changes.files
        ]
        chooser = Chooser(self._pages, "review.files", lambda: options, filtered=True)
        chooser.cursor.go_to(changes.cursor.file)
        self._pages.push(chooser)

    def list_keys(self) -> None:
        actions = self._actions
        titles = {
            one.id: f"action.{one.id}" for one in actions if one.id.startswith("review.") and not one.commands
        }
        options = [
            Option(self._words(title), actions[action_id].run, aside=", ".join(map(key_label, keys)))
            for action_id, title in (titles | _KEYS_OF_ANY_PAGE).items()
            if (keys := actions.keys_of(action_id)[:2])
        ]
        self._pages.push(Chooser(self._pages, "review.keys", lambda: options, filtered=True))

    def _choose(self, page: ReviewPage) -> None:
        changes = page.changes
        if (file := changes.file) is None:
            return
        match changes.item:
            case Head():
                with changes.changing(file):
                    file.unfolded = file.is_folded
            case Gap() as gap:
                with changes.changing(file):
                    file.open_gap(gap)
            case Remark():
                self.commenting.write(page)
