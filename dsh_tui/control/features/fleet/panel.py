"""The fleet's panel: what it lists, and what can be done with each thing. It only reads the board."""

import shlex
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

from dsh_tui.config.files import Explained
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.actions import Actions
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.fleet.log import LogPage
from dsh_tui.control.features.fleet.service import FleetService
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.machines.tab_opener import TabOpener
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.pages.page import Page, Pages, Verb
from dsh_tui.fleet.board import Freshness, HostState
from dsh_tui.fleet.fleet import GRACE_SECONDS
from dsh_tui.fleet.ledger import Grant
from dsh_tui.fleet.values import Job, JobState, span
from dsh_tui.sanitize import one_line
from dsh_tui.terminal.terminal import Recipe

_MOST_FINISHED = 10
_TAIL_LINES = 12


class Placed(NamedTuple):
    host: HostState
    job: Job


Item: TypeAlias = Placed | HostState | Grant


def key_of(item: Item) -> object:
    return item.job.id if isinstance(item, Placed) else item


class FleetPanel(Page):
    kind = "fleet"
    needs_dsh = False

    def __init__(
        self,
        services: Services,
        actions: Actions,
        pages: Pages,
        dialogs: Dialogs,
        tabs: TerminalTabs,
        opener: TabOpener,
        remotes: Remotes,
        fleet_service: FleetService,
    ) -> None:
        super().__init__()
        self._services = services
        self._actions = actions
        self._pages = pages
        self._dialogs = dialogs
        self._tabs = tabs
        self._opener = opener
        self._remotes = remotes
        self._fleet_service = fleet_service
        self._words = services.words
        self.fleet = self._fleet_service.fleet
        self._cursor = ListCursor[Item](key=key_of)
        self._has_moved = False
        """Until then the first row is highlighted, whatever comes to stand there."""
        self._wanted_job = ""
        self.opened: set[object] = set()
        self.looked: dict[str, Job | str] = {}
        """Of each opened job, more of its log, or why that cannot be had."""
        self._looked_after: dict[str, float] = {}
        """Of each of those, when its host had last been probed."""
        self.is_wanted = False
        """It stays beside the chat, where there is room, until it is dismissed."""
        self.is_beside = False

    def open(self, job_id: str = "") -> None:
        self.is_wanted = True
        self._pages.open(self)
        self._services.start(self.fleet.ledger.reload())
        if job_id:
            found = [one for one in self._placed() if one.job.id == job_id]
            if not found:
                self._services.flash(self._words("fleet.job_not_listed"))
                return
            self._wanted_job = job_id
            self.update()
            self._select(job_id)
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
        active = [one for one in jobs if one.job.id in one.host.running]
        finished = [one for one in jobs if one.job.id not in one.host.running]
        return {
            "running": [one for one in active if one.job.state is not JobState.QUEUED],
            "hosts": [*self.fleet.board.hosts.values()],
            "finished": [
                one
                for at, one in enumerate(finished)
                if at < _MOST_FINISHED or one.job.id in self._kept_in_view()
            ],
            "grants": [*self.fleet.ledger.grants],
            # Last, as there may be hundreds.
            "queued": [one for one in reversed(active) if one.job.state is JobState.QUEUED],
        }

    @property
    def cursor(self) -> ListCursor[Item]:
        return self._cursor

    @property
    def item(self) -> Item | None:
        return self.cursor.item

    @property
    def can_choose(self) -> bool:
        return isinstance(self.item, Placed | HostState)

    @property
    def choose_hint(self) -> str:
        if self.item is not None and key_of(self.item) in self.opened:
            return "fleet.fold"
        return "fleet.log" if isinstance(self.item, Placed) else "fleet.details"

    @property
    def verbs(self) -> Mapping[str, Verb]:
        verbs = {"refresh": Verb("verb.refresh", self._refresh)}
        if self.is_beside:
            verbs["switch"] = Verb("verb.to_chat", self._pages.close)
        match self.item:
            case Placed(host, job) as placed:
                verbs["more"] = Verb("verb.log_in_tab", partial(self._open_tab, host.name, job.log_path))
                verbs["search"] = Verb("verb.search_log", partial(self._search, placed))
                verbs["save"] = Verb("verb.fetch", partial(self._fetch, placed))
                if job.id not in host.running:
                    verbs["add"] = Verb("verb.rerun", partial(self._confirm_rerun, placed))
                if self._can_stop(placed):
                    verbs["stop"] = Verb("verb.stop", partial(self._confirm_stop, placed))
                else:
                    verbs["stop"] = Verb(
                        "",
                        partial(self._services.flash, self._words("fleet.not_stoppable", name=job.session)),
                    )
            case HostState(name=name) as host:
                label = "verb.log_in" if host.needs_login else "verb.terminal"
                verbs["more"] = Verb(
                    label, partial(self._log_in if host.needs_login else self._open_tab, name)
                )
            case Grant() as grant:
                verbs["stop"] = Verb("verb.revoke", partial(self._revoke, grant))
        return verbs

    def update(self) -> None:
        items = [item for items in self.sections().values() for item in items]
        for item in items:
            if isinstance(item, Placed) and self._has_old_tail(item):
                self._load_tail(item)
        if self._has_moved:
            self.cursor.follow(items)
        else:
            self.cursor.show(items)

    def note_seen(self) -> None:
        news = self._fleet_service.news
        if news.has_unseen_failure:
            news.has_unseen_failure = False
            self._services.changed()

    def move(self, rows: int) -> None:
        self._has_moved = True
        super().move(rows)

    def choose(self) -> None:
        if (item := self.item) is not None:
            self._has_moved = True
            self.opened ^= {key_of(item)}
            if isinstance(item, Placed) and key_of(item) in self.opened:
                self._load_tail(item)

    def click_on(self, item: Item) -> None:
        again = (
            self._pages.top is self
            and self._has_moved
            and self.item is not None
            and key_of(self.item) == key_of(item)
        )
        self._select(key_of(item))
        if self._pages.last is not self:
            self._tabs.leave()
            self.open()
        elif again:
            self.choose()

    def _select(self, key: object) -> None:
        self._has_moved = True
        self.cursor.select(key)

    def _kept_in_view(self) -> set[object]:
        """A finished job stays listed while it is highlighted, however old it is."""
        return {self._wanted_job, self.item and key_of(self.item)}

    def dismissed(self) -> bool:
        self.is_wanted = False
        return False

    def closed(self) -> None:
        super().closed()
        self.is_wanted &= self.is_beside

    def _refresh(self) -> None:
        self.fleet.board.refresh()
        self._services.start(self.fleet.refresh())

    def _has_old_tail(self, placed: Placed) -> bool:
        return placed.job.id in self.opened and self._looked_after.get(placed.job.id) != placed.host.at

    def _load_tail(self, placed: Placed) -> None:
        self._looked_after[placed.job.id] = placed.host.at

        async def load() -> None:
            try:
                helper = await self.fleet.helpers.on(placed.host.name)
                self.looked[placed.job.id] = await helper.look(placed.job.id, _TAIL_LINES)
            except Explained as error:
                self.looked[placed.job.id] = self._words.explain(error.problem)
            self._services.changed()

        self._services.start(load())

    def _search(self, placed: Placed) -> None:
        self._pages.push(
            LogPage(self._services, placed.job, partial(self.fleet.helpers.on, placed.host.name))
        )

    def _fetch(self, placed: Placed) -> None:
        self._actions.run_with("host.sync", f"--from {placed.host.name}:{placed.job.workdir}")

    def _confirm_rerun(self, placed: Placed) -> None:
        (host, job) = placed

        async def rerun() -> None:
            await self.fleet.rerun(host.name, job)
            self._services.flash(self._words("fleet.launched", name=job.session, host=host.name))

        about = self._words("fleet.rerun_about", name=job.session, host=host.name, workdir=job.workdir)
        text = "\n".join([one_line(about), f"$ {job.command}", str(job.resources)]).strip()
        self._dialogs.confirm(
            "confirm.rerun", "confirm.rerun_yes", lambda: self._services.start(rerun()), text
        )

    def _can_stop(self, placed: Placed) -> bool:
        (host, job) = placed
        is_known_to_run = job.id in host.running and host.freshness is Freshness.FRESH
        return is_known_to_run and job.id not in self.fleet.stopping

    def _confirm_stop(self, placed: Placed) -> None:
        (host, job) = placed

        async def stop() -> None:
            # It may have gone stale while the question waited.
            if not self._can_stop(placed):
                raise Explained("fleet.not_stoppable", name=job.session)
            await self.fleet.stop(host.name, await self.fleet.helpers.on(host.name), job, GRACE_SECONDS)

        about = self._words(
            "fleet.cancel_about" if job.slurm_id else "fleet.stop_about",
            name=one_line(job.session),
            host=host.name,
            time=span(job.seconds),
        )
        text = f"{about}\n$ {one_line(job.command, 200)}"
        self._dialogs.confirm(
            "confirm.stop_job", "confirm.stop_job_yes", lambda: self._services.start(stop()), text, risky=True
        )

    def _revoke(self, grant: Grant) -> None:
        async def revoke() -> None:
            await self.fleet.ledger.revoke(lambda one: one == grant)
            self._services.flash(
                self._words("fleet.revoked", tool=f"orca_{grant.action}", workdir=grant.workdir)
            )

        self._services.start(revoke())

    def _log_in(self, host: str) -> None:

        async def log_in() -> None:
            await self._remotes.machines.pool.connect(
                host, self._remotes.asker(lambda: self._pages.last is self)
            )

        self._services.start(log_in())

    def _open_tab(self, host: str, log_path: str = "") -> None:
        command = shlex.join(["tail", "-n", "200", "-F", "--", log_path]) if log_path else ""
        self._opener.start(Recipe(Path("~"), command, host=host))
