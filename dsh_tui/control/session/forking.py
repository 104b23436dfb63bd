"""Where a session is cut, to go on from one of its entries."""

from dsh_tui.control.session.log import SessionLog
from dsh_tui.control.session.targets import Fork, New
from dsh_tui.document.entries import AssistantEntry, ToolEntry, UserEntry
from dsh_tui.projection.trajectory import fork_point
from dsh_tui.runtime.api import Api

# The step around an entry ends within this many events of it, unless it calls very many tools.
_LOOKAHEAD = 150


async def fork_at(api: Api, log: SessionLog, entry: UserEntry | AssistantEntry | ToolEntry) -> Fork | New:
    """From before a person's message, whose text goes to the composer, or from after anything else."""
    is_message = isinstance(entry, UserEntry)
    draft = entry.text if isinstance(entry, UserEntry) else ""
    end = entry.seq if draft else min(entry.seq + _LOOKAHEAD, log.document.window.last_seq + 1)
    page = await api.page(log.address, end)
    if (point := fork_point(page.records, entry.seq, before=is_message)) is None:
        return New(draft, mode=log.document.session.mode, is_rewind=True)
    return Fork(log.id, point, draft)
