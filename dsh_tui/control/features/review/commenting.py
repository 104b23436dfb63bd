"""Writing, keeping and dropping comments, and taking them to the composer."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.review.changes import Position
from dsh_tui.control.features.review.file import Remark, ReviewedFile
from dsh_tui.control.features.review.page import ReviewPage
from dsh_tui.control.pages.page import Pages
from dsh_tui.review import comments
from dsh_tui.review.comments import Comment, Locator, Side, Standing
from dsh_tui.review.file_diff import FileDiff
from dsh_tui.review.requests import Entry, FileText, ReadFiles, Status
from dsh_tui.sanitize import one_line


class Commenting:
    def __init__(
        self,
        services: Services,
        pages: Pages,
        dialogs: Dialogs,
        draft: Draft,
        undos: list[Callable[[], object]],
    ) -> None:
        self._services = services
        self._words = services.words
        self._pages = pages
        self._dialogs = dialogs
        self._draft = draft
        self._undos = undos
        self._drafted = ""
        self._unfinished: dict[str, str] = {}
        """What was left in the field with Esc, by place."""

    def write(self, page: ReviewPage) -> None:
        """On a comment, it edits that."""
        changes = page.changes
        if (file := changes.file) is None:
            return
        if isinstance(item := changes.item, Remark) and changes.anchor is None:
            comment = item.comment
        else:
            comment = comments.on_file(file.entry.path, "")
            if file.diff and (lines := changes.selected_lines):
                comment = comments.on_lines(comment, file.diff, lines)

        def save(text: str) -> None:
            changes.anchor = None
            self._unfinished.pop(place, None)
            page.notebook.put(replace(comment, text=text, standing=Standing.OPEN, drafted_as=""))

        place = place_of(comment)
        title = self._words("review.comment_on", place=place)
        reply = TextReply(self._words("review.comment_prompt"), save)
        written = comment.text or self._unfinished.get(place, "")
        self._dialogs.for_text(
            title, reply, written=written, on_leave=partial(self._unfinished.__setitem__, place)
        )

    def keep(self, page: ReviewPage) -> None:
        if isinstance(item := page.changes.item, Remark):
            page.notebook.put(replace(item.comment, standing=Standing.OPEN, drafted_as=""))
            self._on_to_next_finding(page, item.comment)

    def drop(self, page: ReviewPage) -> None:
        if isinstance(item := page.changes.item, Remark):
            page.notebook.put(dropping=[item.comment.id])
            self._undos.append(lambda: page.notebook.put(item.comment))
            self._services.flash(self._words("review.dropped"))
            self._on_to_next_finding(page, item.comment)

    def step(self, page: ReviewPage, suits: Callable[[Comment], bool] = lambda _: True) -> None:
        """To the next comment, and from the last to the first."""

        async def after_reading(file: ReviewedFile) -> None:
            await page.read([file])
            self.step(page, suits)

        changes = page.changes
        start = changes.cursor.file
        for turn, file in enumerate([*changes.files[start:], *changes.files[: start + 1]]):
            if not any(map(suits, file.comments)):
                continue
            if file.is_folded:
                with changes.changing(file):
                    file.unfolded = True
            if file.needs_reading and file.text is None:
                page.own(self._services.start(after_reading(file)))
                return
            for at, item in enumerate(file.items):
                if (
                    (turn > 0 or at > changes.cursor.item)
                    and isinstance(item, Remark)
                    and suits(item.comment)
                ):
                    changes.go_to(Position(changes.files.index(file), at))
                    self._services.changed()
                    return

    def send(self, page: ReviewPage) -> None:
        async def send() -> None:
            drafted = await self._with_headings(page, page.notebook.comments(Standing.OPEN))
            page.notebook.put(*drafted)
            self._pages.close_all()
            field = self._draft.field
            if self._drafted and self._drafted in field.value:
                field.set_value(field.value.replace(self._drafted, "").strip())
            self._drafted = self._services.secrets.mask(comments.message_of(drafted))
            self._draft.restore(self._drafted)

        if page.notebook.comments(Standing.OPEN):
            self._services.start(send())
        else:
            self._services.flash(self._words("review.no_comments"))

    def _on_to_next_finding(self, page: ReviewPage, settled: Comment) -> None:
        if settled.standing is Standing.FINDING:
            self.step(page, lambda comment: comment.standing is Standing.FINDING)

    async def _with_headings(self, page: ReviewPage, listed: Sequence[Comment]) -> list[Comment]:
        """The agent needs the numbers that the lines have in the files now."""
        paths = {one.id: file.entry.path for file in page.changes.files for one in file.comments}
        listed = [replace(one, path=paths.get(one.id, one.path)) for one in listed]
        entries = tuple(Entry(path, Status.UNCHANGED) for path in sorted({one.path for one in listed}))
        texts: Sequence[FileText] = await page.source.ask(ReadFiles(page.directory, entries))

        def place() -> list[Comment]:
            placed = []
            for entry, text in zip(entries, texts, strict=True):
                locator = Locator(FileDiff(text.patch))
                for comment in (one for one in listed if one.path == entry.path):
                    spot = locator.find(comment)
                    is_gone = comment.side is Side.NEW and spot.is_gone
                    if comment.side is Side.NEW and not is_gone:
                        comment = replace(comment, first=spot.indexes[0] + 1)
                    placed.append(replace(comment, drafted_as=comments.heading_of(comment, is_gone=is_gone)))
            return sorted(placed, key=lambda one: (one.path, one.first))

        return await asyncio.to_thread(place)


def place_of(comment: Comment) -> str:
    """Such as "a.py:3–5"."""
    last = comment.first + len(comment.lines) - 1
    if comment.side is Side.FILE:
        return one_line(comment.path)
    return f"{one_line(comment.path)}:{comment.first}" + (f"–{last}" if last > comment.first else "")
