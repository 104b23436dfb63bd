"""One answer of DSH's serves both the welcome and the picker."""

import asyncio

import pytest

from dsh_tui.control.features.sessions.listing import Listing


class SlowDsh:
    def __init__(self):
        self.calls = 0
        self.answers = asyncio.Event()

    async def sessions(self):
        self.calls += 1
        await self.answers.wait()
        return []


@pytest.mark.parametrize(
    ("may_share", "cancelled", "calls"), [(True, None, 1), (False, None, 2), (True, 0, 2), (True, 1, 1)]
)
async def test_a_listing_that_is_under_way_is_shared(may_share, cancelled, calls):
    dsh, listing = SlowDsh(), Listing(lambda: may_share)
    asking = [asyncio.create_task(listing.used(dsh)) for _ in range(2)]
    await asyncio.sleep(0)
    if cancelled is not None:
        asking.pop(cancelled).cancel()
    dsh.answers.set()
    assert [await one for one in asking] == [[]] * len(asking)
    assert dsh.calls == calls
    await listing.used(dsh)
    assert dsh.calls == calls + 1
