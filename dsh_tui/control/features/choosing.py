"""Opening a list to choose from."""

from collections.abc import Awaitable, Callable, Sequence

from dsh_tui.control.chooser import Chooser, Option
from dsh_tui.control.controller import Controller
from dsh_tui.runtime.api import Api


def chooser(
    control: Controller,
    title: str,
    options: Callable[[], Sequence[Option]] | None = None,
    *,
    note: str = "",
    filtered: bool = False,
    values: bool = False,
) -> Chooser:
    """`values` are those of one thing, which a keymap may want side by side."""
    in_a_row = values and control.actions.keymap.style.choices == "cycle"
    return Chooser(control.pages, title, options, note=note, filtered=filtered, in_a_row=in_a_row)


def open_loading(
    control: Controller, page: Chooser, load: Callable[[Api], Awaitable[Sequence[Option]]]
) -> None:
    """Open it at once, and fill it when DSH has answered."""

    async def fill() -> None:
        try:
            options = await load(await control.link.connected())
        except Exception:
            page.on_close = on_close
            if control.pages.top is page:
                control.pages.close()
            raise
        page.fill(lambda: options)
        control.window.changed()

    on_close, loading = page.on_close, control.window.start(fill())
    page.on_close = lambda: (loading.cancel(), on_close())
    control.pages.open(page)
