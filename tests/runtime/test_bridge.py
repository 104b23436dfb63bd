"""Our end of the bridge, on a bare socket pair."""

import asyncio
import gc
import socket

from dsh_tui.runtime.bridge import Bridge


async def test_a_bridge_that_is_closed_and_dropped_still_reads_to_its_end():
    ours, theirs = socket.socketpair()
    with theirs:
        bridge = await Bridge.over(ours)
        ended = asyncio.Event()
        bridge.on_close(ended.set)
        await asyncio.sleep(0)
        bridge.close()
        del bridge
        gc.collect()
        await asyncio.wait_for(ended.wait(), 10)
