"""One DSH for many tests in turn, as starting one takes most of a short test's time.

A test can share it unless it ends DSH, changes what DSH keeps for all sessions, looks into DSH's home,
or needs DSH to see its environment. Each has its own project, playbook and sessions.
"""

import contextlib
import re
import threading

from dsh_tui.demo.model import ScriptedModel
from dsh_tui.runtime.backend import SURFACE, LocalBackend, api_at
from dsh_tui.runtime.bridge import Bridge
from dsh_tui.runtime.errors import Disconnected
from dsh_tui.runtime.launch import Launcher
from dsh_tui.runtime.values import Address


class SharedDsh:
    def __init__(self):
        self.book = None
        self.model = ScriptedModel(lambda request: self.book(request))
        self.spawned = None
        self.address = None
        self.is_borrowed = False

    @contextlib.contextmanager
    def running(self, home, environment):
        with self.model:
            self.spawned = Launcher(environment | self.model.environment(home), home).spawn()
            with self.spawned.process as process, self.spawned.bridge:
                lines = (line.decode() for line in process.stdout)
                ready = next(filter(None, (re.search(r"(http://\S+)/\?token=(\S+)", one) for one in lines)))
                self.address = Address(*ready.groups())
                output = []
                draining = threading.Thread(target=output.extend, args=[lines])
                draining.start()
                try:
                    yield self
                    assert process.poll() is None, f"The shared DSH has exited:\n{''.join(output[-60:])}"
                finally:
                    process.terminate()
                    draining.join()

    def backend(self, launcher, spawned, on_secret, skills):
        """In place of `LocalBackend`."""
        on_secret(self.address.token)
        return _Borrowed(self, launcher, skills)


class _Borrowed(LocalBackend):
    def __init__(self, shared, launcher, skills):
        super().__init__(launcher, skills=skills)
        self._shared = shared
        self._bridge = None
        self.address = shared.address
        self.starts = 1

    @property
    def bridge(self):
        if self._bridge is None:
            raise Disconnected("DSH is not running")
        return self._bridge

    async def connect(self):
        if self._bridge is None:
            assert not self._launcher.binary, "A test with --dsh-bin needs `own_dsh`"
            assert not self._shared.is_borrowed, "A test with two windows needs `own_dsh`"
            self._shared.is_borrowed = True
            self._bridge = await Bridge.over(self._shared.spawned.bridge.dup())
        await self.bridge.describe_surface(SURFACE)
        for path in self._skills:
            await self.bridge.add_skill(path.read_text())
        return await api_at(self.address, self.bridge)

    async def close(self):
        """Ending DSH would end every session, so this does too."""
        if self._bridge is None:
            return
        self._shared.is_borrowed = False
        api = await api_at(self.address, self._bridge)
        for row in await api.sessions():
            await self._bridge.release(row.id)
        self._bridge.set_context("")
        await self._bridge.set_tools([], None)
        await self._bridge.count_calls(None)
        await api.connection.close()
        self._bridge.close()
