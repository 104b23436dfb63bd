"""Help with the draft and the last reply: an editor, the history, copying and rating."""

import contextlib
import tempfile
from functools import partial
from pathlib import Path

from dsh_tui.control.actions import Action, Declined
from dsh_tui.control.chooser import Option
from dsh_tui.control.controller import Controller
from dsh_tui.control.external_editor import edit_file
from dsh_tui.control.features.choosing import chooser
from dsh_tui.control.matching import one_of
from dsh_tui.control.reading import Reading
from dsh_tui.document.entries import AssistantEntry
from dsh_tui.foreign import clean, one_line, unix_lines

_SEARCHED_CHARACTERS = 5000


class WritingAids:
    def __init__(self, control: Controller, reading: Reading) -> None:
        self._control, self._words, self._reading = control, control.words, reading
        self._draft = control.fields.draft

    def actions(self) -> list[Action]:
        control = self._control

        def in_composer() -> bool:
            return not (control.pages.takes_typing or control.deck.is_writing)

        return [
            Action(
                "draft.compose",
                self._compose,
                in_composer,
                ("compose",),
                self._compose_from,
                takes_lines=True,
            ),
            Action("history.search", self._search_history, in_composer),
            Action("reply.copy", self._copy, commands=("copy",)),
            Action("reply.rate", self._rate, commands=("rate",), run_with=self._rate, takes_lines=True),
        ]

    def _compose_from(self, text: str) -> None:
        self._draft.set_value(text)
        self._compose()

    def _compose(self) -> None:
        control = self._control

        async def compose() -> None:
            before = self._draft.value
            try:
                with tempfile.TemporaryDirectory(prefix="dsh-tui-") as folder:
                    (path := Path(folder, "message.md")).write_text(
                        before, encoding="utf-8", errors="replace"
                    )
                    accepted = False
                    try:
                        accepted = await edit_file(
                            control.window, control.desk, control.setup.environment, path
                        )
                    finally:
                        # Also when the window is closing.
                        with contextlib.suppress(FileNotFoundError):
                            take(
                                before,
                                unix_lines(path.read_text("utf-8-sig", "replace")).rstrip("\n"),
                                accepted,
                            )
            except OSError as error:
                raise Declined(self._words("external.failed", cause=error)) from error

        def take(before: str, after: str, accepted: bool) -> None:
            if after == before.rstrip("\n"):
                return
            if not accepted or control.window.exit is not None:
                control.history.add(after)
            elif self._draft.value == before:
                self._replace_draft(after)
            else:
                # A message came back to the draft meanwhile.
                control.give_back(after)

        control.pages.close_all()
        control.window.start(compose())

    def _replace_draft(self, text: str) -> None:
        self._control.history.stop_browsing()
        self._control.history.add(self._draft.value)
        self._control.deck.typing()
        self._draft.set_value(text)
        self._control.window.changed()

    def _search_history(self) -> None:
        options = [
            Option(
                one_line(text, 300), partial(self._replace_draft, text), hidden=text[:_SEARCHED_CHARACTERS]
            )
            for text in self._control.history.newest_first()
        ]
        self._control.pages.open(chooser(self._control, "history.title", lambda: options, filtered=True))

    def _last_reply(self, *, finished: bool) -> AssistantEntry | None:
        replies = (one for one in reversed(self._reading.document.entries) if isinstance(one, AssistantEntry))
        reply = next((one for one in replies if one.text.strip() and (one.message_id or not finished)), None)
        if reply is None:
            self._control.window.flash(self._words("copy.no_reply"))
        return reply

    def _copy(self) -> None:
        if reply := self._last_reply(finished=False):
            self._control.desk.copy(clean(reply.text))

    def _rate(self, arguments: str = "") -> None:
        verdict, _, note = arguments.partition(" ")
        good = one_of(verdict, ("good", "bad"), self._words) == "good" if verdict else None
        self._reading.leave_children()
        typed = f"/rate {arguments}" if arguments else ""
        if not self._control.can_write(typed):
            return
        if (reply := self._last_reply(finished=True)) is None:
            self._control.give_back(typed)
        elif good is None:
            self._reading.rate(reply)
        else:
            self._reading.give_rating(reply, good, note.strip())
