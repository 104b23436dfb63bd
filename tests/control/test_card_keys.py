"""Typing never answers a card. The real keymap and control layer, on a clock moved by hand."""

import contextlib
from dataclasses import replace

import pytest

from dsh_tui.control.cards.card import Card, Choice, TextReply
from tests.support.clock import HandClock
from tests.support.ui import (
    DOWN,
    ENTER,
    ESC,
    FOCUS_IN,
    FOCUS_OUT,
    TAB,
    ctrl,
    mouse,
    pasted,
    window_before_dsh,
)


class Table:
    def __init__(self, ui, clock):
        self.ui, self.clock, self.cards, self.answers = ui, clock, ui.chat.cards, []

    def show(self, key="a", **options):
        def answer(word):
            self.answers.append(word)
            self.cards.remove(key)

        choices = [
            Choice("Allow", lambda: answer("allow")),
            Choice("Reject", lambda: answer("reject")),
            Choice("Note", TextReply("Why?", answer)),
        ]
        card = Card(key, f"Card {key}", choices, reject=lambda: answer("reject"), reject_hint="reject")
        self.cards.add(replace(card, expire=lambda: answer("expired"), **options))
        return self.cards.all[-1]

    async def play(self, *steps):
        """A number is that many seconds of waiting."""
        for step in steps:
            if isinstance(step, str):
                await self.ui.keys(step)
            else:
                self.clock.advance(step)


@pytest.fixture
def table(offline):
    @contextlib.asynccontextmanager
    async def opened():
        clock = HandClock()
        async with window_before_dsh(offline, clock=clock) as ui:
            yield Table(ui, clock)

    return opened


@pytest.mark.parametrize(
    ("steps", "answers", "draft"),
    [
        ([0.4, "1", 0.5], ["allow"], ""),
        ([0.4, "2", 0.5], ["reject"], ""),
        ([0.4, "1", 0.49], [], ""),
        ([0.4, "1", ENTER], ["allow"], ""),
        ([0.4, ESC], ["reject"], ""),
        ([0.4, ENTER, 5], [], ""),
        ([0.4, DOWN, ENTER], ["allow"], ""),
        ([0.4, DOWN, DOWN, ENTER], ["reject"], ""),
        ([0.39, "1", 5], [], "1"),
        ([0.4, "1", 0.4, ". first", 5], [], "1. first"),
        ([0.4, "12", 5], [], "12"),
        ([0.4, "1", ctrl("c"), 5], [], ""),
        ([0.4, "1", TAB, 5], [], ""),
        ([0.4, "1 ", 5], [], "1 "),
        ([0.4, "7", 5], [], "7"),
        ([0.4, "yes 1", 5], [], "yes 1"),
        ([0.4, pasted("1"), 5], [], "1"),
        (["draft", 5, "1", 5], [], "draft1"),
        (["draft", TAB, "1", 0.5], ["allow"], "draft"),
        (["draft", TAB, ENTER], [], "draft"),
        (["draft", TAB, "s", "1", 5], [], "drafts1"),
        (["draft", ctrl("u"), 0.39, "1", 5], [], "1"),
        ([0.4, TAB, "1", 0.5], ["allow"], ""),
        (["draft", TAB, "3", 0.5, "1 reason", ENTER], ["1 reason"], "draft"),
        ([0.4, "3", 0.5, "half", ESC, ESC], ["reject"], "half"),
    ],
    ids=ascii,
)
async def test_keys_and_a_card(table, steps, answers, draft):
    async with table() as it:
        it.show()
        await it.play(*steps)
        assert (it.answers, it.ui.draft, it.ui.current.outbox.texts()) == (answers, draft, [])


async def test_a_card_that_appears_mid_sentence_takes_nothing(table):
    async with table() as it:
        await it.play("option ")
        it.show()
        await it.play("1", 5, ENTER, "2", 5)
        assert (it.answers, it.ui.current.outbox.texts(), it.ui.draft) == ([], ["option 1"], "2")


async def test_cards_come_one_at_a_time_and_a_second_key_does_not_answer_the_next(table):
    async with table() as it:
        it.show("a")
        it.show("b")
        await it.ui.sees("Card a 1 more waiting")
        await it.play(0.4, DOWN, ENTER, ENTER, ESC, 5)
        await it.ui.sees("Card b")
        assert it.answers == ["allow"]


async def test_the_hint_names_what_escape_and_tab_would_do(table):
    async with table() as it:
        await it.play("work", ENTER, "draft")
        it.show()
        await it.ui.sees("tab to the card · esc take back")
        await it.play(TAB)
        await it.ui.sees("1–3 choose · esc reject")


async def test_a_withdrawn_card_gives_its_note_back(table):
    async with table() as it:
        it.show()
        await it.play(0.4, "3", 0.5, "my note")
        it.cards.remove("a")
        assert it.ui.draft == "my note"


async def test_a_choice_that_is_not_enabled_cannot_be_taken(table):
    async with table() as it:
        card = it.show()
        card.choices[0] = replace(card.choices[0], enabled=False)
        await it.play(0.4, "1", 0.5, ENTER)
        assert it.answers == []


async def test_the_first_click_only_highlights(table):
    async with table() as it:
        it.show()
        await it.ui.sees("1. Allow")
        click = mouse(8, it.ui.row_of("1. Allow")) + mouse(8, it.ui.row_of("1. Allow"), release=True)
        await it.play(click)
        await it.ui.sees("❯ 1. Allow")
        assert it.answers == []
        await it.play(click)
        await it.ui.until(lambda: it.answers == ["allow"])


async def test_the_countdown_starts_again_at_each_key_and_rejects_at_its_end(table):
    async with table() as it:
        it.show(timeout=120)
        await it.play(100)
        await it.ui.sees("0:20")
        await it.play("x", 119)
        assert it.answers == []
        await it.play(1)
        assert it.answers == ["expired"]


@pytest.mark.parametrize(
    ("away", "back"), [(FOCUS_OUT, FOCUS_IN), (ctrl("r"), ESC)], ids=["unfocused", "covered"]
)
async def test_the_countdown_waits_while_the_card_cannot_be_seen(table, away, back):
    async with table() as it:
        it.show(timeout=120)
        await it.play(away)
        await it.ui.until(lambda: not it.cards.is_counting)
        await it.play(1000, back)
        await it.ui.until(lambda: it.cards.is_counting)
        assert it.answers == []
        await it.play(120)
        assert it.answers == ["expired"]


async def test_a_card_behind_another_does_not_count_down_and_zero_waits_forever(table):
    async with table() as it:
        it.show("a", timeout=0)
        it.show("b", timeout=120)
        await it.play(100_000, ESC, 119)
        assert it.answers == ["reject"]


async def test_a_click_on_the_composer_takes_the_keys_from_the_card(table):
    async with table() as it:
        it.show()
        await it.play(0.4, DOWN)
        y = it.ui.row_of("Ask for a change")
        await it.play(mouse(8, y) + mouse(8, y, release=True))
        await it.ui.until(lambda: it.cards.card.highlighted is None)
        await it.play(5, ENTER)
        assert it.answers == []


@pytest.mark.parametrize(
    ("away", "back"),
    [(["/jobs", ENTER], [ESC, 1, ESC]), (["/new x", ENTER, ctrl("u"), TAB], [DOWN, DOWN, ENTER])],
    ids=["from a page", "from a walk"],
)
async def test_a_key_too_many_on_the_way_back_does_not_land_on_the_card(table, away, back):
    async with table() as it:
        await it.play("work", ENTER, *away)
        it.show()
        await it.play(5, *back, 5)
        assert (it.answers, it.ui.current.outbox.texts()) == ([], ["work"])
