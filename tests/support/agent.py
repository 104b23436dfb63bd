"""Our tools, called as the bridge calls them."""

import contextlib
import os

from dsh_tui.config.logs import Secrets
from dsh_tui.config.paths import Paths
from dsh_tui.fleet.fleet import Fleet
from dsh_tui.remote.machines import Machines
from dsh_tui.remote.shell import RemoteProgram
from dsh_tui.tools.every import every_tool
from dsh_tui.tools.reach import Reach
from dsh_tui.tools.toolbox import Toolbox
from dsh_tui.tools.tty import TtyTools
from tests.support.drawing import WORDS
from tests.support.shells import terminals_with

SECRET = "hunter2-hunter2"
FULL = "danger-full-access"


class Agent:
    def __init__(self, terminals, home, prefix):
        secrets = Secrets({"MY_TOKEN": SECRET})
        self.machines = machines = Machines(Paths.of_user(), os.environ, secrets, WORDS.explain)
        self.terminals, self.home, self._prefix, reach = terminals, home, prefix, Reach(machines)
        self.fleet = Fleet(machines)
        self.tools = TtyTools(terminals, WORDS, secrets, reach)
        tools = [*self.tools.tools(), *every_tool(reach, self.fleet, WORDS, secrets)]
        self.box = Toolbox(tools, WORDS, secrets.mask, self.fleet.refresh)
        terminals.explain = WORDS.explain
        terminals.on_host = lambda recipe, listener: RemoteProgram(
            lambda: machines.pool.connect(recipe.host, None), recipe, terminals.size, listener
        )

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
async def agent_with(home, shell="bash", prefix=""):
    async with terminals_with(home, shell, MY_TOKEN=SECRET) as terminals:
        agent = Agent(terminals, home, prefix)
        try:
            yield agent
        finally:
            await terminals.shut_down()
            await agent.fleet.close()
            await agent.machines.close()
