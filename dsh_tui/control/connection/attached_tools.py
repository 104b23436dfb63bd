"""In an attached window, the tools are the host's. This fetches what their approval cards show."""

import contextlib
from typing import TYPE_CHECKING

from dsh_tui.config.files import Explained
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.projection.wire import Node
from dsh_tui.runtime.errors import DshError

if TYPE_CHECKING:
    from dsh_tui.tools.toolbox import Intent


async def intent_there(connection: DshConnection, session_id: str, call_id: str) -> "Intent | None":
    found = Node(None)
    with contextlib.suppress(DshError):
        found = Node(await connection.backend.bridge.call("intent", sessionId=session_id, callId=call_id))
    if not found:
        return None
    from dsh_tui.tools.toolbox import Grant, Intent, Rehearsal

    async def give() -> str:
        try:
            return str(
                await connection.backend.bridge.call("grant", sessionId=session_id, callId=call_id) or ""
            )
        except DshError as error:
            raise Explained("error.dsh", cause=error) from error

    return Intent(
        host=found["host"].text,
        grant=Grant(found["grant"].text, False, give) if found["grant"] else None,
        rehearsal=Rehearsal(files=[one.fields for one in found["files"]]),
        prefixes=tuple(one.text for one in found["prefixes"]),
        opens_host=bool(found["opensHost"]),
    )
