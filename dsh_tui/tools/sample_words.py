"""A machine's figures as the model is told of them."""

from dsh_tui.remote.samples import Gpu, Sample, Space
from dsh_tui.sanitize import one_line


def space(one: Space) -> str:
    return f"{one.used / 2**30:.1f} of {one.total / 2**30:.1f} GiB"


def describe_gpu(gpu: Gpu) -> str:
    facts = (
        "" if gpu.busy is None else f"{gpu.busy:.0%} busy",
        space(gpu.memory) if gpu.memory else "",
        "" if gpu.temperature is None else f"{gpu.temperature:.0f} °C",
    )
    return ", ".join([f"GPU {gpu.number}: {one_line(gpu.name, 80)}", *filter(None, facts)])


def describe_sample(sample: Sample) -> str:
    now = sample.now
    (read, written) = sample.disk_rates
    (received, sent) = sample.network_rates
    load = " ".join(f"{one:.2f}" for one in now.load)
    lines = [
        f"CPU: {sample.cpu:.0%} of {len(sample.cores)} cores, load {load}",
        f"Memory: {space(now.memory)}",
        f"Swap: {space(now.swap)}" if now.swap.total else "",
        f"Disk (home): {space(now.disk)}, reading {read / 1e6:.2f} and writing {written / 1e6:.2f} MB/s",
        f"Network: receiving {received / 1e6:.2f} and sending {sent / 1e6:.2f} MB/s",
        "" if now.temperature is None else f"Temperature: {now.temperature:.0f} °C",
        "" if now.ping is None else f"Ping: {now.ping * 1000:.0f} ms",
        *map(describe_gpu, now.gpus),
        "Top processes (pid, CPU, memory, name):",
        *(f"{one.pid} {one.cpu:.0%} {one.memory >> 20} MiB {one_line(one.name, 40)}" for one in sample.top),
    ]
    return "\n".join(filter(None, lines))
