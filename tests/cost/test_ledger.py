"""Prices and sums."""

import time
from datetime import UTC, datetime

import pytest
from genai_prices import Usage as TheirUsage
from genai_prices import calc_price

from dsh_tui.config.prices import Price
from dsh_tui.config.settings import load_settings
from dsh_tui.cost.ledger import Ledger
from dsh_tui.cost.list_prices import DAY_SECONDS, cost_by, look_up
from dsh_tui.cost.requests import Payer
from dsh_tui.document.cost import Cost
from dsh_tui.document.entries import Usage

DAY = 20_800
MILLION = Usage(1_000_000, 1_000_000, 2_000_000)


@pytest.mark.parametrize(
    ("provider", "model"),
    [("deepseek", "deepseek-flash"), ("anthropic", "claude-sonnet-4-5"), ("openai", "gpt-5")],
)
def test_a_list_price_is_the_librarys_at_every_hour_and_size(provider, model):
    schedule = look_up(provider, model, DAY)
    for hour in range(24):
        for size in (1000, 300_000):
            when = DAY * DAY_SECONDS + hour * 3600 + 60
            usage = TheirUsage(
                input_tokens=size + 70, output_tokens=9, cache_read_tokens=50, cache_write_tokens=20
            )
            theirs = calc_price(
                usage, model, provider_id=provider, genai_request_timestamp=datetime.fromtimestamp(when, UTC)
            )
            assert cost_by(schedule, when, (size, 9, 50, 20)) == pytest.approx(float(theirs.total_price))


def test_a_known_model_on_ones_own_server_has_no_list_price():
    assert (look_up("ollama", "deepseek-chat", DAY), look_up("deepseek-official", "unheard-of", DAY)) == (
        [],
        [],
    )


@pytest.fixture
def ledger(home):
    yield (ledger := Ledger(home))
    ledger.close()


def test_an_unknown_price_is_never_zero_and_ones_own_applies_to_the_past(ledger):
    now = time.time()
    ledger.add(Payer("a", turn=1), "/p", ("known", "x"), "agent", MILLION, 0.5, now)
    ledger.add(Payer("a", turn=2), "/q", ("mine", "Y"), "agent", MILLION, None, now)
    ledger.add(Payer("a", turn=2), "/q", ("known", "x"), "agent", None, None, now)
    total = ledger.report({}, 1).total
    assert (total.cost.text("?"), total.cost.as_json()["cost"], total.uncounted) == ("~$0.50 + ?", None, 1)
    prices = {"y": Price(1, 2, cache_read=0.25, currency="cny")}
    assert ledger.spending(Payer("a"), prices, 0, 0).by_turn == {
        1: Cost((("USD", 0.5),)),
        2: Cost((("CNY", 3.5),)),
    }
    report = ledger.report({"mine/y": Price(1, 2)}, 1)
    assert [(line.name, line.cost.largest) for line in report.projects] == [("/q", 5), ("/p", 0.5)]
    assert report.total.cache_share == pytest.approx(2 / 3)


def test_a_fork_keeps_the_cost_and_the_budget_that_it_began_with(ledger):
    for session, when in (("a", 10), ("a", 30), ("b", 40)):
        ledger.add(
            Payer(session, "a" if session == "b" else "", 20_000),
            "",
            ("p", "m"),
            "agent",
            MILLION,
            when,
            when,
        )
    ledger.set_budget(Payer("a"), 7)
    spending = ledger.spending(Payer("c", "b", 50_000), {}, 1, 0)
    assert (spending.total.largest, spending.budget) == (50, 7)


def test_a_price_with_a_mistake_is_named_and_not_used(offline):
    offline.configure('[prices."A-1.5"]\ninput = 1\nOutput = "2"\n[prices.b]\ninput = -1\noutput = 1\n')
    loaded = load_settings(offline.paths.settings, {}, {})
    assert (loaded.prices, [one.values["name"] for one in loaded.problems]) == (
        {"a-1.5": Price(1, 2)},
        ["prices.b"],
    )


def test_a_server_that_reports_no_tokens_has_an_unknown_cost_whatever_its_price(home):
    ledger = Ledger(home)
    ledger.add(Payer("a"), "", ("p", "m"), "agent", Usage(), None, 1)
    assert ledger.spending(Payer("a"), {"m": Price(1, 2)}, 0, 0).total == Cost((), 1)
