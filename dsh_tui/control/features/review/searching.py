"""Finding a text among a review's files."""

from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.review.changes import Position
from dsh_tui.control.features.review.file import Head, Item, Line, Remark, ReviewedFile
from dsh_tui.control.features.review.page import ReviewPage
from dsh_tui.review.requests import FindText


class Searching:
    """It finds file names, comments and the lines that are shown. A folded file opens for a hit."""

    def __init__(self, services: Services, dialogs: Dialogs) -> None:
        self._services = services
        self._dialogs = dialogs
        self._is_seeking = False
        self._candidates: tuple[object, frozenset[str]] = (None, frozenset())

    def ask(self, page: ReviewPage) -> None:
        def begin(text: str) -> None:
            page.sought = text
            self.step(page, 1)

        self._dialogs.for_text(self._services.words("review.search"), TextReply("", begin))

    def step(self, page: ReviewPage, steps: int) -> None:
        async def seek() -> None:
            try:
                if not await self._seek(page, steps):
                    self._services.flash(self._services.words("review.not_found", text=page.sought))
                    page.sought = ""
            finally:
                self._is_seeking = False
            self._services.changed()

        if not self._is_seeking:
            self._is_seeking = True
            page.own(self._services.start(seek()))

    async def _seek(self, page: ReviewPage, steps: int) -> bool:
        changes = page.changes
        wanted = page.sought.casefold()
        if self._candidates[0] != (page.listing, wanted):
            entries = tuple(file.entry for file in changes.files)
            self._candidates = (
                (page.listing, wanted),
                await page.source.ask(FindText(page.directory, entries, wanted)),
            )
        files = changes.files
        start = changes.cursor
        for turn in range(len(files) + 1 if files else 0):
            file = files[(start.file + turn * steps) % len(files)]
            unfolded = file.unfolded
            if file.entry.path in self._candidates[1] or any(
                wanted in one.text.casefold() for one in file.comments
            ):
                with changes.changing(file):
                    file.unfolded = True
                if file.needs_reading:
                    await page.read([file])
            hits = [at for at, item in enumerate(file.items) if wanted in _text_of(file, item).casefold()]
            hits = [at for at in hits if turn or (at - changes.cursor.item) * steps > 0]
            if hits and file in changes.files:
                changes.go_to(Position(changes.files.index(file), hits[0 if steps > 0 else -1]))
                return True
            if file.unfolded != unfolded:
                with changes.changing(file):
                    file.unfolded = unfolded
        return False


def _text_of(file: ReviewedFile, item: Item) -> str:
    match item:
        case Head():
            return file.entry.path
        case Remark(comment):
            return comment.text
        case Line() if file.diff:
            return "\n".join(file.diff.lines[index] for index in item.indexes)
    return ""
