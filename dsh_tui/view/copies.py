"""The row of a copy that is under way."""

from dsh_tui.control.copies import Copies
from dsh_tui.foreign import one_line
from dsh_tui.view.formats import byte_size, duration
from dsh_tui.view.look import MARGIN, Look
from dsh_tui.view.meters import share_bar
from dsh_tui.view.palette import PLAIN
from dsh_tui.view.text.rows import Row


def copy_rows(copies: Copies, look: Look) -> list[Row]:
    if not copies.waiting:
        return []
    words, palette, (copy, *queued) = look.words, look.palette, copies.waiting
    facts, bar = [words("browser.planning")], []
    if transfer := copy.transfer:
        share = transfer.done / transfer.total if transfer.total else transfer.copied / max(1, transfer.count)
        speed, bar = transfer.speed, share_bar(share, 10, palette)
        facts = [f" {int(share * 100)}% / {byte_size(transfer.total)}", f"{byte_size(int(speed))}/s"]
        facts += [duration((transfer.total - transfer.done) / speed * 1000, precise=False)] if speed else []
    facts += [words("browser.queued", count=len(queued))] * bool(queued)
    aside = [*bar, (" · ".join(facts), palette.muted)]
    return [Row([(one_line(copy.label), PLAIN)], [*MARGIN, ("⇅ ", palette.accent)], aside)]
