"""Keeping a DSH's servers in line with the files."""

import asyncio
import os
from collections.abc import Mapping
from functools import partial

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.config.logs import Secrets, is_secret_name
from dsh_tui.config.paths import Paths, expanded
from dsh_tui.config.worktrees import project_of
from dsh_tui.mcp.project import ProjectFiles
from dsh_tui.mcp.servers import Server, ServerFile, check_name, with_variables
from dsh_tui.runtime.bridge import Bridge
from dsh_tui.runtime.values import read


class McpServers:
    def __init__(
        self, paths: Paths, environment: Mapping[str, str], secrets: Secrets, words: Catalog
    ) -> None:
        self._environment = environment
        self._secrets = secrets
        self._words = words
        self.own = ServerFile(paths)
        self.projects = ProjectFiles(paths)

    async def start(self, bridge: Bridge, *, again: str = "") -> None:
        """Those that the open sessions need, and no others. It gives a new one a few seconds to connect."""
        directories = read(await bridge.call("openDirectories"), list[str])
        wanted = await asyncio.to_thread(self._wanted, directories)
        await bridge.call("setMcpServers", wanted=wanted, again=again)

    def _wanted(self, directories: list[str]) -> list[dict[str, object]]:
        projects = {directory: str(project_of(directory)) for directory in directories}

        def users_of(server: Server) -> list[str] | None:
            """None for all."""
            project = server.project and os.path.realpath(expanded(server.project))
            return [one for one in directories if projects[one] == project] if project else None

        servers = {
            name: one for name, one in self.own.read()[0].items() if one.enabled and users_of(one) != []
        }
        for directory in directories:
            if (found := self.projects.read(directory)) and found.is_accepted:
                servers = {name: one for name, one in found.servers.items() if one.enabled} | servers
        return [
            {
                "name": name,
                "place": server.place,
                "directories": users_of(server),
                **self._config(name, server),
            }
            for name, server in servers.items()
        ]

    def _config(self, name: str, server: Server) -> dict[str, object]:
        filled = partial(with_variables, environment=self._environment)
        try:
            check_name(name)
            named = {
                key: filled(value) for key, value in (server.headers if server.url else server.env).items()
            }
            config: dict[str, object] = {
                "transport": "streamable-http",
                "url": filled(server.url),
                "headers": named,
            }
            if server.command:
                command = filled(server.command)
                cwd = filled(server.cwd or server.project)
                config = {
                    "transport": "stdio",
                    "command": str(expanded(command)) if command.startswith("~") else command,
                    "env": named,
                }
                config |= {"args": list(map(filled, server.args)), "cwd": cwd and str(expanded(cwd))}
        except Explained as error:
            return {"failure": self._words.explain(error.problem)}
        for key, value in named.items():
            if is_secret_name(key) or key.lower() == "authorization":
                self._secrets.add(value.rpartition(" ")[2])
        return {"config": {"serverName": name, **config}}
