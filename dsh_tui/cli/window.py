"""One full-screen window, from wiring it up to the last line that it prints."""

import asyncio
import contextlib
import gc
import logging
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dsh_tui.cli.arguments import Arguments
from dsh_tui.cli.features import FEATURES, Features
from dsh_tui.config.catalog import Catalog
from dsh_tui.config.logs import Secrets, start_logging
from dsh_tui.config.paths import Paths, home_relative, skills
from dsh_tui.control.core.interfaces import Clock
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services
from dsh_tui.control.machines.remotes import Remotes
from dsh_tui.control.session.targets import (
    Existing,
    Latest,
    Launch,
    MostActive,
    New,
    Target,
    inherited_permission,
)
from dsh_tui.control.window.chats import Chats
from dsh_tui.control.window.window import Window
from dsh_tui.document.entries import UserEntry
from dsh_tui.exits import EXIT_CRASH, Exit
from dsh_tui.runtime.backend import DshBackend, LocalBackend
from dsh_tui.runtime.launch import Launcher, Spawned
from dsh_tui.sanitize import clean, one_line
from dsh_tui.view.app import DshApp
from dsh_tui.view.platform.early import EarlyComposer
from dsh_tui.view.transcript.farewell import PRINTED_LINES

if TYPE_CHECKING:
    from dsh_tui.rules.store import SessionRules

log = logging.getLogger(__name__)

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)


def build_app(
    arguments: Arguments,
    launcher: Launcher,
    spawned: Spawned | None,
    paths: Paths,
    words: Catalog,
    clock: Clock,
    features: Sequence[str] = FEATURES,
) -> DshApp:
    secrets = Secrets(launcher.environment)
    services = Services(words, clock, secrets, paths, launcher.environment)
    preferences = Preferences(services, arguments.settings)
    chats = Chats()
    remotes = Remotes(services, lambda: chats.active.cards)
    attachment = None
    hand_over = None
    workspace = arguments.workspace
    if arguments.attach is None:
        own = LocalBackend(launcher, spawned, secrets.add, skills())
        backend: DshBackend = own
        if not (arguments.demo or arguments.no_session):
            hand_over = partial(_hand_over, own, launcher)
    else:
        from dsh_tui.cli.attaching import backend_for

        backend, attachment = backend_for(
            arguments.attach, _session_to_find(arguments), launcher.environment, words, secrets, remotes.dial
        )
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
    window = Window(services, preferences, backend, remotes, chats, launch, hand_over)
    root = DshApp
    if preferences.is_spoken:
        from dsh_tui.view.spoken import SpokenApp

        root = SpokenApp
    elif preferences.is_regular:
        from dsh_tui.view.regular import RegularApp

        root = RegularApp
    return root(window, Features(window, features).add_to)


async def _hand_over(
    backend: LocalBackend, launcher: Launcher, session_ids: Sequence[str], rules: "SessionRules"
) -> None:
    from dsh_tui.background.client import Background

    background = Background(launcher.environment, launcher.binary)
    await background.take_over(backend, launcher.cwd, session_ids, rules)


def _session_to_find(arguments: Arguments) -> str | None:
    """Empty for any that is at work, and None for the home's own host."""
    if session_id := arguments.attach_near or arguments.resume:
        return session_id
    return None if arguments.prompt or arguments.is_usual_start else ""


def run_window(
    arguments: Arguments,
    launcher: Launcher,
    spawned: Spawned | None,
    paths: Paths,
    words: Catalog,
    early: EarlyComposer | None,
) -> Exit:
    app = build_app(arguments, launcher, spawned, paths, words, Clock())
    app.early = early
    start_logging(paths.log, app.services.secrets)
    app.services.painted.subscribe(_collect_garbage_from_now_on)
    # A key passes through the input and output threads, and each waits this long for the interpreter.
    sys.setswitchinterval(0.001)
    asyncio.run(_run(app))
    ended = app.services.exit or Exit()
    if ended.code == EXIT_CRASH:
        return Exit(ended.code, f"{ended.message} {words('exit.see_log', log=home_relative(paths.log))}")
    return ended


def _collect_garbage_from_now_on() -> None:
    gc.freeze()
    gc.enable()


def _target(arguments: Arguments, workspace: Path) -> Target | None:
    if arguments.browse:
        return None
    if arguments.attach is not None and not (
        arguments.is_usual_start or arguments.resume or arguments.continue_latest or arguments.prompt
    ):
        return MostActive(anywhere=not arguments.named_workspace)
    if arguments.resume:
        return Existing(arguments.resume, workspace=workspace if arguments.named_workspace else None)
    return Latest() if arguments.continue_latest else New()


async def _run(app: DshApp) -> None:
    services = app.services
    loop = asyncio.get_running_loop()

    def on_loop_error(_: object, context: dict[str, Any]) -> None:
        # A callback that raised is a fault of ours. The rest are complaints about tidiness.
        if "handle" in context and "exception" in context:
            services.crash(context["exception"])
        else:
            log.warning("%s", context["message"], exc_info=context.get("exception"))

    def on_signal(number: int) -> None:
        # Ctrl+C in a program that has borrowed the terminal is meant for that program.
        if not (app.is_lent and number in (signal.SIGINT, signal.SIGQUIT)):
            services.leave(Exit(128 + number))

    loop.set_exception_handler(on_loop_error)
    for number in _ENDING_SIGNALS:
        loop.add_signal_handler(number, on_signal, number)
    try:
        await app.run_async(mouse=app.wants_mouse())
        services.leave(Exit())
        if app.has_started:
            await app.window.leaving.finish()
            _print_farewell(app)
    except Exception as error:
        services.crash(error)
    finally:
        await app.window.close()


def _print_farewell(app: DshApp) -> None:
    window = app.window
    words = app.services.words
    document = window.chats.active.current.document
    is_kept = not (window.launch.demo or window.launch.no_session)
    has_spoken = any(isinstance(entry, UserEntry) for entry in document.entries) or document.window.has_older
    has_lost_host = window.launch.attachment and app.services.exit and app.services.exit.message
    lines = []
    # With the terminal gone there is nobody to print for, and the unsent words are in the history.
    with contextlib.suppress(OSError):
        if has_spoken:
            lines += [*app.last_lines(os.get_terminal_size().columns or 80), ""]
        if unsent := window.leaving.unsent:
            in_history = is_kept and not window.shared.history.failed
            lines += [
                words("exit.unsent_kept" if in_history else "exit.unsent"),
                *clean("\n\n".join(unsent)).split("\n")[: PRINTED_LINES if in_history else None],
                "",
            ]
        if window.leaving.not_detached:
            lines.append(words("exit.not_detached", cause=one_line(window.leaving.not_detached)))
        if has_spoken and is_kept and not has_lost_host:
            lines.append(_how_to_return(window, shlex.quote(clean(document.session.id))))
        with open(sys.stdout.fileno(), "w", encoding="utf-8", errors="replace", closefd=False) as terminal:
            terminal.writelines(f"{line}\n" for line in lines)


def _how_to_return(window: Window, session_id: str) -> str:
    words = window.services.words
    if window.leaving.is_detaching and not window.launch.attachment:
        return words("exit.detached", id=session_id)
    if (attachment := window.launch.attachment) is None:
        command = words("exit.resume", id=session_id)
        if window.shared.preferences.is_spoken:
            return f"{command} --screen-reader"
        return f"{command} --regular" if window.shared.preferences.is_regular else command
    where = ""
    if attachment.is_foreign:
        where = "URL "
    elif attachment.over_ssh:
        where = f"{shlex.quote(f'ssh://{attachment.name}')} "
    return words("exit.attach_again", where=where, id=session_id)
