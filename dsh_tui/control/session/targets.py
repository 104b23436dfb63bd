"""Which session to open, and what the command line wants of it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.connection.attachment import Attachment
from dsh_tui.control.core.services import Fatal
from dsh_tui.runtime.api import WRITER_HELD, Api
from dsh_tui.runtime.errors import Refused
from dsh_tui.runtime.values import ModelCatalog, ModelChoice, SessionRow
from dsh_tui.sanitize import first_names

AMBIGUOUS = "ambiguous-id"
_WHOLE_ID = re.compile(r"session-[0-9a-f-]{36}")


@dataclass(frozen=True, slots=True)
class New:
    draft: str = ""
    """Text for the composer."""
    workspace: Path | None = None
    """Another than the open session's."""
    mode: str = ""
    permission: str = ""
    """In place of the default, and of the command line's."""
    is_rewind: bool = False
    """To before the open session's first message, so it keeps that session's permission."""


@dataclass(frozen=True, slots=True)
class Latest:
    """The newest session of the workspace that is not blank."""


@dataclass(frozen=True, slots=True)
class Existing:
    session_id: str
    parent: str = ""
    """Only for a subagent's session, which is reached through its parent."""
    workspace: Path | None = None
    """Where it is to go on. If that is not its own directory, a copy of it does."""
    unarchive: bool = False


@dataclass(frozen=True, slots=True)
class Fork:
    session_id: str
    through_seq: int = -1
    """Negative for the last finished turn."""
    draft: str = ""
    is_undo: bool = False
    """Whoever asks for it tells the person what has happened."""


@dataclass(frozen=True, slots=True)
class MostActive:
    """On attaching: one that is running, or else the one that was used last."""

    anywhere: bool
    """Also in other directories."""


Target: TypeAlias = New | Latest | MostActive | Existing | Fork


@dataclass(frozen=True, slots=True)
class Launch:
    workspace: Path
    target: Target | None = New()
    """None lets the person pick."""
    prompt: str = ""
    model: str = ""
    permission: str = ""
    demo: bool = False
    no_session: bool = False
    attachment: Attachment | None = None

    @property
    def machine(self) -> str:
        """The agent's, unless it is this one."""
        return self.attachment.machine if self.attachment else ""


def is_same_directory(listed: str, workspace: Path) -> bool:
    return listed == str(workspace) or Path(listed).resolve() == workspace


async def latest(api: Api, workspace: Path) -> str | None:
    rows = await api.sessions()
    return await _first_used(api, (row for row in rows if is_same_directory(row.cwd, workspace)))


async def _first_used(api: Api, rows: Iterable[SessionRow]) -> str | None:
    for row in rows:
        if not (row.subagent or row.archived or await _is_blank(api, row)):
            return row.id
    return None


async def _is_blank(api: Api, row: SessionRow) -> bool:
    try:
        return row.needs_confirming and (await api.confirm(row)).blank
    except Refused:
        # Opening it names what is wrong.
        return False


async def is_held_elsewhere(api: Api, session_id: str) -> bool:
    try:
        await api.commands(session_id)
    except Refused as error:
        return error.code == WRITER_HELD
    return False


def has_id_prefix(session_id: str, typed: str) -> bool:
    """People leave out the word that every id begins with."""
    return session_id.startswith(typed.lower()) or session_id.removeprefix("session-").startswith(
        typed.lower()
    )


async def whole_id(api: Api, typed: str, words: Catalog) -> str:
    """What is no prefix is returned as it is. Raises Refused for that of several."""
    if _WHOLE_ID.fullmatch(typed):
        return typed
    rows = [row for row in await api.sessions() if has_id_prefix(row.id, typed)]
    found = [row.id for row in rows if row.id == typed] or [row.id for row in rows if not row.subagent]
    if len(found) > 1:
        raise Refused(AMBIGUOUS, words("session.ambiguous", id=typed, known=first_names(found, 4)))
    return found[0] if found else typed


async def directory_of(api: Api, session_id: str) -> str:
    """Empty for an unknown session."""
    return next((row.cwd for row in await api.sessions() if row.id == session_id), "")


async def most_active(
    api: Api, workspace: Path, *, running_anywhere: bool, idle_anywhere: bool
) -> str | None:
    rows = await api.sessions()
    running = {row.parent if row.subagent else row.id for row in rows if row.running}
    own = sorted(
        (row for row in rows if not row.subagent), key=lambda row: not is_same_directory(row.cwd, workspace)
    )
    for row in own:
        if row.id in running and (running_anywhere or is_same_directory(row.cwd, workspace)):
            return row.id
    if idle_anywhere:
        return await _first_used(api, rows)
    return await latest(api, workspace)


async def check_flags(api: Api, launch: Launch, models: ModelCatalog, words: Catalog) -> None:
    if launch.model and launch.model not in models.names():
        raise Fatal(words("exit.unknown_model", name=launch.model, known=", ".join(models.names()[:12])))
    if launch.permission and launch.permission not in (presets := await api.setup.permission_presets()):
        raise Fatal(words("exit.unknown_permission", name=launch.permission, known=", ".join(presets)))


async def apply_flags(api: Api, launch: Launch, session_id: str, words: Catalog) -> None:
    if launch.model:
        provider, _, model = launch.model.partition("/")
        await api.select_model(session_id, ModelChoice(provider, model))
    await ensure_permission(api, session_id, launch.permission, words)


async def ensure_permission(api: Api, session_id: str, preset: str, words: Catalog) -> None:
    """The default that DSH starts with can be overridden by a saved one, so set it and read it back."""
    if preset and await api.permission(session_id) != preset:
        await api.execute(session_id, f"/permission {preset}")
        if (actual := await api.permission(session_id)) != preset:
            raise Fatal(words("exit.permission_not_set", name=preset, actual=actual))


def inherited_permission(environment: Mapping[str, str]) -> str:
    """For a new session on a DSH that does not have our environment. Only a stricter default carries over."""
    return "read-only" if environment.get("DSH_PERMISSION_MODE") == "read-only" else ""
