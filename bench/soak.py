"""A long day in one window, with faults. It has a process of its own, whose memory is the window's."""

import asyncio
import os
import random
import re
import signal
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import psutil

from bench.report import report
from dsh_tui.config.paths import Paths
from dsh_tui.document.entries import UserEntry
from dsh_tui.document.ids import LOCAL
from dsh_tui.projection.fold import replay
from tests.control.test_faults import as_logged, whole_log
from tests.support import ui as support
from tests.support.processes import is_gone
from tests.support.ui import ENTER, ctrl, window

_KILLS, _CUTS = 0.01, 0.03
"""The chance of each in a turn."""
_BUSY = "while :; do seq -f 'line %g of a build that never ends' 20; sleep 0.1; done"


async def _turn(ui, number, chance, faults):
    connection = ui.shared.connection
    fault = chance.random()
    await ui.keys(f"soak {number}", ENTER)
    if fault < _KILLS + _CUTS:
        await asyncio.sleep(chance.random() / 2)
        api = connection.api
        if fault < _KILLS:
            faults["kills"] += 1
            os.kill(connection.backend.process.pid, signal.SIGKILL)
        else:
            faults["cuts"] += 1
            await api.connection.close()
        await ui.until(lambda: connection.api not in (api, None))
    while True:
        await ui.ready()
        await ui.idle()
        if not ui.draft:
            return
        # What a crash has handed back is sent again, as a person would.
        await ui.keys(ENTER)


async def soak(turns):
    support.PATIENCE = 300
    world = SimpleNamespace(project=Path.cwd(), environment=dict(os.environ), paths=Paths.of_user())
    me, chance, faults, memory, started = psutil.Process(), random.Random(0), Counter(), [], set()
    async with window(world, size=(120, 40)) as ui:
        for _ in range(2):
            await ui.keys(f"/term {_BUSY}", ENTER)
            await ui.sees("never ends")
            await ui.keys(ctrl("]"))
        await ui.keys(ctrl("\\"), "s")
        ui.shared.tabs.leave()
        for number in range(turns):
            await _turn(ui, number, chance, faults)
            memory.append(me.memory_info().rss / 1e6)
            started.update(me.children(recursive=True))
        await ui.current.log.load_all(ui.shared.connection.api)
        shown = as_logged(entry for entry in ui.current.document.entries if not entry.id.startswith(LOCAL))
        logged = list(replay(await whole_log(ui)).entries)
    said = Counter(
        word for one in shown if isinstance(one, UserEntry) for word in re.findall(r"soak (\d+)", one.text)
    )
    print(f"       {turns} turns, {len(shown)} entries, {faults['kills']} kills and {faults['cuts']} cuts")
    report("Soak: messages lost or doubled", sum(said[str(number)] != 1 for number in range(turns)), "", 0)
    differing = sum(ours != theirs for ours, theirs in zip(shown, logged, strict=False)) + abs(
        len(shown) - len(logged)
    )
    report("Soak: entries that differ from the log", differing, "", 0)
    half = memory[turns // 2]
    report("Soak: memory at the end", memory[-1], "MB", 1.1, half, "that at half time")
    report("Soak: processes left", sum(not is_gone(one) for one in started), "", 0)


asyncio.run(soak(int(sys.argv[1])))
