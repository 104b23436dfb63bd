"""The features of a window, and the parts that each can ask for.

A feature is a folder in `control/features`, and if it draws anything, one of the same name in
`view/features`. Its `register` runs for each chat, and its `register_in_window`, if it has one, runs once
before that. Each is given the parts that its parameters name, and no others. One that returns a mapping
adds those parts for the same feature's later functions.
"""

import contextlib
import importlib
import importlib.util
import inspect
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from functools import partial
from types import ModuleType
from typing import TypeAlias

from dsh_tui.background.place import has_any_host
from dsh_tui.control.connection.attachment import BackgroundStatus
from dsh_tui.control.core.services import Services
from dsh_tui.control.window.window import Window
from dsh_tui.runtime.api import Api
from dsh_tui.view.app import DshApp
from dsh_tui.view.kit.markdown.blocks import code_blocks
from dsh_tui.view.session_pane import SessionPane

FEATURES = (
    "sessions",
    "agents",
    "undo",
    "models",
    "permissions",
    "plans",
    "rules",
    "cost",
    "settings",
    "export",
    "writing",
    "replies",
    "aside",
    "help",
    "reports",
    "plugins",
    "mcp",
    "importing",
    "hooks",
    "search",
    "log",
    "review",
    "worktrees",
    "jobs",
    "pictures",
    "scrollback",
    "instructions",
    "terminals",
    "remote",
    "stats",
    "fleet",
    "sidebar",
)

Parts: TypeAlias = Mapping[str, object]


def parts_of_window(window: Window) -> Parts:
    shared = window.shared
    return {
        "services": shared.services,
        "preferences": shared.preferences,
        "history": shared.history,
        "connection": shared.connection,
        "sessions": shared.sessions,
        "models": shared.models,
        "remotes": shared.remotes,
        "tabs": shared.tabs,
        "tools": shared.tools,
        "checkpoints": shared.checkpoints,
        "costs": shared.costs,
        "launch": window.launch,
        "strip": window.strip,
        "unsent": window.unsent,
        "leaving": window.leaving,
        "active_dialogs": lambda: window.chats.active.dialogs,
        "is_attached": window.launch.attachment is not None,
        "use_background": partial(_use_background, shared.services),
        "ask_background": partial(_ask_background, window),
    }


def parts_of_chat(app: DshApp, pane: SessionPane) -> Parts:
    chat = pane.chat
    return {
        "actions": chat.actions,
        "current": chat.current,
        "navigator": chat.navigator,
        "commands": chat.commands,
        "first_run": chat.first_run,
        "side_questions": chat.side_questions,
        "draft": chat.draft,
        "file_editor": chat.fields.file,
        "pages": chat.pages,
        "dialogs": chat.dialogs,
        "cards": chat.cards,
        "decisions": chat.decisions,
        "entries": chat.entries,
        "focus": chat.focus,
        "opener": chat.tab_opener,
        "shell": chat.shell,
        # What the control layer needs from the screen.
        "outer": app,
        "code_blocks": code_blocks,
        "draw": app.lines_of_session,
        "selected_in": app.main.terminal.selected_in,
        # For views.
        "context": app.context,
        "page_views": pane.page_views,
        "extensions": pane.extensions,
        "reader": pane.reader,
        "terminal_side": app.main.terminal,
    }


class Features:
    def __init__(self, window: Window, names: Sequence[str]) -> None:
        self._parts: dict[str, Parts] = {}
        for name in names:
            parts = parts_of_window(window)
            if register := getattr(modules_of(name)[0], "register_in_window", None):
                parts = _call(register, parts)
            self._parts[name] = parts

    def add_to(self, app: DshApp, pane: SessionPane) -> None:
        of_chat = parts_of_chat(app, pane)
        for name, of_window in self._parts.items():
            parts: Parts = {**of_window, **of_chat}
            for module in modules_of(name):
                parts = _call(module.register, parts)


def modules_of(feature: str) -> list[ModuleType]:
    """That of the control layer first."""
    names = [f"dsh_tui.control.features.{feature}"]
    if importlib.util.find_spec(view := f"dsh_tui.view.features.{feature}"):
        names.append(view)
    return [importlib.import_module(name) for name in names]


def _call(register: Callable[..., Parts | None], parts: Parts) -> Parts:
    added = register(**{name: parts[name] for name in inspect.signature(register).parameters})
    return {**parts, **added} if added else parts


async def _ask_background(window: Window) -> BackgroundStatus | None:
    """Of all this machine's hosts together, but for the one that the window is on."""
    launch = window.launch
    environment = window.services.environment
    is_elsewhere = launch.attachment and (launch.attachment.machine or launch.attachment.is_foreign)
    if is_elsewhere or launch.demo or launch.no_session or not has_any_host(environment):
        return None
    from dsh_tui.background.attached import BackgroundBackend
    from dsh_tui.background.client import Background

    backend = window.shared.connection.backend
    own = backend.instance if isinstance(backend, BackgroundBackend) else ""
    others = [one for one in (await Background(environment).statuses()).values() if one.instance != own]
    return BackgroundStatus(
        [session for one in others for session in one.open],
        [session for one in others for session in one.running],
        [session for one in others for session in one.waiting],
    )


@contextlib.asynccontextmanager
async def _use_background(services: Services, session_id: str) -> AsyncIterator[Api]:
    from dsh_tui.background.attached import connected_to
    from dsh_tui.background.client import Background

    host = await Background(services.environment).holding(session_id)
    async with connected_to(host, services.words, services.secrets.add) as api:
        yield api
