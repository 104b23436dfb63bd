"""One full-screen window, from wiring it up to the last line that it prints."""

import asyncio
import contextlib
import logging
import os
import shlex
import signal
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from dsh_tui.cli.arguments import Arguments
from dsh_tui.config.catalog import Catalog
from dsh_tui.config.logs import Secrets, start_logging
from dsh_tui.config.paths import Paths, home_relative, skills
from dsh_tui.control.controller import Setup
from dsh_tui.control.ports import Clock
from dsh_tui.control.preferences import Preferences
from dsh_tui.control.targets import Existing, Latest, Launch, Liveliest, New, Target, inherited_permission
from dsh_tui.control.window import Window
from dsh_tui.document.entries import UserEntry
from dsh_tui.exits import EXIT_CRASH, Exit
from dsh_tui.foreign import clean
from dsh_tui.runtime.host import Host, LocalHost
from dsh_tui.runtime.launch import Launcher, Spawned
from dsh_tui.view.app import DshApp
from dsh_tui.view.farewell import PRINTED_LINES

log = logging.getLogger(__name__)

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)


def build_app(
    arguments: Arguments,
    launcher: Launcher,
    spawned: Spawned | None,
    paths: Paths,
    words: Catalog,
    clock: Clock,
) -> DshApp:
    secrets = Secrets(launcher.environment)
    attachment, workspace = None, arguments.workspace
    if arguments.attach is None:
        host: Host = LocalHost(launcher, spawned, secrets.add, skills())
    else:
        from dsh_tui.cli.attaching import host_for

        host, attachment = host_for(arguments.attach, launcher.environment, words, secrets)
        attachment = replace(attachment, permission=inherited_permission(launcher.environment))
        workspace = Path(arguments.named_workspace or "~") if attachment.machine else workspace
    launch = Launch(
        workspace,
        _target(arguments, workspace),
        arguments.prompt,
        arguments.model,
        arguments.permission,
        arguments.demo,
        arguments.no_session,
        attachment,
    )
    window = Window(words, clock, secrets)
    preferences = Preferences(window, paths, launcher.environment, arguments.settings)
    root = DshApp
    if preferences.is_regular:
        from dsh_tui.view.regular import RegularApp

        root = RegularApp
    return root(Setup(window, host, launch, preferences, paths, launcher.environment))


def run_window(
    arguments: Arguments, launcher: Launcher, spawned: Spawned | None, paths: Paths, words: Catalog
) -> Exit:
    app = build_app(arguments, launcher, spawned, paths, words, Clock())
    start_logging(paths.log, app.window.secrets)
    # A key passes through the input and output threads, and each waits this long for the interpreter.
    sys.setswitchinterval(0.001)
    asyncio.run(_run(app))
    ended = app.window.exit or Exit()
    if ended.code == EXIT_CRASH:
        return Exit(ended.code, f"{ended.message} {words('exit.see_log', log=home_relative(paths.log))}")
    return ended


def _target(arguments: Arguments, workspace: Path) -> Target | None:
    if arguments.browse:
        return None
    if arguments.attach is not None and not (
        arguments.resume or arguments.continue_latest or arguments.prompt
    ):
        return Liveliest(anywhere=not arguments.named_workspace)
    if arguments.resume:
        return Existing(arguments.resume, workspace=workspace if arguments.named_workspace else None)
    return Latest() if arguments.continue_latest else New()


async def _run(app: DshApp) -> None:
    window, loop = app.window, asyncio.get_running_loop()

    def on_loop_error(_: object, context: dict[str, Any]) -> None:
        # A callback that raised is a fault of ours. The rest are complaints about tidiness.
        if "handle" in context and "exception" in context:
            window.crash(context["exception"])
        else:
            log.warning("%s", context["message"], exc_info=context.get("exception"))

    def on_signal(number: int) -> None:
        # Ctrl+C in a program that has borrowed the terminal is meant for that program.
        if not (app.is_lent and number in (signal.SIGINT, signal.SIGQUIT)):
            window.leave(Exit(128 + number))

    loop.set_exception_handler(on_loop_error)
    for number in _ENDING_SIGNALS:
        loop.add_signal_handler(number, on_signal, number)
    try:
        await app.run_async(mouse=app.wants_mouse())
        window.leave(Exit())
        if app.chat is not None:
            app.unsent[:0] = await app.chat.control.leaving.finish()
        _print_farewell(app)
    except Exception as error:
        window.crash(error)
    finally:
        await app.close()


def _print_farewell(app: DshApp) -> None:
    if app.chat is None:
        return
    control, words = app.chat.control, app.window.words
    document, lines = control.document, []
    is_kept = not (control.setup.launch.demo or control.setup.launch.no_session)
    spoken = any(isinstance(entry, UserEntry) for entry in document.entries) or document.window.has_older
    # With the terminal gone there is nobody to print for, and the unsent words are in the history.
    with contextlib.suppress(OSError):
        if spoken:
            lines += [*app.last_lines(os.get_terminal_size().columns or 80), ""]
        if app.unsent:
            kept = is_kept and not control.history.failed
            lines += [
                words("exit.unsent_kept" if kept else "exit.unsent"),
                *clean("\n\n".join(app.unsent)).split("\n")[: PRINTED_LINES if kept else None],
                "",
            ]
        if spoken and is_kept and not (control.is_attached and app.window.exit and app.window.exit.message):
            attached, key = control.setup.launch.attachment, shlex.quote(clean(document.session.id))
            if attached is None:
                lines.append(words("exit.resume", id=key) + " --regular" * control.preferences.is_regular)
            else:
                where = (
                    "URL "
                    if attached.is_foreign
                    else f"{shlex.quote(f'ssh://{attached.name}')} " * attached.over_ssh
                )
                lines.append(words("exit.attach_again", where=where, id=key))
        with open(sys.stdout.fileno(), "w", encoding="utf-8", errors="replace", closefd=False) as terminal:
            terminal.writelines(f"{line}\n" for line in lines)
