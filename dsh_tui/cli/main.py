"""The entry point. It starts DSH before the interface is imported, so that the two load side by side."""

import contextlib
import gc
import importlib
import io
import json
import os
import signal
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dsh_tui.background import warm
from dsh_tui.background.place import has_any_host
from dsh_tui.cli.arguments import (
    LOCAL,
    Arguments,
    UsageError,
    is_subcommand,
    parse,
    require_terminal,
    window_parser,
)
from dsh_tui.config.catalog import Catalog, language_of
from dsh_tui.config.logs import Secrets, start_logging
from dsh_tui.config.paths import Paths
from dsh_tui.config.settings import load_settings
from dsh_tui.exits import EXIT_USAGE, Exit
from dsh_tui.runtime.errors import StartFailed
from dsh_tui.runtime.launch import Launcher
from dsh_tui.sanitize import one_line
from dsh_tui.view.platform.early import EarlyComposer

_MODULES = {"import": "importing"}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    paths = Paths.of_user()
    words = Catalog(language_of(load_settings(paths.settings, os.environ, {}).settings.language, os.environ))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # Unwinding, unlike dying on the spot, removes the demo's folder.
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        ended = _command(argv, paths, words)
    except UsageError as error:
        ended = Exit(EXIT_USAGE, str(error))
    except BrokenPipeError:
        # Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        ended = Exit(128 + signal.SIGPIPE)
    except StartFailed as error:
        ended = Exit(EXIT_USAGE, words("exit.no_spawn", cause=error))
    if ended.message:
        with contextlib.suppress(OSError):
            print(f"dsh-tui: {one_line(ended.message)}", file=sys.stderr)
    return ended.code


def _command(argv: Sequence[str], paths: Paths, words: Catalog) -> Exit:
    if "_ARGCOMPLETE" in os.environ:
        _complete(words)
    if is_subcommand(argv):
        return subcommand(argv[0], argv[1:], os.environ, paths, words)
    try:
        arguments = parse(argv, words)
    except UsageError as error:
        _print_as_json(error, argv[: argv.index("--")] if "--" in argv else argv)
        raise
    if arguments.completion:
        from argcomplete.shell_integration import shellcode

        print(shellcode(["dsh-tui"], shell=arguments.completion))
        return Exit()
    return _interface(arguments, paths, words)


def _print_as_json(error: UsageError, flags: Sequence[str]) -> None:
    """If a script has asked for that."""
    if "--json" in flags or "--stream-json" in flags:
        from dsh_tui.cli.scripts import envelope

        kind = {"type": "result"} if "--stream-json" in flags else {}
        print(json.dumps(envelope(None, "error", error=str(error), **kind)))


def _complete(words: Catalog) -> None:
    """It answers the shell, and exits."""
    from argcomplete import autocomplete

    from dsh_tui.cli.subcommands import add_all

    add_all(parser := window_parser(words, takes_prompt=False), words)
    autocomplete(parser, always_complete_options=False)


def subcommand(
    name: str, argv: Sequence[str], environment: Mapping[str, str], paths: Paths, words: Catalog
) -> Exit:
    from dsh_tui.cli.subcommands import parser_for

    parser = parser_for(name, words)
    end = argv.index("--") if "--" in argv else len(argv)
    try:
        if name == "run":
            given = parser.parse_intermixed_args(argv[:end])
            given.prompt += argv[end + 1 :]
        elif name == "mcp" and argv[:1] == ["add"]:
            given = parser.parse_args(argv[:end])
            given.server += argv[end + 1 :]
        elif name == "fleet" and argv[:1] == ["launch"]:
            given = parser.parse_args(argv[:end])
            given.command = argv[end + 1 :]
        else:
            given = parser.parse_args(argv)
    except UsageError as error:
        _print_as_json(error, argv[:end])
        raise
    from dsh_tui.cli.scripts import Script

    start_logging(paths.log, secrets := Secrets(environment))
    ended: Exit = importlib.import_module(f"dsh_tui.cli.{_MODULES.get(name, name)}").main(
        Script(given, environment, paths, words, secrets)
    )
    return ended


def _interface(arguments: Arguments, paths: Paths, words: Catalog) -> Exit:
    require_terminal(words)
    if arguments.demo:
        return _demo(arguments, paths, words)
    if arguments.worktree:
        from dsh_tui.cli.worktree import for_window

        directory = for_window(arguments.worktree, arguments.workspace, paths, os.environ, words)
        arguments = replace(arguments, workspace=directory, named_workspace=str(directory))
    if arguments.no_session:
        with tempfile.TemporaryDirectory(prefix="dsh-tui-", ignore_cleanup_errors=True) as folder:
            ended = _window(arguments, os.environ, replace(paths, state=Path(folder)), words, Path(folder))
    else:
        ended = _window(_attached_if_due(arguments, paths, words), os.environ, paths, words)
    while ended.attach:
        again = Arguments(arguments.workspace, resume=ended.attach, attach=LOCAL, settings=arguments.settings)
        ended = _window(again, os.environ, paths, words)
    return (
        _demo(Arguments(arguments.workspace, settings=arguments.settings), paths, words)
        if ended.demo
        else ended
    )


def _attached_if_due(arguments: Arguments, paths: Paths, words: Catalog) -> Arguments:
    """By the setting, or because the session to continue runs in the background."""
    if arguments.attach is not None:
        return arguments
    attached = replace(arguments, attach=LOCAL, is_usual_start=True)
    if arguments.continue_latest and has_any_host(os.environ):
        import asyncio

        from dsh_tui.cli.attaching import latest_in_background

        if session_id := asyncio.run(latest_in_background(arguments.workspace, os.environ, words)):
            return replace(attached, attach_near=session_id)
    is_wanted = load_settings(paths.settings, os.environ, {}).settings.keep_running
    return attached if is_wanted and not arguments.dsh_bin else arguments


def _window(
    arguments: Arguments,
    environment: Mapping[str, str],
    paths: Paths,
    words: Catalog,
    scratch: Path | None = None,
) -> Exit:
    # A copy, as Textual takes NO_COLOR out of the process's own.
    launcher = Launcher(dict(environment), arguments.workspace, arguments.dsh_bin, scratch)
    has_own_runtime = arguments.attach is None
    settings = load_settings(paths.settings, environment, arguments.settings).settings
    is_early = has_own_runtime and not (settings.regular or settings.screen_reader)
    spawned = (warm.take(launcher) or launcher.spawn()) if has_own_runtime else None
    with EarlyComposer(words) if is_early else contextlib.nullcontext() as early:
        # Starting makes many lasting objects and little garbage. The first paint turns this back on.
        gc.disable()
        from dsh_tui.cli.window import run_window

        ended = run_window(arguments, launcher, spawned, paths, words, early)
    minutes = load_settings(paths.settings, environment, {}).settings.keep_warm
    if minutes and has_own_runtime and not arguments.demo and ended.code in (0, 128 + signal.SIGHUP):
        warm.leave(launcher, minutes)
    return ended


def _demo(arguments: Arguments, paths: Paths, words: Catalog) -> Exit:
    import asyncio

    from dsh_tui.demo.stage import stage
    from dsh_tui.git.sample import commit_sample

    with stage(os.environ) as demo:
        asyncio.run(commit_sample(str(demo.project)))
        paths = replace(paths, state=demo.home / "state", data=demo.home / "data")
        return _window(replace(arguments, workspace=demo.project, demo=True), demo.environment, paths, words)
