"""The working tree's changes, as git has them."""

from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.page import Note, Page
from dsh_tui.document.entries import Level
from dsh_tui.git.changes import changes_in
from dsh_tui.git.run import LARGEST_OUTPUT, GitError, TooLarge
from dsh_tui.projection.diff import Diff


class ChangesPage(Page):
    kind = "changes"

    def __init__(self, services: Services, folder: str) -> None:
        super().__init__()
        self._services = services
        self.folder = folder
        self.diffs: list[Diff] | None = None
        self.trouble: Note | None = None
        self.own(services.start(self._load()))

    async def _load(self) -> None:
        words = self._services.words
        try:
            self.diffs = await changes_in(self.folder)
        except TooLarge:
            self.trouble = Note(words("changes.too_large", size=LARGEST_OUTPUT >> 20), Level.WARNING)
        except GitError as error:
            self.trouble = Note(words("changes.failed", cause=error), Level.ERROR)
        self._services.changed()
