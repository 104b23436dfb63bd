"""Git worktrees for agents that work side by side: opening, merging, removing and racing them."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.connection.checkpoints import Checkpoints
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.actions import Action, Actions, Hint
from dsh_tui.control.core.draft import Draft
from dsh_tui.control.core.history import History
from dsh_tui.control.core.key_owner import ON_PAGE
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.worktrees.writers import Writers
from dsh_tui.control.input.shell import LocalShell
from dsh_tui.control.machines.tabs import TerminalTabs
from dsh_tui.control.pages.page import Pages
from dsh_tui.control.session.session_set import SessionSet
from dsh_tui.control.window.strip import TabStrip

if TYPE_CHECKING:
    from dsh_tui.control.features.worktrees.parts import Parts


def register_in_window() -> dict[str, object]:
    return {"parts_by_chat": {}, "warned_pairs": set()}


def register(
    *,
    services: Services,
    connection: DshConnection,
    checkpoints: Checkpoints,
    sessions: SessionSet,
    history: History,
    tabs: TerminalTabs,
    strip: TabStrip,
    actions: Actions,
    current: CurrentSession,
    pages: Pages,
    dialogs: Dialogs,
    draft: Draft,
    shell: LocalShell,
    parts_by_chat: dict[CurrentSession, Callable[[], "Parts"]],
    warned_pairs: set[frozenset[str]],
) -> dict[str, object]:
    @functools.cache
    def parts() -> "Parts":
        from dsh_tui.control.features.worktrees.parts import Parts

        shared = (services, connection, sessions, history, tabs, strip, lambda other: parts_by_chat[other]())
        return Parts(*shared, actions, current, pages, dialogs, draft, shell)

    def is_in_worktree() -> bool:
        return not current.machine and current.workspace.is_relative_to(folder)

    def is_reviewing() -> bool:
        return pages.top is not None and pages.top.kind == "review" and is_in_worktree()

    def opened(_: object) -> None:
        if is_in_worktree():
            parts().entered()

    def activity() -> str:
        return parts().work.activity if parts.cache_info().currsize else ""

    folder = services.paths.worktrees
    parts_by_chat[current] = parts
    actions.add(
        Action(
            "worktree.open",
            lambda: parts().opening.in_new_tab(),
            commands=("worktree",),
            run_with=lambda name: parts().opening.in_new_tab(name),
            waits_for_session=True,
        ),
        Action("worktree.list", lambda: parts().show_list(), commands=("worktrees",), waits_for_session=True),
        Action(
            "worktree.merge", lambda: parts().merging.review(), commands=("merge",), waits_for_session=True
        ),
        Action("review.merge", lambda: parts().merging.ask(), is_reviewing, scope=ON_PAGE, hint=Hint(8)),
        Action(
            "worktree.race",
            lambda: parts().show_race(),
            commands=("race",),
            run_with=lambda text: parts().racing.begin(text),
            takes_lines=True,
            waits_for_session=True,
        ),
    )
    current.opened.subscribe(opened)
    Writers(services, checkpoints, strip, current, warned_pairs, lambda other: parts().opening.warn_of(other))
    return {"activity": activity}
