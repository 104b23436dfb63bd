"""What the agent may do: its permission preset, plan mode, and DSH's agent preset."""

from collections.abc import Callable
from functools import partial

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Declined
from dsh_tui.control.core.key_owner import IN_CHAT
from dsh_tui.control.core.matching import after, one_of
from dsh_tui.control.core.services import Services
from dsh_tui.control.input.commands import Commands
from dsh_tui.control.pages.chooser import Chooser, Option, open_loading
from dsh_tui.control.pages.page import Pages, Verb
from dsh_tui.control.session.targets import New
from dsh_tui.document.entries import Level
from dsh_tui.projection.session import will_plan
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Refused

# Any other, such as one that a plugin adds, is taken for full access.
_CONFINED = ("read-only", "workspace-write")
_CONFIRM = "confirm.full_access"
_STARTED = "agent-preset/locked"


class Permissions:
    def __init__(
        self,
        services: Services,
        connection: DshConnection,
        current: CurrentSession,
        commands: Commands,
        pages: Pages,
        dialogs: Dialogs,
    ) -> None:
        self._services = services
        self._connection = connection
        self._current = current
        self._commands = commands
        self._pages = pages
        self._dialogs = dialogs
        self._words = services.words
        self._asked_about = ""

    def actions(self) -> list[Action]:

        return [
            Action("permission.pick", self._pick, commands=("permission", "perm"), run_with=self._set),
            Action("permission.cycle", self._cycle, scope=IN_CHAT),
            Action("plan.toggle", self._toggle_plan, scope=IN_CHAT),
            Action(
                "plan.leave", self._leave_plan, lambda: self._current.document.session.planning, scope=IN_CHAT
            ),
            Action("mode.pick", self._pick_mode, commands=("mode",), run_with=self._set_mode),
        ]

    def _pick(self) -> None:
        async def load(api: Api) -> list[Option]:
            presets = await api.setup.permission_presets()
            now = self._current.document.session.permission
            return [
                Option(
                    name,
                    partial(self._set, name),
                    self._words.get(f"permission_about.{name}"),
                    current=name == now,
                )
                for name in presets
            ]

        open_loading(
            Chooser(self._pages, "permission.title", values=True),
            load,
            self._services,
            self._connection,
            self._pages,
        )

    def _set(self, typed: str) -> None:
        self._change(f"/permission {typed}", lambda _, names: one_of(typed, names, self._words), typed=True)

    def _cycle(self) -> None:
        def following(now: str, names: list[str]) -> str:
            # Pressing on skips the preset that is being asked about.
            if self._dialogs.is_asking(_CONFIRM):
                self._dialogs.remove(_CONFIRM)
                now = self._asked_about
            return after(now, names)

        self._change("/permission", following, typed=False)

    def _change(self, line: str, wanted: Callable[[str, list[str]], str], *, typed: bool) -> None:

        async def change(api: Api, session_id: str) -> None:
            now = await api.permission(session_id)
            name = wanted(now, await api.setup.permission_presets())
            if name in _CONFINED or name == now:
                await self._apply(name, session_id, api, session_id)
                return
            self._asked_about = name
            apply = partial(self._apply, name, session_id)
            text = f"{name}: {self._words('confirm.full_access_text')}"
            # What was typed ahead was meant to run with it.
            if typed:
                self._current.outbox.return_unsent()
            then = partial(self._current.change, line, apply, typed=False)
            self._dialogs.confirm(_CONFIRM, "confirm.full_access_yes", then, text, late=True, risky=True)

        self._current.change(line, change, typed=typed)

    async def _apply(self, name: str, meant_for: str, api: Api, session_id: str) -> None:
        if session_id != meant_for:
            raise Declined(self._words("permission.other_session"))
        if await api.permission(session_id) != name:
            await api.execute(session_id, f"/permission {name}")
        if (actual := await api.permission(session_id)) != name:
            raise Declined(self._words("exit.permission_not_set", name=name, actual=actual))
        self._services.flash(f"{name} · {self._words.get(f'permission_about.{name}')}".removesuffix(" · "))
        if name in _CONFINED and (count := self._current.session.working_subagents):
            self._services.notify(self._words("permission.subagents_keep", count=count), Level.WARNING)

    def _toggle_plan(self) -> None:
        async def toggle(api: Api, session_id: str) -> None:
            state = await api.state(session_id)
            if (
                await api.execute(session_id, "/plan off" if state and will_plan(state.values) else "/plan")
                is None
            ):
                raise Declined(self._words("plan.unavailable"))

        self._current.change("/plan", toggle, typed=False)

    def _leave_plan(self) -> None:
        leave = partial(self._commands.send, "/plan off", typed=False)
        self._dialogs.confirm(
            "confirm.leave_plan", "confirm.leave_plan_yes", leave, self._words("confirm.leave_plan_text")
        )

    def _pick_mode(self) -> None:
        def make_default(mode: str) -> None:
            async def save() -> None:
                await self._connection.require().setup.set_default_mode(mode)
                self._services.notify(self._words("mode.default_set", name=mode))

            self._pages.close()
            self._services.start(save())

        async def load(api: Api) -> list[Option]:
            return [
                Option(
                    one.id,
                    partial(self._set_mode, one.id),
                    one.broken or one.description or self._words.get(f"mode_about.{one.id}", one.name),
                    current=one.id == self._current.document.session.mode,
                    muted=bool(one.broken),
                    verbs={}
                    if one.is_default
                    else {"save": Verb("mode.make_default", partial(make_default, one.id))},
                )
                for one in await api.setup.modes()
            ]

        open_loading(
            Chooser(self._pages, "mode.title", values=True),
            load,
            self._services,
            self._connection,
            self._pages,
        )

    def _set_mode(self, typed: str) -> None:

        async def select(api: Api, session_id: str) -> None:
            mode = one_of(typed, [one.id for one in await api.setup.modes()], self._words)
            try:
                await api.select_mode(session_id, mode)
            except Refused as error:
                if error.code != _STARTED:
                    raise
                if mode != self._current.document.session.mode:
                    self._dialogs.confirm(
                        "confirm.new_mode",
                        "confirm.new_mode_yes",
                        lambda: self._current.switch(New(mode=mode)),
                        mode,
                        late=True,
                    )
                    self._current.outbox.return_unsent()
                return
            self._services.flash(self._words("mode.set", name=mode))
            if self._current.log:
                await self._current.log.list_commands(api)

        self._current.change(f"/mode {typed}", select)
