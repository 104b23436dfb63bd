"""The list of instruction files, and the head of one that is being edited."""

from typing import TYPE_CHECKING

from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.pages.view import PageView, PageViews

if TYPE_CHECKING:
    from dsh_tui.control.features.instructions.draft import DraftPage
    from dsh_tui.control.features.instructions.listing import InstructionList


def register(*, page_views: PageViews) -> None:
    page_views.add("instructions", _list_view)
    page_views.add("instruction_file", _draft_view)


def _list_view(page: "InstructionList", context: RenderContext) -> PageView["InstructionList"]:
    from dsh_tui.view.features.instructions.rows import InstructionsView

    return InstructionsView(page, context)


def _draft_view(page: "DraftPage", context: RenderContext) -> PageView["DraftPage"]:
    from dsh_tui.view.features.instructions.rows import DraftView

    return DraftView(page, context)
