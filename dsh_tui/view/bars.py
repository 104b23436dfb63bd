"""The rows around the transcript: header, welcome, panels, command menu and footer."""

from dsh_tui.config.paths import home_relative
from dsh_tui.control.commands import Commands
from dsh_tui.control.controller import Controller
from dsh_tui.control.keyboard import key_label
from dsh_tui.control.outbox import Waiting
from dsh_tui.document.entries import GoalEntry, TodoEntry
from dsh_tui.foreign import one_line
from dsh_tui.runtime.values import Job
from dsh_tui.view.context_meter import level_style, meter, share_of
from dsh_tui.view.look import MARGIN, Look
from dsh_tui.view.pages.jobs import job_row
from dsh_tui.view.palette import BOLD, PLAIN
from dsh_tui.view.text.rows import Row, paragraph
from dsh_tui.view.text.spans import Span, Spans, cells, joined, width_of

_WORDMARK = (
    "  ╷     ╷      ╷      ·",
    "╭─┤ ╭─╴ ├─╮    ├╴ ╷ ╷ ╷",
    "│ │ ╰─╮ │ │ ╶╴ │  │ │ │",
    "╰─╯ ╶─╯ ╵ ╵    ╰╴ ╰─╯ ╵",
)
_MENU_ROWS = 8
_QUEUE_ROWS = 3
_TODO_ROWS = 6
_METER_CELLS = 10


def header(control: Controller, look: Look, trail: list[str]) -> Row:
    """`trail` names the subagents that the reader has entered."""
    palette, words, session = look.palette, look.words, control.document.session
    badges = [
        [(f"◐ {words('header.plan')}", palette.accent)] if session.planning else [],
        [(words("header.read_only"), palette.warning)] if control.sessions.is_read_only else [],
        [(words("header.demo"), palette.warning)] if control.setup.launch.demo else [],
    ]
    name = [("▍", palette.accent), ("dsh  ", palette.accent + BOLD)]
    *outer, inner = (one_line(title) for title in (session.title, *trail))
    title = [*((f"{one[:24]} › ", palette.muted) for one in outer), (inner, BOLD)]
    return Row(title, name, joined(badges, (" · ", palette.muted)), palette.on_surface)


def welcome(control: Controller, look: Look, width: int) -> list[Row]:
    palette, words = look.palette, look.words
    rows = [Row(), *(Row([(line, palette.accent)], MARGIN) for line in _WORDMARK), Row()]
    if control.setup.launch.demo:
        rows += [Row([(words("welcome.demo"), BOLD)], MARGIN)]
        rows += [
            *paragraph([(words("welcome.demo_explain"), palette.muted)], min(width - 1, 78), MARGIN),
            Row(),
        ]
    if not control.onboarding.is_needed:
        tips = [("/", "welcome.commands")]
        for action_id, text in (("session.resume", "welcome.resume"), ("editor.newline", "welcome.newline")):
            tips += [(key_label(key), text) for key in control.actions.keys_of(action_id)[-1:]]
        rows += [Row([(f"{key:<8}", PLAIN), (words(text), palette.muted)], MARGIN) for key, text in tips]
    return rows


def goal_rows(goal: GoalEntry | None, look: Look) -> list[Row]:
    if goal is None or goal.phase == "complete":
        return []
    palette = look.palette
    facts = look.words("panel.goal", phase=one_line(goal.phase), rounds=goal.rounds, limit=goal.max_rounds)
    rows = [
        Row([(one_line(goal.objective), PLAIN)], [*MARGIN, ("◎ ", palette.accent)], [(facts, palette.muted)])
    ]
    if goal.blocked_reason:
        rows.append(Row([(one_line(goal.blocked_reason), palette.warning)], [*MARGIN, *MARGIN]))
    return rows


def todo_rows(todo: TodoEntry | None, look: Look) -> list[Row]:
    items = todo.items if todo else ()
    done = sum(item.status == "completed" for item in items)
    if done == len(items):
        return []
    palette = look.palette
    looks = {"completed": ("✓ ", palette.muted), "in_progress": ("▸ ", palette.accent)}
    first_open = next(index for index, item in enumerate(items) if item.status != "completed")
    first = max(0, min(first_open - 1, len(items) - _TODO_ROWS))
    rows = []
    for item in items[first : first + _TODO_ROWS]:
        mark, style = looks.get(item.status, ("○ ", PLAIN))
        rows.append(Row([(one_line(item.text), style)], [*MARGIN, (mark, style)]))
    rows[0].aside = [(look.words("panel.todos", done=done, total=len(items)), palette.muted)]
    return rows


def job_rows(jobs: list[Job], look: Look) -> list[Row]:
    running = [job for job in jobs if job.is_running]
    if not running:
        return []
    row = job_row(min(running, key=lambda job: job.started_at), look).indented(MARGIN)
    if running[1:]:
        labels = ", ".join(one_line(job.label) for job in running)
        row.body = [
            (look.words("jobs.several", count=len(running)), PLAIN),
            (f"  {labels}", look.palette.muted),
        ]
    row.aside = [*row.aside, (" · /jobs", look.palette.muted)]
    return [row]


def queue_rows(waiting: list[Waiting], look: Look) -> list[Row]:
    muted, hidden = look.palette.muted, len(waiting) - _QUEUE_ROWS
    rows = [Row([(look.words("queue.more", count=hidden), muted)], MARGIN)] if hidden > 0 else []
    for item in waiting[-_QUEUE_ROWS:]:
        label = look.words("queue.steering" if item.steer else "queue.queued")
        rows.append(
            Row([(one_line(item.text), muted)], [*MARGIN, ("↳ ", look.palette.accent)], [(label, muted)])
        )
    return rows


def menu_rows(commands: Commands, look: Look) -> list[Row]:
    palette, menu = look.palette, commands.menu
    first = max(0, min(commands.highlighted - _MENU_ROWS // 2, len(menu) - _MENU_ROWS))
    column = max((cells(command.name) for command in menu), default=0) + 2
    rows = []
    for index, command in enumerate(menu[first : first + _MENU_ROWS], first):
        current = index == commands.highlighted
        name = f"/{one_line(command.name):<{column}}", palette.accent + BOLD if current else PLAIN
        mark = [("❯ " if current else "  ", palette.accent)]
        fill = palette.on_user if current else palette.on_surface
        rows.append(Row([name, (one_line(command.description), palette.muted)], mark, fill=fill))
    if len(menu) > _MENU_ROWS:
        rows[-1].aside = [(f"{commands.highlighted + 1}/{len(menu)}", palette.muted)]
    return rows


def footer(control: Controller, look: Look, width: int) -> Row:
    """When it is too wide, the least useful parts shrink or go first."""
    palette, session, models = look.palette, control.document.session, control.onboarding.models
    name = effort = ""
    if models and models.groups and session.id:
        chosen = (
            (session.provider, session.model)
            if session.model
            else (models.default.provider, models.default.model)
        )
        model = models.find(*chosen)
        name = model.name if model else chosen[1]
        effort = session.effort if session.model else models.default.reasoning_effort
        effort = effort or (model.reasoning.default_effort if model else "")
    path = one_line(home_relative(session.cwd or control.setup.launch.workspace))
    branch = f" ({one_line(control.branch)})" if control.branch else ""
    risk = {"danger-full-access": palette.error, "read-only": palette.success}.get(
        session.permission, palette.muted
    )
    permission = [(one_line(session.permission), risk)]

    def muted(text: str) -> Spans:
        return [(one_line(text), palette.muted)]

    short = muted(f"…/{path.rpartition('/')[2]}{branch}" if path.count("/") > 1 else path + branch)
    gauge, percent = _context(control, look, bar=True), _context(control, look, bar=False)
    for parts in (
        [muted(name), muted(effort), gauge, permission, muted(path + branch)],
        [muted(name), muted(effort), gauge, permission, short],
        [muted(name), muted(effort), percent, permission, short],
        [muted(name), percent, permission, short],
        [muted(name), percent, permission],
        [permission, muted(name)],
    ):
        if width_of(line := joined(parts, (" · ", palette.border))) <= width:
            break
    return Row(line)


def _context(control: Controller, look: Look, *, bar: bool) -> list[Span]:
    palette, session = look.palette, control.document.session
    if not session.context_window:
        return []
    share = share_of(session)
    gauge = [*meter(session, palette, _METER_CELLS), (" ", PLAIN)] if bar else []
    percent = "<1%" if 0 < share < 0.01 else f"{share:.0%}"
    return [
        (f"{look.words('footer.context')} ", palette.muted),
        *gauge,
        (percent, level_style(session, palette, palette.muted)),
    ]
