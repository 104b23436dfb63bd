"""The rows around the transcript: header, welcome, panels, command menu and footer."""

from rich.style import Style

from dsh_tui.config.keys import key_label
from dsh_tui.config.paths import home_relative
from dsh_tui.control.controller import Controller
from dsh_tui.control.outbox import Waiting
from dsh_tui.document.entries import GoalEntry, TodoEntry
from dsh_tui.foreign import one_line
from dsh_tui.runtime.values import Job
from dsh_tui.view.context_meter import level_style, meter, share_of
from dsh_tui.view.look import MARGIN, Look
from dsh_tui.view.pages.jobs import job_row
from dsh_tui.view.palette import BOLD, PLAIN
from dsh_tui.view.text.rows import Row, paragraph
from dsh_tui.view.text.spans import Span, Spans, joined, padded, shortened, width_of

_WORDMARK = (
    "  ╷     ╷      ╷      ·",
    "╭─┤ ╭─╴ ├─╮    ├╴ ╷ ╷ ╷",
    "│ │ ╰─╮ │ │ ╶╴ │  │ │ │",
    "╰─╯ ╶─╯ ╵ ╵    ╰╴ ╰─╯ ╵",
)
_WELCOME_KEYS = {
    "help.keys": "welcome.keys",
    "session.resume": "welcome.resume",
    "editor.newline": "welcome.newline",
}
_USUAL_MODE = "standard"
_TITLE_BESIDE_PARENT = 32
_QUEUE_ROWS = 3
_TODO_ROWS = 6
_METER_CELLS = 10


def _fleet_badges(control: Controller, look: Look) -> list[tuple[object, str, Style]]:
    if not control.remotes.has_fleet:
        return []
    board, words, palette = control.remotes.fleet.board, look.words, look.palette
    count, troubled = board.running_count, [host.name for host in board.hosts.values() if host.is_in_trouble]
    jobs = words("header.jobs", count=count, number=f"{count}{'+' * board.runs_more}")
    return [
        (count, f"▶ {jobs}", palette.accent),
        (control.fleet_news.has_unseen_failure, f"✗ {words('header.job_failed')}", palette.error),
        (
            troubled,
            f"⚠ {words('header.hosts', count=len(troubled), name=''.join(troubled[:1])[:20])}",
            palette.warning,
        ),
    ]


def header(control: Controller, look: Look, trail: list[str]) -> Row:
    """`trail` names the subagents that the reader has entered."""
    palette, words, session = look.palette, look.words, control.document.session
    parked, launch = control.parked, control.setup.launch
    badges = [
        [(text, style)]
        for shown, text, style in (
            *_fleet_badges(control, look),
            (parked.busy, f"● {words('header.busy', count=len(parked.busy))}", palette.accent),
            (parked.waiting, f"⚠ {words('header.waiting', count=len(parked.waiting))}", palette.warning),
            (session.mode != _USUAL_MODE, one_line(session.mode), palette.muted),
            (session.planning, f"◐ {words('header.plan')}", palette.accent),
            (control.sessions.is_read_only, words("header.read_only"), palette.warning),
            (
                launch.attachment,
                f"⇄ {one_line(launch.attachment.name, 40)}" if launch.attachment else "",
                palette.accent,
            ),
            (launch.no_session, words("header.no_session"), palette.warning),
            (launch.demo, words("header.demo"), palette.warning),
        )
        if shown
    ]
    name = [("▍", palette.accent), ("dsh  ", palette.accent + BOLD)]
    *outer, inner = (one_line(title) for title in (session.title, *trail))
    title = [*((f"{one[:24]} › ", palette.muted) for one in outer), (inner, BOLD)]
    if control.parent_title is not None and not trail:
        parent = one_line(control.parent_title) or words("session.untitled")
        kin = (
            "header.subagent_of"
            if control.sessions.current and control.sessions.current.address.parent
            else "header.fork_of"
        )
        title = [*shortened(title, _TITLE_BESIDE_PARENT), (f"  ↳ {words(kin, title=parent)}", palette.muted)]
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
        tips = [("/", "welcome.commands"), ("@", "welcome.files")]
        for action_id, text in _WELCOME_KEYS.items():
            tips += [(key_label(key), text) for key in control.actions.keys_of(action_id)[:1]]
        column = max(len(key) for key, _ in tips) + 2
        rows += [
            Row([(padded(key, column), PLAIN), (words(text), palette.muted)], MARGIN) for key, text in tips
        ]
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


def footer(control: Controller, look: Look, width: int) -> Row:
    """When it is too wide, the least useful parts shrink or go first."""
    palette, session, models = look.palette, control.document.session, control.onboarding.models
    name = effort = ""
    if models and session.id and (chosen := control.model):
        model = models.find(chosen.provider, chosen.model)
        name, effort = model.name if model else chosen.model, chosen.reasoning_effort
    folder, machine = session.cwd or control.setup.launch.workspace, control.sessions.machine
    path = one_line(f"{machine}:{folder}" if machine else home_relative(folder))
    branch = f" ({one_line(control.branch)})" if control.branch else ""
    risk = {"danger-full-access": palette.error, "read-only": palette.success}.get(
        session.permission, palette.muted
    )
    permission = [(one_line(session.permission), risk)]

    def muted(text: str) -> Spans:
        return [(one_line(text), palette.muted)]

    short = muted(f"…/{path.rpartition('/')[2]}{branch}" if path.count("/") > 1 else path + branch)
    gauge, percent = _context(control, look, bar=True), _context(control, look, bar=False)
    layouts: list[list[Spans]] = [
        [muted(name), muted(effort), gauge, permission, muted(path + branch)],
        [muted(name), muted(effort), gauge, permission, short],
        [muted(name), muted(effort), percent, permission, short],
        [muted(name), percent, permission, short],
        [muted(name), percent, permission],
        [permission, muted(name)],
    ]
    shorter: dict[str, list[list[Spans]]] = {"compact": layouts[-2:], "minimal": [[permission]]}
    for parts in shorter.get(control.settings.footer, layouts):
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
