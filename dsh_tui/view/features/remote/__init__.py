"""The file browser, the tunnels, and the row of a copy that is under way."""

from typing import TYPE_CHECKING

from dsh_tui.control.features.remote.copies import Copies
from dsh_tui.control.pages.page import Pages
from dsh_tui.view.extensions import Extensions
from dsh_tui.view.features.remote.copies import copy_rows
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.pages.view import PageView, PageViews

if TYPE_CHECKING:
    from dsh_tui.control.features.remote.browser import Browser
    from dsh_tui.control.features.remote.tunnel_list import TunnelList


def register(
    *, pages: Pages, copies: Copies, context: RenderContext, page_views: PageViews, extensions: Extensions
) -> None:
    page_views.add("browser", _browser_view)
    page_views.add("tunnels", _tunnels_view)
    extensions.panels.append(lambda: [] if pages.last else copy_rows(copies, context))


def _browser_view(page: "Browser", context: RenderContext) -> PageView["Browser"]:
    from dsh_tui.view.features.remote.browser import BrowserView

    return BrowserView(page, context)


def _tunnels_view(page: "TunnelList", context: RenderContext) -> PageView["TunnelList"]:
    from dsh_tui.view.features.remote.tunnels import TunnelsView

    return TunnelsView(page, context)
