"""The models that DSH can reach."""

import asyncio
import contextlib

from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.services import Services
from dsh_tui.document.document import Session
from dsh_tui.document.entries import Level
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Disconnected
from dsh_tui.runtime.values import ModelCatalog, ModelChoice
from dsh_tui.signals import Signal


class ModelList:
    def __init__(self, services: Services, connection: DshConnection) -> None:
        self._services = services
        self._connection = connection
        self._may_be_usable = asyncio.Event()
        self._following = asyncio.Lock()
        self.catalog: ModelCatalog | None = None
        self.found_none = Signal[[]]()
        self.found_some = Signal[[]]()
        """Both are about a new connection."""

    @property
    def is_empty(self) -> bool:
        """DSH has said that no provider has a key."""
        return self.catalog is not None and not self.catalog.groups

    def choice_for(self, session: Session) -> ModelChoice | None:
        """What its next request would go to."""
        if not (self.catalog and self.catalog.groups):
            return None
        chosen = self.catalog.default
        if session.model:
            chosen = ModelChoice(session.provider, session.model, session.effort)
        model = self.catalog.find(chosen.provider, chosen.model)
        usual_effort = model.reasoning.default_effort if model else ""
        return ModelChoice(chosen.provider, chosen.model, chosen.reasoning_effort or usual_effort)

    async def until_usable(self, api: Api) -> ModelCatalog:
        """Wait until there is a model to talk to."""
        while True:
            self._may_be_usable.clear()
            self.catalog = await api.models()
            if self.catalog.groups:
                self.found_some.emit()
                return self.catalog
            self.found_none.emit()
            await self._may_be_usable.wait()

    async def refresh(self, api: Api) -> None:
        """After a change of providers or keys."""
        self.catalog = await api.models()
        if self.catalog.groups:
            self._may_be_usable.set()
        self._services.changed()

    def follow_change(self) -> None:
        """The footer must name the model that a message would go to. The first run moves on by itself."""

        async def refresh(api: Api) -> None:
            with contextlib.suppress(Disconnected):
                async with self._following:
                    had_models = not self.is_empty
                    await self.refresh(api)
                    if had_models and self.is_empty:
                        self._services.notify(self._services.words("model.none_left"), Level.WARNING)

        if self.catalog is not None and not self.is_empty and (api := self._connection.api):
            self._services.start(refresh(api))
