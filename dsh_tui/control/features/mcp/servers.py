"""The list of MCP servers: adding, testing, switching and removing them."""

import asyncio
import shlex
from collections.abc import Awaitable, Callable
from functools import partial

from msgspec.structs import replace

from dsh_tui.config.files import Explained
from dsh_tui.config.paths import home_relative
from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.external_editor import edit_file
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.machines.agent_tools import AgentTools
from dsh_tui.control.pages.chooser import Chooser, Option, open_loading
from dsh_tui.control.pages.page import Pages, Verb
from dsh_tui.control.pages.report import Line, ReportPage, Section
from dsh_tui.document.entries import Level
from dsh_tui.mcp.project import ProjectFiles, ProjectServers
from dsh_tui.mcp.servers import Server, ServerFile, check_name, server_in_line
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.values import McpServer
from dsh_tui.sanitize import one_line, reveal


class ServerList:
    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        tools: AgentTools,
        current: CurrentSession,
        pages: Pages,
        dialogs: Dialogs,
        outer: OuterTerminal,
    ) -> None:
        self._services = services
        self._words = services.words
        self._connection = connection
        self._tools = tools
        self._current = current
        self._pages = pages
        self._dialogs = dialogs
        self._outer = outer
        self._file = ServerFile(services.paths)
        self._projects = ProjectFiles(services.paths)

    async def offer_and_start(self, offered: set[str]) -> None:
        """`offered` has the contents that this window has asked about."""
        found = await asyncio.to_thread(self._projects.read, self._current.workspace)
        if (
            found
            and found.servers
            and not (found.is_accepted or found.is_declined or found.digest in offered)
        ):
            offered.add(found.digest)
            self._offer(found, late=True)
        for problem in (await asyncio.to_thread(self._file.read))[1].values():
            self._services.notify(self._words.explain(problem), Level.WARNING)
        await self._tools.start_servers(self._current.session.id)

    def show(self) -> None:
        page = Chooser(self._pages, "report.mcp", note="mcp.note")
        open_loading(page, self._options, self._services, self._connection, self._pages)

    async def _options(self, _: Api) -> list[Option]:
        await self._tools.start_servers(self._current.session.id)
        running = {server.name: server for server in await self._connection.backend.bridge.mcp_servers()}
        if self._current.machine:
            return [self._option(name, server.place, server, {}) for name, server in running.items()]
        own, problems = await asyncio.to_thread(self._file.read)
        options = [self._own(name, server, running.pop(name, None)) for name, server in own.items()]
        if found := await asyncio.to_thread(self._projects.read, self._current.workspace):
            problems |= found.problems
            verbs = {"toggle": Verb("verb.switch", partial(self._offer, found))}
            for name, server in found.servers.items():
                option = self._option(name, server.place, running.pop(name, None), verbs)
                waiting = Option(
                    name, partial(self._offer, found), server.place, self._words("rule.not_accepted")
                )
                options.append(option if found.is_accepted else waiting)
        options += [self._configured(server) for server in running.values() if server.entry]
        edit = partial(self._change, lambda: edit_file(self._services, self._outer, self._file.path))
        options += [
            Option(name or "✗", edit, self._words.explain(problem)) for name, problem in problems.items()
        ]
        options.append(Option(self._words("mcp.add"), self._ask_for_name, muted=True))
        return options

    def _option(self, name: str, place: str, state: McpServer | None, verbs: dict[str, Verb]) -> Option:
        words = self._words
        if (
            state
            and state.directories is not None
            and self._current.document.session.root not in state.directories
        ):
            state = replace(state, tools=(), failure=words("mcp.name_in_use"))
        said = words("mcp.disabled")
        if state and state.enabled and state.tools:
            said = f"✓ {words('mcp.tools', count=len(state.tools))}"
        elif state and state.enabled:
            said = f"✗ {words('tool.failed')}" if state.failure else words("mcp.no_tools")
        if state and not state.entry:
            test = partial(
                self._change, lambda: self._tools.start_servers(self._current.session.id, again=name)
            )
            verbs = verbs | {"refresh": Verb("mcp.test", test)}
        failure = self._services.secrets.mask(state.failure) if state and not state.tools else ""
        return Option(
            name,
            partial(self._describe, name, state, failure),
            failure or place,
            said,
            stays=True,
            verbs=verbs,
        )

    def _own(self, name: str, server: Server, state: McpServer | None) -> Option:
        def save(changed: Server | None) -> None:
            self._change(lambda: asyncio.to_thread(self._file.change, name, changed))

        remove = partial(
            self._dialogs.confirm, "mcp.remove", "removal.remove", partial(save, None), name, risky=True
        )
        verbs = {
            "toggle": Verb("verb.switch", partial(save, replace(server, enabled=not server.enabled))),
            "remove": Verb("verb.remove", remove),
        }
        place = f"{server.place} · {server.project}" if server.project else server.place
        return self._option(name, place, state, verbs)

    def _configured(self, server: McpServer) -> Option:
        async def switch() -> None:
            await self._connection.require().setup.switch_plugin(server.entry, is_on=not server.enabled)

        async def edit() -> None:
            await edit_file(
                self._services, self._outer, await self._connection.backend.bridge.configuration_file()
            )

        verbs = {
            "toggle": Verb("verb.switch", partial(self._change, switch)),
            "edit": Verb("rule.edit_file", partial(self._change, edit)),
        }
        return self._option(server.name, server.place, server, verbs)

    def _describe(self, name: str, state: McpServer | None, failure: str) -> None:
        async def sections() -> list[Section]:
            tools = [
                Line(tool.name, one_line(tool.description, 300)) for tool in (state.tools if state else ())
            ]
            return [Section(name, tools, failure)]

        self._pages.push(ReportPage(self._services, "report.mcp", sections))

    def _change(self, change: Callable[[], Awaitable[object]]) -> None:
        async def run() -> None:
            self._services.flash(self._words("mcp.working"))
            await change()
            if self._pages.last is page:
                self.show()
            else:
                await self._tools.start_servers(self._current.session.id)

        page = self._pages.last
        self._services.start(run())

    def _offer(self, found: ProjectServers, *, late: bool = False) -> None:
        def answer(accepts: bool) -> None:
            async def save() -> None:
                await asyncio.to_thread(self._projects.answer, found, accepts=accepts)
                await self._tools.start_servers(self._current.session.id)
                self._services.notify(self._words("mcp.accepted" if accepts else "mcp.declined"))

            self._services.start(save())

        def line(name: str, server: Server) -> str:
            named = [f"{key}={value}" for key, value in (server.env | server.headers).items()]
            return f"· {name}: {reveal(shlex.join([*named, server.command or server.url, *server.args]))}"

        lines = [line(name, server) for name, server in found.servers.items()]
        text = self._services.secrets.mask(
            "\n".join([self._words("mcp.offer_text", file=home_relative(found.file)), *lines])
        )
        choices = [
            self._dialogs.choice("mcp.offer", "mcp.leave_off", partial(answer, False)),
            self._dialogs.choice("mcp.offer", "mcp.start_them", partial(answer, True)),
        ]
        if late:
            self._dialogs.offer_in_passing("mcp.offer", choices, text)
        else:
            self._pages.close_all()
            self._dialogs.offer("mcp.offer", "mcp.offer", choices, text)

    def _ask_for_name(self, written: str = "", trouble: str = "") -> None:
        def submit(name: str) -> None:
            try:
                check_name(name)
            except Explained as error:
                self._ask_for_name(name, self._words.explain(error.problem))
            else:
                self._ask_for_server(name)

        self._dialogs.for_text(self._words("mcp.name"), TextReply("", submit), trouble, written)

    def _ask_for_server(self, name: str, written: str = "", trouble: str = "") -> None:
        async def add(line: str) -> None:
            try:
                await asyncio.to_thread(self._file.add, name, server_in_line(line))
            except Explained as error:
                self._ask_for_server(name, line, self._words.explain(error.problem))
            else:
                self.show()

        def submit(line: str) -> None:
            self._services.start(add(line))

        self._dialogs.for_text(
            name, TextReply("", submit), trouble or self._words("mcp.server_text"), written
        )
