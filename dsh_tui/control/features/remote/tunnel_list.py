"""The list of tunnels."""

from collections.abc import Mapping
from functools import partial

from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.features.remote.tunnels import TunnelCommands
from dsh_tui.control.pages.page import Page, Verb
from dsh_tui.remote.machines import Machines
from dsh_tui.remote.store import Forward
from dsh_tui.remote.tunnels import State


class TunnelList(Page):
    kind = "tunnels"
    needs_dsh = False

    def __init__(self, machines: Machines, commands: TunnelCommands) -> None:
        super().__init__()
        self.machines = machines
        self.commands = commands
        self._cursor = ListCursor[str]()

    @property
    def cursor(self) -> ListCursor[str]:
        return self._cursor

    @property
    def choose_hint(self) -> str:
        return "verb.start" if self.is_offered(self.cursor.item) else "verb.edit"

    @property
    def forwards(self) -> dict[str, Forward]:
        saved = self.machines.listing.tunnels
        return {**saved, **{name: one for name, one in self.commands.offered.items() if name not in saved}}

    def is_offered(self, name: str | None) -> bool:
        return name in self.commands.offered and name not in self.machines.listing.tunnels

    @property
    def verbs(self) -> Mapping[str, Verb]:
        commands = self.commands
        verbs = {"add": Verb("verb.add", commands.edit)}
        if (name := self.cursor.item) and (forward := self.machines.listing.tunnels.get(name)):
            label = "verb.stop" if forward.enabled else "verb.start"
            verbs["toggle"] = Verb(label, partial(commands.switch, name, not forward.enabled))
            verbs["edit"] = Verb("verb.edit", partial(commands.edit, name))
            verbs["remove"] = Verb("verb.remove", partial(commands.remove, name))
            if self.machines.tunnels.status(name).state is State.ERROR:
                verbs["refresh"] = Verb("verb.retry", partial(commands.switch, name, True))
        elif name and self.is_offered(name):
            verbs["toggle"] = Verb("verb.start", partial(commands.accept, name))
        return verbs

    def update(self) -> None:
        """One that has been added is highlighted."""
        before = self.cursor.items
        self.cursor.follow(list(self.forwards))
        if before and (
            added := [name for name in self.cursor.items if name not in before and not self.is_offered(name)]
        ):
            self.cursor.select(added[0])

    def click(self, index: int) -> None:
        self.cursor.go_to(index)

    def choose(self) -> None:
        if verb := self.verbs.get("edit") or self.verbs.get("toggle"):
            verb.run()

    def closed(self) -> None:
        super().closed()
        self.commands.warning = ""
