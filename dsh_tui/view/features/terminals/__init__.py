"""A search through a terminal, as marks on its rows, and its copy mode."""

from typing import TYPE_CHECKING

from dsh_tui.control.features.terminals.search import TerminalSearch
from dsh_tui.view.features.terminals.search import TerminalSearchView
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.pages.view import PageView, PageViews
from dsh_tui.view.terminal.side import TerminalSide

if TYPE_CHECKING:
    from dsh_tui.control.features.terminals.copy_mode import CopyMode


def _copy_mode_view(page: "CopyMode", context: RenderContext) -> PageView["CopyMode"]:
    from dsh_tui.view.features.terminals.copy_mode import CopyModeView

    return CopyModeView(page, context)


def register(*, page_views: PageViews, terminal_side: TerminalSide) -> None:
    page_views.add("terminal_copy", _copy_mode_view)
    page_views.add(
        TerminalSearch.kind,
        lambda page, context: TerminalSearchView(page, context, terminal_side.reader_of(page.terminal)),
    )
