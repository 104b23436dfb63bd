"""Eight sessions in one window, beside one."""

import statistics
import time

from bench.report import report
from bench.terminal import PROBES

SESSIONS = 8


def _go_to(number):
    return f"\x1b{number}"


def _costs(bench, count):
    """The UI's CPU, key echo, the memory of UI and runtime, and the time to switch tabs."""
    with bench.open() as program:
        for _ in range(count - 1):
            program.send("stream mixed")
            program.settle(0.2)
            program.send("\x1cc")
            program.settle(1)
        before = program.cpu()
        for number in range(1, count):
            program.send(_go_to(number))
            time.sleep(0.05)
            program.send("\r")
        program.send(_go_to(count) if count > 1 else "")
        echo = bench.streamed(program, "mixed")[2]
        program.settle(2)
        cpu = program.cpu() - before
        memory = program.megabytes(with_children=True)
        return cpu, echo, memory, _switching(program, count) if count > 1 else 0


def _switching(program, count):
    """Each tab is known by its draft."""
    for number in range(1, count + 1):
        program.send(f"{_go_to(number)}{PROBES[number]}")
        program.settle(0.2)
    seconds = []
    for step in range(100):
        number = step % count + 1
        sent = time.perf_counter()
        seconds.append(program.wait(PROBES[number], program.send(_go_to(number))) - sent)
        time.sleep(0.1)
    return statistics.quantiles(seconds, n=20)[-1] * 1000


def measure_tabs(bench):
    figures = bench.median(lambda: (*_costs(bench, 1), *_costs(bench, SESSIONS)))
    (one_cpu, _, one_memory, _), (cpu, echo, memory, switching) = figures[:4], figures[4:]
    report("8 sessions streaming: UI CPU", cpu, "s", 2, one_cpu, "one")
    report("8 sessions streaming: key echo p95", echo, "ms", 30)
    report("8 sessions: memory of UI and runtime", memory, "MB", 1.3, one_memory, "one")
    report("Switching tabs, p95", switching, "ms", 50)
