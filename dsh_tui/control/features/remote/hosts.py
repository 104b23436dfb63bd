"""Picking a host, for a terminal or for its files."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.actions import Action, Actions, Declined
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.remote.copies import Copies
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.machines.tab_opener import TabOpener, kept_name
from dsh_tui.control.pages.chooser import Chooser, Option
from dsh_tui.control.pages.page import Pages, Verb
from dsh_tui.terminal.terminal import Recipe

if TYPE_CHECKING:
    from dsh_tui.control.features.remote.browser import Browser
    from dsh_tui.control.features.remote.host_form import HostForm
    from dsh_tui.control.features.remote.tunnel_list import TunnelList

_USUAL_KEPT_NAME = "main"


class HostCommands:
    def __init__(
        self,
        services: Services,
        actions: Actions,
        current: CurrentSession,
        pages: Pages,
        dialogs: Dialogs,
        opener: TabOpener,
        remotes: Remotes,
        copies: Copies,
    ) -> None:
        self._services = services
        self._actions = actions
        self._current = current
        self._pages = pages
        self._dialogs = dialogs
        self._opener = opener
        self._remotes = remotes
        self._copies = copies
        self._words = services.words
        self._browsers: dict[str, Browser] = {}

    def actions(self) -> list[Action]:
        return [
            Action("host.terminal", lambda: self._ssh(""), commands=("ssh",), run_with=self._ssh),
            Action(
                "host.files",
                lambda: self._pick(self._browse),
                commands=("sftp",),
                run_with=self._browse,
                waits_for_session=True,
            ),
            Action(
                "host.sync",
                lambda: self._sync(""),
                commands=("sync",),
                run_with=self._sync,
                waits_for_session=True,
            ),
            Action("host.tunnels", self._show_tunnels, commands=("tunnels",)),
        ]

    @cached_property
    def _form(self) -> "HostForm":
        from dsh_tui.control.features.remote.host_form import HostForm

        return HostForm(self._services, self._pages, self._dialogs, self._remotes)

    @cached_property
    def _tunnels(self) -> "TunnelList":
        from dsh_tui.control.features.remote.tunnel_list import TunnelList
        from dsh_tui.control.features.remote.tunnels import TunnelCommands

        return TunnelList(
            self._remotes.machines, TunnelCommands(self._services, self._pages, self._dialogs, self._remotes)
        )

    def _sync(self, arguments: str) -> None:
        from dsh_tui.control.features.remote.syncing import SyncForm

        form = SyncForm(
            self._services, self._current, self._pages, self._dialogs, self._remotes, self._copies
        )
        form.open(arguments)

    def _show_tunnels(self) -> None:
        self._pages.open(self._tunnels)
        self._services.start(self._tunnels.commands.look_for_offers())

    def _ssh(self, arguments: str) -> None:
        name, host = kept_name(arguments, self._words)
        if host:
            self._open_tab(self._checked(host.strip()), name)
        else:
            self._pick(lambda host: self._open_tab(host, name))

    def _checked(self, host: str) -> str:
        from dsh_tui.remote.store import parse_target

        if parse_target(host) is None and host not in self._remotes.machines.listing.names:
            raise Declined(self._words("ssh.bad_target", name=host[:80]))
        return host

    def _open_tab(self, host: str, kept_as: str = "") -> None:
        self._opener.start(Recipe(Path("~"), persist=kept_as, host=host))

    def _browse(self, host: str) -> None:
        from dsh_tui.control.features.remote.browser import Browser

        if self._checked(host) not in self._browsers:
            self._browsers[host] = Browser(
                self._services,
                self._actions,
                self._current,
                self._pages,
                self._dialogs,
                self._remotes,
                self._copies,
                host,
            )
        self._browsers[host].open()

    def _pick(self, then: Callable[[str], None]) -> None:
        from dsh_tui.remote.store import parse_target

        words = self._words
        machines = self._remotes.machines

        def add() -> None:
            self._form.open(given={"host": page.query.strip()} if parse_target(page.query.strip()) else {})

        def option(name: str, label: str, detail: str) -> Option:
            verbs = {"add": Verb("verb.add", add), "more": Verb("verb.more", partial(self._more, name))}
            if name in machines.listing.names:
                verbs["edit"] = Verb("verb.edit", partial(self._form.open, name, {"host": name}))
            if name in machines.listing.hosts:
                verbs["remove"] = Verb("verb.remove", partial(self._form.remove, name))
            aside = words("hosts.connected") if machines.pool.live(name) else ""
            return Option(label, partial(then, name), detail, aside, verbs=verbs)

        def options() -> list[Option]:
            listing = machines.listing
            typed = page.query.strip()
            listed = [
                option(name, name, listing.hosts[name].address if name in listing.hosts else "~/.ssh/config")
                for name in listing.names
            ]
            if typed not in listing.names and parse_target(typed):
                listed.append(option(typed, words("hosts.connect_to", name=typed), ""))
            adding = {"add": Verb("verb.add", add)}
            return [
                *listed,
                Option(words("hosts.add"), add, muted=True, hidden=typed, stays=True, verbs=adding),
            ]

        async def refresh() -> None:
            await machines.refresh()
            page.shown()

        page = Chooser(self._pages, "hosts.title", note="hosts.note", filtered=True)
        page.needs_dsh = False
        page.fill(options)
        self._pages.open(page)
        self._services.start(refresh())

    def _more(self, host: str) -> None:
        words = self._words

        def keep() -> None:
            self._pages.close_all()
            writing = TextReply("", partial(self._open_tab, host))
            self._dialogs.for_text(
                words("hosts.kept_name"), writing, words("hosts.kept_about"), _USUAL_KEPT_NAME
            )

        options = [
            Option(words("hosts.terminal"), partial(self._open_tab, host), f"/ssh {host}"),
            Option(words("hosts.kept"), keep, f"/ssh --persist NAME {host}"),
            Option(words("hosts.files"), partial(self._browse, host), f"/sftp {host}"),
        ]
        if host in self._remotes.machines.listing.names:
            options.append(Option(words("hosts.sync"), partial(self._sync, host), f"/sync {host}"))
        if link := self._remotes.machines.pool.live(host):
            options.append(Option(words("hosts.disconnect"), link.close, words("hosts.disconnect_about")))
        self._pages.push(Chooser(self._pages, "hosts.more", lambda: options))
