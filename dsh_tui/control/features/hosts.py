"""Picking a host, for a terminal or for its files."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from dsh_tui.control.actions import Action, Declined
from dsh_tui.control.chooser import Option
from dsh_tui.control.controller import Controller
from dsh_tui.control.deck import Writing
from dsh_tui.control.features.choosing import chooser
from dsh_tui.control.features.tabs import TabCommands, kept_name
from dsh_tui.control.pages import Verb
from dsh_tui.terminal.terminal import Recipe

if TYPE_CHECKING:
    from dsh_tui.control.browser import Browser
    from dsh_tui.control.features.host_form import HostForm

_USUAL_KEPT_NAME = "main"


class HostCommands:
    def __init__(self, control: Controller, tabs: TabCommands) -> None:
        self._control, self._words, self._tabs = control, control.words, tabs
        self._browsers: dict[str, Browser] = {}

    def actions(self) -> list[Action]:
        return [
            Action("host.terminal", lambda: self._ssh(""), commands=("ssh",), run_with=self._ssh),
            Action("host.files", lambda: self._pick(self._browse), commands=("sftp",), run_with=self._browse),
        ]

    @cached_property
    def _form(self) -> "HostForm":
        from dsh_tui.control.features.host_form import HostForm

        return HostForm(self._control)

    def _ssh(self, arguments: str) -> None:
        name, host = kept_name(arguments, self._words)
        if host:
            self._open_tab(self._checked(host.strip()), name)
        else:
            self._pick(lambda host: self._open_tab(host, name))

    def _checked(self, host: str) -> str:
        from dsh_tui.remote.book import parse_target

        if parse_target(host) is None and host not in self._control.remotes.machines.listing.names:
            raise Declined(self._words("ssh.bad_target", name=host[:80]))
        return host

    def _open_tab(self, host: str, kept_as: str = "") -> None:
        self._tabs.start(Recipe(Path("~"), persist=kept_as, host=host))

    def _browse(self, host: str) -> None:
        from dsh_tui.control.browser import Browser

        if self._checked(host) not in self._browsers:
            self._browsers[host] = Browser(self._control, host)
        self._browsers[host].open()

    def _pick(self, then: Callable[[str], None]) -> None:
        from dsh_tui.remote.book import parse_target

        control, words, machines = self._control, self._words, self._control.remotes.machines

        def add() -> None:
            self._form.open(given={"host": page.query.strip()} if parse_target(page.query.strip()) else {})

        def option(name: str, label: str, detail: str) -> Option:
            verbs = {"add": Verb("verb.add", add), "more": Verb("verb.more", partial(self._more, name))}
            if name in machines.listing.names:
                verbs["edit"] = Verb("verb.edit", partial(self._form.open, name, {"host": name}))
            if name in machines.listing.hosts:
                verbs["remove"] = Verb("verb.remove", partial(self._form.remove, name))
            aside = words("hosts.connected") * bool(machines.pool.live(name))
            return Option(label, partial(then, name), detail, aside, verbs=verbs)

        def options() -> list[Option]:
            listing, typed = machines.listing, page.query.strip()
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

        page = chooser(control, "hosts.title", note="hosts.note", filtered=True)
        page.needs_dsh = False
        page.fill(options)
        control.pages.open(page)
        control.window.start(refresh())

    def _more(self, host: str) -> None:
        control, words = self._control, self._words

        def keep() -> None:
            control.pages.close_all()
            writing = Writing("", partial(self._open_tab, host))
            control.ask.for_text(
                words("hosts.kept_name"), writing, words("hosts.kept_about"), _USUAL_KEPT_NAME
            )

        options = [
            Option(words("hosts.terminal"), partial(self._open_tab, host), f"/ssh {host}"),
            Option(words("hosts.kept"), keep, f"/ssh --persist NAME {host}"),
            Option(words("hosts.files"), partial(self._browse, host), f"/sftp {host}"),
        ]
        if link := control.remotes.machines.pool.live(host):
            options.append(Option(words("hosts.disconnect"), link.close, words("hosts.disconnect_about")))
        control.pages.push(chooser(control, "hosts.more", lambda: options))
