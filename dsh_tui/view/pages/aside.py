"""A side question about the conversation. Neither it nor its answer enters the session."""

from dsh_tui.control.actions import Action, Declined
from dsh_tui.control.controller import Controller
from dsh_tui.control.deck import Writing
from dsh_tui.runtime.errors import DshError
from dsh_tui.view.look import Look
from dsh_tui.view.markdown.body import Markdown
from dsh_tui.view.pages.base import TextPage
from dsh_tui.view.text.body import Body, Stack, fixed
from dsh_tui.view.text.listings import prose
from dsh_tui.view.text.rows import Row

_FRAMING = (
    "This is a side question about the conversation so far. Answer it briefly from what you already "
    "know. You have no tools for it, and the work will go on as if it had not been asked.\n\n"
)


def aside_action(control: Controller, look: Look) -> Action:
    def ask(question: str) -> None:
        if (session := control.sessions.current) is None or (model := control.model) is None:
            raise Declined(look.words("error.not_connected"))
        if not control.can_write():
            return
        palette, markdown, pieces = look.palette, Markdown(look), list[str]()
        asked = Stack(prose(question, palette.muted, [("▌ ", palette.accent)]), fixed(Row()))
        page = TextPage(
            look, look.words("aside.title"), Stack(asked, prose(look.words("status.thinking"), palette.muted))
        )
        page.corner = [(look.words("aside.note"), palette.muted)]

        def show(*end: Body) -> None:
            markdown.update("".join(pieces), final=bool(end))
            page.set_body(Stack(asked, markdown, *end))
            control.window.changed()

        def heard(piece: str) -> None:
            pieces.append(piece)
            show()

        async def answer() -> None:
            try:
                await control.link.host.bridge.complete(session.id, model, _FRAMING + question, heard)
            except DshError as error:
                show(
                    prose(
                        look.words("error.dsh", cause=control.window.secrets.mask(str(error))), palette.error
                    )
                )
            else:
                show(Stack() if pieces else prose(look.words("aside.empty"), palette.muted))

        page.on_close = control.window.start(answer()).cancel
        control.pages.open(page)

    def prompt() -> None:
        def submit(question: str) -> None:
            control.history.add(f"/btw {question}")
            try:
                ask(question)
            except Declined as error:
                control.window.flash(str(error))

        control.pages.close_all()
        control.ask.for_text(look.words("aside.title"), Writing("", submit), look.words("aside.note"))

    return Action("session.aside", prompt, commands=("btw",), run_with=ask)
