"""A side question, and its answer as it streams."""

from dsh_tui.control.controller import Controller
from dsh_tui.control.features.aside import answer_aside
from dsh_tui.view.look import Look
from dsh_tui.view.markdown.body import Markdown
from dsh_tui.view.pages.base import TextPage
from dsh_tui.view.text.body import Body, Stack, fixed
from dsh_tui.view.text.listings import prose
from dsh_tui.view.text.rows import Row


def open_aside(control: Controller, look: Look, question: str) -> None:
    palette, markdown, latest = look.palette, Markdown(look), ""
    asked = Stack(prose(question, palette.muted, [("▌ ", palette.accent)]), fixed(Row()))
    page = TextPage(
        look, look.words("aside.title"), Stack(asked, prose(look.words("status.thinking"), palette.muted))
    )
    page.corner = [(look.words("aside.note"), palette.muted)]

    def show(text: str, *end: Body) -> None:
        nonlocal latest
        markdown.update(latest := text, final=bool(end))
        page.set_body(Stack(asked, markdown, *end))
        control.window.changed()

    async def answer() -> None:
        trouble = await answer_aside(control, question, show)
        show(latest, prose(trouble, palette.error))

    page.on_close = control.window.start(answer()).cancel
    control.pages.open(page)
