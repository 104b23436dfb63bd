"""The card that says what an undo or a redo would do to each file, and lets the person change that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from dsh_tui.checkpoints.requests import DOUBTS, Hold, Plan, PlannedFile
from dsh_tui.config.catalog import Catalog
from dsh_tui.control.cards.card import Choice
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.features.undo import wording
from dsh_tui.control.pages.chooser import Chooser, Option
from dsh_tui.control.pages.page import Pages, Verb

_KEY = "undo"


@dataclass(frozen=True, slots=True)
class Way:
    """One of the card's first choices."""

    label: str
    """A message key."""
    go: Callable[[frozenset[str]], object]
    """It is given the keys of the chosen files."""
    needs_files: bool = False


@dataclass(slots=True)
class Proposal:
    title: str
    plan: Plan
    ways: Sequence[Way]
    notes: Sequence[str] = ()
    keys: set[str] = field(default_factory=set)


class _FileChooser(Chooser):
    """Space and a click tick a file. Enter and Esc go back to the card."""

    takes_letters = True
    back: Callable[[], object]

    def click(self, index: int) -> None:
        self.cursor.go_to(index)
        self.verbs["toggle"].run()

    def dismissed(self) -> bool:
        self.closing.subscribe(self.back)
        return False


class UndoCard:
    """It goes away when its session does, or begins to work, as the plan is then out of date."""

    def __init__(self, words: Catalog, current: CurrentSession, pages: Pages, dialogs: Dialogs) -> None:
        self._words = words
        self._current = current
        self._pages = pages
        self._dialogs = dialogs
        self._session = current.session
        current.changed.subscribe(self._withdraw_if_stale)

    def offer(self, proposal: Proposal, *, late: bool) -> None:
        """One that is `late` finds the person typing, and waits like any other card."""
        proposal.keys = set(proposal.plan.safe_keys)
        self._session = self._current.session
        self._show(proposal, late=late)

    def _show(self, proposal: Proposal, *, late: bool = False) -> None:
        words = self._words
        keys = frozenset(proposal.keys)
        choices = [
            Choice(
                words(way.label),
                self._dialogs.closing(_KEY, partial(way.go, keys)),
                enabled=bool(keys) or not way.needs_files,
            )
            for way in proposal.ways
        ]
        files = proposal.plan.files
        if merges := [file for file in files if file.hold is Hold.MERGE]:
            choices.append(self._tick(proposal, merges, "undo.also_merge"))
        if doubtful := [file for file in files if file.hold in DOUBTS]:
            choices.append(self._tick(proposal, doubtful, "undo.also_doubtful"))
        if sum(file.can_be_chosen for file in files) > 1:
            choices.append(self._dialogs.choice(_KEY, "undo.pick_files", partial(self._pick, proposal)))
        corner = words("undo.total", chosen=len(keys), count=len(files)) if files[1:] else ""
        lines = wording.plan_lines(files, keys, self._directory, words)
        text = "\n\n".join(filter(None, ["\n".join(proposal.notes), "\n".join(lines)]))
        self._dialogs.offer_titled(_KEY, proposal.title, choices, text, late=late, corner=corner)

    def _tick(self, proposal: Proposal, files: Sequence[PlannedFile], label: str) -> Choice:
        keys = {file.key for file in files}
        is_ticked = keys <= proposal.keys

        def toggle() -> None:
            proposal.keys = proposal.keys - keys if is_ticked else proposal.keys | keys
            self._show(proposal)

        return Choice(f"{_box(is_ticked=is_ticked)} {self._words(label, count=len(files))}", toggle)

    def _pick(self, proposal: Proposal) -> None:
        def toggle(key: str) -> None:
            proposal.keys ^= {key}
            page.shown()

        def option(file: PlannedFile) -> Option:
            action = wording.verb(file, self._words, is_chosen=True)
            return Option(
                f"{_box(is_ticked=file.key in proposal.keys)} {wording.relative(file.path, self._directory)}",
                self._pages.dismiss,
                self._words(f"hold.{file.hold}") if file.hold else "",
                f"{action} {wording.counts(file.added, file.removed)}",
                stays=True,
                verbs={"toggle": Verb("", partial(toggle, file.key))},
            )

        files = [file for file in proposal.plan.files if file.can_be_chosen]
        page = _FileChooser(
            self._pages, "undo.which_files", lambda: list(map(option, files)), note="undo.which_note"
        )
        page.back = partial(self._show, proposal)
        self._pages.open(page)

    @property
    def _directory(self) -> str:
        return self._session.document.session.root

    def _withdraw_if_stale(self) -> None:
        if self._session is self._current.session and not self._session.is_working:
            return
        if self._dialogs.is_asking(_KEY):
            self._dialogs.remove(_KEY)
        if isinstance(self._pages.top, _FileChooser):
            self._pages.close()


def _box(*, is_ticked: bool) -> str:
    return "[x]" if is_ticked else "[ ]"
