"""Reports as pages, and the actions that open them."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from dsh_tui.control.actions import Action
from dsh_tui.control.controller import Controller
from dsh_tui.control.reports import help, state
from dsh_tui.control.reports.model import MARKS, Health, Section
from dsh_tui.foreign import one_line
from dsh_tui.runtime.errors import Disconnected, DshError, Unavailable
from dsh_tui.view.look import Look
from dsh_tui.view.pages.base import TextPage
from dsh_tui.view.palette import BOLD, PLAIN
from dsh_tui.view.text.body import Body, Lazy, Stack, fixed
from dsh_tui.view.text.listings import prose
from dsh_tui.view.text.rows import Row, paragraph
from dsh_tui.view.text.spans import cells, padded


async def _doctor(control: Controller) -> list[Section]:
    from dsh_tui.control.reports.doctor import Doctor, as_sections

    setup, link = control.setup, control.link
    doctor = Doctor(
        control.words,
        setup.host,
        setup.environment,
        setup.paths,
        setup.preferences,
        control.sessions.directory,
    )
    api = Disconnected(link.trouble) if link.trouble else await link.connected()
    return as_sections(await doctor.examine(api), control.words)


def report_actions(control: Controller, look: Look) -> list[Action]:
    def action(
        action_id: str, build: Callable[[Controller], Awaitable[Sequence[Section]]], *commands: str
    ) -> Action:
        return Action(action_id, partial(show, f"report.{commands[0]}", build), commands=commands)

    def show(title: str, build: Callable[[Controller], Awaitable[Sequence[Section]]]) -> None:
        page = TextPage(look, look.words(title))

        async def load() -> None:
            try:
                page.set_body(Stack(*(_section(one, look) for one in await build(control))))
            except Unavailable as error:
                page.set_body(prose(str(error), look.palette.muted))
            except DshError as error:
                page.set_body(prose(look.words("error.dsh", cause=error), look.palette.error))
            control.window.changed()

        page.on_close = control.window.start(load()).cancel
        control.pages.open(page)

    return [
        action("help.keys", help.key_help, "hotkeys", "?", "help"),
        action("help.tips", help.tips, "tips"),
        action("show.status", state.status, "status"),
        action("show.plugins", state.plugins, "plugins"),
        action("show.mcp", state.mcp_servers, "mcp"),
        action("show.doctor", _doctor, "doctor"),
    ]


def _section(section: Section, look: Look) -> Body:
    palette, lines = look.palette, section.lines
    styles = {Health.OK: palette.success, Health.WARNING: palette.warning, Health.FAILED: palette.error}
    widest = max((cells(one_line(line.label)) for line in lines), default=0) + 2
    blank = "  " * any(line.health for line in lines)

    def draw(index: int, width: int) -> list[Row]:
        line, column = lines[index], min(widest, width // 3)
        mark = (f"{MARKS[line.health]} ", styles[line.health]) if line.health else (blank, PLAIN)
        label, text = one_line(line.label), [(one_line(line.text), PLAIN)]
        if cells(label) + 2 <= column:
            return paragraph(text, width, [mark, (padded(label, column), palette.accent)])
        below = paragraph(text, width, [(blank + " " * column, PLAIN)]) if line.text else []
        return [*paragraph([(label, palette.accent)], width, [mark]), *below]

    title = [fixed(Row([(one_line(section.title), BOLD)]))] if section.title else []
    note = [prose(section.note, palette.muted)] if section.note else []
    return Stack(*title, Lazy(len(lines), draw), *note, fixed(Row()))
