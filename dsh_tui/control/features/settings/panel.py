"""The settings panel, and the commands that set one setting."""

import asyncio
from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from dsh_tui.config.files import Unreadable
from dsh_tui.config.paths import home_relative
from dsh_tui.config.settings import DECLARED, SPINNERS, Settings, ShellCommand
from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.actions import Action, Declined
from dsh_tui.control.core.external_editor import edit_file
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.matching import one_of
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.chooser import Chooser, Option
from dsh_tui.control.pages.page import Pages
from dsh_tui.sanitize import one_line

_OWN_COMMANDS = {
    "theme": ("theme",),
    "keymap": ("keymap",),
    "language": ("lang", "language"),
    "thinking": ("thinking",),
}
_PREVIEWED = ("theme", "appearance")
_DEFAULT_PRESET = "default"


class ThemeChooser(Chooser):
    """A sample of the colours stands in the transcript's place."""

    kind = "themes"


class SettingsPanel:
    def __init__(
        self,
        services: Services,
        preferences: Preferences,
        pages: Pages,
        dialogs: Dialogs,
        outer: OuterTerminal,
    ) -> None:
        self._services = services
        self._preferences = preferences
        self._pages = pages
        self._dialogs = dialogs
        self._outer = outer
        self._words = services.words

    def actions(self) -> list[Action]:
        def action(name: str, run_with: Callable[[str], None]) -> Action:
            def run() -> None:
                self._pages.open(self._values(name))

            return Action(f"settings.{name}", run, commands=_OWN_COMMANDS[name], run_with=run_with)

        return [
            Action("settings.panel", self._open, commands=("settings",), run_with=self._set_named),
            Action("settings.vim", self._toggle_vim, commands=("vim",)),
            Action(
                "settings.spinner",
                lambda: self._pages.open(self._values("spinner")),
                commands=("activity",),
                run_with=self._set_spinner,
            ),
            Action("settings.preset", self._pick_preset, commands=("preset",), run_with=self._set_preset),
            *(
                action(name, self._set_theme if name == "theme" else partial(self._set_typed, name))
                for name in _OWN_COMMANDS
            ),
        ]

    def _toggle_vim(self) -> None:
        self._set(editor="plain" if self._now("editor") == "vim" else "vim")

    def _set_spinner(self, typed: str) -> None:
        self._set(spinner=tuple(SPINNERS[one_of(typed, list(SPINNERS), self._words)]))

    def _ask_for_command(self, name: str) -> None:
        reply = TextReply("", lambda text: self._set(**{name: text}), optional=True)
        about = self._words(f"setting_about.{name}")
        self._dialogs.for_text(self._words(f"setting.{name}"), reply, about, written=str(self._now(name)))

    def _offered(self, name: str) -> list[object]:
        shelf = self._preferences.shelves.get(name)
        offered: list[object] = [*(shelf.names() if shelf else DECLARED[name].accepts.offered)]
        return offered if self._now(name) in offered else [*offered, self._now(name)]

    def _now(self, name: str) -> object:
        return asdict(self._preferences.settings)[name]

    def _label(self, name: str, value: object) -> str:
        if isinstance(value, tuple):
            frames = "".join(value)
            return next(
                (f"{known} {frames}" for known, theirs in SPINNERS.items() if theirs == frames), frames
            )
        if isinstance(DECLARED[name].accepts, ShellCommand):
            return one_line(str(value), 40) or self._words("settings.no_command")
        word = f"{value:g}" if isinstance(value, float) else str(value).lower()
        return word if name in self._preferences.shelves else self._words.get(f"value.{word}", word)

    def _open(self) -> None:
        words = self._words

        def row(name: str) -> Option:
            def cycle(steps: int) -> None:
                offered = self._offered(name)
                at = offered.index(self._now(name))
                # One that is refused must not bar the way to those behind it.
                any(
                    self._preferences.set(**{name: offered[(at + steps * n) % len(offered)]})
                    for n in range(1, len(offered))
                )

            def choose() -> None:
                if is_typed:
                    self._ask_for_command(name)
                elif in_place:
                    cycle(1)
                else:
                    self._pages.push(self._values(name))

            is_typed = isinstance(DECLARED[name].accepts, ShellCommand)
            in_place = self._pages.cycles_values and not is_typed
            return Option(
                words(f"setting.{name}"),
                choose,
                words(f"setting_about.{name}"),
                self._label(name, self._now(name)),
                hidden=name,
                stays=True,
                cycle=cycle if in_place else None,
            )

        def rows() -> list[Option]:
            place = home_relative(self._services.paths.settings)
            return [
                *map(row, DECLARED),
                Option(words("settings.edit"), lambda: self._services.start(self._edit()), place),
            ]

        self._pages.open(Chooser(self._pages, "settings.title", rows, filtered=True))

    def _values(self, name: str) -> Chooser:
        preferences = self._preferences
        now = self._now(name)
        options = [
            Option(
                self._label(name, value),
                partial(preferences.set, **{name: value}),
                self._words.get(f"{name}_about.{value}"),
                current=value == now,
                preview=partial(preferences.preview, **{name: value}) if name in _PREVIEWED else None,
            )
            for value in self._offered(name)
        ]
        kind = ThemeChooser if name in _PREVIEWED else Chooser
        page = kind(self._pages, f"setting.{name}", lambda: options, values=True)
        page.closing.subscribe(preferences.preview)
        return page

    def _read(self, name: str, typed: str) -> object:
        if shelf := self._preferences.shelves.get(name):
            return one_of(typed, shelf.names(), self._words)
        if (value := DECLARED[name].accepts.read(typed)) is None:
            raise Declined(
                self._words("command.bad_value", value=one_line(typed, 60), known=DECLARED[name].accepts)
            )
        return value

    def _set(self, **values: object) -> None:
        if not self._preferences.set(**values):
            return
        told = (
            self._words("settings.set", name=self._words(f"setting.{name}"), value=self._label(name, value))
            for name, value in values.items()
        )
        self._services.flash(" · ".join(told))

    def _set_typed(self, name: str, typed: str) -> None:
        self._set(**{name: self._read(name, typed)})

    def _set_theme(self, typed: str) -> None:
        """A theme, light, dark or auto, or one of each."""
        names = {
            word: "appearance" if DECLARED["appearance"].accepts.read(word) else "theme"
            for word in typed.split()
        }
        self._set(**{name: self._read(name, word) for word, name in names.items()})

    def _set_named(self, typed: str) -> None:
        written, _, value = typed.replace("=", " ", 1).partition(" ")
        name = one_of(written, list(DECLARED), self._words)
        if value.strip():
            self._set_typed(name, value.strip())
        else:
            self._pages.open(self._values(name))

    def _presets(self) -> dict[str, dict[str, str]]:
        """Each name that both a keymap and a theme have."""
        keymaps, themes = (self._preferences.shelves[kind].names() for kind in ("keymap", "theme"))
        usual = {_DEFAULT_PRESET: {"keymap": Settings().keymap, "theme": Settings().theme}}
        return usual | {name: {"keymap": name, "theme": name} for name in keymaps if name in themes}

    def _set_preset(self, typed: str) -> None:
        presets = self._presets()
        self._set(**presets[one_of(typed, list(presets), self._words)])

    def _pick_preset(self) -> None:
        options = [
            Option(
                name,
                partial(self._set, **values),
                self._words("settings.preset_about", **values),
                current=all(self._now(kind) == value for kind, value in values.items()),
                preview=partial(self._preferences.preview, theme=values["theme"]),
            )
            for name, values in self._presets().items()
        ]
        page = ThemeChooser(self._pages, "settings.preset", lambda: options, values=True)
        page.closing.subscribe(self._preferences.preview)
        self._pages.open(page)

    async def _edit(self) -> None:
        from dsh_tui.config.saving import save_settings

        paths = self._services.paths
        await self._preferences.saved()
        try:
            if not paths.settings.exists():
                await asyncio.to_thread(save_settings, paths, {})
        except (OSError, Unreadable) as error:
            raise Declined(self._words("external.failed", cause=error)) from error
        await edit_file(self._services, self._outer, paths.settings)
        self._preferences.reload()
