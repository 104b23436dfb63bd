"""Two more ways on from a plan under review: editing it, and carrying it out in a fresh session."""

from functools import partial

from dsh_tui.control.cards.card import Choice
from dsh_tui.control.cards.decisions import DecisionCards
from dsh_tui.control.cards.question import QuestionCard
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.core.external_editor import edit_text
from dsh_tui.control.core.history import History
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.session.targets import New


def register(
    *,
    services: Services,
    current: CurrentSession,
    decisions: DecisionCards,
    history: History,
    outer: OuterTerminal,
) -> None:
    words = services.words

    def edit(review: QuestionCard) -> None:
        def take(text: str, accepted: bool) -> None:
            history.add(text)
            if accepted and text.strip() and review.is_waiting:
                review.edit_plan(text)

        services.start(edit_text(services, outer, "plan.md", review.plan, take))

    def start_afresh(review: QuestionCard) -> None:
        message = f"{words('plan.carry_out')}\n\n{review.plan}"
        session = current.document.session
        review.stop_turn()
        current.switch(New(mode=session.mode, permission=session.permission))
        current.outbox.send(message)

    def choices(review: QuestionCard) -> list[Choice]:
        return [
            Choice(words("plan.edit"), partial(edit, review)),
            Choice(words("plan.afresh"), partial(start_afresh, review), words("plan.afresh_detail")),
        ]

    decisions.more_for_plans.append(choices)
