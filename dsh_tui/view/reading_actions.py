"""The actions for reading: scrolling, walking the entries, acting on one, and the pages."""

from collections.abc import Callable
from functools import partial

from dsh_tui.control.actions import Action
from dsh_tui.control.chooser import Chooser, Option
from dsh_tui.control.controller import Controller
from dsh_tui.control.keyboard import Keyboard
from dsh_tui.control.raw_log import RawLog
from dsh_tui.control.reading import Reading
from dsh_tui.document.entries import AssistantEntry, Attachment, Entry, ToolEntry, UserEntry
from dsh_tui.foreign import clean, one_line
from dsh_tui.projection.card_model import Offer
from dsh_tui.projection.cards import card_for
from dsh_tui.projection.search import text_of
from dsh_tui.view.entries import can_expand
from dsh_tui.view.look import Look
from dsh_tui.view.markdown.blocks import code_blocks
from dsh_tui.view.pages.changes import open_changes
from dsh_tui.view.pages.image import Picture
from dsh_tui.view.pages.jobs import JobList
from dsh_tui.view.pages.log import Context, Trajectory
from dsh_tui.view.pages.search import Search
from dsh_tui.view.reader import Reader
from dsh_tui.view.tool_cards import OFFER_BLOCK


def _images(entry: Entry) -> list[Attachment]:
    attached = (
        entry.images
        if isinstance(entry, ToolEntry)
        else entry.attachments
        if isinstance(entry, UserEntry)
        else ()
    )
    return [one for one in attached if one.image_id]


def _can_open(entry: Entry) -> bool:
    return bool(_images(entry) or (isinstance(entry, ToolEntry) and entry.children))


def offer_of(entry: Entry) -> Offer | None:
    return card_for(entry).offer if isinstance(entry, ToolEntry) and entry.name.startswith("orca_") else None


class ReadingActions:
    def __init__(
        self,
        control: Controller,
        keyboard: Keyboard,
        reading: Reading,
        look: Look,
        reader: Callable[[], Reader],
    ) -> None:
        self._control, self._keyboard, self._reading, self._look = control, keyboard, reading, look
        self._reader, self._copy = reader, control.desk.copy
        self._pages = control.pages
        self.show_job: Callable[[str], None] = lambda _: None

    def all(self) -> list[Action]:
        return [*self._moving(), *self._on_entries(), *self._on_pages()]

    def activate(self, entry: Entry, block: int) -> None:
        """What a click on an entry does."""
        if block == OFFER_BLOCK and offer_of(entry) and self._reader().feed.is_expanded(entry):
            self._take_offer(entry)
        elif _can_open(entry) and not isinstance(entry, UserEntry):
            self._open(entry)
        else:
            self._reader().toggle(entry)

    def _take_offer(self, entry: Entry) -> None:
        if (offer := offer_of(entry)) and offer.copies:
            self._copy(one_line(self._look.words(offer.copies.key, **offer.copies.values)))
        elif offer:
            self.show_job(offer.job_id)

    def _walked(self) -> Entry | None:
        return None if self._pages.top or self._keyboard.card_has_keys else self._reader().walked

    def _moving(self) -> list[Action]:
        reader, reading = self._reader, self._reading

        def can_walk() -> bool:
            return self._keyboard.in_composer and not self._pages.top and len(reader().document.entries) > 0

        def expand(kind: type[ToolEntry | AssistantEntry]) -> None:
            reader().toggle_all(kind)
            if self._control.preferences.is_regular:
                self._control.window.flash(self._look.words("regular.from_now_on"))

        def in_child() -> bool:
            return bool(reading.trail) and not self._keyboard.card_has_keys

        return [
            Action("entries.previous", lambda: reader().walk(-1), can_walk),
            Action("entries.up", lambda: reader().walk(-1), self._walked),
            Action("entries.next", lambda: reader().walk(1), self._walked),
            Action("entries.leave", lambda: reader().stop_walking(), self._walked),
            Action("subagent.leave", reading.leave_child, in_child),
            Action("transcript.page_up", lambda: reader().page(-1)),
            Action("transcript.page_down", lambda: reader().page(1)),
            Action("transcript.start", lambda: reader().to_start()),
            Action("transcript.end", lambda: reader().to_end()),
            Action("transcript.expand_tools", lambda: expand(ToolEntry)),
            Action("transcript.expand_thinking", lambda: expand(AssistantEntry)),
            Action("transcript.fold", lambda: reader().toggle_fold(), lambda: self._keyboard.in_composer),
        ]

    def _on_entries(self) -> list[Action]:
        def action(action_id: str, run: Callable[[Entry], None], suits: Callable[[Entry], object]) -> Action:
            def on_walked(function: Callable[[Entry], object]) -> object:
                return (entry := self._walked()) is not None and function(entry)

            return Action(action_id, partial(on_walked, run), partial(on_walked, suits))

        def has_code(entry: Entry) -> bool:
            return isinstance(entry, AssistantEntry | UserEntry) and (
                "```" in entry.text or "~~~" in entry.text
            )

        reading = self._reading
        return [
            action("entry.open", self._open, _can_open),
            action("entry.toggle", lambda entry: self._reader().toggle(entry), can_expand),
            action("entry.copy", lambda entry: self._copy(clean(text_of(entry))), lambda _: True),
            action("entry.copy_code", self._copy_code, has_code),
            action(
                "entry.copy_rollback", self._take_offer, lambda entry: (one := offer_of(entry)) and one.copies
            ),
            action("entry.show_job", self._take_offer, lambda entry: (one := offer_of(entry)) and one.job_id),
            action("entry.fork", reading.fork_from, reading.can_fork),
            action("entry.rate", reading.rate, reading.can_rate),
        ]

    def _on_pages(self) -> list[Action]:
        control, look, pages = self._control, self._look, self._pages

        def search() -> None:
            pages.open(Search(look, self._reader(), self._reading.load_older))

        def with_log(show: Callable[[RawLog], Trajectory | Context]) -> None:
            if (shown := self._reading.conversation) and control.link.api:
                pages.open(show(RawLog(control.window, control.link.api, shown)))
            else:
                control.window.flash(look.words("error.not_connected"))

        def jump(action_id: str, step: int, *, errors: bool) -> Action:
            def run() -> None:
                if isinstance(pages.top, Trajectory):
                    pages.top.jump(step, errors=errors)

            return Action(action_id, run, lambda: isinstance(pages.top, Trajectory))

        def running_job() -> JobList | None:
            return (
                page
                if isinstance(page := pages.top, JobList) and page.item and page.item.is_running
                else None
            )

        def kill() -> None:
            if page := running_job():
                page.kill()

        trajectory = partial(with_log, lambda log: Trajectory(look, pages, log))
        context = partial(with_log, lambda log: Context(look, pages, log, self._reading.document.session))
        return [
            Action("transcript.search", search, lambda: not isinstance(pages.top, Search), ("search",)),
            Action("show.trajectory", trajectory, commands=("trajectory", "trace")),
            Action("show.context", context, commands=("context",)),
            Action("show.diff", lambda: open_changes(control, look), commands=("diff",)),
            Action("show.jobs", lambda: pages.open(JobList(look, control)), commands=("jobs",)),
            Action("job.kill", kill, running_job),
            jump("trajectory.previous_error", -1, errors=True),
            jump("trajectory.next_error", 1, errors=True),
            jump("trajectory.previous_turn", -1, errors=False),
            jump("trajectory.next_turn", 1, errors=False),
        ]

    def _offer(self, title: str, choices: list[Option]) -> None:
        """Do the only thing, or let the person pick one of several."""

        if len(choices) == 1:
            choices[0].then()
        elif choices:
            self._pages.open(Chooser(self._pages, title, lambda: choices))

    def _open(self, entry: Entry) -> None:
        def show(image: Attachment) -> None:
            self._pages.open(
                Picture(self._look, self._control.window, self._reading, image, self._control.desk)
            )

        children = entry.children if isinstance(entry, ToolEntry) else ()
        choices = [Option(one.name, partial(show, one)) for one in _images(entry)]
        choices += [Option(child.label, partial(self._reading.enter, child)) for child in children]
        self._offer("page.open_which", choices)

    def _copy_code(self, entry: Entry) -> None:
        blocks = code_blocks(clean(text_of(entry)))
        self._offer(
            "page.copy_which",
            [
                Option(text.strip().partition("\n")[0], partial(self._copy, text), aside=language)
                for language, text in blocks
            ],
        )
