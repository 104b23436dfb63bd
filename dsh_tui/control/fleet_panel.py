"""The fleet's panel: what it lists, and what can be done with each thing. It only reads the board."""

import shlex
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from dsh_tui.config.files import Explained
from dsh_tui.control.controller import Controller
from dsh_tui.control.features.tabs import TabCommands
from dsh_tui.control.pages import Page, Verb
from dsh_tui.fleet.board import Freshness, HostState
from dsh_tui.fleet.ledger import Grant
from dsh_tui.fleet.values import Job, span
from dsh_tui.foreign import one_line
from dsh_tui.terminal.terminal import Recipe

_MOST_FINISHED, _TAIL_LINES, _GRACE_SECONDS = 10, 12, 10


class Placed(NamedTuple):
    host: HostState
    job: Job


Item: TypeAlias = Placed | HostState | Grant


def key_of(item: Item) -> object:
    return item.job.id if isinstance(item, Placed) else item


class FleetPanel(Page):
    needs_dsh = False

    def __init__(self, control: Controller) -> None:
        self._control, self._words, self.fleet = control, control.words, control.remotes.fleet
        self.current: object = None
        """By its key, as rows move when jobs end."""
        self._place = 0
        self.opened: set[object] = set()
        self.tails: dict[str, tuple[str, ...]] = {}
        self.is_wanted = False
        """It stays beside the chat, where there is room, until it is dismissed."""
        self.is_beside = False

    def open(self, job_id: str = "") -> None:
        self.is_wanted = True
        self._control.pages.open(self)
        self._control.window.start(self.fleet.ledger.reload())
        if job_id:
            found = [one for one in self._placed() if one.job.id == job_id]
            if not found:
                self._control.window.flash(self._words("fleet.job_not_listed"))
                return
            self.current = job_id
            self.opened.add(job_id)
            self._load_tail(found[0])

    def _placed(self) -> list[Placed]:
        return list(
            {
                job.id: Placed(host, job) for host in self.fleet.board.hosts.values() for job in host.jobs
            }.values()
        )

    def sections(self) -> dict[str, list[Item]]:
        """By the name of their heading."""
        jobs = sorted(self._placed(), key=lambda one: one.job.seen - (one.job.ended or one.job.started))
        running = [one for one in jobs if one.job.id in one.host.running]
        finished = [one for one in jobs if one.job.id not in one.host.running]
        return {
            "running": [*running],
            "hosts": [*self.fleet.board.hosts.values()],
            "finished": [
                one for at, one in enumerate(finished) if at < _MOST_FINISHED or one.job.id == self.current
            ],
            "grants": [*self.fleet.ledger.grants],
        }

    @property
    def items(self) -> list[Item]:
        return [item for items in self.sections().values() for item in items]

    @property
    def item(self) -> Item | None:
        if not (items := self.items):
            return None
        keys = list(map(key_of, items))
        self._place = keys.index(self.current) if self.current in keys else min(self._place, len(items) - 1)
        if self.current is not None:
            self.current = keys[self._place]
        return items[self._place]

    @property
    def can_choose(self) -> bool:
        item = self.item
        is_open = item is not None and key_of(item) in self.opened
        self.choose_hint = (
            "fleet.fold" if is_open else "fleet.log" if isinstance(item, Placed) else "fleet.details"
        )
        return isinstance(item, Placed | HostState)

    @property
    def verbs(self) -> Mapping[str, Verb]:
        verbs = {"refresh": Verb("verb.refresh", self._refresh)}
        if self.is_beside:
            verbs["switch"] = Verb("verb.to_chat", self._control.pages.close)
        match self.item:
            case Placed(host, job) as placed:
                verbs["more"] = Verb("verb.log_in_tab", partial(self._open_tab, host.name, job.log_path))
                if self._can_stop(job.id):
                    verbs["stop"] = Verb("verb.stop", partial(self._confirm_stop, placed))
                else:
                    verbs["stop"] = Verb(
                        "",
                        partial(
                            self._control.window.flash, self._words("fleet.not_stoppable", name=job.session)
                        ),
                    )
            case HostState(name=name) as host:
                label = "verb.log_in" if host.needs_login else "verb.terminal"
                verbs["more"] = Verb(
                    label, partial(self._log_in if host.needs_login else self._open_tab, name)
                )
            case Grant() as grant:
                verbs["stop"] = Verb("verb.revoke", partial(self._revoke, grant))
        return verbs

    def move(self, rows: int) -> None:
        if self.item is not None:
            items = self.items
            self.current = key_of(items[max(0, min(self._place + rows, len(items) - 1))])

    def choose(self) -> None:
        if (item := self.item) is not None:
            self.current = key_of(item)
            self.opened ^= {self.current}
            if isinstance(item, Placed) and self.current in self.opened:
                self._load_tail(item)

    def click(self, item: Item) -> None:
        again = self._control.pages.top is self and self.current == key_of(item)
        self.current = key_of(item)
        if self._control.pages.last is not self:
            self._control.tabs.leave()
            self.open()
        elif again:
            self.choose()

    def dismissed(self) -> bool:
        self.is_wanted = False
        return False

    def closed(self) -> None:
        self.is_wanted &= self.is_beside

    def _refresh(self) -> None:
        self.fleet.board.refresh()
        self._control.window.start(self.fleet.refresh())
        for one in self._placed():
            if one.job.id in self.opened:
                self._load_tail(one)

    def _load_tail(self, placed: Placed) -> None:
        async def load() -> None:
            try:
                helper = await self.fleet.helpers.on(placed.host.name)
                lines = (await helper.look(placed.job.id, _TAIL_LINES)).tail
            except Explained as error:
                lines = (self._words.explain(error.problem),)
            self.tails[placed.job.id] = lines
            self._control.window.changed()

        self._control.window.start(load())

    def _can_stop(self, job_id: str) -> bool:
        return job_id not in self.fleet.stopping and any(
            one.job.id == job_id and one.job.is_running and one.host.freshness is Freshness.FRESH
            for one in self._placed()
        )

    def _confirm_stop(self, placed: Placed) -> None:
        control, (host, job) = self._control, placed

        async def stop() -> None:
            # It may have gone stale while the question waited.
            if not self._can_stop(job.id):
                raise Explained("fleet.not_stoppable", name=job.session)
            await self.fleet.stop(host.name, await self.fleet.helpers.on(host.name), job, _GRACE_SECONDS)

        about = self._words(
            "fleet.stop_about", name=one_line(job.session), host=host.name, time=span(job.seconds)
        )
        text = f"{about}\n$ {one_line(job.command, 200)}"
        control.ask.confirm(
            "confirm.stop_job", "confirm.stop_job_yes", lambda: control.window.start(stop()), text, risky=True
        )

    def _revoke(self, grant: Grant) -> None:
        async def revoke() -> None:
            await self.fleet.ledger.revoke(lambda one: one == grant)
            self._control.window.flash(
                self._words("fleet.revoked", tool=f"orca_{grant.action}", workdir=grant.workdir)
            )

        self._control.window.start(revoke())

    def _log_in(self, host: str) -> None:
        control = self._control

        async def log_in() -> None:
            await control.remotes.machines.pool.connect(
                host, control.remotes.asker(lambda: control.pages.last is self)
            )

        control.window.start(log_in())

    def _open_tab(self, host: str, log_path: str = "") -> None:
        command = shlex.join(["tail", "-n", "200", "-F", "--", log_path]) if log_path else ""
        TabCommands(self._control).start(Recipe(Path("~"), command, host=host))
