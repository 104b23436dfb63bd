"""A session's decisions as cards: what can be answered when, and what DSH is told."""

from types import SimpleNamespace

import pytest

from dsh_tui.control.cards.decisions import DecisionCards
from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.session.decisions import Decision, Decisions
from dsh_tui.control.session.outbox import Outbox
from dsh_tui.document.document import ViewDocument
from dsh_tui.runtime.values import ApprovalRequest, Option, Question, QuestionRequest
from tests.support.frames import document
from tests.support.parts import NotingApi, TextField, settle, until

APPROVAL = ApprovalRequest("r", "s", "bash", "call_1", "")
TWO_QUESTIONS = QuestionRequest(
    "r", "s", tuple(Question(key, f"{key}?", options=(Option("yes"), Option("no"))) for key in "ab")
)
TIMEOUT = 30


class Chat:
    def __init__(self, services):
        self.services = services
        self.api = NotingApi()
        self.draft = TextField()
        self.answer = TextField()
        self.history = set()
        self.cards = CardQueue(services, Draft(services, self.draft), self.answer)
        self._shown = DecisionCards(
            services, self.cards, self.history, lambda: TIMEOUT, None, has_local_files=True
        )
        self.session = self.new_session()

    def new_session(self):
        async def no_pictures(text):
            return ()

        outbox = Outbox(self.services, no_pictures)
        outbox.open(self.api, "s")
        decisions = Decisions(self.services)
        decisions.changed.subscribe(self.update)
        return SimpleNamespace(decisions=decisions, outbox=outbox, document=ViewDocument(), is_caught_up=True)

    def update(self):
        self._shown.show(self.session)

    def is_asked(self, request):
        self.session.decisions.add(Decision(request, self.api))

    async def sees_the_call(self):
        self.session.document = document("approvals", "approval/asked")
        self.update()
        await until(lambda: self.cards.card.body is not None)

    async def told(self):
        await settle()
        return self.api.calls


@pytest.fixture
async def chat(services):
    return Chat(services)


async def test_a_call_cannot_be_allowed_before_it_is_on_the_card(chat):
    chat.is_asked(APPROVAL)
    chat.cards.pick(0)
    assert await chat.told() == []
    await chat.sees_the_call()
    chat.cards.pick(0)
    assert (await chat.told(), chat.cards.card) == ([("allow", "r")], None)


async def test_a_card_whose_call_has_gone_cannot_be_allowed_any_more(chat):
    chat.is_asked(APPROVAL)
    await chat.sees_the_call()
    chat.session.document = ViewDocument()
    chat.update()
    chat.cards.pick(0)
    assert await chat.told() == []


async def test_a_decision_is_answered_once(chat):
    chat.is_asked(APPROVAL)
    await chat.sees_the_call()
    card = chat.cards.card
    card.reject()
    card.choices[0].then()
    assert await chat.told() == [("reject", "r")]


async def test_a_note_reaches_dsh_before_its_rejection(chat):
    chat.is_asked(APPROVAL)
    chat.cards.pick(2)
    chat.answer.type("Use make.")
    chat.cards.confirm()
    assert (await chat.told(), chat.history) == ([("steer", "Use make."), ("reject", "r")], {"Use make."})


async def test_an_approval_that_times_out_is_neither_allowed_nor_rejected(chat, services):
    chat.is_asked(APPROVAL)
    services.clock.advance(TIMEOUT)
    assert await chat.told() == [("unanswered", "r")]


async def test_a_withdrawn_request_takes_its_card_and_gives_the_note_back(chat):
    chat.is_asked(APPROVAL)
    chat.cards.pick(2)
    chat.answer.type("half a note")
    chat.session.decisions.withdraw("r")
    assert (await chat.told(), chat.cards.card, chat.draft.value) == ([], None, "half a note")


async def test_a_decision_waits_for_its_own_session_to_be_shown_again(chat, services):
    chat.is_asked(APPROVAL)
    first = chat.session
    chat.session = chat.new_session()
    chat.update()
    services.clock.advance(10 * TIMEOUT)
    assert (await chat.told(), chat.cards.card) == ([], None)
    chat.session = first
    chat.update()
    assert chat.cards.card.key == "r"


async def test_answers_so_far_outlast_a_reconnect(chat):
    chat.is_asked(TWO_QUESTIONS)
    chat.cards.pick(1)
    chat.session.decisions.forget_connection()
    assert chat.cards.card is None
    chat.is_asked(TWO_QUESTIONS)
    assert chat.cards.card.title == "b?"
    chat.cards.pick(0)
    assert await chat.told() == [("answer", [(("no",), ""), (("yes",), "")])]


async def test_going_back_replaces_the_earlier_answer(chat):
    chat.is_asked(TWO_QUESTIONS)
    chat.cards.pick(1)
    chat.cards.card.back()
    assert (chat.cards.card.title, chat.cards.card.highlighted) == ("a?", 1)
    chat.cards.pick(0)
    chat.cards.pick(0)
    assert await chat.told() == [("answer", [(("yes",), ""), (("yes",), "")])]
