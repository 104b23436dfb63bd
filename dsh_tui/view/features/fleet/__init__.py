"""The fleet's panel, and its badges in the header."""

from functools import partial
from typing import TYPE_CHECKING

from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.features.fleet.service import FleetService
from dsh_tui.control.pages.page import Pages
from dsh_tui.view.extensions import Badge, Extensions
from dsh_tui.view.features.fleet.side import FleetSide
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.pages.view import PageView, PageViews

if TYPE_CHECKING:
    from dsh_tui.control.features.fleet.log import LogPage


def register(
    *,
    preferences: Preferences,
    pages: Pages,
    fleet_service: FleetService,
    context: RenderContext,
    page_views: PageViews,
    extensions: Extensions,
) -> None:
    side = FleetSide(pages, context, can_stand_beside=not preferences.is_regular)
    page_views.add("fleet", side.page_view)
    page_views.add("fleet_log", _log_view)
    extensions.side_panels.append(side)
    extensions.badges.append(partial(_badges, fleet_service, context))


def _log_view(page: "LogPage", context: RenderContext) -> PageView["LogPage"]:
    from dsh_tui.view.features.fleet.log import LogView

    return LogView(page, context)


def _badges(service: FleetService, context: RenderContext) -> list[Badge]:
    if not service.is_loaded:
        return []
    palette = context.palette
    words = context.words
    board = service.fleet.board
    badges = []
    if count := board.running_count:
        jobs = words("header.jobs", count=count, number=f"{count}+" if board.runs_more else count)
        badges.append(Badge(f"▶ {jobs}", palette.accent, "show.fleet"))
    if count := board.queued_count:
        badges.append(Badge(f"◷ {words('header.queued', count=count)}", palette.muted, "show.fleet"))
    if service.news.has_unseen_failure:
        badges.append(Badge(f"✗ {words('header.job_failed')}", palette.error, "show.fleet"))
    if troubled := [host.name for host in board.hosts.values() if host.is_in_trouble]:
        hosts = words("header.hosts", count=len(troubled), name=troubled[0][:20])
        badges.append(Badge(f"⚠ {hosts}", palette.warning, "show.fleet"))
    return badges
