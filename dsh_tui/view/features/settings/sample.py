"""A little of everything that a theme colours, to look at while choosing one."""

from dsh_tui.document.entries import AssistantEntry, UserEntry
from dsh_tui.projection.diff import Diff, diff_lines
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.text.body import Stack, indented
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import joined
from dsh_tui.view.transcript.diff import diff_body
from dsh_tui.view.transcript.entries import EntryView
from dsh_tui.view.transcript.surroundings import Surroundings

_CODE = '```python\ndef retry(tries: int = 3) -> str:  # backs off\n    return f"after {tries}"\n```'


def sample_rows(context: RenderContext, width: int) -> list[Row]:
    palette = context.palette
    words = context.words
    entries = (
        UserEntry("", words("sample.question")),
        AssistantEntry("", f"{words('sample.answer')}\n\n{_CODE}"),
    )
    diff = Diff("retry.py", diff_lines("time.sleep(delay)\n", "clock.sleep(delay)\n", 41))
    body = Stack(
        *(EntryView(context).body(entry, Surroundings(), expanded=False) for entry in entries),
        indented(diff_body(diff, context), MARGIN),
    )
    states = [
        (f"✓ {words('tool.approved')}", palette.success),
        (f"⚠ {words('status.deciding')}", palette.warning),
        (f"✗ {words('tool.failed')}", palette.error),
    ]
    rows = [row for block in range(len(body)) for row in body.rows(block, width - 1)]
    return [Row(), *rows, Row(), Row(joined([[state] for state in states], ("   ", palette.muted)), MARGIN)]
