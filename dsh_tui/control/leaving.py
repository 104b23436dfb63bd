"""Ending a window: asking first, keeping the words that were not sent, and letting DSH log what it has."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING

from dsh_tui.config.paths import home_relative
from dsh_tui.control.commands import parse_command
from dsh_tui.control.rescue import Rescue, Unread, Words
from dsh_tui.document.entries import Level, UserEntry
from dsh_tui.exits import Exit
from dsh_tui.foreign import one_line
from dsh_tui.projection.session import waiting_in
from dsh_tui.runtime.errors import DshError

if TYPE_CHECKING:
    from dsh_tui.control.controller import Controller

_FINISH_SECONDS = 2.0


class Leaving:
    def __init__(self, control: "Controller") -> None:
        self._control = control
        self.unsaved: dict[str, Callable[[], str]] = {}
        """The files that were edited and not saved, with their texts."""
        self.rescue = Rescue(control.window, control.setup.paths.state / "drafts", self._in_the_making)
        self._queued: list[Unread] = []
        self._rescued: list[Unread] = []
        """What a killed window had queued, until its session is opened here."""

    async def recover(self) -> None:
        control = self._control
        await control.history.load()
        left = await self.rescue.recover()
        for text in (*(one.text for one in left.queued), *left.texts):
            control.history.add(text)
        for path in left.damaged:
            control.window.notify(control.words("composer.damaged", path=home_relative(path)), Level.WARNING)
        if left.queued or any(left.texts):
            control.window.notify(control.words("composer.rescued"))
        self._rescued = left.queued
        self.return_queued()

    def return_queued(self) -> None:
        """Put what a killed window had queued in the open session into the composer."""
        control, document = self._control, self._control.document
        ours = [one for one in self._rescued if one.session_id == document.session.id]
        if not ours:
            return
        self._rescued = [one for one in self._rescued if one not in ours]
        read = {entry.request_id for entry in document.entries if isinstance(entry, UserEntry)}
        # If DSH was killed too, it still had them, and they are back already.
        back = f"\n\n{control.fields.draft.value}\n\n"
        texts = [one.text for one in ours if one.request_id not in read and f"\n\n{one.text}\n\n" not in back]
        if texts:
            control.give_back("\n\n".join(texts))
            control.window.notify(control.words("composer.queue_rescued", count=len(texts)))

    def note_queue(self) -> None:
        if (queued := self._control.outbox.in_inbox()) != self._queued:
            self._queued = queued
            self.rescue.save_now()

    def quit(self, *, sure: bool = False, how: Exit = Exit()) -> None:
        """Someone who is `sure` knows about the open session, but may have forgotten the others."""
        control = self._control
        others = [control.parked.title_of(key) for key in (*control.parked.busy, *control.parked.waiting)]
        is_running = control.is_working
        own = [control.document.session.title or control.words("session.untitled")] if is_running else []
        agents = (
            [f"· {title}" for title in (*own, *others)]
            if (others or not sure) and not control.is_attached
            else []
        )
        ending = [one for one in control.tabs.terminals.live if not one.recipe.persist]
        running = [f"· {one_line(one.title, 70)}" for one in ending if one.is_busy]
        terminals = (
            [control.words("tabs.would_end", count=len(ending)), *running] if running or ending[1:] else []
        )
        terminals += [control.words("browser.would_stop")] * bool(control.remotes.copies.waiting)
        self._put_documents_away()
        if self.unsaved and not (agents or terminals):
            control.ask.confirm(
                "confirm.quit_unsaved",
                "setup.quit",
                lambda: control.window.leave(how),
                "\n".join(self.unsaved),
                risky=True,
            )
        elif agents or terminals:
            terminals += [control.words("instructions.would_lose", name=name) for name in self.unsaved]
            control.pages.close_all()
            question = "confirm.quit" if agents else "confirm.quit_tabs"
            control.ask.confirm(
                question,
                "confirm.quit_yes" if agents else "setup.quit",
                lambda: control.window.leave(how),
                "\n".join(agents + terminals),
            )
        else:
            control.window.leave(how)

    def wind_down(self) -> list[str]:
        """Save the words that never reached the agent to the history, and return them."""
        control = self._control
        self._put_documents_away()
        unsent = self._unsent(all_unread=not control.is_attached)
        self.rescue.close()
        control.history.stop_browsing()
        for text in unsent:
            control.history.add(text)
        control.deck.discard()
        return unsent

    async def finish(self) -> list[str]:
        """Before DSH is ended: an interrupted reply is logged, and one that is cut off is not.
        Returns the messages that were still queued in the other sessions."""
        control = self._control
        await control.preferences.saved()
        if control.is_attached:
            return []
        others, queued = {*control.parked.busy, *control.parked.waiting}, []
        is_running = control.is_working
        running = others | {control.document.session.id} if is_running else others
        if (api := control.link.api) is not None:
            with contextlib.suppress(DshError, TimeoutError):
                async with asyncio.timeout(_FINISH_SECONDS):
                    await asyncio.gather(*map(api.stop, running))
                    for state in filter(None, await asyncio.gather(*map(api.state, others))):
                        queued += [one.text for one in waiting_in(state.values)]
                    await control.parked.until_idle(running)
        return queued

    def _unsent(self, *, all_unread: bool) -> list[str]:
        control, fields = self._control, self._control.fields
        draft = "" if control.onboarding.wants(fields.draft.value) else fields.draft.value
        answer = "" if control.deck.is_writing_secret else fields.answer.value
        files = [text() for text in self.unsaved.values()]
        return [
            text
            for text in (*files, *control.outbox.texts(all_unread=all_unread), answer, draft)
            if text.strip()
        ]

    def _in_the_making(self) -> Words:
        control = self._control
        texts = [text for text in self._unsent(all_unread=False) if self._is_worth_keeping(text)]
        if self._is_editing():
            texts.insert(0, control.fields.document.value)
        if control.is_attached:
            return Words(texts)
        return Words(texts, [*control.parked.in_inbox(), *control.outbox.in_inbox()])

    def _is_worth_keeping(self, text: str) -> bool:
        """A command's bare name is not, and what follows /login is likely to be a key."""
        if (command := parse_command(text)) is None:
            return text != "/"
        name, arguments = command
        return bool(arguments) and name not in self._control.actions["providers.list"].commands

    def _put_documents_away(self) -> None:
        if self._is_editing():
            self._control.pages.close_all()

    def _is_editing(self) -> bool:
        return any(page.is_a_document for page in self._control.pages.down_from_last())
