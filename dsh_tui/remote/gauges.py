"""Taking a reading: here with psutil, and on a Linux host from /proc, with nothing installed there."""

import asyncio
import contextlib
import os
import re
import shutil
import time
from dataclasses import replace
from typing import TYPE_CHECKING

from dsh_tui.programs import output_of
from dsh_tui.remote.errors import Lasting
from dsh_tui.remote.samples import GPU_QUERY, Process, Reading, Space, gpus_in, number

if TYPE_CHECKING:
    from dsh_tui.remote.connection import Sh

_COMMAND_SECONDS = 3
_VIRTUAL = re.compile(r"lo\d*$|veth|docker|br-|virbr|cni|flannel")
"""Their traffic is this machine's own, or is counted on another interface too."""
_WHOLE_DISK = re.compile(r"(?:x?v|s|h)d[a-z]+|nvme\d+n\d+|mmcblk\d+")
_PROCESS = re.compile(r"^(\d+) \((.*)\) ([A-Za-z](?: -?\d+){21,})$", re.MULTILINE)
_PARTS = {
    "cpu": "grep '^cpu[0-9]' /proc/stat",
    "memory": "cat /proc/meminfo",
    "uptime": "cat /proc/uptime",
    "load": "cat /proc/loadavg",
    "network": "cat /proc/net/dev",
    "disks": "cat /proc/diskstats",
    "space": f'timeout -s KILL {_COMMAND_SECONDS} df -Pk "$HOME"',
    "heat": "cat /sys/class/thermal/thermal_zone*/temp /sys/class/hwmon/hwmon*/temp1_input",
    "gpus": f"timeout {_COMMAND_SECONDS} {' '.join(GPU_QUERY)}",
}
_PROCESSES = {
    "tcp": "grep ^Tcp: /proc/net/snmp",
    "units": "getconf CLK_TCK; getconf PAGESIZE",
    "processes": "cat /proc/[0-9]*/stat",
}
_MARK = "#dsh-tui "


async def read_here(home: str, *, processes: bool) -> Reading:
    reading = await asyncio.to_thread(_from_psutil, home, processes)
    listed = await output_of(GPU_QUERY, _COMMAND_SECONDS) if shutil.which(GPU_QUERY[0]) else None
    return replace(reading, gpus=gpus_in(listed.decode(errors="replace"))) if listed else reading


def _from_psutil(home: str, with_processes: bool) -> Reading:
    import psutil

    memory = psutil.virtual_memory()
    swap = psutil.swap_memory()
    disk = shutil.disk_usage(home)
    moved = psutil.disk_io_counters()
    cards = [one for name, one in psutil.net_io_counters(pernic=True).items() if not _VIRTUAL.match(name)]
    ticks = []
    for core in (one._asdict() for one in psutil.cpu_times(percpu=True)):
        whole = sum(value for name, value in core.items() if not name.startswith("guest"))
        ticks.append((whole - core["idle"] - core.get("iowait", 0), whole))
    sensors = psutil.sensors_temperatures() if psutil.LINUX else {}
    connections = None
    # macOS tells only root.
    with contextlib.suppress(psutil.AccessDenied):
        if with_processes:
            connections = [one.status for one in psutil.net_connections("tcp")].count(psutil.CONN_ESTABLISHED)
    processes = {}
    for one in psutil.process_iter() if with_processes else ():
        with contextlib.suppress(psutil.Error), one.oneshot():
            processes[one.pid] = Process(one.pid, one.name(), sum(one.cpu_times()[:2]), one.memory_info().rss)
    return Reading(
        time.monotonic(),
        ticks,
        Space(memory.total - memory.available, memory.total),
        Space(swap.used, swap.total),
        Space(disk.used, disk.used + disk.free),
        (moved.read_bytes, moved.write_bytes) if moved else (0, 0),
        (sum(one.bytes_recv for one in cards), sum(one.bytes_sent for one in cards)),
        os.getloadavg(),
        temperature=_hottest([one.current for group in sensors.values() for one in group]),
        processes=processes,
        uptime=time.time() - psutil.boot_time(),
        connections=connections,
    )


async def read_there(sh: "Sh", host: str, *, processes: bool) -> Reading:
    started = time.monotonic()
    await sh.run(":")
    ping = time.monotonic() - started
    parts = _PARTS | (_PROCESSES if processes else {})
    text = await sh.run(
        "\n".join(f"echo; echo '{_MARK}{name}'; {command}" for name, command in parts.items())
    )
    if (reading := from_proc(text, started + ping)) is None:
        raise Lasting("stats.not_linux", host=host)
    return replace(reading, ping=ping)


def from_proc(text: str, at: float) -> Reading | None:
    parts = dict(part.partition("\n")[::2] for part in text.split(f"\n{_MARK}"))

    def rows(name: str) -> list[list[str]]:
        return [
            words for line in parts.get(name, "").split("\n") if (words := line.replace(":", " ").split())
        ]

    def whole(text: str) -> int:
        return int(number(text) or 0)

    ticks = [list(map(whole, row[1:9])) for row in rows("cpu") if len(row) > 5]
    memory = {row[0]: whole(row[1]) << 10 for row in rows("memory") if row[1:]}
    if not ticks or "MemTotal" not in memory:
        return None
    cards = [row for row in rows("network")[2:] if len(row) > 9 and not _VIRTUAL.match(row[0])]
    disks = [row for row in rows("disks") if len(row) > 9 and _WHOLE_DISK.fullmatch(row[2])]
    space = re.search(r" (\d+) +(\d+) +\d+% ", parts.get("space", ""))
    used, free = (whole(one) << 10 for one in space.groups()) if space else (0, 0)
    hertz, page = [whole(row[0]) for row in rows("units")][:2] if len(rows("units")) > 1 else (100, 4096)
    processes = [
        Process(whole(pid), name, (whole(row[11]) + whole(row[12])) / (hertz or 100), whole(row[21]) * page)
        for pid, name, rest in _PROCESS.findall(parts.get("processes", ""))
        if (row := rest.split())
    ]
    total = memory["MemTotal"]
    swap = memory.get("SwapTotal", 0)
    return Reading(
        at,
        [(sum(core) - sum(core[3:5]), sum(core)) for core in ticks],
        Space(total - memory.get("MemAvailable", memory.get("MemFree", 0)), total),
        Space(swap - memory.get("SwapFree", 0), swap),
        Space(used, used + free),
        (sum(whole(row[5]) for row in disks) * 512, sum(whole(row[9]) for row in disks) * 512),
        (sum(whole(row[1]) for row in cards), sum(whole(row[9]) for row in cards)),
        tuple(number(one) or 0.0 for row in rows("load")[:1] for one in row[:3]),
        gpus_in(parts.get("gpus", "")),
        _hottest([whole(row[0]) / 1000 for row in rows("heat")]),
        processes={one.pid: one for one in processes},
        uptime=next((number(row[0]) for row in rows("uptime")), None),
        connections=next((whole(row[9]) for row in rows("tcp")[1:] if len(row) > 9), None),
    )


def _hottest(degrees: list[float]) -> float | None:
    """A sensor that is not wired up reports nonsense."""
    return max((one for one in degrees if 0 < one < 125), default=None)
