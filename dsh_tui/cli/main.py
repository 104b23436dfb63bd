"""The entry point. It starts DSH before the interface is imported, so that the two load side by side."""

import contextlib
import gc
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace

from dsh_tui.cli.arguments import Arguments, UsageError, parse, require_terminal
from dsh_tui.config.catalog import Catalog
from dsh_tui.config.paths import Paths
from dsh_tui.exits import EXIT_USAGE, Exit
from dsh_tui.foreign import one_line
from dsh_tui.runtime.errors import StartFailed
from dsh_tui.runtime.launch import Launcher


def main(argv: Sequence[str] | None = None) -> int:
    words = Catalog()
    # Unwinding, unlike dying on the spot, removes the demo's folder.
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        arguments = parse(sys.argv[1:] if argv is None else argv, words)
        require_terminal(words)
        ended = Exit(demo=True) if arguments.demo else _window(arguments, os.environ, Paths.of_user(), words)
        if ended.demo:
            ended = _demo(arguments if arguments.demo else Arguments(arguments.workspace), words)
    except UsageError as error:
        ended = Exit(EXIT_USAGE, str(error))
    except StartFailed as error:
        ended = Exit(EXIT_USAGE, words("exit.no_spawn", cause=error))
    if ended.message:
        with contextlib.suppress(OSError):
            print(f"dsh-tui: {one_line(ended.message)}", file=sys.stderr)
    return ended.code


def _window(arguments: Arguments, environment: Mapping[str, str], paths: Paths, words: Catalog) -> Exit:
    launcher = Launcher(environment, arguments.workspace, arguments.dsh_bin)
    spawned = launcher.spawn()
    # Imports make many objects that live for ever, and no garbage: collecting among them is wasted.
    gc.disable()
    from dsh_tui.cli.window import run_window

    gc.freeze()
    gc.enable()
    return run_window(arguments, launcher, spawned, paths, words)


def _demo(arguments: Arguments, words: Catalog) -> Exit:
    from dsh_tui.demo.stage import stage

    with stage(os.environ) as demo:
        paths = replace(Paths.of_user(), state=demo.home / "state")
        return _window(replace(arguments, workspace=demo.project, demo=True), demo.environment, paths, words)
