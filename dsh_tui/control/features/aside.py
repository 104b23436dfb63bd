"""A side question about the conversation. Neither it nor its answer enters the session."""

from collections.abc import Callable

from dsh_tui.control.actions import Action
from dsh_tui.control.controller import Controller
from dsh_tui.control.deck import Writing
from dsh_tui.runtime.errors import Disconnected, DshError, Unavailable

FRAMING = (
    "This is a side question about the conversation so far. Answer it briefly from what you already "
    "know. You have no tools for it, and the work will go on as if it had not been asked.\n\n"
)


async def ask_model(
    control: Controller, question: str, show: Callable[[str], None], session_id: str = ""
) -> tuple[str, str]:
    """One call, after that session's history if one is named. `show` gets the answer so far. Returns the
    answer, and what went wrong if anything did."""
    text = ""

    def heard(piece: str) -> None:
        nonlocal text
        show(text := text + piece)

    try:
        if (model := control.model) is None:
            raise Disconnected(control.words("error.not_connected"))
        await control.link.host.bridge.complete(session_id, model, question, heard)
    except Unavailable as error:
        return text, str(error)
    except DshError as error:
        return text, control.words("error.dsh", cause=control.window.secrets.mask(str(error)))
    return text, "" if text else control.words("aside.empty")


def aside_action(control: Controller, open_page: Callable[[str], None]) -> Action:
    def ask(question: str) -> None:
        if control.can_write(f"/btw {question}"):
            open_page(question)

    def submit(question: str) -> None:
        control.history.add(f"/btw {question}")
        ask(question)

    def prompt() -> None:
        control.pages.close_all()
        control.ask.for_text(control.words("aside.title"), Writing("", submit), control.words("aside.note"))

    return Action("session.aside", prompt, commands=("btw",), run_with=ask, takes_lines=True)
