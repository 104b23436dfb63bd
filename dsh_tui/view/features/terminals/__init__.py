"""A search through a terminal, as marks on its rows."""

from dsh_tui.control.features.terminals.search import TerminalSearch
from dsh_tui.view.features.terminals.search import TerminalSearchView
from dsh_tui.view.pages.view import PageViews
from dsh_tui.view.terminal.side import TerminalSide


def register(*, page_views: PageViews, terminal_side: TerminalSide) -> None:
    page_views.add(
        TerminalSearch.kind,
        lambda page, context: TerminalSearchView(page, context, terminal_side.reader_of(page.terminal)),
    )
