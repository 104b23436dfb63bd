"""What depends on whose DSH a window is on: its own, one that it is attached to, or the background's."""

import contextlib
from functools import partial
from typing import TYPE_CHECKING

from dsh_tui.control.agent_tools import AgentTools
from dsh_tui.control.attached_tools import intent_there
from dsh_tui.control.conversation import Conversation
from dsh_tui.control.picker import SessionPicker
from dsh_tui.exits import Exit
from dsh_tui.runtime.errors import DshError
from dsh_tui.runtime.host import LocalHost

if TYPE_CHECKING:
    from dsh_tui.background.client import About
    from dsh_tui.control.controller import Controller


def share_tools(control: "Controller") -> AgentTools | None:
    host, attachment = control.setup.host, control.setup.launch.attachment
    control.remotes.on_fleet, control.fleet_news.tells_sessions = (
        control.fleet_news.follow,
        attachment is None,
    )
    if isinstance(host, LocalHost):
        tools = AgentTools(control.window, host, control.tabs.terminals, control.remotes)
        control.tabs.on_listing, control.outbox.before_prompt = tools.update, tools.refresh
        control.decisions.asked_about = tools.asked_about
        return tools
    from dsh_tui.background.attached import SshHost

    control.decisions.asked_about, control.decisions.has_local_files = (
        partial(intent_there, control.link),
        not control.sessions.machine,
    )
    control.outbox.before_prompt = lambda: control.link.hold(control.document.session.id)
    if isinstance(host, SshHost):
        host.dial = lambda name: control.remotes.machines.pool.connect(
            name, control.remotes.asker(lambda: not host.starts)
        )
    return None


async def _background(control: "Controller") -> "About | None":
    launch = control.setup.launch
    if launch.attachment or launch.demo or launch.no_session:
        return None
    from dsh_tui.background.client import Background

    with contextlib.suppress(DshError):
        return await Background(control.setup.environment).status()
    return None


async def mark_background(control: "Controller", picker: SessionPicker) -> None:
    if about := await _background(control):
        picker.in_background = {
            key: "picker.waits_in_background"
            if key in about.waiting
            else "picker.in_background" * (key in about.running)
            for key in about.open
        }
        control.window.changed()


async def offer_to_attach(control: "Controller", conversation: Conversation) -> None:
    """For one that was opened by its id, and has turned out to be held."""
    if (
        (about := await _background(control))
        and conversation.id in about.open
        and conversation is control.sessions.current
    ):
        control.ask.explain_access(
            conversation,
            control.sessions.switch,
            attach=lambda: control.leaving.quit(how=Exit(attach=conversation.id)),
        )
