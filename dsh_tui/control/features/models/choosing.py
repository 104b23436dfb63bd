"""The session's model, and how hard it thinks."""

from collections.abc import Callable
from functools import partial

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.connection.models import ModelList
from dsh_tui.control.core.actions import Action, Actions, Declined
from dsh_tui.control.core.matching import after, one_of
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.chooser import Chooser, Option, open_loading
from dsh_tui.control.pages.page import Pages
from dsh_tui.projection.session import model_in
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.values import Effort, Model, ModelCatalog, ModelChoice


class ModelCommands:
    def __init__(
        self,
        services: Services,
        actions: Actions,
        connection: DshConnection,
        current: CurrentSession,
        models: ModelList,
        pages: Pages,
    ) -> None:
        self._services = services
        self._actions = actions
        self._connection = connection
        self._current = current
        self._models = models
        self._pages = pages
        self._words = services.words

    def actions(self) -> list[Action]:
        return [
            Action("model.pick", self._pick, commands=("model", "m", "models"), run_with=self.set_model),
            Action("effort.pick", self._pick_effort, commands=("effort",), run_with=self._set_effort),
            Action("effort.cycle", self._cycle_effort),
        ]

    def options(
        self, models: ModelCatalog, choose: Callable[[str], object], provider: str = ""
    ) -> list[Option]:
        current = self._models.choice_for(self._current.document.session)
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
            self._services.flash(self._words("model.set", name=model.name))

        self._current.change(f"/model {typed}", select, first=first)

    def _pick(self) -> None:
        async def load(api: Api) -> list[Option]:
            models = await api.models()
            add = Option(self._words("model.add"), partial(self._actions.run, "providers.list"), muted=True)
            return [*self.options(models, self.set_model), add]

        open_loading(
            Chooser(self._pages, "model.title", note="model.note", filtered=True),
            load,
            self._services,
            self._connection,
            self._pages,
        )

    def _pick_effort(self) -> None:
        async def load(api: Api) -> list[Option]:
            models = await api.models()
            now, efforts = self._efforts(
                models, await _chosen(api, self._current.document.session.id, models)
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

        open_loading(
            Chooser(self._pages, "effort.title", values=True),
            load,
            self._services,
            self._connection,
            self._pages,
        )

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
            self._services.flash(self._words("effort.set", name=effort))

        self._current.change(line, select, typed=typed)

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
