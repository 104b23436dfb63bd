"""The settings in force, with the keymap, theme and language that follow from them."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from dsh_tui.config.catalog import language_of
from dsh_tui.config.files import Problem, Shelf, Table, Unreadable
from dsh_tui.config.keymaps import Keymap, build_keymap
from dsh_tui.config.paths import bundled, home_relative
from dsh_tui.config.settings import Settings, load_settings
from dsh_tui.config.themes import TERMINAL, Theme, build_theme
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.services import Services
from dsh_tui.document.entries import Level

_LIGHT_BACKGROUNDS = ("7", "15")


class Preferences:
    def __init__(self, services: Services, flags: Mapping[str, object]) -> None:
        paths = services.paths
        environment = services.environment
        self._services = services
        self._paths = paths
        self._environment = environment
        self._flags = flags
        self._actions: dict[str, bool] | None = None
        self.keymap = Keymap()
        self._saving = asyncio.Lock()
        self._saves: set[asyncio.Task[None]] = set()
        self._loaded = load_settings(paths.settings, environment, flags)
        self._chosen: dict[str, Any] = {}
        """In this window, which beats even a flag."""
        self._previewed: dict[str, Any] = {}
        self.shelves = {
            "theme": Shelf("themes", paths.config, Settings().theme),
            "keymap": Shelf("keymaps", paths.config, Settings().keymap),
        }
        self.terminal_is_dark: bool | None = None
        """Once it has said."""
        self.problems: list[Problem] = []
        self.settings = self._loaded.settings
        self.theme = Theme()
        self.is_spoken = self.settings.screen_reader
        self.is_regular = self.settings.regular or self.is_spoken
        """A change of either applies at the next start."""
        self._apply()

    def start(self, actions: Actions) -> None:
        """A keymap can be checked only once every action is known."""
        described = self._services.words.section("action")
        # The presets also bind the actions of a feature that is left out.
        self._actions = dict.fromkeys(described, False) | actions.unconditional()
        self._apply()
        self._report(self.problems)

    def set(self, **values: Any) -> bool:
        """Apply at once, and save. A theme or keymap that cannot be read is refused, with the reason."""
        try:
            for kind in values.keys() & self.shelves.keys():
                self.shelves[kind].layers(values[kind])
        except Unreadable as error:
            self._report([error.problem])
            return False
        known = self.problems
        self._previewed = {}
        self._chosen |= values
        self._apply()
        self._report([problem for problem in self.problems if problem not in known])
        self._saves.add(task := self._services.start(self._save(values)))
        task.add_done_callback(self._saves.discard)
        return True

    def preview(self, **values: Any) -> None:
        """Apply until the next call."""
        if values != self._previewed:
            self._previewed = values
            self._apply()

    def reload(self) -> None:
        """After the person has edited the file."""
        self._loaded = load_settings(self._paths.settings, self._environment, self._flags)
        self._chosen = {name: value for name, value in self._chosen.items() if name in self._loaded.overruled}
        self._apply()
        self._report(self.problems)

    def follow_terminal(self, *, dark: bool) -> None:
        if dark != self.terminal_is_dark:
            self.terminal_is_dark = dark
            self._apply()

    async def saved(self) -> None:
        """Wait until every change is on disk."""
        if self._saves:
            await asyncio.wait(self._saves)

    def _apply(self) -> None:
        settings = self.settings = replace(self._loaded.settings, **self._chosen | self._previewed)
        self._services.words.speak(language_of(settings.language, self._environment))
        self.problems = list(self._loaded.problems)
        self.theme, wrong = build_theme(self._layers("theme", settings.theme), dark=self._is_dark())
        self.problems += wrong
        if self.is_regular:
            # What is printed stands among the terminal's other text, for good.
            self.theme = replace(self.theme, background=TERMINAL, surface=TERMINAL, text=TERMINAL)
        if self.is_spoken:
            self.settings = replace(settings, animation=False, mouse=False)
        if self._environment.get("NO_COLOR"):
            self.theme = Theme(self.theme.dark)
        if self._actions is not None:
            layers = [
                *self._layers("keymap", settings.keymap),
                (self._paths.settings, {"keys": self._loaded.keys}),
            ]
            self.keymap, wrong = build_keymap(layers, self._actions)
            self.problems += wrong
        self._services.changed()

    def _layers(self, kind: str, name: str) -> list[tuple[Path, Table]]:
        shelf = self.shelves[kind]
        try:
            return shelf.layers(name)
        except Unreadable as error:
            self.problems.append(error.problem)
            # Ours alone, as the broken file may be the user's version of the default.
            return replace(shelf, config=bundled(shelf.kind)).layers(shelf.default)

    def _is_dark(self) -> bool:
        if self.settings.appearance != "auto":
            return self.settings.appearance == "dark"
        if self.terminal_is_dark is not None:
            return self.terminal_is_dark
        return self._environment.get("COLORFGBG", "").rpartition(";")[2] not in _LIGHT_BACKGROUNDS

    def _report(self, problems: list[Problem]) -> None:
        for problem in problems:
            self._services.notify(self._services.words.explain(problem), Level.WARNING)

    async def _save(self, values: Mapping[str, object]) -> None:
        def save() -> None:
            from dsh_tui.config.saving import save_settings

            save_settings(self._paths, values)

        words = self._services.words
        try:
            async with self._saving:
                await asyncio.to_thread(save)
        except Unreadable as error:
            self._services.notify(
                words("settings.not_saved", cause=words.explain(error.problem)), Level.ERROR
            )
        except OSError as error:
            cause = f"{home_relative(self._paths.settings)}: {error.strerror or error}"
            self._services.notify(words("settings.not_saved", cause=cause), Level.ERROR)
        else:
            for source in filter(None, map(self._loaded.overruled.get, values)):
                if not source.startswith("--"):
                    self._services.notify(words("settings.overruled", variable=source))
