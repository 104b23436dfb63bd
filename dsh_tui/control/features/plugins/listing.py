"""The list of skills, commands and plugins, and the picker of a plugin's choice."""

from functools import partial

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.services import Services
from dsh_tui.control.input.commands import Command, Commands
from dsh_tui.control.pages.chooser import Chooser, Option, do_or_choose, open_loading
from dsh_tui.control.pages.page import Pages
from dsh_tui.document.document import PluginChoice
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.setup import Plugin
from dsh_tui.sanitize import one_line

_OURS = "@deepseek-ai/"


class PluginList:
    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        current: CurrentSession,
        commands: Commands,
        draft: Draft,
        pages: Pages,
        dialogs: Dialogs,
    ) -> None:
        self._services = services
        self._words = services.words
        self._connection = connection
        self._current = current
        self._commands = commands
        self._draft = draft
        self._pages = pages
        self._dialogs = dialogs

    def show(self) -> None:
        page = Chooser(self._pages, "report.plugins", filtered=True)
        open_loading(page, self._options, self._services, self._connection, self._pages)

    def pick_any(self) -> None:
        choices = self._current.document.session.choices
        do_or_choose(
            self._pages,
            "plugins.choice",
            [Option(one.name, partial(self.pick, one), one.value) for one in choices],
        )

    def pick(self, choice: PluginChoice) -> None:
        options = [
            Option(
                label,
                partial(self._commands.send, f"/{choice.name} {value}", typed=False),
                current=value == choice.value,
            )
            for value, label in choice.options
        ]
        self._pages.open(Chooser(self._pages, "plugins.choice", lambda: options, values=True))

    async def _options(self, api: Api) -> list[Option]:
        switchable = await api.setup.switchable_plugins()
        listed = {
            one.entry_id or one.module_name: one
            for one in await api.setup.plugins(self._current.document.session.mode)
        }
        plugins = [one for one in listed.values() if one.enabled is True or one.entry_id in switchable]
        # What failed, and what the person added, says more than DSH's own many parts.
        added = [
            one
            for one in plugins
            if one.fiber_phase == "failed" or not one.module_name.startswith((_OURS, "cordis:"))
        ]
        own = sorted((one for one in plugins if one not in added), key=lambda one: one.module_name)
        commands = sorted(
            self._commands.all(),
            key=lambda one: (not one.is_skill, self._commands.action_in(f"/{one.name}") is not None),
        )
        skills = sum(one.is_skill for one in commands)
        return [
            *map(self._command, commands[:skills]),
            *(self._plugin(one, switchable) for one in added),
            *map(self._command, commands[skills:]),
            *(self._plugin(one, switchable) for one in own),
        ]

    def _command(self, command: Command) -> Option:
        def use() -> None:
            if action := self._commands.action_in(line):
                self._services.attempt(action.run)
            elif command.is_skill or (command.usage and command.name in self._commands.custom.known):
                self._draft.field.set_value(f"{line} {self._draft.field.value}")
            else:
                self._commands.send(line)

        line = f"/{command.name}"
        return Option(
            line,
            use,
            one_line(command.description),
            self._words("plugins.skill" if command.is_skill else "plugins.command"),
        )

    def _plugin(self, plugin: Plugin, switchable: set[str]) -> Option:
        words = self._words
        is_on = plugin.enabled is True
        name = plugin.module_name.removeprefix(f"{_OURS}dsh-").rpartition(
            "/" if "://" in plugin.module_name else _OURS
        )[2]

        async def switch() -> None:
            await self._connection.require().setup.switch_plugin(plugin.entry_id, is_on=not is_on)
            if log := self._current.log:
                await log.list_commands(self._connection.require())
            self._services.notify(words("plugins.turned_off" if is_on else "plugins.turned_on", name=name))

        def ask() -> None:
            if plugin.entry_id not in switchable or name == "bridge.mjs":
                self._services.flash(words("plugins.fixed", name=name))
            else:
                text = words("plugins.switch_text", name=name)
                self._dialogs.confirm(
                    "plugins.switch",
                    "plugins.turn_off" if is_on else "plugins.turn_on",
                    lambda: self._services.start(switch()),
                    text,
                )

        about = plugin.meta.description
        text = about if isinstance(about, str) else about.get(words.language) or about.get("en", "")
        state = {"failed": "plugins.failed", "active": "plugins.on"}.get(
            plugin.fiber_phase or "", "plugins.waiting"
        )
        return Option(name, ask, text, words(state if is_on else "plugins.off"), muted=not is_on)
