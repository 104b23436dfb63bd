"""Statistics, here and through real OpenSSH."""

import os
import time

import psutil
import pytest

from dsh_tui.remote import monitor
from dsh_tui.remote.gauges import from_proc
from dsh_tui.remote.samples import Gpu, Sample, Space
from dsh_tui.view.features.stats.figures import stats_bar
from dsh_tui.view.kit.text.rows import plain_text
from tests.support.drawing import render_context
from tests.support.remote import eventually, machines_with

GPUS = "0, NVIDIA A100-SXM4-80GB, 97, 40960, 81920, 71\n1, Odd, Card, [N/A], [N/A], [N/A], [Not Supported]"


def proc(busy, idle, received, ticks):
    return f"""
#dsh-tui cpu
cpu0 {busy} 0 0 {idle} 0 0 0 0 999 0
#dsh-tui memory
MemTotal: 1000 kB
MemAvailable: 250 kB
#dsh-tui network
Inter-|
 face |
    lo: {received * 9} 0 0 0 0 0 0 0 5 0
  eth0:{received} 0 0 0 0 0 0 0 7 0
#dsh-tui units
100
4096
#dsh-tui processes
7 (a) b (c) R 1 1 1 0 -1 0 0 0 0 0 {ticks} 0 0 0 20 0 1 0 5 9 10 0
"""


def test_rates_come_from_two_readings_of_proc():
    sample = Sample.between(from_proc(proc(10, 10, 1000, 0), 0), from_proc(proc(40, 20, 5000, 100), 2))
    assert (sample.cpu, sample.now.memory.share, sample.network_rates) == (0.75, 0.75, (2000, 0))
    assert sample.top == ((7, "a) b (c", 0.5, 40960),)
    assert from_proc("Darwin", 0) is None


@pytest.mark.skipif(not os.path.exists("/proc/stat"), reason="needs Linux")  # noqa: PTH110
async def test_a_host_agrees_with_psutil_and_sampling_recovers_and_stops(far, monkeypatch):
    monkeypatch.setattr(monitor, "SAMPLE_SECONDS", 0.05)
    far.program("nvidia-smi", f"echo '{GPUS}'")
    async with machines_with() as machines:
        monitors, link = machines.monitors, await machines.pool.connect("far", None)
        here, there = await monitors.once(""), await monitors.once("far")
        assert (len(there.cores), there.now.memory.total) == (len(here.cores), here.now.memory.total)
        assert there.now.disk.total == pytest.approx(here.now.disk.total, rel=0.01)
        assert os.getpid() in there.now.processes.keys() & here.now.processes.keys()
        assert there.now.gpus == (
            Gpu("0", "NVIDIA A100-SXM4-80GB", 0.97, Space(40 << 30, 80 << 30), 71),
            Gpu("1", "Odd, Card", None, None, None),
        )
        monitors.show("far")
        await eventually(lambda: monitors.history.get("far"))
        wide, narrow = (
            plain_text([stats_bar(monitors, "far", render_context(), width)], width)[0] for width in (200, 30)
        )
        assert all(name in wide for name in ("CPU", "Mem", "GPU 97%", "Disk", "Net", "Load", "Ping"))
        assert [word[:3] for word in narrow.split() if word[0].isalpha()] == ["CPU", "Mem", "GPU"]
        far.line.cut()
        await eventually(lambda: "far" in monitors.trouble and link.is_closed)
        link = await machines.pool.connect("far", None)
        await eventually(lambda: "far" not in monitors.trouble)
        monitors.show(None)
        await eventually(lambda: not link.connection._channels)


async def test_a_silent_line_marks_the_figures_as_stale_until_it_speaks_again(far, monkeypatch):
    monkeypatch.setattr(monitor, "SAMPLE_SECONDS", 0.05)
    monkeypatch.setattr(monitor, "STALE_SECONDS", 0.5)
    async with machines_with() as machines:
        await machines.pool.connect("far", None)
        monitors = machines.monitors
        monitors.show("far", in_detail=True)
        await eventually(lambda: monitors.history.get("far"))
        now = monitors.history["far"][-1].now
        assert (now.connections >= 2, now.uptime) == (
            True,
            pytest.approx(time.time() - psutil.boot_time(), abs=60),
        )
        far.line.speaks.clear()
        await eventually(lambda: "far" in monitors.trouble)
        assert monitors.trouble["far"].message == "stats.stale"
        far.line.speaks.set()
        await eventually(lambda: "far" not in monitors.trouble)
