"""One directory's comments and marks, as a window has them."""

import asyncio
from collections.abc import Callable, Collection
from pathlib import Path

from dsh_tui.config.files import Explained
from dsh_tui.control.core.services import Services
from dsh_tui.document.entries import Level
from dsh_tui.review.comments import Comment, Standing
from dsh_tui.review.notebook import Notes, change_notes, path_of, read_notes
from dsh_tui.signals import Signal

_MOST_VERSIONS = 4
_MOST_VIEWED = 5000


class Notebook:
    """A change shows at once, and is saved behind the scenes. One that could not be saved is tried again."""

    def __init__(self, services: Services, path: Path) -> None:
        self._services = services
        self._path = path
        self._unsaved: list[Callable[[Notes], object]] = []
        self._busy = asyncio.Lock()
        self.notes = Notes()
        self.changed = Signal[[]]()
        services.at_close(self.sync)

    @property
    def unsent(self) -> int:
        return len(self.comments(Standing.OPEN))

    def comments(self, standing: Standing) -> list[Comment]:
        return [comment for comment in self.notes.comments if comment.standing is standing]

    def put(self, *comments: Comment, dropping: Collection[str] = ()) -> None:
        """Each takes the place of the one with its id."""

        def change(notes: Notes) -> None:
            by_id = {one.id: one for one in (*notes.comments, *comments)}
            notes.comments = [one for one in by_id.values() if one.id not in dropping]

        self._change(change)

    def is_viewed(self, path: str, version: str) -> bool:
        return version in self.notes.viewed.get(path, ())

    def set_viewed(self, path: str, version: str, *, is_viewed: bool) -> None:
        def change(notes: Notes) -> None:
            others = [one for one in notes.viewed.pop(path, ()) if one != version]
            if is_viewed:
                notes.viewed[path] = [*others, version][-_MOST_VERSIONS:]
            notes.viewed = dict(list(notes.viewed.items())[-_MOST_VIEWED:])

        self._change(change)

    def set_looked(self, mark: int) -> None:
        def change(notes: Notes) -> None:
            notes.looked = mark

        if mark != self.notes.looked:
            self._change(change)

    async def sync(self) -> None:
        """Save what is unsaved, and take what another window has saved."""
        async with self._busy:
            changes = list(self._unsaved)

            def work() -> Notes:
                if not changes:
                    return read_notes(self._path)
                return change_notes(self._path, lambda notes: [change(notes) for change in changes])

            words = self._services.words
            try:
                notes = await asyncio.to_thread(work)
            except (Explained, OSError) as error:
                cause = words.explain(error.problem) if isinstance(error, Explained) else error
                self._services.notify(text := words("review.not_saved", cause=cause), Level.ERROR)
                self._services.flash(text)
                return
            del self._unsaved[: len(changes)]
            for change in self._unsaved:
                change(notes)
            if notes != self.notes:
                self.notes = notes
                self._announce()

    def _change(self, change: Callable[[Notes], object]) -> None:
        change(self.notes)
        self._unsaved.append(change)
        self._announce()
        if self._services.exit is None:
            self._services.start(self.sync())

    def _announce(self) -> None:
        self.changed.emit()
        self._services.changed()


class Notebooks:
    """Those of one window."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._open: dict[Path, Notebook] = {}

    def of(self, machine: str, directory: str) -> Notebook:
        path = path_of(self._services.paths.state, machine, directory)
        if path not in self._open:
            self._open[path] = Notebook(self._services, path)
        return self._open[path]
