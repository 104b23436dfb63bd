"""The rows between the transcript and the composer: the goal, the to-do list and the queue."""

from dsh_tui.control.session.outbox import Waiting
from dsh_tui.document.entries import GoalEntry, Todo, TodoEntry
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.palette import PLAIN, Palette
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Span, joined

_QUEUE_ROWS = 3
_TODO_ROWS = 6


def goal_rows(goal: GoalEntry | None, context: RenderContext) -> list[Row]:
    if goal is None or goal.phase == "complete":
        return []
    palette = context.palette
    facts = context.words("panel.goal", phase=one_line(goal.phase), rounds=goal.rounds, limit=goal.max_rounds)
    rows = [
        Row([(one_line(goal.objective), PLAIN)], [*MARGIN, ("◎ ", palette.accent)], [(facts, palette.muted)])
    ]
    if goal.blocked_reason:
        rows.append(Row([(one_line(goal.blocked_reason), palette.warning)], [*MARGIN, *MARGIN]))
    return rows


def goal_label(goal: GoalEntry | None, context: RenderContext) -> list[Span]:
    """All in one line, for the composer's border. Why it is blocked comes before the objective."""
    if not (rows := goal_rows(goal, context)):
        return []
    parts = [rows[0].aside, *(row.body for row in reversed(rows))]
    return [("◎ ", context.palette.accent), *joined(parts, (" · ", context.palette.muted))]


def todo_look(todo: Todo, palette: Palette) -> Span:
    """Its mark and its style."""
    looks = {"completed": ("✓ ", palette.muted), "in_progress": ("▸ ", palette.accent)}
    return looks.get(todo.status, ("○ ", PLAIN))


def todo_rows(todo: TodoEntry | None, context: RenderContext) -> list[Row]:
    items = todo.items if todo else ()
    done = sum(item.status == "completed" for item in items)
    if done == len(items):
        return []
    palette = context.palette
    first_open = next(index for index, item in enumerate(items) if item.status != "completed")
    first = max(0, min(first_open - 1, len(items) - _TODO_ROWS))
    rows = []
    for item in items[first : first + _TODO_ROWS]:
        mark, style = todo_look(item, palette)
        rows.append(Row([(one_line(item.text), style)], [*MARGIN, (mark, style)]))
    rows[0].aside = [(context.words("panel.todos", done=done, total=len(items)), palette.muted)]
    return rows


def queue_rows(waiting: list[Waiting], context: RenderContext) -> list[Row]:
    muted = context.palette.muted
    hidden = len(waiting) - _QUEUE_ROWS
    rows = [Row([(context.words("queue.more", count=hidden), muted)], MARGIN)] if hidden > 0 else []
    for item in waiting[-_QUEUE_ROWS:]:
        label = context.words("queue.steering" if item.steer else "queue.queued")
        rows.append(
            Row([(one_line(item.text), muted)], [*MARGIN, ("↳ ", context.palette.accent)], [(label, muted)])
        )
    return rows
