"""The fleet's tools, put together."""

import operator
import time
from functools import partial

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.logs import Secrets
from dsh_tui.control.features.fleet.tools.access import FleetAccess
from dsh_tui.control.features.fleet.tools.files import FleetFileTools
from dsh_tui.control.features.fleet.tools.jobs import FleetJobTools
from dsh_tui.fleet.fleet import Fleet
from dsh_tui.fleet.ledger import Grant, Ledger
from dsh_tui.rules.requests import Allowance
from dsh_tui.tools.host_access import HostAccess
from dsh_tui.tools.toolbox import Allowances, ToolSet


def fleet_tools(access: HostAccess, fleet: Fleet, words: Catalog, secrets: Secrets) -> ToolSet:
    on_hosts = FleetAccess(access, fleet, words)
    tools = [*FleetJobTools(on_hosts).tools(), *FleetFileTools(on_hosts, secrets).tools()]
    return ToolSet(tools, fleet.ledger.reload, allowances=lambda _: _grants(fleet.ledger, words))


def _grants(ledger: Ledger, words: Catalog) -> Allowances:
    def described(grant: Grant) -> Allowance:
        text = words("allowance.grant", tool=f"orca_{grant.action}", workdir=grant.workdir, host=grant.host)
        until = time.strftime("%Y-%m-%d", time.localtime(grant.until))
        return Allowance(repr(grant.scope), text, words("allowance.until", day=until))

    return {described(grant): partial(ledger.revoke, partial(operator.eq, grant)) for grant in ledger.grants}
