"""The fleet's tools, put together."""

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.logs import Secrets
from dsh_tui.control.features.fleet.tools.access import FleetAccess
from dsh_tui.control.features.fleet.tools.files import FleetFileTools
from dsh_tui.control.features.fleet.tools.jobs import FleetJobTools
from dsh_tui.fleet.fleet import Fleet
from dsh_tui.tools.host_access import HostAccess
from dsh_tui.tools.toolbox import ToolSet


def fleet_tools(access: HostAccess, fleet: Fleet, words: Catalog, secrets: Secrets) -> ToolSet:
    on_hosts = FleetAccess(access, fleet, words)
    tools = [*FleetJobTools(on_hosts).tools(), *FleetFileTools(on_hosts, secrets).tools()]
    return ToolSet(tools, fleet.ledger.reload)
