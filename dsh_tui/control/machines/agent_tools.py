"""The agent's tools and their policy: this window's own, or those of the host that it is attached to."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from dsh_tui.control.connection.attached_tools import intent_there
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.services import Services, import_in_background
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.session.live import LiveSession
from dsh_tui.document.document import Session
from dsh_tui.document.entries import Level
from dsh_tui.runtime.errors import Disconnected, DshError

if TYPE_CHECKING:
    from dsh_tui.mcp.starting import McpServers
    from dsh_tui.rules.requests import Listing, Request
    from dsh_tui.rules.store import RuleStore, SessionRules
    from dsh_tui.tools.host_access import HostAccess
    from dsh_tui.tools.policy import Policy
    from dsh_tui.tools.toolbox import Intent, Toolbox, ToolSet

LoadTools: TypeAlias = Callable[["HostAccess"], Awaitable["ToolSet"]]
_MOST_MISTAKES = 5


class AgentTools:
    """Features add theirs, which are loaded at the first connection. An attached window offers none."""

    def __init__(
        self, services: Services, connection: DshConnection, remotes: Remotes, *, is_attached: bool
    ) -> None:
        self._services = services
        self._connection = connection
        self._remotes = remotes
        self._is_attached = is_attached
        self._loading = asyncio.Lock()
        self._loaders: list[LoadTools] = []
        self._toolbox: Toolbox | None = None
        self._policy: Policy | None = None
        self._rules: RuleStore | None = None
        self._told = ""
        self._offered_for: object = None
        remotes.listed.subscribe(lambda: services.start(self._follow_listing()))

    def add(self, load: LoadTools) -> None:
        self._loaders.append(load)

    async def load(self) -> None:
        """While DSH starts."""
        if not self._is_attached:
            await self._own_policy()

    async def offer(self) -> None:
        """On each connection, as it may be to a new DSH."""
        if self._is_attached:
            return
        await self._own_policy()
        self._told = ""
        self._offered_for = None
        self.update_context()
        await self._refresh()

    async def before_prompt(self, session_id: str) -> None:
        """The person may have added a host for it. A host looks for such changes when a session is held."""
        if self._is_attached:
            await self._connection.hold(session_id)
        else:
            await self._refresh()
            await self.start_servers(session_id)

    async def mcp(self) -> "McpServers":
        await import_in_background("dsh_tui.mcp.starting")
        from dsh_tui.mcp.starting import McpServers

        services = self._services
        return McpServers(services.paths, services.environment, services.secrets, services.words)

    async def start_servers(self, session_id: str, *, again: str = "") -> None:
        """Those for MCP. One can be started `again`, to test it. Raises DshError."""
        if self._is_attached:
            await self._connection.hold(session_id)
        else:
            await (await self.mcp()).start(self._connection.backend.bridge, again=again)

    def update_context(self) -> None:
        """Call when what the model is told before each step may have changed."""
        if self._toolbox is not None and (context := self._toolbox.context()) != self._told:
            # The next connection tells it.
            with contextlib.suppress(Disconnected):
                self._connection.backend.bridge.set_context(context)
                self._told = context

    async def intent_of(self, session_id: str, call_id: str) -> "Intent | None":
        if self._is_attached:
            return await intent_there(self._connection, session_id, call_id)
        return self._policy.intent_of(session_id, call_id) if self._policy else None

    async def about_rules(self, request: "Request") -> Any:
        """The answer is of the type that the request `gives`. Raises Explained or DshError."""
        if self._is_attached:
            return await self._connection.backend.bridge.ask_host("rules", request)
        return await (await self._own_policy()).answer(request)

    async def remember(self, session: LiveSession, prefixes: str, source: str) -> None:
        from dsh_tui.rules.judging import Source
        from dsh_tui.rules.requests import Remember

        await self.about_rules(Remember(session.root, session.id, prefixes, Source(source)))

    async def name_mistakes(self, session: Session) -> "Listing | None":
        """Those in the rules files that hold for it."""
        from dsh_tui.rules.requests import ListRules

        with contextlib.suppress(DshError):
            listing: Listing = await self.about_rules(ListRules(session.root, session.id))
            if listing.mistakes:
                text = "\n".join(
                    [*listing.mistakes[:_MOST_MISTAKES], self._services.words("rule.allows_nothing")]
                )
                self._services.notify(text, Level.ERROR)
            return listing
        return None

    def session_rules(self) -> "SessionRules":
        return self._rules.of_sessions() if self._rules else {}

    async def _own_policy(self) -> "Policy":
        async with self._loading:
            if self._policy is None:
                self._toolbox = await self._load()
                await import_in_background("dsh_tui.tools.policy")
                from dsh_tui.rules.store import RuleStore
                from dsh_tui.tools.policy import Policy

                self._rules = RuleStore(self._services.paths, self._services.words)
                self._policy = Policy(self._rules, self._toolbox, self._services.words, lambda _: True)
        return self._policy

    async def _load(self) -> "Toolbox":
        await self._remotes.load()
        await import_in_background("dsh_tui.tools.host_access")
        from dsh_tui.tools.host_access import HostAccess
        from dsh_tui.tools.toolbox import Toolbox

        access = HostAccess(self._remotes.machines, self._remotes.asker)
        sets = [await load(access) for load in self._loaders]
        return await asyncio.to_thread(Toolbox, sets, self._services.words, self._services.secrets.mask)

    async def _refresh(self) -> None:
        await self._remotes.machines.refresh()
        await self._hand_over()

    async def _follow_listing(self) -> None:
        with contextlib.suppress(Disconnected):
            await self._hand_over()

    async def _hand_over(self) -> None:
        machines = self._remotes.machines
        if self._toolbox and self._policy and (listing := machines.listing) != self._offered_for:
            bridge = self._connection.backend.bridge
            await bridge.withhold(machines.secret_variables)
            await bridge.set_tools(self._toolbox.describe(), self._policy.serve)
            self._offered_for = listing
