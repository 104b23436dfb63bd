"""The tools for hosts and terminals, the rules, the cost and the checkpoints, in a DSH that has no window."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from dsh_tui.checkpoints.service import CheckpointService
from dsh_tui.config.catalog import Catalog
from dsh_tui.config.logs import Secrets
from dsh_tui.config.paths import Paths
from dsh_tui.config.settings import Settings, load_settings
from dsh_tui.control.features.fleet.tools.all import fleet_tools
from dsh_tui.control.features.remote.tools.all import remote_tools
from dsh_tui.control.features.terminals.tools.tty import terminal_tools
from dsh_tui.cost.service import CostService
from dsh_tui.fleet.fleet import Fleet, Messenger
from dsh_tui.mcp.starting import McpServers
from dsh_tui.remote.machines import Machines
from dsh_tui.remote.shell import RemoteProgram
from dsh_tui.rules.judging import Rule
from dsh_tui.rules.store import RuleStore
from dsh_tui.runtime.bridge import Bridge
from dsh_tui.terminal.hosting import HostedTerminals
from dsh_tui.terminal.program import Listener, Program
from dsh_tui.terminal.terminal import Recipe
from dsh_tui.terminal.terminals import Terminals
from dsh_tui.terminal.tmux_server import TmuxServer
from dsh_tui.tools.host_access import HostAccess
from dsh_tui.tools.policy import Policy
from dsh_tui.tools.toolbox import Toolbox


class Tooling:
    def __init__(
        self,
        paths: Paths,
        environment: Mapping[str, str],
        secrets: Secrets,
        words: Catalog,
        messenger: Messenger | None = None,
        has_person: Callable[[str], bool] = lambda _: False,
        flags: Sequence[Rule] = (),
        *,
        has_terminals: bool = False,
    ) -> None:
        self._machines = Machines(paths, environment, secrets, words.explain)
        self.fleet = Fleet(self._machines, messenger)
        self._machines.runs_tunnels = self.fleet.has_person = False
        access = HostAccess(self._machines)
        sets = [remote_tools(access, words, secrets), fleet_tools(access, self.fleet, words, secrets)]
        self._settings: Callable[[], Settings] = lambda: (
            load_settings(paths.settings, environment, {}).settings
        )
        self._bridge: Bridge | None = None
        self._told = ""
        self.terminals: HostedTerminals | None = None
        if has_terminals:
            tmux_server = TmuxServer(paths.state, environment)
            terminals = Terminals(environment, tmux_server, words.explain, self._start_on_host)
            terminals.settings = self._settings
            terminals.changed.subscribe(lambda _: self._update_context())
            self.terminals = HostedTerminals(terminals)
            sets.insert(0, terminal_tools(terminals, access, words, secrets))
        self.toolbox = Toolbox(sets, words, secrets.mask)
        self.rules = RuleStore(paths, words, flags)
        self.policy = Policy(self.rules, self.toolbox, words, has_person)
        self.costs = CostService(paths, words)
        self.mcp = McpServers(paths, environment, secrets, words)
        self.checkpoints = CheckpointService(
            paths.state,
            environment,
            lambda: self._settings().checkpoints,
        )

    @property
    def has_live_terminals(self) -> bool:
        return bool(self.terminals and self.terminals.terminals.live)

    async def offer(self, bridge: Bridge) -> None:
        """Before each prompt, as hosts may have been added."""
        await self.fleet.refresh()
        if self.terminals:
            self.terminals.terminals.withheld = self._machines.secret_variables
        if bridge is not self._bridge:
            self._bridge = bridge
            self._told = ""
            self._update_context()
        await bridge.withhold(self._machines.secret_variables)
        await bridge.set_tools(self.toolbox.describe(), self.policy.serve)
        await self.costs.offer(bridge)
        await self.checkpoints.offer(bridge)
        await self.mcp.start(bridge)

    async def close_records(self) -> None:
        """After DSH has ended."""
        await self.costs.close()
        await self.checkpoints.close()

    async def close(self) -> None:
        if self.terminals:
            await self.terminals.terminals.shut_down()
        await self.fleet.close()
        await self._machines.close()

    def _update_context(self) -> None:
        if self._bridge and (context := self.toolbox.context()) != self._told:
            self._bridge.set_context(context)
            self._told = context

    def _start_on_host(self, recipe: Recipe, listener: Listener) -> Program:
        assert self.terminals is not None
        connect = partial(self._machines.pool.connect, recipe.host, None)
        return RemoteProgram(connect, recipe, self.terminals.terminals.size, listener)
