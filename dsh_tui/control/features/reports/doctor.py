"""Whether all is in order: the runtime, a key, the sandbox, the terminal and our files."""

import contextlib
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dsh_tui import __version__
from dsh_tui.config.catalog import Catalog
from dsh_tui.config.paths import Paths, home_relative
from dsh_tui.control.core.clipboard import clipboard_tools
from dsh_tui.control.core.external_editor import can_run, editor_of
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.pages.report import Health, Line, Section
from dsh_tui.programs import output_of
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.backend import DshBackend
from dsh_tui.runtime.errors import DshError, Unavailable
from dsh_tui.runtime.launch import TESTED_VERSION, dsh_home

_TMUX_SECONDS = 2.0
_TMUX_OPTIONS = {"extended-keys": "doctor.extended_keys", "focus-events": "doctor.focus_events"}


@dataclass(frozen=True, slots=True)
class Check:
    id: str
    """Its label is the message `check.<id>`."""
    health: Health
    text: str


def as_sections(checks: list[Check], words: Catalog) -> list[Section]:
    return [Section("", [Line(words(f"check.{one.id}"), one.text, one.health) for one in checks])]


def _either(check: str, good: object, text: str, otherwise: str, health: Health = Health.WARNING) -> Check:
    return Check(check, Health.OK, text) if good else Check(check, health, otherwise)


@dataclass(frozen=True, slots=True)
class Doctor:
    words: Catalog
    host: DshBackend
    environment: Mapping[str, str]
    paths: Paths
    preferences: Preferences
    workspace: Path

    async def examine(self, api: Api | DshError) -> list[Check]:
        """Given an error, it is why DSH is not there."""
        ours = Check("program", Health.OK, f"{__version__}, Python {sys.version.split()[0]}")
        runtime = (
            [Check("runtime", Health.FAILED, str(api))]
            if isinstance(api, DshError)
            else await self._runtime(api)
        )
        return [ours, *runtime, *await self._terminal(), *self._files()]

    async def _runtime(self, api: Api) -> list[Check]:
        words = self.words
        models = await api.models()
        version = await self.host.untested_version()
        default = models.default
        name = f"{default.provider}/{default.model}"
        providers = ", ".join(group.id for group in models.groups)
        sandbox = []
        with contextlib.suppress(Unavailable):
            works = await self.host.bridge.sandbox_usable(str(self.workspace))
            sandbox = [
                _either("sandbox", works, words("doctor.works"), words("host.no_sandbox"), Health.FAILED)
            ]
        return [
            _either(
                "runtime",
                not version,
                TESTED_VERSION,
                words("host.untested", version=version, tested=TESTED_VERSION),
            ),
            _either(
                "key", providers, words("doctor.keys", names=providers), words("doctor.no_key"), Health.FAILED
            ),
            _either("model", name in models.names(), name, words("doctor.no_model", name=name)),
            *sandbox,
        ]

    async def _terminal(self) -> list[Check]:
        words = self.words
        get = self.environment.get
        name = " ".join(filter(None, (get("TERM"), get("TERM_PROGRAM"))))
        true_colour = get("COLORTERM", "").lower() in ("truecolor", "24bit")
        locale = get("LC_ALL") or get("LC_CTYPE") or get("LANG") or "C"
        editor = editor_of(self.environment)
        tools = [command[0] for command in clipboard_tools(self.environment)]
        checks = [
            _either("terminal", get("TERM", "dumb") != "dumb", name, words("doctor.no_terminal")),
            _either(
                "colour",
                true_colour or get("NO_COLOR"),
                "NO_COLOR" if get("NO_COLOR") else words("doctor.true_colour"),
                words("doctor.few_colours"),
            ),
            _either(
                "unicode",
                "utf8" in locale.lower().replace("-", ""),
                locale,
                words("doctor.not_utf8", locale=locale),
            ),
            _either("clipboard", tools, ", ".join(tools), words("doctor.no_clipboard")),
            _either(
                "editor",
                await can_run(editor, self.environment),
                editor,
                words("external.none"),
            ),
        ]
        for option, advice in _TMUX_OPTIONS.items() if get("TMUX") else ():
            value = await output_of(
                ["tmux", "show-options", "-sv", option], _TMUX_SECONDS, environment=self.environment
            )
            checks.append(
                _either("tmux", (value or b"").strip() in (b"on", b"always"), option, words(advice))
            )
        return checks

    def _files(self) -> list[Check]:
        places = {
            "settings": self.paths.settings,
            "history": self.paths.history,
            "log": self.paths.log,
            "dsh_home": dsh_home(self.environment),
        }
        checks = []
        for check, path in places.items():
            existing = next(place for place in (path, *path.parents) if os.path.lexists(place))
            writable = os.access(existing, os.W_OK) and (existing == path or existing.is_dir())
            shown = home_relative(path)
            checks.append(_either(check, writable, shown, self.words("doctor.not_writable", path=shown)))
        if problems := [
            Check("settings", Health.WARNING, self.words.explain(one)) for one in self.preferences.problems
        ]:
            if checks[0].health is Health.OK:
                del checks[0]
            checks[:0] = problems
        return checks
