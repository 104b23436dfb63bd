"""Recording the model calls of one DSH, and keeping its sessions within their budgets."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import msgspec

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.config.paths import Paths
from dsh_tui.config.settings import Amount, Loaded, load_settings
from dsh_tui.config.worktrees import project_of
from dsh_tui.cost.ledger import Ledger
from dsh_tui.cost.list_prices import DAY_SECONDS, Schedule, cost_by
from dsh_tui.cost.requests import Payer, Request, SetBudget, Spending, Spent, Summarise
from dsh_tui.document.cost import money
from dsh_tui.document.entries import Usage
from dsh_tui.programs import output_of, python
from dsh_tui.runtime.bridge import Bridge

log = logging.getLogger(__name__)

T = TypeVar("T")
_LOOKUP_SECONDS = 30
_TOKENS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


class CostService:
    """It does one thing at a time, so a call is in the ledger before the next is weighed against a budget."""

    def __init__(self, paths: Paths, words: Catalog) -> None:
        self._paths = paths
        self._words = words
        self._ledger = Ledger(paths.state)
        self._turn = asyncio.Lock()
        self._news = asyncio.Event()
        self._recording: set[asyncio.Task[None]] = set()
        self._looking_up = asyncio.Lock()
        self._stopped_at: dict[str, str] = {}
        """By session, the message for which the person has said stop."""
        self.is_unattended = False
        """Nobody can be asked, so only `most` counts."""
        self.most = 0.0
        self.since = 0.0
        """Calls before this time are left out of a session's sums."""

    async def offer(self, bridge: Bridge) -> None:
        await bridge.count_calls(self._hear)

    async def close(self) -> None:
        await asyncio.gather(*self._recording)
        async with self._turn:
            self._ledger.close()

    async def answer(self, request: Request) -> Any:
        """It is of the type that the request `gives`. Raises Explained."""
        match request:
            case Spent(payer, known):
                while True:
                    news = self._news
                    if (spending := await self._spending(payer)).calls != known:
                        return spending
                    await news.wait()
            case SetBudget(payer, amount):
                await self._in_turn(lambda: self._ledger.set_budget(payer, amount))
                return None
            case Summarise(days):
                return await self._in_turn(lambda: self._ledger.report(self._settings().prices, days))

    def _settings(self) -> Loaded:
        return load_settings(self._paths.settings, {}, {})

    async def _in_turn(self, work: Callable[[], T]) -> T:
        async def do() -> T:
            async with self._turn:
                return await asyncio.to_thread(work)

        # A caller that is cancelled must not let another thread at the database meanwhile.
        task = asyncio.create_task(do())
        task.add_done_callback(lambda _: task.cancelled() or task.exception())
        return await asyncio.shield(task)

    async def _spending(self, payer: Payer) -> Spending:
        def read() -> Spending:
            loaded = self._settings()
            return self._ledger.spending(payer, loaded.prices, loaded.settings.budget, self.since)

        await asyncio.gather(*map(asyncio.shield, self._recording))
        return await self._in_turn(read)

    async def _hear(self, event: str, params: Mapping[str, Any]) -> Mapping[str, object]:
        payer = msgspec.convert(params["payer"], Payer)
        if event == "modelCalled":
            self._recording.add(task := asyncio.create_task(self._record(payer, params)))
            task.add_done_callback(self._recording.discard)
            return {}
        try:
            if event == "budgetAnswered":
                if amount := Amount().read(params["typed"]):
                    await self.answer(SetBudget(payer, amount))
                    if amount > (await self._spending(payer)).total.largest:
                        return {}
                return await self._settle(payer, goes_on=params["goesOn"])
            return await self._weigh(payer)
        except Explained as error:
            has_budget = bool(self.most or (self._settings().settings.budget and not self.is_unattended))
            return {
                "hasBudget": has_budget,
                "reason": self._words.explain(error.problem) if has_budget else None,
            }

    async def _record(self, payer: Payer, call: Mapping[str, Any]) -> None:
        now = time.time()
        route = (str(call["provider"]), str(call["model"]))
        usage = call["usage"] and Usage(*(int(call["usage"].get(name) or 0) for name in _TOKENS))
        try:
            cost = None
            # A server that reports no tokens has an unknown cost.
            if usage and usage.total:
                tokens = (usage.input, usage.output, usage.cache_read, usage.cache_write)
                cost = cost_by(await self._schedule((*route, int(now // DAY_SECONDS))), now, tokens)
            await self._in_turn(
                lambda: self._ledger.add(
                    payer, str(project_of(payer.directory)), route, call["purpose"], usage, cost, now
                )
            )
        except Explained as error:
            log.warning("A call was not counted: %s", self._words.explain(error.problem))
        self._news.set()
        self._news = asyncio.Event()

    async def _schedule(self, key: tuple[str, str, int]) -> Schedule:
        async with self._looking_up:
            if (found := await self._in_turn(lambda: self._ledger.schedule(*key))) is None:
                command = python("-m", "dsh_tui.cost.list_prices")
                if not (found := await output_of(command, _LOOKUP_SECONDS, msgspec.json.encode(key))):
                    return []
                await self._in_turn(partial(self._ledger.keep_schedule, *key, found))
        return msgspec.json.decode(found, type=Schedule)

    async def _budget_of(self, payer: Payer) -> float:
        if self.is_unattended:
            return self.most
        return await self._in_turn(lambda: self._ledger.budget(payer, self._settings().settings.budget))

    async def _weigh(self, payer: Payer) -> Mapping[str, object]:
        if not (budget := await self._budget_of(payer)):
            return {"hasBudget": False}
        total = (await self._spending(payer)).total
        if total.largest < budget and not total.unpriced:
            return {"hasBudget": True}
        words = self._words
        why = words("budget.unpriced")
        go_on = words("budget.go_on_without")
        if not total.unpriced:
            currency = max(total.amounts, key=lambda pair: pair[1])[0]
            why = words("budget.reached", cost=total.text(""), budget=money(budget, currency))
            go_on = words("budget.go_on", budget=money(_raised(budget, total.largest), currency))
        if self.is_unattended or self._stopped_at.get(payer.session) == payer.message:
            return {"hasBudget": True, "reason": why}
        options = [{"label": go_on}, {"label": words("budget.stop")}]
        question = {"id": "budget", "question": words("budget.title"), "detail": why, "options": options}
        return {"hasBudget": True, "question": question}

    async def _settle(self, payer: Payer, *, goes_on: bool) -> Mapping[str, object]:
        if not goes_on:
            self._stopped_at[payer.session] = payer.message
            return await self._weigh(payer)
        total = (await self._spending(payer)).total
        budget = 0 if total.unpriced else _raised(await self._budget_of(payer), total.largest)
        await self.answer(SetBudget(payer, budget))
        return {}


def _raised(budget: float, spent: float) -> float:
    """It doubles, so a long session is asked only a few times."""
    while 0 < budget <= spent:
        budget *= 2
    return budget
