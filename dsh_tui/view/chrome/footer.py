"""The last row: the model, its context, the cost, the permission and the directory."""

from dsh_tui.config.paths import home_relative
from dsh_tui.config.settings import Settings
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.connection.models import ModelList
from dsh_tui.document.document import Session
from dsh_tui.sanitize import one_line
from dsh_tui.view.chrome.context_meter import level_style, meter, share_of
from dsh_tui.view.chrome.rules import risk_style
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.palette import PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import Span, Spans, joined, shortened, width_of

_METER_CELLS = 10
_LEAST_EXTRA = 12


def footer(
    current: CurrentSession,
    models: ModelList,
    settings: Settings,
    context: RenderContext,
    width: int,
    extra: str = "",
) -> Row:
    """When it is too wide, the least useful parts shrink or go first."""
    palette = context.palette
    session = current.document.session
    name = effort = ""
    if models.catalog and session.id and (chosen := models.choice_for(session)):
        model = models.catalog.find(chosen.provider, chosen.model)
        name = model.name if model else chosen.model
        effort = chosen.reasoning_effort
    folder = session.cwd or current.launch.workspace
    machine = current.machine
    path = one_line(f"{machine}:{folder}" if machine else home_relative(folder))
    branch = f" ({one_line(current.session.branch)})" if current.session.branch else ""
    risk = risk_style(session.permission, palette, palette.muted)
    permission = [(one_line(session.permission), risk)]

    def muted(text: str) -> Spans:
        return [(one_line(text), palette.muted)]

    short = muted(f"…/{path.rpartition('/')[2]}{branch}" if path.count("/") > 1 else path + branch)
    gauge = _context(session, context, bar=True)
    percent = _context(session, context, bar=False)
    if context.in_words:
        # Each change of it is read out, so it lacks the figures.
        return Row(joined([muted(name), permission, muted(path + branch)], (", ", PLAIN)))
    cost = muted(session.cost.text(context.words("cost.unknown")))
    layouts: list[list[Spans]] = [
        [muted(name), muted(effort), gauge, cost, permission, muted(path + branch)],
        [muted(name), muted(effort), gauge, cost, permission, short],
        [muted(name), muted(effort), percent, cost, permission, short],
        [muted(name), percent, cost, permission, short],
        [muted(name), percent, permission, short],
        [muted(name), percent, permission],
        [permission, muted(name)],
    ]
    shorter: dict[str, list[list[Spans]]] = {"compact": layouts[-2:], "minimal": [[permission]]}
    needed = width_of(joined(layouts[3], (" · ", PLAIN))) if extra else 0
    aside = shortened(muted(extra), max(_LEAST_EXTRA, width - needed - 2)) if extra else []
    room = width - width_of(aside) - 2 if aside else width
    for parts in shorter.get(settings.footer, layouts):
        if width_of(line := joined(parts, (" · ", palette.border))) <= room:
            break
    return Row(line, aside=aside)


def _context(session: Session, context: RenderContext, *, bar: bool) -> list[Span]:
    palette = context.palette
    if not session.context_window:
        return []
    share = share_of(session)
    gauge = [*meter(session, palette, _METER_CELLS), (" ", PLAIN)] if bar else []
    percent = "<1%" if 0 < share < 0.01 else f"{share:.0%}"
    return [
        (f"{context.words('footer.context')} ", palette.muted),
        *gauge,
        (percent, level_style(session, palette, palette.muted)),
    ]
