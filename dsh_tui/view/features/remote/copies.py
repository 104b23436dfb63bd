"""The row of a copy that is under way."""

from dsh_tui.control.features.remote.copies import Copies
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.formats import byte_size, duration
from dsh_tui.view.kit.meters import share_bar
from dsh_tui.view.kit.palette import PLAIN
from dsh_tui.view.kit.text.rows import Row


def copy_rows(copies: Copies, context: RenderContext) -> list[Row]:
    if not copies.waiting:
        return []
    words = context.words
    palette = context.palette
    (copy, *queued) = copies.waiting
    facts = [words("browser.planning")]
    bar = []
    if transfer := copy.transfer:
        share = transfer.done / transfer.total if transfer.total else transfer.copied / max(1, transfer.count)
        speed = transfer.speed
        bar = share_bar(share, 10, palette)
        facts = [f" {int(share * 100)}% / {byte_size(transfer.total)}", f"{byte_size(int(speed))}/s"]
        if speed:
            facts.append(duration((transfer.total - transfer.done) / speed * 1000, precise=False))
    if queued:
        facts.append(words("browser.queued", count=len(queued)))
    aside = [*bar, (" · ".join(facts), palette.muted)]
    return [Row([(one_line(copy.label), PLAIN)], [*MARGIN, ("⇅ ", palette.accent)], aside)]
