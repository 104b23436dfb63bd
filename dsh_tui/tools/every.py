"""The tools that need no window."""

from typing import Any

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.logs import Secrets
from dsh_tui.fleet.fleet import Fleet
from dsh_tui.tools.fleet_files import FleetFileTools
from dsh_tui.tools.fleet_jobs import FleetJobTools
from dsh_tui.tools.fleet_reach import FleetReach
from dsh_tui.tools.hosts import HostTools
from dsh_tui.tools.reach import Reach
from dsh_tui.tools.sftp import SftpTools
from dsh_tui.tools.toolbox import Tool


def every_tool(reach: Reach, fleet: Fleet, words: Catalog, secrets: Secrets) -> list[Tool[Any]]:
    far = FleetReach(reach, fleet, words)
    kinds = (
        HostTools(reach, words),
        SftpTools(reach, words, secrets),
        FleetJobTools(far),
        FleetFileTools(far, secrets),
    )
    return [tool for kind in kinds for tool in kind.tools()]
