"""The agent's questions, and a plan to review, as a card that goes through them one by one."""

import uuid
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.cards.card import Card, Choice, TextReply
from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.core.history import History
from dsh_tui.control.session.decisions import Decisions
from dsh_tui.runtime.api import Api
from dsh_tui.runtime.values import Answer, Question, QuestionRequest

MoreForPlans: TypeAlias = Callable[["QuestionCard"], list[Choice]]


class QuestionCard:
    def __init__(
        self,
        words: Catalog,
        decisions: Decisions,
        request: QuestionRequest,
        cards: CardQueue,
        history: History,
        more_for_plans: Sequence[MoreForPlans] = (),
    ) -> None:
        self._more_for_plans = more_for_plans
        self._words = words
        self._decisions = decisions
        self._request = request
        self._cards = cards
        self._history = history
        self._answers = decisions.answers_to(request.id)
        del self._answers[len(request.questions) - 1 :]
        self.card = self._card()

    @property
    def _question(self) -> Question:
        return self._request.questions[len(self._answers)]

    @property
    def is_waiting(self) -> bool:
        return self._request.id in self._decisions.waiting

    @property
    def plan(self) -> str:
        return self._decisions.edited_plans.get(self._request.id) or self._question.detail

    def edit_plan(self, text: str) -> None:
        self._decisions.edited_plans[self._request.id] = text
        self._show_next()

    def stop_turn(self) -> None:
        request = self._request
        self._decisions.settle(request.id, lambda api: api.stop(request.session_id))

    def update(self) -> None:
        """A question does not depend on the transcript."""

    def _card(self) -> Card:
        words = self._words
        question = self._question
        request_id = self._request.id
        card = Card(
            request_id,
            words("plan.title") if question.is_plan_review else question.question,
            self._plan_choices() if question.is_plan_review else self._options(),
            body=self.plan or None,
            reject=lambda: self._decisions.settle(request_id, lambda api: api.dismiss(request_id)),
            reject_hint=words("question.dismiss_hint"),
            back=self._go_back if self._answers else None,
            submit_ticked=self._give if question.multi_select and question.options else None,
            is_from_agent=True,
        )
        if not question.is_plan_review:
            count = len(self._request.questions)
            place = f"{len(self._answers) + 1}/{count}" if count > 1 else ""
            card.corner = f"{question.header} {place}".strip()
        elif self.plan != question.detail:
            card.corner = words("plan.edited")
        return card

    def _options(self) -> list[Choice]:
        question = self._question
        choices = [
            Choice(
                option.label,
                None if question.multi_select else partial(self._give, option.label),
                option.description,
            )
            for option in question.options
        ]
        reply = TextReply(
            self._words("question.answer"), lambda text: self._give(custom=text), takes_draft=True
        )
        label = "question.other" if choices else "question.write"
        return [*choices, Choice(self._words("budget.other" if question.id == "budget" else label), reply)]

    def _plan_choices(self) -> list[Choice]:
        approve = self._question.intent.approve
        keep = [option.label for option in self._question.options if option.label != approve][:1]
        feedback = TextReply(
            self._words("plan.feedback"), lambda text: self._give(*keep, custom=text), optional=True
        )
        return [
            Choice(self._words("plan.approve"), partial(self._give, approve)),
            Choice(self._words("plan.keep"), feedback),
            *(choice for more in self._more_for_plans for choice in more(self)),
        ]

    def _give(self, *labels: str, custom: str = "") -> None:
        question = self._question
        request = self._request
        edited = self._decisions.edited_plans.get(request.id)

        async def answer(api: Api) -> None:
            if edited:
                # DSH takes an approval that has any text with it for a refusal.
                await api.prompt(
                    request.session_id,
                    str(uuid.uuid4()),
                    f"{self._words('plan.use_edited')}\n\n{edited}",
                    steer=True,
                )
            await api.answer(request.id, self._answers)

        self._history.add(custom)
        ticked = (question.options[index].label for index in sorted(self.card.ticked))
        self._answers.append(Answer(question.id, (*ticked, *labels), custom))
        if len(self._answers) < len(request.questions):
            self._show_next()
        else:
            self._decisions.settle(request.id, answer)

    def _go_back(self) -> None:
        earlier = self._answers.pop()
        self._show_next()
        options = self._question.options
        chosen = {at for at, option in enumerate(options) if option.label in earlier.selected}
        self.card.ticked = chosen if self.card.submit_ticked else set()
        self.card.highlighted = len(options) if earlier.custom else min(chosen, default=None)
        self.card.written = earlier.custom

    def _show_next(self) -> None:
        self.card = self._card()
        self._cards.replace(self.card)
