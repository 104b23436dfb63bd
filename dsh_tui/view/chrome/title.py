"""The header's first row: the session's title, and badges for what is unusual."""

from collections.abc import Iterator, Sequence

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.session.live import LiveSession
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.sanitize import one_line
from dsh_tui.view.extensions import Badge
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.palette import BOLD
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import joined, shortened

_USUAL_MODE = "standard"
_TITLE_BESIDE_PARENT = 32


def session_badges(current: CurrentSession, sessions: SessionSet, context: RenderContext) -> Iterator[Badge]:
    palette = context.palette
    words = context.words
    session = current.document.session
    launch = current.launch
    if busy := sessions.parked_busy:
        yield Badge(f"● {words('header.busy', count=len(busy))}", palette.accent)
    if waiting := sessions.parked_waiting:
        yield Badge(f"⚠ {words('header.waiting', count=len(waiting))}", palette.warning)
    if session.mode and session.mode != _USUAL_MODE:
        yield Badge(one_line(session.mode), palette.muted)
    if session.planning:
        yield Badge(f"◐ {words('header.plan')}", palette.accent)
    if current.is_read_only:
        yield Badge(words("header.read_only"), palette.warning)
    if launch.attachment:
        yield Badge(f"⇄ {one_line(launch.attachment.name, 40)}", palette.accent)
    if launch.no_session:
        yield Badge(words("header.no_session"), palette.warning)
    if launch.demo:
        yield Badge(words("header.demo"), palette.warning)


def title_row(
    session: LiveSession, trail: Sequence[str], badges: Sequence[Badge], context: RenderContext
) -> Row:
    """`trail` names the subagents that the person has entered."""
    palette = context.palette
    words = context.words
    name = [("▍", palette.accent), ("dsh  ", palette.accent + BOLD)]
    *outer, inner = (one_line(title) for title in (session.document.session.title, *trail))
    title = [*((f"{one[:24]} › ", palette.muted) for one in outer), (inner, BOLD)]
    if session.parent_title is not None and not trail:
        parent = one_line(session.parent_title) or words("session.untitled")
        kin = "header.subagent_of" if session.log and session.log.address.parent else "header.fork_of"
        title = [*shortened(title, _TITLE_BESIDE_PARENT), (f"  ↳ {words(kin, title=parent)}", palette.muted)]
    aside = joined([[(badge.text, badge.style)] for badge in badges], (" · ", palette.muted))
    return Row(title, name, aside, palette.on_surface)
