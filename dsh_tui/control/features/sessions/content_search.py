"""Searching what was said and done in all sessions."""

import asyncio
import hashlib
import logging
import sqlite3
from collections.abc import AsyncIterator, Sequence

from dsh_tui.control.core.services import Services
from dsh_tui.control.features.sessions.text_store import TextStore
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.errors import Refused
from dsh_tui.runtime.launch import dsh_home
from dsh_tui.runtime.values import SessionRow

log = logging.getLogger(__name__)

_BATCH = 8
_BATCHES_FOR_EACH_RESULT = 8


def _stamp(row: SessionRow) -> str:
    """Empty while it may change unseen."""
    return (
        ""
        if row.running
        else hashlib.sha256(ascii((row.updated, row.turns, row.outline)).encode()).hexdigest()[:16]
    )


async def search_content(
    services: Services, api: Api, rows: Sequence[SessionRow], query: str, *, is_local: bool
) -> AsyncIterator[dict[str, str]]:
    """The snippets by session: at once from what is indexed, and again as the rest is read, newest first.

    Another machine's sessions are not copied to this one, so DSH searches those, for whole words."""
    if not is_local:
        yield await api.search(query)
        return
    home = hashlib.sha256(bytes(dsh_home(services.environment))).hexdigest()[:16]
    store = TextStore(services.paths.state / "search" / f"{home}.v1.db")
    stamps = {row.id: _stamp(row) for row in rows}

    async def read(session_id: str) -> tuple[str, str, str]:
        try:
            return session_id, stamps[session_id], services.secrets.mask(await api.searched_text(session_id))
        except Refused as error:
            log.info("%s is not searched: %s", session_id, error)
            return session_id, "", ""

    try:
        outdated = await asyncio.to_thread(store.outdated, stamps)
        for count, at in enumerate(range(0, len(outdated), _BATCH)):
            if count % _BATCHES_FOR_EACH_RESULT == 1:
                yield await asyncio.to_thread(store.search, query)
            await asyncio.to_thread(store.put, await asyncio.gather(*map(read, outdated[at : at + _BATCH])))
        yield await asyncio.to_thread(store.search, query)
    except (sqlite3.Error, OSError) as error:
        log.warning("The index of sessions cannot be used: %s", error)
        yield await api.search(query)
