"""What is set up: this session, its commands, skills and plugins, and the MCP servers."""

from dsh_tui import __version__
from dsh_tui.config.paths import home_relative
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.connection.models import ModelList
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services
from dsh_tui.control.input.commands import Commands
from dsh_tui.control.pages.report import Health, Line, Section
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.runtime.errors import Disconnected
from dsh_tui.runtime.launch import TESTED_VERSION
from dsh_tui.runtime.setup import Plugin
from dsh_tui.runtime.values import McpServer
from dsh_tui.sanitize import one_line

_OURS = "@deepseek-ai/"
_EXAMPLE_SERVER = """\
- insert:
    - id: mcp-example
      name: '@deepseek-ai/dsh-mcp-client'
      config:
        serverName: example
        transport: stdio
        command: example-server
        args: []"""


class StateReports:
    def __init__(
        self,
        services: Services,
        preferences: Preferences,
        connection: DshConnection,
        current: CurrentSession,
        sessions: SessionSet,
        commands: Commands,
        models: ModelList,
    ) -> None:
        self._services = services
        self._preferences = preferences
        self._connection = connection
        self._current = current
        self._sessions = sessions
        self._commands = commands
        self._models = models
        self._words = services.words

    async def status(self) -> list[Section]:
        words = self._words
        session = self._current.document.session
        model = self._models.choice_for(self._current.document.session)
        settings = self._preferences.settings
        usage = session.statistics.usage
        context = words(
            "context_page.used", used=f"{session.context_used:,}", window=f"{session.context_window:,}"
        )
        facts = {
            "fact.title": session.title,
            "fact.id": session.id,
            "fact.parent": session.parent,
            "fact.directory": home_relative(self._current.directory),
            "fact.branch": self._current.session.branch,
            "fact.model": f"{model.provider}/{model.model}" if model else "",
            "effort.title": model.reasoning_effort if model else "",
            "permission.title": f"{session.permission} · {words('header.plan')}"
            if session.planning
            else session.permission,
            "mode.title": session.mode,
            "context_page.title": context if session.context_window else "",
            "fact.turns": str(session.statistics.turns),
            "fact.tokens": words(
                "fact.usage",
                read=usage.input + usage.cache_write,
                cached=usage.cache_read,
                written=usage.output,
            ),
        }
        others = [
            Line(words(state), other.title)
            for state, parked in (
                ("picker.waiting", self._sessions.parked_waiting),
                ("picker.busy", self._sessions.parked_busy),
            )
            for other in parked
        ]
        program = [
            Line("dsh-tui", __version__),
            Line("DSH", await self._connection.backend.untested_version() or TESTED_VERSION),
            Line(words("setting.keymap"), settings.keymap),
            Line(words("setting.theme"), settings.theme),
        ]
        return [
            Section(
                words("fact.session"), [Line(words(label), text) for label, text in facts.items() if text]
            ),
            *([Section(words("fact.others"), others)] if others else []),
            Section(words("fact.program"), program),
        ]

    async def plugins(self) -> list[Section]:
        words = self._words
        api = await self._connection.connected()

        def line(plugin: Plugin) -> Line:
            about = plugin.meta.description
            text = about if isinstance(about, str) else about.get(words.language) or about.get("en", "")
            health = {"failed": Health.FAILED, "active": Health.OK}.get(
                plugin.fiber_phase or "", Health.WARNING
            )
            return Line(
                plugin.module_name.removeprefix(f"{_OURS}dsh-").rpartition(
                    "/" if "://" in plugin.module_name else _OURS
                )[2],
                text,
                health,
            )

        enabled = {
            one.module_name: one
            for one in await api.setup.plugins(self._current.document.session.mode)
            if one.enabled is True
        }
        # What failed, and what the person added, says more than DSH's own many parts.
        ordered = sorted(
            enabled.values(),
            key=lambda one: (
                one.fiber_phase != "failed",
                one.module_name.startswith((_OURS, "cordis:")),
                one.module_name,
            ),
        )
        commands = self._commands.all()
        return [
            Section(
                words("plugins.skills"),
                [Line(f"/{one.name}", one_line(one.description)) for one in commands if one.is_skill],
            ),
            Section(
                words("plugins.commands"),
                [Line(f"/{one.name}", one_line(one.description)) for one in commands if not one.is_skill],
            ),
            Section(words("plugins.plugins"), list(map(line, ordered))),
        ]

    async def mcp_servers(self) -> list[Section]:
        await self._connection.connected()
        words = self._words
        bridge = self._connection.backend.bridge
        lines = []
        for server in await bridge.mcp_servers():
            health, text = self._state_of(server)
            state = Line(server.name, f"{text} · {server.place}", health)
            lines += [
                state,
                *(Line(f"└ {tool.name}", one_line(tool.description, 300)) for tool in server.tools),
            ]
        how = words("mcp.how", path=home_relative(await bridge.configuration_file()))
        return [
            Section("", lines, "" if lines else words("mcp.none")),
            Section(words("mcp.add"), note=f"{how}\n\n{_EXAMPLE_SERVER}"),
        ]

    async def doctor(self) -> list[Section]:
        from dsh_tui.control.features.reports.doctor import Doctor, as_sections

        services = self._services
        connection = self._connection
        doctor = Doctor(
            self._words,
            connection.backend,
            services.environment,
            services.paths,
            self._preferences,
            self._current.directory,
        )
        api = Disconnected(connection.trouble) if connection.trouble else await connection.connected()
        return as_sections(await doctor.examine(api), self._words)

    def _state_of(self, server: McpServer) -> tuple[Health | None, str]:
        if not server.enabled:
            return None, self._words("mcp.disabled")
        if server.tools:
            return Health.OK, self._words("mcp.tools", count=len(server.tools))
        if server.failure:
            return Health.FAILED, self._services.secrets.mask(server.failure)
        return Health.WARNING, self._words("mcp.no_tools")
