"""The commands that act on a session, on the real runtime."""

import json
import sys

import pytest

from dsh_tui.demo.model import Reply
from dsh_tui.document.entries import UserEntry
from tests.support.frames import entries
from tests.support.other_agents import write
from tests.support.playbook import TITLE, call, escalated
from tests.support.servers import MCP_SERVER
from tests.support.ui import DOWN, ENTER, ESC, RIGHT, UP, ctrl, pasted, window

pytestmark = pytest.mark.shares_dsh

SHIFT_TAB = "\x1b[Z"


@pytest.mark.own_dsh
async def test_model_effort_and_mode_are_set_in_order_with_the_messages(world):
    async with window(world, size=(100, 30)) as ui:
        await ui.keys("/m pro", ENTER, "/effort low", ENTER, "/mode mini", ENTER, "hello", ENTER)
        await ui.sees("ok", "DeepSeek-V4-Pro · low", "minimal")
        body = world.book.requests[-1].body
        assert (body["model"], '"low"' in json.dumps(body), len(body["tools"]) < 5) == (
            "deepseek-v4-pro",
            True,
            True,
        )
        await ui.idle()
        await ui.keys(ctrl("g"))
        await ui.sees("❯ DeepSeek-V4-Pro ✓")
        await ui.keys("flash", ENTER)
        await ui.sees("DeepSeek-V4.1-Flash · low")
        await ui.keys("/effort", ENTER)
        await ui.sees("‹ low ✓ ›")
        await ui.keys(RIGHT, ENTER)
        await ui.sees("Flash · high")
        await ui.keys("/keymap pi", ENTER, SHIFT_TAB, SHIFT_TAB)
        await ui.sees("Flash · off")
        await ui.keys("/model deepseek", ENTER, "next", ENTER)
        await ui.sees("fits several: deepseek-official/deepseek-flash")
        assert ui.draft == "/model deepseek\n\nnext"
        await ui.keys(ctrl("c"), pasted("/rename ok\n\nnext"), ENTER)
        await ui.until(lambda: ui.current.document.session.title == "ok")
        assert ui.draft == "next"
        await ui.keys(ctrl("c"), "/mode ptc", ENTER)
        await ui.sees("A session keeps its mode")
        await ui.card()
        await ui.keys("1", ENTER)
        await ui.until(lambda: ui.current.document.session.mode == "ptc")
        await ui.loses("hello")
        await ui.sees("Flash · off")


async def test_permissions_cycle_full_access_asks_and_plan_mode_toggles(world):
    async with window(world) as ui:
        await ui.ready()
        await ui.keys(ctrl("p") + "use option ")
        await ui.sees("Let the agent act without a sandbox?")
        await ui.keys("1")
        assert (ui.draft, ui.current.document.session.permission) == ("use option 1", "workspace-write")
        await ui.keys(ctrl("c"), ctrl("p"))
        await ui.sees("· read-only ·")
        assert ui.chat.cards.card is None
        await ui.keys("/perm", ENTER)
        await ui.sees("‹ read-only ✓ ›")
        await ui.keys(RIGHT, RIGHT, ENTER)
        await ui.card()
        await ui.keys("/tips", ENTER, ESC)
        assert ui.chat.cards.card is None
        await ui.keys("/perm full", ENTER)
        await ui.card()
        await ui.keys("2", ENTER)
        await ui.until(lambda: ui.current.document.session.permission == "danger-full-access")
        await ui.keys(SHIFT_TAB * 3)
        await ui.until(lambda: not ui.current.outbox.is_delivering)
        await ui.sees("◐ plan")
        await ui.keys(ctrl("e"))
        await ui.sees("Leave plan mode?")
        await ui.keys("1", ENTER)
        await ui.loses("◐ plan")


async def test_forking_lists_the_edits_since_names_the_parent_and_is_found_in_the_picker(world):
    world.book.on("second", call("write", file_path="made.txt", content="x"), Reply("A zebra wrote it."))
    async with window(world, size=(90, 30)) as ui:
        await ui.ask("first")
        await ui.ask("second", "zebra")
        await ui.keys("/rename Fruit [b]", ENTER)
        await ui.sees("dsh Fruit [b]")
        await ui.idle()
        parent = ui.session_id
        await ui.keys(ctrl("b"))
        await ui.sees("Fork before which message?", "❯ second #2")
        await ui.keys(ENTER)
        await ui.sees("Files are not restored", "edited these since: · made.txt")
        await ui.keys("1", ENTER)
        await ui.sees("↳ fork of Fruit [b]")
        assert (ui.draft, "zebra" in ui.text) == ("second", False)
        await ui.keys(ctrl("c"), "/rename", ENTER, ctrl("u"), "Fruit two", ENTER)
        await ui.sees("dsh Fruit two")
        await ui.keys(ctrl("r"))
        await ui.sees("Fruit [b] ▾ 1", "❯ └ Fruit two open · fork")
        await ui.keys("\x1b[D")
        await ui.sees("❯ Fruit [b] ▸ 1", "1/1")
        await ui.keys("zebra")
        await ui.sees("A zebra wrote it.")
        await ui.keys(ENTER)
        await ui.until(lambda: ui.session_id == parent)
        await ui.loses("fork of")


async def test_export_copy_rate_and_workspace(world):
    world.book.on("look", call("glob", pattern="*.zz"), Reply("Found ```none```\x1b[2J."))
    (other := world.home / "other place").mkdir()
    async with window(world) as ui:
        await ui.ask("look", "Found")
        await ui.sees(TITLE)
        await ui.keys("/export ../talk.md", ENTER)
        await ui.sees("Exported to ~/talk.md")
        text = (world.home / "talk.md").read_text()
        assert text.startswith(f"# {TITLE}\n")
        assert "## You\n\nlook\n\n## Agent\n\n**glob**\n\n```\n*.zz" in text
        assert text.endswith("Found ```none```.\n")
        await ui.keys("/export json ~/talk.md", ENTER)
        await ui.sees("Overwrite it?")
        assert (world.home / "talk.md").read_text() == text
        await ui.card()
        await ui.keys("1", ENTER)
        await ui.sees("×2")
        exported = json.loads((world.home / "talk.md").read_text())
        assert [event["seq"] for event in exported["events"]] == list(range(len(exported["events"])))
        assert (exported["version"], exported["session"]["id"], exported["events"][0]["type"]) == (
            1,
            ui.session_id,
            "permission/preset",
        )
        await ui.keys("/export", ENTER, "/export no/such/folder.md", ENTER)
        await ui.sees("Exported to ~/project/scripted-title-", "No such file or directory")
        assert ui.draft == "/export no/such/folder.md"
        await ui.keys(ctrl("c"), "/export pdf", ENTER)
        await ui.sees("It takes: md, json")
        await ui.keys(ctrl("c"), ctrl("x"), "y")
        await ui.sees("copy 17 characters")
        await ui.keys("/rate bad too terse", ENTER)
        await ui.sees("Rating saved.")
        given = await ui.shared.connection.api.connection.call(
            "messageFeedback/list", request={"sessionId": ui.session_id}
        )
        assert [(one["rating"], one["note"]) for one in given["value"]["items"]] == [
            ("negative", "too terse")
        ]
        await ui.keys("/workspace nowhere", ENTER)
        await ui.sees("does not exist")
        await ui.keys(ctrl("c"), f"/workspace {other.as_uri()}", ENTER, "/new", ENTER, "!!touch here", ENTER)
        await ui.sees("· ~/other place", "Not sent to the agent")
        await ui.until((other / "here").exists)
        await ui.keys("/workspace", ENTER)
        await ui.sees("❯ ~/other place ✓ 0 sessions", "~/project 1 session")
        await ui.keys("..", ENTER)
        await ui.until(lambda: ui.current.document.session.root == str(world.home))


async def test_a_side_question_sees_the_conversation_has_no_tools_and_leaves_no_trace(world):
    world.book.on("install", call("glob", pattern="*"), escalated("true"))
    async with window(world) as ui:
        await ui.keys("install the kiwi", ENTER)
        await ui.card()
        await ui.sees(TITLE)
        before = ui.current.document.window.last_seq
        world.book.side_reply = Reply("About a **kiwi**", gate=(gate := world.gate()), rest=", I think.")
        await ui.keys("/btw what is this about?", ENTER)
        await ui.sees("▌ what is this about?", "About a kiwi")
        gate.set()
        await ui.sees("I think.")
        asked = world.book.side_requests[-1].body
        blocks = [block["type"] for message in asked["messages"] for block in message["content"]]
        assert ("install the kiwi" in str(asked), blocks.count("tool_use"), blocks.count("tool_result")) == (
            True,
            1,
            1,
        )
        assert (
            await ui.shared.connection.api.connection.call(
                "session/projections", request={"sessionId": ui.session_id}
            )
        )["asOfSeq"] == before
        world.book.side_reply = Reply("No credit", status=400)
        await ui.keys(ESC, "/btw again", ENTER)
        await ui.sees("No credit")
        await ui.keys(ESC)
        await ui.sees("Allow once")


@pytest.mark.own_dsh
async def test_skills_plugins_mcp_servers_status_and_the_doctor(world):
    for name in ("review", "model"):
        (folder := world.project / ".dsh" / "skills" / name).mkdir(parents=True)
        (folder / "SKILL.md").write_text(f"---\nname: {name}\ndescription: Mine\n---\nCheck the commas.")
    (world.home / "weather.py").write_text(MCP_SERVER)
    servers = {
        "weather": [sys.executable, str(world.home / "weather.py")],
        "broken": ["no-such-program", "--key=hunter2"],
    }
    rows = [
        {
            "id": name,
            "name": "@deepseek-ai/dsh-mcp-client",
            "config": {"serverName": name, "transport": "stdio", "command": command, "args": args},
        }
        for name, (command, *args) in servers.items()
    ]
    (profile := world.home / ".dsh" / "profiles" / "web").mkdir(parents=True)
    (profile / "cordis.patch.yml").write_text(json.dumps([{"insert": rows}]))
    async with window(world, size=(110, 80)) as ui:
        await ui.ask("/tui how do I fork?")
        assert world.book.heard("You cannot press keys")
        await ui.keys("/revi this", ENTER)
        await ui.sees("▌ /review this")
        await ui.idle()
        assert world.book.heard("Check the commas.")
        assert [one.text for one in entries(ui.current.document, UserEntry)] == [
            "/tui how do I fork?",
            "/review this",
        ]
        listed = {one.name: one for one in ui.chat.commands.all()}
        assert (listed["model"].is_skill, listed["review"].is_skill, listed["permission"].aliases) == (
            False,
            True,
            ("perm",),
        )
        assert {one.name for one in ui.current.log.commands} == {
            "compact",
            "feedback",
            "goal",
            "permission",
            "plan",
        }
        for command, texts in {
            "/plugins": ("/review Mine", "/goal", "bridge.mjs"),
            "/mcp": (
                "✓ 1 tool",
                "✗ failed",
                "ENOENT",
            ),
            "/status": (ui.session_id, "deepseek-official/deepseek-flash", "Turns 2"),
            "/doctor": (
                "✓ DSH 0.2.1-rc.2",
                "✓ Key Set for deepseek-official",
                "~/.config/dsh-tui/config.toml",
            ),
        }.items():
            await ui.keys(command, ENTER)
            await ui.sees(*texts)
            assert "hunter2" not in ui.text
            await ui.keys(ESC)


async def test_enter_can_steer_and_thinking_can_start_out_shown(world):
    world.configure('thinking = "shown"\nfooter = "minimal"\nspinner = ["<o>"]')
    world.book.on("work", Reply("Busy", thinking="Pondering it", gate=world.gate()))
    async with window(world, "--busy-enter steer") as ui:
        await ui.keys("work", ENTER)
        await ui.sees("│ Pondering it", "<o> Writing")
        await ui.keys("now", ENTER, "later", "\x1b\r")
        await ui.sees("now steering", "later queued")
        assert ui.lines[-1] == "workspace-write"
        await ui.keys("/thinking", ENTER, UP, DOWN, UP, ENTER)
        await ui.loses("Pondering")


_CHOICE_PLUGIN = """
export const inject = ["commands", "sessionProjections"];
export function apply(ctx) {
  const any = { parse: (value) => value, safeParse: (data) => ({ success: true, data }) };
  ctx.commands.register({ name: "tone", description: "Set the tone", input: { hint: "NAME" },
    handler: () => ({ kind: "success", text: "Tone set" }) });
  ctx.sessionProjections.register({
    key: "tone", stateVersion: 1, stateSchema: any, init: () => "dry",
    apply: (state, { type, data }) =>
      (type === "command/run" && data.name === "tone" ? data.args.trim() : state),
    wire: { viewSchema: any, view: (currentValue) => ({ currentValue, options: ["dry", "warm"] }) },
  });
}
"""


@pytest.mark.own_dsh
async def test_plugins_inserts_a_skill_switches_a_plugin_and_a_choice_is_a_chip(world):
    plugin = write(world.home / "tone.mjs", _CHOICE_PLUGIN)
    write(
        world.home / ".dsh/profiles/web/cordis.patch.yml",
        [{"insert": [{"id": "tone", "name": plugin.as_uri()}]}],
    )
    async with window(world, size=(120, 30)) as ui:
        await ui.sees("/tone dry")
        await ui.keys("/tone", ENTER)
        await ui.sees("warm")
        await ui.keys(DOWN, ENTER)
        await ui.loses("/tone dry")
        await ui.sees("/tone warm")
        await ui.keys("/plugins", ENTER)
        await ui.sees("tone.mjs")
        await ui.keys("/tui", ENTER)
        assert ui.draft == "/tui "
        await ui.keys(ctrl("u"), "/plugins", ENTER)
        await ui.sees("tone.mjs")
        await ui.keys("tone.mjs", ENTER, "1", ENTER)
        await ui.sees("tone.mjs is off.")
        assert "tone" not in [one.name for one in ui.chat.commands.all()]
