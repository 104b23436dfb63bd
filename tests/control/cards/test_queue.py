"""The queue of cards by itself: their order, when one has the keys, and where unfinished text goes."""

import pytest

from dsh_tui.control.cards.card import Card, Choice, TextReply
from dsh_tui.control.cards.queue import DIGIT_SECONDS, QUIET_SECONDS, CardQueue
from dsh_tui.control.core.draft import Draft
from tests.support.parts import TextField


class Table:
    def __init__(self, services):
        self.clock = services.clock
        self.draft = TextField()
        self.answer = TextField()
        self.cards = CardQueue(services, Draft(services, self.draft), self.answer)
        self.chosen = []

    def add(self, key, *, secret=False, **options):
        choices = [
            Choice("Yes", lambda: self.chosen.append(key)),
            Choice("Write", TextReply("", self.chosen.append, secret=secret)),
        ]
        self.cards.add(Card(key, key, choices), **options)


@pytest.fixture
def table(services):
    return Table(services)


def test_a_card_gets_the_keys_only_after_a_quiet_moment_with_an_empty_draft(table):
    table.add("a")
    assert not table.cards.has_keys
    table.clock.advance(QUIET_SECONDS)
    assert table.cards.has_keys
    table.draft.type("x")
    assert not table.cards.has_keys


def test_a_card_that_was_asked_for_comes_first_and_has_the_keys_at_once(table):
    table.add("a")
    table.add("b")
    table.add("c", asked_for=True)
    assert ([card.key for card in table.cards.all], table.cards.has_keys) == (["c", "a", "b"], True)
    table.cards.remove("c")
    assert not table.cards.has_keys


@pytest.mark.parametrize(("types_on", "chosen", "draft"), [(False, ["a"], ""), (True, [], "1")])
def test_a_digit_is_a_choice_unless_text_follows_it(table, types_on, chosen, draft):
    table.add("a", asked_for=True)
    assert table.cards.takes_digit("1")
    if types_on:
        table.cards.typing()
    table.clock.advance(DIGIT_SECONDS)
    assert (table.chosen, table.draft.value) == (chosen, draft)


def test_a_digit_that_was_meant_for_one_card_does_not_answer_the_next(table):
    table.add("b")
    table.add("a", asked_for=True)
    table.cards.takes_digit("1")
    table.cards.remove("a")
    table.clock.advance(60)
    assert table.chosen == []


@pytest.mark.parametrize(("secret", "draft"), [(False, "words"), (True, "")])
def test_unfinished_text_goes_to_the_draft_unless_it_is_a_secret(table, secret, draft):
    table.add("a", secret=secret)
    table.cards.pick(1)
    table.answer.type("words")
    table.cards.remove("a")
    assert (table.draft.value, table.answer.value) == (draft, "")
