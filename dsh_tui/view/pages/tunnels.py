"""The list of tunnels."""

from collections.abc import Mapping
from functools import partial

from dsh_tui.control.controller import Controller
from dsh_tui.control.features.tunnels import TunnelCommands
from dsh_tui.control.pages import Verb
from dsh_tui.document.entries import Level
from dsh_tui.foreign import one_line
from dsh_tui.remote.tunnels import State
from dsh_tui.view.look import Look
from dsh_tui.view.pages.base import ListPage, heading, note_rows
from dsh_tui.view.palette import BOLD, PLAIN
from dsh_tui.view.text.rows import Row
from dsh_tui.view.widgets.pane import Pane

_MARKS = {State.CONNECTING: "◌", State.ACTIVE: "●", State.ERROR: "✗", State.STOPPED: "○"}


class TunnelList(ListPage[str]):
    needs_dsh = False
    has_second_rows = True
    choose_hint = "verb.edit"

    def __init__(self, look: Look, control: Controller) -> None:
        super().__init__(look, look.words("tunnels.title"))
        self._machines, self._commands = control.remotes.machines, TunnelCommands(control)
        self._width = 80

    @property
    def verbs(self) -> Mapping[str, Verb]:
        self._follow_listing()
        commands = self._commands
        verbs = {"add": Verb("verb.add", commands.edit)}
        if (name := self.item) and (forward := self._machines.listing.tunnels.get(name)):
            label = "verb.stop" if forward.enabled else "verb.start"
            verbs["toggle"] = Verb(label, partial(commands.switch, name, not forward.enabled))
            verbs["edit"] = Verb("verb.edit", partial(commands.edit, name))
            verbs["remove"] = Verb("verb.remove", partial(commands.remove, name))
            if self._machines.tunnels.status(name).state is State.ERROR:
                verbs["refresh"] = Verb("verb.retry", partial(commands.switch, name, True))
        return verbs

    def closed(self) -> None:
        self._commands.warning = ""

    def _follow_listing(self) -> None:
        names, current = list(self._machines.listing.tunnels), self.item
        added = [name for name in names if name not in self.items] if self.items else []
        self.items, wanted = names, added[0] if added else current
        self.highlighted = names.index(wanted) if wanted in names else self.highlighted

    def paint(self, pane: Pane) -> None:
        self._width = pane.size.width
        self._follow_listing()
        super().paint(pane)

    def head(self) -> list[Row]:
        cause = self._machines.tunnels.status(self.item).cause if self.item else ""
        # The row has room only for the start of a long one.
        text = "\n".join(filter(None, (self._commands.warning, cause * (len(cause) > self._width - 6))))
        place = [(f"{self.highlighted + 1}/{len(self.items)}", self.look.palette.muted)] * bool(
            self.items[1:]
        )
        return [
            *heading(self.look, self.title, corner=place),
            *note_rows((text, Level.WARNING), self.look, self._width),
        ]

    def when_empty(self) -> str:
        return self.look.words("tunnels.none")

    def clicked(self, index: int) -> None:
        self.highlighted = index

    def pick(self, item: str) -> None:
        if edit := self.verbs.get("edit"):
            edit.run()

    def row(self, item: str) -> Row:
        words, palette = self.look.words, self.look.palette
        state, route = self._machines.tunnels.status(item).state, self._machines.listing.tunnels[item].route
        style = {State.ACTIVE: palette.success, State.ERROR: palette.error}.get(state, palette.muted)
        return Row(
            [(item, BOLD), (f"  {one_line(route(words('tunnel.here')))}", PLAIN)],
            [(f"{_MARKS[state]} ", style)],
            [(words(f"tunnel_state.{state}"), style)],
        )

    def second_row(self, item: str) -> Row:
        words, palette, status = self.look.words, self.look.palette, self._machines.tunnels.status(item)
        bind = self._machines.listing.tunnels[item].bind
        facts = (
            words("tunnels.counts", open=status.open, total=status.total) * (status.state is State.ACTIVE),
            words("tunnels.elsewhere") * status.is_elsewhere,
            words("tunnels.exposed") * (not bind.startswith("127.") and bind not in ("::1", "localhost")),
            one_line(status.cause),
        )
        style = palette.error if status.state is State.ERROR else palette.muted
        return Row([(" · ".join(filter(None, facts)), style)], [("    ", PLAIN)])
