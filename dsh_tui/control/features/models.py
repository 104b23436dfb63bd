"""The session's model, and how hard it thinks."""

from collections.abc import Callable
from functools import partial

from dsh_tui.control.actions import Action, Declined
from dsh_tui.control.chooser import Option
from dsh_tui.control.controller import Controller
from dsh_tui.control.features.choosing import chooser, open_loading
from dsh_tui.control.matching import after, one_of
from dsh_tui.projection.session import model_in
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.values import Effort, Model, ModelCatalog, ModelChoice


class Models:
    def __init__(self, control: Controller) -> None:
        self._control, self._words = control, control.words

    def actions(self) -> list[Action]:
        return [
            Action("model.pick", self._pick, commands=("model", "m"), run_with=self.set_model),
            Action("effort.pick", self._pick_effort, commands=("effort",), run_with=self._set_effort),
            Action("effort.cycle", self._cycle_effort),
        ]

    def options(
        self, models: ModelCatalog, choose: Callable[[str], object], provider: str = ""
    ) -> list[Option]:
        current = self._control.model
        return [
            Option(
                model.name,
                partial(choose, f"{group.id}/{model.id}"),
                model.description,
                group.id,
                current is not None and (current.provider, current.model) == (group.id, model.id),
                hidden=f"{group.id}/{model.id}",
            )
            for group in models.groups
            if provider in ("", group.id)
            for model in group.models
        ]

    def set_model(self, typed: str, *, first: bool = False) -> None:
        async def select(api: Api, session_id: str) -> None:
            models = await api.models()
            listed = {
                f"{group.id}/{model.id}": (group.id, model)
                for group in models.groups
                for model in group.models
            }
            exact = [
                name
                for name, (_, one) in listed.items()
                if typed.casefold() in (one.id.casefold(), one.name.casefold())
            ]
            provider, model = listed[
                one_of(
                    exact[0] if len(exact) == 1 and typed not in listed else typed, list(listed), self._words
                )
            ]
            effort = (await _chosen(api, session_id, models)).reasoning_effort
            kept = effort if effort in [one.id for one in model.reasoning.efforts] else ""
            await api.select_model(session_id, ModelChoice(provider, model.id, kept))
            self._control.window.flash(self._words("model.set", name=model.name))

        self._control.change(f"/model {typed}", select, first=first)

    def _pick(self) -> None:
        async def load(api: Api) -> list[Option]:
            models = await api.models()
            add = Option(self._words("model.add"), self._control.actions["providers.list"].run, muted=True)
            return [*self.options(models, self.set_model), add]

        open_loading(
            self._control, chooser(self._control, "model.title", note="model.note", filtered=True), load
        )

    def _pick_effort(self) -> None:
        async def load(api: Api) -> list[Option]:
            models = await api.models()
            now, efforts = self._efforts(
                models, await _chosen(api, self._control.document.session.id, models)
            )
            return [
                Option(
                    one.id,
                    partial(self._set_effort, one.id),
                    self._words.get(f"effort_about.{one.id}", one.description),
                    current=one.id == now,
                )
                for one in efforts
            ]

        open_loading(self._control, chooser(self._control, "effort.title", values=True), load)

    def _set_effort(self, typed: str) -> None:
        self._change_effort(
            f"/effort {typed}", lambda _, names: one_of(typed, names, self._words), typed=True
        )

    def _cycle_effort(self) -> None:
        self._change_effort("/effort", after, typed=False)

    def _change_effort(self, line: str, wanted: Callable[[str, list[str]], str], *, typed: bool) -> None:
        async def select(api: Api, session_id: str) -> None:
            models = await api.models()
            chosen = await _chosen(api, session_id, models)
            now, efforts = self._efforts(models, chosen)
            effort = wanted(now, [one.id for one in efforts])
            await api.select_model(session_id, ModelChoice(chosen.provider, chosen.model, effort))
            self._control.window.flash(self._words("effort.set", name=effort))

        self._control.change(line, select, typed=typed)

    def _efforts(self, models: ModelCatalog, chosen: ModelChoice) -> tuple[str, tuple[Effort, ...]]:
        """The one in use, and all that the model has."""
        model = models.find(chosen.provider, chosen.model) or Model(chosen.model, chosen.model)
        if not model.reasoning.efforts:
            raise Declined(self._words("effort.none", name=model.name))
        return chosen.reasoning_effort or model.reasoning.default_effort, model.reasoning.efforts


async def _chosen(api: Api, session_id: str, models: ModelCatalog) -> ModelChoice:
    """From DSH, as the document may not have the last change yet."""
    state = await api.state(session_id) if session_id else None
    chosen = ModelChoice(*model_in(state.values if state else {}))
    return chosen if chosen.model else models.default
