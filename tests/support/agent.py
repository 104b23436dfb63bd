"""Our tools, called as the bridge calls them."""

import contextlib
import os

from dsh_tui.config.logs import Secrets
from dsh_tui.config.paths import Paths
from dsh_tui.control.features.fleet.tools.all import fleet_tools
from dsh_tui.control.features.remote.tools.all import remote_tools
from dsh_tui.control.features.terminals.tools.tty import terminal_tools
from dsh_tui.fleet.fleet import Fleet
from dsh_tui.remote.machines import Machines
from dsh_tui.remote.shell import RemoteProgram
from dsh_tui.tools.host_access import HostAccess
from dsh_tui.tools.toolbox import Toolbox
from tests.support.drawing import WORDS
from tests.support.shells import terminals_with

SECRET = "hunter2-hunter2"
FULL = "danger-full-access"


class Nobody:
    """No session is there to be told of a job's end."""

    def may_tell(self, session_id, *, launched_here):
        return False


class Agent:
    def __init__(self, terminals, machines, secrets, home, prefix, messenger):
        self.terminals = terminals
        self.machines = machines
        self.home = home
        self._prefix = prefix
        self.fleet = Fleet(machines, messenger)
        access = HostAccess(machines)
        sets = [
            terminal_tools(terminals, access, WORDS, secrets),
            remote_tools(access, WORDS, secrets),
            fleet_tools(access, self.fleet, WORDS, secrets),
        ]
        self.box = Toolbox(sets, WORDS, secrets.mask)

    async def serve(self, method, tool, /, mode=FULL, caller="s", root="", planning=False, **args):
        caller = {
            "session_id": caller,
            "root_id": root or caller,
            "directory": str(self.home),
            "chain": [{"mode": mode, "planning": planning}] * (2 if root else 1),
            "can_ask": not root,
        }
        return await self.box.serve(
            method, {"name": self._prefix + tool, "callId": "c", "args": args, "caller": caller}
        )

    async def __call__(self, tool, /, **args):
        answer = await self.serve("call", tool, **args)
        self.meta = answer.get("meta")
        return answer["text"] if answer["kind"] == "allow" else f"Error: {answer['reason']}"

    def line(self, text, sid="t1"):
        return self("tty_send".removeprefix(self._prefix), sid=sid, data=text, keys=["Enter"])


@contextlib.asynccontextmanager
async def agent_with(home, shell="bash", prefix="", messenger=None):
    secrets = Secrets({"MY_TOKEN": SECRET})
    machines = Machines(Paths.of_user(), os.environ, secrets, WORDS.explain)

    def start_on_host(recipe, listener):
        return RemoteProgram(
            lambda: machines.pool.connect(recipe.host, None), recipe, terminals.size, listener
        )

    async with terminals_with(home, shell, start_on_host, MY_TOKEN=SECRET) as terminals:
        agent = Agent(terminals, machines, secrets, home, prefix, messenger or Nobody())
        try:
            yield agent
        finally:
            await terminals.shut_down()
            await agent.fleet.close()
            await agent.machines.close()
