"""What the agent may do: its permission preset, plan mode, and DSH's agent preset."""

from collections.abc import Callable
from functools import partial

from dsh_tui.control.actions import Action, Declined
from dsh_tui.control.chooser import Option
from dsh_tui.control.composer import send_command
from dsh_tui.control.controller import Controller
from dsh_tui.control.features.choosing import chooser, open_loading
from dsh_tui.control.matching import after, one_of
from dsh_tui.control.targets import New
from dsh_tui.projection.session import will_plan
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Refused

# Any other, such as one that a plugin adds, is taken for full access.
_CONFINED = ("read-only", "workspace-write")
_CONFIRM = "confirm.full_access"
_STARTED = "agent-preset/locked"


class Permissions:
    def __init__(self, control: Controller) -> None:
        self._control, self._words = control, control.words
        self._asked_about = ""

    def actions(self) -> list[Action]:
        control = self._control

        def in_chat() -> bool:
            return control.pages.top is None and not control.deck.is_writing

        return [
            Action("permission.pick", self._pick, commands=("permission", "perm"), run_with=self._set),
            Action("permission.cycle", self._cycle, in_chat),
            Action("plan.toggle", self._toggle_plan, in_chat),
            Action("plan.leave", self._leave_plan, lambda: in_chat() and control.document.session.planning),
            Action("mode.pick", self._pick_mode, commands=("mode",), run_with=self._set_mode),
        ]

    def _pick(self) -> None:
        async def load(api: Api) -> list[Option]:
            presets, now = await api.setup.permission_presets(), self._control.document.session.permission
            return [
                Option(
                    name,
                    partial(self._set, name),
                    self._words.get(f"permission_about.{name}"),
                    current=name == now,
                )
                for name in presets
            ]

        open_loading(self._control, chooser(self._control, "permission.title", values=True), load)

    def _set(self, typed: str) -> None:
        self._change(f"/permission {typed}", lambda _, names: one_of(typed, names, self._words), typed=True)

    def _cycle(self) -> None:
        def following(now: str, names: list[str]) -> str:
            # Pressing on skips the preset that is being asked about.
            if any(card.key == _CONFIRM for card in self._control.deck.cards):
                self._control.deck.remove(_CONFIRM)
                now = self._asked_about
            return after(now, names)

        self._change("/permission", following, typed=False)

    def _change(self, line: str, wanted: Callable[[str, list[str]], str], *, typed: bool) -> None:
        control = self._control

        async def change(api: Api, session_id: str) -> None:
            now = await api.permission(session_id)
            name = wanted(now, await api.setup.permission_presets())
            if name in _CONFINED or name == now:
                await self._apply(name, session_id, api, session_id)
                return
            self._asked_about, apply = name, partial(self._apply, name, session_id)
            text = f"{name}: {self._words('confirm.full_access_text')}"
            # What was typed ahead was meant to run with it.
            if typed:
                control.outbox.return_unsent()
            then = partial(control.change, line, apply, typed=False)
            control.ask.confirm(_CONFIRM, "confirm.full_access_yes", then, text, late=True, risky=True)

        control.change(line, change, typed=typed)

    async def _apply(self, name: str, meant_for: str, api: Api, session_id: str) -> None:
        if session_id != meant_for:
            raise Declined(self._words("permission.other_session"))
        if await api.permission(session_id) != name:
            await api.execute(session_id, f"/permission {name}")
        if (actual := await api.permission(session_id)) != name:
            raise Declined(self._words("exit.permission_not_set", name=name, actual=actual))
        self._control.window.flash(
            f"{name} · {self._words.get(f'permission_about.{name}')}".removesuffix(" · ")
        )

    def _toggle_plan(self) -> None:
        async def toggle(api: Api, session_id: str) -> None:
            state = await api.state(session_id)
            if (
                await api.execute(session_id, "/plan off" if state and will_plan(state.values) else "/plan")
                is None
            ):
                raise Declined(self._words("plan.unavailable"))

        self._control.change("/plan", toggle, typed=False)

    def _leave_plan(self) -> None:
        leave = partial(send_command, self._control, "/plan off", typed=False)
        self._control.ask.confirm(
            "confirm.leave_plan", "confirm.leave_plan_yes", leave, self._words("confirm.leave_plan_text")
        )

    def _pick_mode(self) -> None:
        async def load(api: Api) -> list[Option]:
            return [
                Option(
                    one.id,
                    partial(self._set_mode, one.id),
                    one.broken or one.description or self._words.get(f"mode_about.{one.id}", one.name),
                    current=one.id == self._control.document.session.mode,
                    muted=bool(one.broken),
                )
                for one in await api.setup.modes()
            ]

        open_loading(self._control, chooser(self._control, "mode.title", values=True), load)

    def _set_mode(self, typed: str) -> None:
        control = self._control

        async def select(api: Api, session_id: str) -> None:
            mode = one_of(typed, [one.id for one in await api.setup.modes()], self._words)
            try:
                await api.select_mode(session_id, mode)
            except Refused as error:
                if error.code != _STARTED:
                    raise
                if mode != control.document.session.mode:
                    control.ask.confirm(
                        "confirm.new_mode",
                        "confirm.new_mode_yes",
                        lambda: control.switch(New(mode=mode)),
                        mode,
                        late=True,
                    )
                    control.outbox.return_unsent()
                return
            control.window.flash(self._words("mode.set", name=mode))
            if control.sessions.current:
                await control.sessions.current.list_commands(api)

        control.change(f"/mode {typed}", select)
