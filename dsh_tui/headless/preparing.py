"""Making a session what the command line asks for, before anything is sent to it."""

from dataclasses import dataclass
from pathlib import Path

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.control.session.targets import Launch, check_flags, ensure_permission, is_held_elsewhere
from dsh_tui.projection.session import model_in
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Refused
from dsh_tui.runtime.values import ModelCatalog, ModelChoice, SessionState


@dataclass(frozen=True, slots=True)
class Wishes:
    workspace: Path
    model: str = ""
    effort: str = ""
    permission: str = ""
    mode: str = ""
    title: str = ""


async def existing(api: Api, session_id: str) -> SessionState:
    try:
        state = await api.state(session_id)
    except Refused as error:
        raise Explained("session.unreadable", id=session_id, cause=error) from error
    if state is None:
        raise Explained("session.unknown", id=session_id)
    return state


async def claim(api: Api, session_id: str) -> SessionState:
    """Raises Explained unless it can be written to from here."""
    if (state := await existing(api, session_id)).old_format:
        raise Explained("script.old_format", id=session_id)
    if session_id in await api.archived():
        raise Explained("script.archived", id=session_id)
    if await is_held_elsewhere(api, session_id):
        raise Explained("script.held", id=session_id)
    return state


def _choice(wishes: Wishes, models: ModelCatalog, state: SessionState | None) -> ModelChoice | None:
    provider, model, _ = model_in(state.values if state else {})
    if wishes.model:
        provider, _, model = wishes.model.partition("/")
    elif not model:
        provider = models.default.provider
        model = models.default.model
    efforts = [one.id for one in found.reasoning.efforts] if (found := models.find(provider, model)) else []
    if wishes.effort and wishes.effort not in efforts:
        raise Explained(
            "script.unknown_effort", name=wishes.effort, model=model, known=", ".join(efforts) or "-"
        )
    return ModelChoice(provider, model, wishes.effort) if wishes.model or wishes.effort else None


async def prepare(api: Api, session_id: str, wishes: Wishes, words: Catalog) -> str:
    """Without an id, a new one. All is checked first, so that a slip leaves no blank session behind."""
    if not (models := await api.models()).groups:
        raise Explained("script.no_model")
    await check_flags(
        api, Launch(wishes.workspace, model=wishes.model, permission=wishes.permission), models, words
    )
    choice = _choice(wishes, models, await claim(api, session_id) if session_id else None)
    if wishes.mode and wishes.mode not in (modes := [one.id for one in await api.setup.modes()]):
        raise Explained("script.unknown_mode", name=wishes.mode, known=", ".join(modes))
    session_id = session_id or await api.create_session(str(wishes.workspace), wishes.mode)
    await ensure_permission(api, session_id, wishes.permission, words)
    if choice:
        await api.select_model(session_id, choice)
    if wishes.title:
        await api.rename(session_id, wishes.title)
    return session_id
