"""The agent's questions, and a plan to review, as a card that goes through them one by one."""

from functools import partial

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.cards.card import Card, Choice, TextReply
from dsh_tui.control.cards.queue import CardQueue
from dsh_tui.control.core.history import History
from dsh_tui.control.session.decisions import Decisions
from dsh_tui.runtime.values import Answer, Question, QuestionRequest


class QuestionCard:
    def __init__(
        self,
        words: Catalog,
        decisions: Decisions,
        request: QuestionRequest,
        cards: CardQueue,
        history: History,
    ) -> None:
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
            body=question.detail or None,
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
        return [*choices, Choice(self._words("question.other" if choices else "question.write"), reply)]

    def _plan_choices(self) -> list[Choice]:
        approve = self._question.intent.approve
        keep = [option.label for option in self._question.options if option.label != approve][:1]
        feedback = TextReply(
            self._words("plan.feedback"), lambda text: self._give(*keep, custom=text), optional=True
        )
        return [
            Choice(self._words("plan.approve"), partial(self._give, approve)),
            Choice(self._words("plan.keep"), feedback),
        ]

    def _give(self, *labels: str, custom: str = "") -> None:
        question = self._question
        request = self._request
        self._history.add(custom)
        ticked = (question.options[index].label for index in sorted(self.card.ticked))
        self._answers.append(Answer(question.id, (*ticked, *labels), custom))
        if len(self._answers) < len(request.questions):
            self._show_next()
        else:
            self._decisions.settle(request.id, lambda api: api.answer(request.id, self._answers))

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
