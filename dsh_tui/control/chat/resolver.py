"""From a target to the id of a session, which is made if need be."""

from dataclasses import replace
from pathlib import Path

from dsh_tui.config.paths import home_relative
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.limits import copy_into, keep_within, limits_of
from dsh_tui.control.session.targets import (
    AMBIGUOUS,
    Existing,
    Fork,
    Latest,
    Launch,
    MostActive,
    New,
    Target,
    directory_of,
    ensure_permission,
    is_same_directory,
    latest,
    most_active,
    whole_id,
)
from dsh_tui.document.document import Session
from dsh_tui.runtime.api import NO_PLUGIN, NOT_FOUND, Api
from dsh_tui.runtime.backend import DshBackend
from dsh_tui.runtime.errors import Refused


class TargetResolver:
    def __init__(self, services: Services, backend: DshBackend, launch: Launch) -> None:
        self._services = services
        self._words = services.words
        self._backend = backend
        self._launch = launch

    async def resolve(self, api: Api, target: Target, left: Session) -> str:
        """`left` is the session that is open now. Raises Refused."""
        workspace = Path(left.root or self._launch.workspace)
        if isinstance(target, Existing) and not target.parent:
            target = replace(target, session_id=await whole_id(api, target.session_id, self._words))
        match target:
            case Existing(session_id, unarchive=True):
                await api.unarchive(session_id)
                return session_id
            case Existing(session_id, workspace=Path() as wanted):
                return await self._moved(api, session_id, await self._place(wanted))
            case Existing(session_id):
                return session_id
            case Fork(session_id, through_seq):
                limits = await limits_of(api, left if left.id == session_id else Session(session_id))
                copy = await api.fork(session_id, through_seq)
                await keep_within(api, copy, limits, self._words)
                return copy
            case Latest():
                if found := await latest(api, await self._place(workspace)):
                    return found
                self._services.notify(self._words("session.none_to_continue"))
            case MostActive(anywhere):
                if found := await self._most_active(api, workspace, anywhere=anywhere):
                    return found
        return await self._create(api, target if isinstance(target, New) else New(), workspace, left)

    def explain(self, error: Refused, target: Target) -> str:
        match target:
            case _ if error.code == AMBIGUOUS:
                return str(error)
            case Existing(session_id) if error.code == NOT_FOUND:
                return self._words("session.unknown", id=session_id)
            case Existing(workspace=Path()) if error.code in (NO_PLUGIN, "bridge"):
                return self._words("session.not_moved", cause=error)
            case Existing(session_id):
                return self._words("session.unreadable", id=session_id, cause=error)
            case Fork() if error.code == "session/fork-unavailable":
                return self._words("session.nothing_to_fork")
        return self._words("session.not_started", cause=error)

    async def _create(self, api: Api, target: New, workspace: Path, left: Session) -> str:
        made = await api.create_session(str(await self._place(target.workspace or workspace)), target.mode)
        if attachment := self._launch.attachment:
            await ensure_permission(api, made, attachment.permission, self._words)
        await ensure_permission(api, made, target.permission, self._words)
        if target.is_rewind:
            limits = await limits_of(api, left)
            await ensure_permission(api, made, limits.permission, self._words)
            await keep_within(api, made, limits, self._words)
        return made

    async def _most_active(self, api: Api, workspace: Path, *, anywhere: bool) -> str | None:
        attachment = self._launch.attachment
        is_ours = attachment is not None and not (attachment.machine or attachment.is_foreign)
        here = Path(await self._backend.directory(workspace) or workspace)
        return await most_active(api, here, running_anywhere=anywhere, idle_anywhere=anywhere and not is_ours)

    async def _moved(self, api: Api, session_id: str, workspace: Path) -> str:
        began_in = await directory_of(api, session_id)
        if not began_in or is_same_directory(began_in, workspace):
            return session_id
        copy = await copy_into(api, session_id, workspace, self._words)
        self._services.notify(
            self._words("session.moved", old=home_relative(began_in), new=home_relative(workspace), id=copy)
        )
        return copy

    async def _place(self, workspace: Path) -> Path:
        """DSH would create a missing directory."""
        if (found := await self._backend.directory(workspace)) is None:
            raise Refused("workspace", self._words("exit.no_directory", path=workspace))
        return Path(found)
