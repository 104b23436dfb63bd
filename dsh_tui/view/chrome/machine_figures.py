"""A machine's memory, disks and GPUs, in few cells."""

from dsh_tui.remote.samples import Gpu, Space
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.formats import memory_size
from dsh_tui.view.kit.meters import meter_spans
from dsh_tui.view.kit.text.spans import Span


def gpu_spans(gpu: Gpu, context: RenderContext) -> list[Span]:
    facts = (
        space_text(gpu.memory) if gpu.memory else "",
        "" if gpu.temperature is None else f"{gpu.temperature:.0f}°C",
        one_line(gpu.name, 60),
    )
    return meter_spans(gpu.busy, " · ".join(filter(None, facts)), context.palette)


def space_text(space: Space) -> str:
    return f"{memory_size(space.used)}/{memory_size(space.total)}"
