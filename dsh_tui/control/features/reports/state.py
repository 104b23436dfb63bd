"""What is set up: this session's state, and the doctor's findings."""

from dsh_tui import __version__
from dsh_tui.config.paths import home_relative
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.connection.models import ModelList
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.report import Line, Section
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.runtime.errors import Disconnected
from dsh_tui.runtime.launch import TESTED_VERSION


class StateReports:
    def __init__(
        self,
        services: Services,
        preferences: Preferences,
        connection: DshConnection,
        current: CurrentSession,
        sessions: SessionSet,
        models: ModelList,
    ) -> None:
        self._services = services
        self._preferences = preferences
        self._connection = connection
        self._current = current
        self._sessions = sessions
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
