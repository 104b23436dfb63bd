"""The page that lists the live sessions."""

from collections.abc import Callable, Mapping
from functools import partial

from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.agents.roster import Agent, Roster
from dsh_tui.control.pages.page import Page, Pages, Verb
from dsh_tui.control.window.strip import TabState
from dsh_tui.sanitize import one_line


class AgentsPage(Page):
    kind = "agents"

    def __init__(
        self,
        services: Services,
        roster: Roster,
        pages: Pages,
        dialogs: Dialogs,
        remember: Callable[[str], None],
    ) -> None:
        super().__init__()
        self._services = services
        self._roster = roster
        self._pages = pages
        self._dialogs = dialogs
        self._remember = remember
        self._cursor = ListCursor[Agent](key=lambda agent: agent.id or agent.number)
        self.own(services.start(roster.watch()))

    @property
    def cursor(self) -> ListCursor[Agent]:
        return self._cursor

    @property
    def verbs(self) -> Mapping[str, Verb]:
        if (agent := self.cursor.item) is None or not agent.id:
            return {}
        verbs = {"add": Verb("verb.send_line", partial(self._write, agent))}
        if agent.state in (TabState.WORKING, TabState.WAITING):
            verbs["stop"] = Verb("verb.stop_agent", lambda: self._services.start(self._stop(agent)))
        return verbs

    def update(self) -> None:
        self.cursor.follow(self._roster.agents)

    def choose(self) -> None:
        if agent := self.cursor.item:
            self._pages.close()
            self._roster.open(agent)

    def _write(self, agent: Agent) -> None:
        def send(text: str) -> None:
            self._remember(text)
            self._services.start(self._roster.send(agent, text))

        title = self._services.words("agents.send_to", title=one_line(agent.title, 50))
        self._dialogs.for_text(title, TextReply("", send))

    async def _stop(self, agent: Agent) -> None:
        unsent = await self._roster.stop(agent)
        for text in unsent:
            self._remember(text)
        self._services.flash(self._services.words("agents.queue_kept" if unsent else "agents.stopped"))
