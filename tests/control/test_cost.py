"""Cost and budgets, on the real runtime."""

import pytest

from dsh_tui.cost.requests import Summarise
from dsh_tui.demo.model import Reply
from tests.support.playbook import bash, call
from tests.support.ui import ENTER, ESC, window

pytestmark = pytest.mark.shares_dsh
SIZE = (110, 44)
# A token of output costs a dollar, and nothing else costs anything.
DEAR = '[prices."deepseek-flash"]\ninput = 0\noutput = 1000000\n'


async def test_every_call_is_counted_and_shown(world):
    world.configure(DEAR)
    world.book.on("delegate", call("subagent", description="Dig", prompt="dig"), Reply("Sent."))
    async with window(world, size=SIZE) as ui:
        await ui.ask("delegate", "Sent.")
        await ui.ask("more")
        await ui.keys("/btw why", ENTER)
        await ui.until(
            lambda: "why" in str([one.body for one in (*world.book.side_requests, *world.book.requests)])
        )
        await ui.keys(ESC)
        await ui.keys("/compact", ENTER)
        await ui.until(
            lambda: "ompact" in ui.text and not ui.current.is_busy and not ui.current.document.unsettled
        )
        await ui.keys("/cost", ENTER)
        await ui.sees(
            "By day",
            "~/project",
            "deepseek-official/deepseek-flash",
            "subagents",
            "titles",
            "side questions",
            "compaction",
        )
        report = await ui.shared.costs.ask(Summarise(1))
        assert report.total.calls == len(world.book.requests) + len(world.book.side_requests)
        await ui.sees(f"This session: ~${report.total.usage.output:,.2f}")
        assert report.total.cost.text("") in ui.lines[-1]
        await ui.keys(ESC)
        await ui.until(lambda: any("s · ~$" in line for line in ui.lines[:-4]))


@pytest.mark.parametrize("permission", ["workspace-write", "danger-full-access"])
async def test_a_budget_pauses_and_asks(world, permission):
    world.configure(DEAR)
    world.book.on(
        "work",
        Reply("long " * 20, tools=bash("touch one").tools),
        Reply("long " * 200, tools=bash("touch two").tools),
        Reply("Worked."),
    )
    async with window(world, f"--permission {permission}", size=SIZE) as ui:
        await ui.keys("/budget 10", ENTER, "work", ENTER)
        await ui.sees("The budget of $10.00 is used up", "1. Go on, up to $")
        assert len(world.book.requests) == 1
        await ui.card()
        await ui.keys("1")
        await ui.until(lambda: (world.project / "two").exists() and ui.chat.cards.card)
        await ui.card()
        await ui.keys("2")
        await ui.sees("■ The budget of $")
        await ui.idle()
        assert len(world.book.requests) == 2
