"""Going back to an earlier session, which may be open on the background host."""

from functools import partial

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.attachment import AskBackground
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Hint
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.sessions.archiving import Archiving
from dsh_tui.control.features.sessions.listing import Listing
from dsh_tui.control.features.sessions.picker import SessionPicker
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.session.log import Access, SessionLog
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.control.session.targets import Existing, New
from dsh_tui.control.window.leaving import Leaving
from dsh_tui.control.window.strip import TabStrip
from dsh_tui.exits import Exit
from dsh_tui.runtime.values import SessionRow


class Resuming:
    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        current: CurrentSession,
        listing: Listing,
        sessions: SessionSet,
        pages: Pages,
        leaving: Leaving,
        strip: TabStrip,
        ask_background: AskBackground,
    ) -> None:
        self._services = services
        self._connection = connection
        self._listing = listing
        self._current = current
        self._sessions = sessions
        self._pages = pages
        self._leaving = leaving
        self._strip = strip
        self._ask_background = ask_background
        self._archiving = Archiving(services, connection, current, sessions)
        self._wants_tab = False
        current.wants_picking.subscribe(self.pick)
        current.opened.subscribe(self._opened)

    def actions(self) -> list[Action]:
        return [
            Action(
                "session.resume",
                self.pick,
                lambda: not isinstance(self._pages.top, SessionPicker),
                ("resume", "r", "sessions"),
                self.pick,
                waits_for_session=True,
            ),
            Action(
                "session.tree", partial(self.pick, is_tree=True), commands=("tree",), waits_for_session=True
            ),
            Action(
                "session.archive",
                self._archiving.archive_current,
                commands=("archive",),
                waits_for_session=True,
            ),
            self._pages.action(
                "picker.scope",
                SessionPicker,
                SessionPicker.toggle_scope,
                lambda picker: not picker.is_tree,
                Hint(30),
            ),
            self._pages.action(
                "picker.to_tab", SessionPicker, self._open_in_tab, lambda picker: picker.can_choose, Hint(35)
            ),
        ]

    def pick(self, query: str = "", *, is_tree: bool = False) -> None:
        current = self._current
        attachment = current.launch.attachment
        picker = SessionPicker(
            self._services,
            self._connection,
            self._listing,
            self._sessions,
            current.workspace,
            current.session.id,
            lambda session_id, is_wanted: self._archiving.set_archived(session_id, is_wanted=is_wanted),
            is_tree=is_tree,
            is_local=attachment is None or not (attachment.machine or attachment.is_foreign),
        )
        picker.chosen.subscribe(partial(self._open, picker))
        picker.closing.subscribe(self._start_one_if_none_is_open)
        picker.filter(query)
        picker.own(self._services.start(self._mark_background(picker)))
        self._pages.open(picker)

    def _open_in_tab(self, picker: SessionPicker) -> None:
        self._wants_tab = True
        try:
            picker.choose()
        finally:
            self._wants_tab = False

    def _open(self, picker: SessionPicker, row: SessionRow) -> None:
        if row.id in picker.in_background:
            self._pages.close()
            self._attach(row.id)
            return
        target = Existing(row.id, row.parent if row.subagent else "")
        if self._wants_tab and self._current.log:
            self._strip.open(target)
        else:
            self._current.switch(target)
        self._pages.close()

    def _attach(self, session_id: str) -> None:
        self._leaving.quit(how=Exit(attach=session_id))

    def _start_one_if_none_is_open(self) -> None:
        if self._current.log is None and not self._current.is_opening:
            self._current.switch(New())

    async def _mark_background(self, picker: SessionPicker) -> None:
        if status := await self._ask_background():
            doing = dict.fromkeys(status.running, "picker.in_background")
            doing |= dict.fromkeys(status.waiting, "picker.waits_in_background")
            picker.in_background = {key: doing.get(key, "") for key in status.open}
            self._services.changed()

    def _opened(self, log: SessionLog) -> None:
        if log.access is Access.HELD:
            self._services.start(self._offer_to_attach(log))

    async def _offer_to_attach(self, log: SessionLog) -> None:
        """For one that was opened by its id, and has turned out to be held."""
        status = await self._ask_background()
        if status and log.id in status.open and log is self._current.log:
            self._current.read_only_card.show(log, attach=partial(self._attach, log.id))
