"""The first thing that a host's Python is sent. It makes modules of the rest, in memory."""

from __future__ import annotations

import linecache
import sys
import types

PACKAGE = "dsh_tui.fleet.helper"


def start(sources: list[tuple[str, str]]) -> None:
    """Each comes after those that it imports."""
    package = sys.modules[PACKAGE] = types.ModuleType(PACKAGE)
    for name, source in sources:
        module = sys.modules[f"{PACKAGE}.{name}"] = types.ModuleType(f"{PACKAGE}.{name}")
        module.__file__ = file = f"dsh-tui/{name}.py"
        linecache.cache[file] = len(source), None, source.splitlines(True), file
        exec(compile(source, file, "exec"), vars(module))
        setattr(package, name, module)
    print("{}", flush=True)
    package.serving.serve()
