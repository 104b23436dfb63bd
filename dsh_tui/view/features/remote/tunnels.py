"""The list of tunnels."""

from dsh_tui.control.features.remote.tunnel_list import TunnelList
from dsh_tui.control.pages.page import Note
from dsh_tui.document.entries import Level
from dsh_tui.remote.tunnels import State
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.lists import heading
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.pages.listing import ListView
from dsh_tui.view.pages.view import note_rows

_MARKS = {State.CONNECTING: "◌", State.ACTIVE: "●", State.ERROR: "✗", State.STOPPED: "○"}


class TunnelsView(ListView[TunnelList, str]):
    @property
    def has_second_rows(self) -> bool:
        return True

    def head(self, width: int) -> list[Row]:
        context = self.context
        cause = self.page.machines.tunnels.status(self.cursor.item).cause if self.cursor.item else ""
        # The row has room only for the start of a long one.
        text = "\n".join(filter(None, (self.page.commands.warning, cause if len(cause) > width - 6 else "")))
        place = [(self.cursor.position, context.palette.muted)] if len(self.cursor) > 1 else []
        return [
            *heading(context, context.words("tunnels.title"), corner=place),
            *note_rows(Note(text, Level.WARNING), context, width),
        ]

    def when_empty(self) -> str:
        return self.context.words("tunnels.none")

    def row(self, item: str) -> Row:
        words = self.context.words
        palette = self.context.palette
        state = self.page.machines.tunnels.status(item).state
        route = self.page.forwards[item].route
        style = {State.ACTIVE: palette.success, State.ERROR: palette.error}.get(state, palette.muted)
        return Row(
            [(item, BOLD), (f"  {one_line(route(words('tunnel.here')))}", PLAIN)],
            [(f"{_MARKS[state]} ", style)],
            [(words(f"tunnel_state.{state}"), style)],
        )

    def second_row(self, item: str) -> Row:
        words = self.context.words
        palette = self.context.palette
        status = self.page.machines.tunnels.status(item)
        forward = self.page.forwards[item]
        bind = forward.bind
        facts = [words("tunnels.offered")] if self.page.is_offered(item) else []
        if status.state is State.ACTIVE and forward.kind != "dynamic":
            facts.append(words("tunnels.counts", open=status.open, total=status.total))
        if status.is_elsewhere:
            facts.append(words("tunnels.elsewhere"))
        if not bind.startswith("127.") and bind not in ("::1", "localhost"):
            facts.append(words("tunnels.exposed"))
        facts.append(one_line(status.cause))
        style = palette.error if status.state is State.ERROR else palette.muted
        return Row([(" · ".join(filter(None, facts)), style)], [("    ", PLAIN)])
