"""A machine's figures: its counters at one moment, and the rates between two such readings."""

import csv
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

GPU_QUERY = (
    "nvidia-smi",
    "--query-gpu=index,name,utilization.gpu,memory.used,memory.total,temperature.gpu",
    "--format=csv,noheader,nounits",
)
_TOP = 10


class Space(NamedTuple):
    used: int
    total: int

    @property
    def share(self) -> float:
        return min(1.0, self.used / self.total) if self.total else 0.0


class Gpu(NamedTuple):
    number: str
    name: str
    busy: float | None
    """From 0 to 1."""
    memory: Space | None
    temperature: float | None


class Process(NamedTuple):
    pid: int
    name: str
    cpu: float
    """Seconds in a reading, and cores in a sample."""
    memory: int


@dataclass(frozen=True, slots=True)
class Reading:
    at: float
    ticks: list[tuple[float, float]]
    """For each core, its busy and its whole time."""
    memory: Space
    swap: Space
    disk: Space
    disk_bytes: tuple[int, int]
    """Read, and written."""
    network_bytes: tuple[int, int]
    """Received, and sent."""
    load: tuple[float, ...]
    gpus: tuple[Gpu, ...] = ()
    temperature: float | None = None
    ping: float | None = None
    processes: Mapping[int, Process] = field(default_factory=dict)
    uptime: float | None = None
    connections: int | None = None
    """Established ones, of TCP. It comes with the processes."""


@dataclass(frozen=True, slots=True)
class Sample:
    now: Reading
    cores: tuple[float, ...]
    disk_rates: tuple[float, ...]
    network_rates: tuple[float, ...]
    top: tuple[Process, ...]

    @property
    def cpu(self) -> float:
        return sum(self.cores) / max(1, len(self.cores))

    @classmethod
    def between(cls, before: Reading, now: Reading) -> "Sample":
        seconds = max(0.001, now.at - before.at)

        def rates(old: tuple[int, int], new: tuple[int, int]) -> tuple[float, ...]:
            # A counter goes back when a device does.
            return tuple(max(0, second - first) / seconds for first, second in zip(old, new, strict=True))

        cores = tuple(
            min(1.0, max(0.0, (new[0] - old[0]) / (new[1] - old[1]))) if new[1] > old[1] else 0.0
            for old, new in zip(before.ticks, now.ticks, strict=False)
        )
        busy = [
            one._replace(cpu=max(0.0, one.cpu - before.processes.get(pid, one).cpu) / seconds)
            for pid, one in now.processes.items()
        ]
        return cls(
            now,
            cores,
            rates(before.disk_bytes, now.disk_bytes),
            rates(before.network_bytes, now.network_bytes),
            tuple(sorted(busy, key=lambda one: (one.cpu, one.memory), reverse=True)[:_TOP]),
        )


def number(text: str) -> float | None:
    try:
        return value if math.isfinite(value := float(text)) else None
    except ValueError:
        return None


def gpus_in(text: str) -> tuple[Gpu, ...]:
    """From the output of GPU_QUERY, where any figure may be `[N/A]`."""
    found = []
    for row in csv.reader(text.splitlines()[:64], skipinitialspace=True, quoting=csv.QUOTE_NONE):
        if len(row) >= 6 and row[0].isdigit():
            busy, used, total, temperature = map(number, row[-4:])
            memory = None if used is None or not total else Space(int(used) << 20, int(total) << 20)
            found.append(
                Gpu(row[0], ", ".join(row[1:-4]), None if busy is None else busy / 100, memory, temperature)
            )
    return tuple(found)
