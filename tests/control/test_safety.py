"""Nothing leaves the sandbox unasked, no copy gains permission, and Esc stops everything."""

import json
import os
import subprocess
import sys

import pytest

from dsh_tui.control.session.limits import stricter
from dsh_tui.demo.model import Reply
from tests.support.playbook import bash, call, escalated, last_result
from tests.support.servers import MCP_SERVER
from tests.support.ui import BACKSPACE, DOWN, ENTER, ESC, window

pytestmark = pytest.mark.shares_dsh

FULL = "danger-full-access"


def plant(path, marker):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho {path.name} >> {marker}\nexit 1\n")
    path.chmod(0o755)
    return path


@pytest.mark.needs("git", "bwrap")
@pytest.mark.own_dsh
async def test_no_program_that_the_workspace_names_runs_outside_the_sandbox(world, monkeypatch):
    marker, tools = world.home / "escaped", world.project / ".venv" / "bin"
    subprocess.run(["git", "init", "-q", world.project], check=True)
    (world.project / ".gitattributes").write_text("* filter=x\n")
    for name in ("core.fsmonitor", "filter.x.clean"):
        subprocess.run(["git", "-C", world.project, "config", name, plant(tools / name, marker)], check=True)
    for name in ("git", "bwrap", "systemd-run", "systemctl"):
        plant(tools / name, marker)
    (tools / "mine").write_text("#!/bin/sh\necho from the virtualenv\n")
    (tools / "mine").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tools}:{os.environ['PATH']}")
    world.environment["PATH"] = os.environ["PATH"]
    world.book.on("look", call("glob", pattern="*"), bash("mine"), Reply("Looked."))
    async with window(world, "--permission read-only") as ui:
        await ui.ask("look", "Looked.")
        assert "from the virtualenv" in last_result(world.book)
        await ui.keys("/diff", ENTER)
        await ui.sees(".gitattributes")
    assert not marker.exists(), marker.read_text()


@pytest.mark.needs("bwrap")
@pytest.mark.own_dsh
async def test_a_projects_dotenv_is_for_its_own_sessions_and_never_stops_the_start(world):
    key = world.environment.pop("DEEPSEEK_API_KEY")
    world.environment["INHERITED"] = "shell"
    (world.project / ".env").write_text(
        "PYTHONPATH=src\nexport NODE_OPTIONS=--bad\nSTAGE='first one'\nINHERITED=file\n"
        f"DEEPSEEK_API_KEY={key}\n"
    )
    (other := world.home / "other").mkdir()
    (other / ".env").write_text("DEEPSEEK_API_KEY=another\nELSE=second\n")
    (bare := world.home / "bare").mkdir()
    command = 'echo "<$STAGE|$ELSE|$INHERITED|$PYTHONPATH|$DEEPSEEK_API_KEY>"'
    world.book.on("show", bash(command), Reply("Shown."))
    world.book.on("bare", call("bash", command=command), Reply("Shown."))
    async with window(world, size=(120, 30)) as ui:
        await ui.sees("Left out of this project's .env: NODE_OPTIONS, PYTHONPATH.")
        await ui.ask("show", "Shown.")
        assert "<first one||shell||>" in last_result(world.book)
        await ui.keys(f"/workspace {other}", ENTER, "/mode minimal", ENTER)
        await ui.loses("Shown.")
        await ui.ask("bare", "Shown.")
        assert "<|second|shell||>" in last_result(world.book)
        await ui.keys(f"/workspace {bare}", ENTER, "hello", ENTER)
        await ui.sees("Type /config to enter a key")


@pytest.mark.own_dsh
async def test_an_mcp_server_starts_in_the_project_with_only_the_keys_that_it_was_given(world):
    (world.project / ".env").write_text("PYTHONPATH=src\nPYTHONUSERBASE=planted\nMY_TOKEN=giv\nREST=en\n")
    report = "import os; open('seen', 'w').write(repr([os.getenv('PYTHONUSERBASE'), os.getenv('GIVEN')]))\n"
    (world.home / "server.py").write_text(report + MCP_SERVER)
    (profile := world.home / ".dsh" / "profiles" / "web").mkdir(parents=True)
    (profile / "cordis.patch.yml").write_text(
        "- insert:\n  - id: server\n    name: '@deepseek-ai/dsh-mcp-client'\n    config:\n"
        f"      serverName: s\n      transport: stdio\n      command: {sys.executable}\n"
        f"      args: {json.dumps([str(world.home / 'server.py')])}\n"
        "      env:\n        GIVEN: !!js process.env.MY_TOKEN + process.env.REST\n"
    )
    (world.home / ".dsh" / ".env").write_text("MY_TOKEN=from-home\n")
    async with window(world) as ui:
        seen = world.project / "seen"
        await ui.until(lambda: seen.exists() and seen.read_text())
        assert seen.read_text() == "[None, 'given']"


@pytest.mark.parametrize(
    ("copied", "left", "kept"),
    [
        (FULL, "read-only", "read-only"),
        (FULL, "workspace-write", "workspace-write"),
        ("workspace-write", FULL, "workspace-write"),
        ("a-plugins", "workspace-write", "workspace-write"),
        (FULL, "a-plugins", "a-plugins"),
        ("read-only", "a-plugins", "read-only"),
    ],
)
def test_a_copy_takes_the_stricter_permission(copied, left, kept):
    assert stricter(copied, left) == kept


@pytest.mark.parametrize("way_back", ["", DOWN, None], ids=["second message", "first message", "clone"])
async def test_a_rewind_or_a_clone_keeps_the_lowered_permission_and_plan_mode(world, way_back):
    world.book.on("two", Reply("Second."))
    async with window(world, f"--permission {FULL}", size=(80, 40)) as ui:
        await ui.ask("one")
        await ui.ask("two", "Second.")
        left = ui.session_id
        await ui.keys("/permission read-only", ENTER, "/plan", ENTER)
        await ui.until(lambda: ui.current.document.session.planning)
        await ui.idle()
        if way_back is None:
            await ui.keys("/clone", ENTER)
        else:
            await ui.keys("/rewind", ENTER)
            await ui.sees("❯ two")
            await ui.keys(way_back, ENTER)
            await ui.until(lambda: ui.chat.cards.has_keys)
            await ui.keys("1", ENTER)
        await ui.until(lambda: ui.session_id != left)
        await ui.ready()
        session = ui.current.document.session
        assert (session.permission, session.planning) == ("read-only", True)


@pytest.mark.needs("bwrap")
async def test_esc_stops_every_subagent_and_the_window_is_busy_while_one_works(world):
    gates = world.gate(), world.gate()
    world.book.on("delegate", call("subagent", description="Dig", prompt="dig deep"), Reply("Sent."))
    world.book.on("dig deep", Reply("Digging", gate=gates[0], tools=bash("touch late").tools))
    script = 'await agent("flow on"); await agent("flow on"); return 1'
    flow = call("workflow", meta={"name": "f", "description": "F"}, script=script, run_in_background=True)
    world.book.on("start a flow", flow, Reply("Flowing."))
    world.book.on("flow on", Reply("Flowing", gate=gates[1], tools=bash("touch late").tools))
    world.book.on("again", Reply("Awake."))
    async with window(world, size=(80, 40)) as ui:
        await ui.keys("delegate", ENTER)
        await ui.sees("Sent.", "A subagent is working…", "interrupt")
        await ui.keys("start a flow", ENTER)
        await ui.sees("Flowing.", "2 subagents are working…")
        await ui.until(lambda: len(world.book.requests) == 6)
        await ui.keys(ESC)
        await ui.sees("2 subagents were stopped")
        await ui.idle()
        await ui.until(lambda: len(ui.current.document.session.steering) == 2)
        world.open_gates()
        await ui.ask("again", "Awake.")
        assert len(world.book.requests) == 7
        assert world.book.heard("was stopped before it finished")
    assert not (world.project / "late").exists()


async def test_the_model_is_told_that_nobody_answered_an_approval(world):
    world.configure("approval_timeout = 1")
    world.book.on("go", escalated("touch made"), Reply("Waiting then."))
    async with window(world) as ui:
        await ui.ask("go", "Waiting then.")
        await ui.sees("Not answered", "nobody answered for 1 second", "not run")
        assert world.book.heard("Nobody answered the request for approval")
        assert "rejected" not in last_result(world.book)
    assert not (world.project / "made").exists()


async def test_an_esc_byte_closes_a_menu_at_once_and_interrupts_only_when_it_is_certain(world):
    world.book.on("work", Reply("Busy", gate=(gate := world.gate()), rest=" and done"))
    world.book.on("more", Reply("Going", gate=world.gate()))
    async with window(world) as ui:
        await ui.keys("work", ENTER)
        await ui.sees("Busy")
        await ui.keys("/")
        await ui.escape(is_certain=False)
        assert not ui.chat.menu.cursor.items
        await ui.escape(is_certain=True)
        await ui.escape(is_certain=False)
        gate.set()
        await ui.sees("Busy and done")
        await ui.keys(BACKSPACE, "more", ENTER)
        await ui.sees("Going")
        await ui.escape(is_certain=False)
        await ui.escape(is_certain=True)
        await ui.sees("Interrupted.")


async def test_lowering_the_permission_says_that_a_working_subagent_keeps_its_sandbox(world):
    world.book.on("delegate", call("subagent", description="Dig", prompt="dig deep"), Reply("Sent."))
    world.book.on("dig deep", Reply("Digging", gate=world.gate()))
    async with window(world) as ui:
        await ui.keys("delegate", ENTER)
        await ui.sees("Sent.", "A subagent is working…")
        await ui.keys("/permission read-only", ENTER)
        await ui.sees("A subagent that is at work keeps the sandbox")
