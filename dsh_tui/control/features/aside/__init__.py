"""A side question about the conversation. Neither it nor its answer enters the session."""

from dsh_tui.control.cards.card import TextReply
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.chat.side_questions import SideQuestions
from dsh_tui.control.core.actions import Action, Actions, Hint
from dsh_tui.control.core.history import History
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.pages.answer import AnswerPage
from dsh_tui.control.pages.page import Pages
from dsh_tui.sanitize import clean

FRAMING = (
    "This is a side question about the conversation so far. Answer it briefly from what you already "
    "know. You have no tools for it, and the work will go on as if it had not been asked.\n\n"
)


def register(
    *,
    services: Services,
    actions: Actions,
    current: CurrentSession,
    side_questions: SideQuestions,
    history: History,
    pages: Pages,
    dialogs: Dialogs,
    outer: OuterTerminal,
) -> None:
    def ask(question: str) -> None:
        if not current.can_write(f"/btw {question}"):
            return
        page = AnswerPage(services, "aside.title", "aside.note", question)

        async def answer() -> None:
            page.show(*await side_questions.ask(FRAMING + question, page.show, with_history=True))

        page.own(services.start(answer()))
        pages.open(page)

    def submit(question: str) -> None:
        history.add(f"/btw {question}")
        ask(question)

    def prompt() -> None:
        pages.close_all()
        dialogs.for_text(services.words("aside.title"), TextReply("", submit), services.words("aside.note"))

    actions.add(
        pages.action(
            "page.copy",
            AnswerPage,
            lambda page: outer.copy(clean(page.text)),
            lambda page: page.text,
            Hint(30),
        ),
        Action(
            "session.aside", prompt, commands=("btw",), run_with=ask, takes_lines=True, waits_for_session=True
        ),
    )
