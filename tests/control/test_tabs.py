"""Terminal tabs in the window, and the agent at work in them on the real runtime."""

import shutil

import pytest

from dsh_tui.config.logs import without_credentials
from dsh_tui.config.paths import Paths
from dsh_tui.control.cards.card import Card, Choice
from dsh_tui.control.features.terminals.explain import SENT_LINES
from dsh_tui.demo.model import Reply
from dsh_tui.document.entries import ToolEntry
from dsh_tui.terminal.journal import State
from tests.support.frames import entries
from tests.support.playbook import call
from tests.support.shells import end_kept, text_of
from tests.support.ui import ENTER, ESC, TAB, UP, ctrl, mouse, pasted, window, window_before_dsh

pytestmark = pytest.mark.shares_dsh

TOGGLE, PREFIX, SHIFT_PAGE_UP = "\x1d", "\x1c", "\x1b[5;2~"


@pytest.fixture(autouse=True)
def bash(home, monkeypatch):
    monkeypatch.setenv("SHELL", shutil.which("bash"))
    (home / ".bashrc").write_text("PS1='sh> '")
    state = Paths.of_user().state
    yield
    end_kept(state)


def click(ui, text, button=0):
    y = ui.row_of(text)
    x = ui.lines[y].index(text)
    return ui.keys(mouse(x, y, button) + mouse(x, y, button, release=True))


async def test_keys_pastes_and_the_mouse_go_to_the_program_and_only_the_reserved_ones_do_not(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys(r"/term stty raw -echo; printf '\033[?2004;1000;1006hready'; cat > typed", ENTER)
        await ui.sees("ready", "t1 · running")
        typed = f"a[{ctrl('c')}{ctrl('d')}{ctrl('r')}{ctrl('x')}{TAB}\x1bb\x1br?{UP}"
        await ui.keys(
            typed,
            ESC,
            pasted("x\ny"),
            PREFIX,
            "q",
            TOGGLE,
            PREFIX,
            PREFIX,
            PREFIX,
            "z",
            mouse(3, 4),
            mouse(3, 4, 64),
        )
        expected = f"{typed}{ESC}\x1b[200~x\ry\x1b[201~{TOGGLE}{PREFIX}\x1b[<0;4;3M\x1b[<64;4;3M".encode()
        await ui.until(
            lambda: (
                (offline.project / "typed").exists() and (offline.project / "typed").read_bytes() == expected
            )
        )
        await ui.keys(TOGGLE, "draft", "\x1b2", "!", "\x1b1", "s")
        await ui.until(lambda: (offline.project / "typed").read_bytes() == expected + b"!")
        assert ui.draft == "drafts"


async def test_scrollback_search_selection_and_sending_to_the_chat(offline, monkeypatch):
    offline.environment["DEEPSEEK_API_KEY"] = "a-key-of-the-users"
    copied = []
    async with window_before_dsh(offline) as ui:
        monkeypatch.setattr(ui.app.main.terminal.pane, "_copy", copied.append)
        await click(ui, "+")
        await ui.sees("sh>")
        await ui.keys("seq -f 'row %g' 300; printf '%0100d\\n' 7; false", ENTER)
        await ui.sees("idle · exit 1")
        await ui.keys(SHIFT_PAGE_UP)
        await ui.sees("scrollback", "row 270")
        await ui.keys(PREFIX, "/", "ROW 12", UP)
        await ui.sees("❯ ROW 12 10/11", "row 128")
        await ui.keys(ESC, " ")
        await ui.sees("row 300")
        y = ui.row_of("row 300")
        await ui.keys(mouse(4, y), mouse(70, y + 2, 32), mouse(70, y + 2, release=True))
        assert copied == [f"300\n{7:0100}"]
        await ui.keys(PREFIX, ENTER, TOGGLE)
        await ui.sees("row 300")
        await ui.keys(*[mouse(1, y) + mouse(1, y, release=True)] * 2)
        await ui.until(lambda: copied[1:] == ["row"])
        await ui.keys(TOGGLE)
        assert ui.draft == f"```\n300\n{7:0100}\n```\n"
        await ui.keys(ctrl("c"), TOGGLE, "echo $DEEPSEEK_API_KEY; (exit 3)", ENTER)
        await ui.sees("exit 3", "idle · exit 3")
        await ui.keys(PREFIX, ENTER)
        assert ui.draft == "```\n$ echo $DEEPSEEK_API_KEY; (exit 3)\n[secret]\n[exit 3]\n```\n"


async def test_splitting_resizes_only_what_shows_and_a_waiting_card_is_signalled_but_not_answered(offline):
    answers = []
    async with window_before_dsh(offline, size=(101, 30)) as ui:
        await ui.keys(TOGGLE, PREFIX, "n")
        hidden, shown = ui.shared.tabs.terminals
        for rows, columns in ((26, 50), (12, 101)):
            await ui.keys(PREFIX, "s")
            await ui.until(lambda columns=columns: shown.screen.columns == columns)
            await ui.keys("stty size", ENTER)
            await ui.sees(f"{rows} {columns}", "Ask for a change")
        assert (hidden.screen.columns, hidden.screen.lines) == (101, 26)
        await ui.keys(PREFIX, "s")
        await ui.loses("Ask for a change")
        ui.chat.cards.add(Card("a", "Decide", [Choice("Yes", lambda: answers.append(1))], timeout=9))
        await ui.sees("chat ⚠", "⚠ Waiting for you")
        await ui.keys("1", ENTER)
        await ui.until(lambda: shown.journal.last.command == "1")
        assert (answers, ui.chat.cards.is_counting) == ([], False)
        await ui.keys(TOGGLE, "1", ENTER)
        assert answers == []


async def test_the_strip_overflows_and_tabs_are_renamed_reopened_and_closed(offline):
    async with window_before_dsh(offline) as ui:
        tabs = ui.shared.tabs
        await ui.keys(r"/term printf '\033]7;file://h/%0300d\a' 0; echo [b]once; kill -TERM $$", ENTER)
        await ui.sees("[b]once", "killed by SIGTERM", "ctrl+\\ o reopen")
        await ui.keys("lost?", PREFIX, "r", "mine", ENTER, PREFIX, "o")
        await ui.sees("2 mine ✗", "t2 · killed")
        await ui.keys(*[PREFIX, "n"] * 9)
        await ui.sees("▾ │ +")
        await click(ui, "▾")
        await ui.keys("t5", ENTER)
        await ui.sees("▸5 bash")
        await click(ui, "▸5", 2)
        await ui.keys("to the right", ENTER)
        await ui.sees("6 live terminals would end.")
        await ui.keys("1", ENTER, PREFIX, "m", "exited", ENTER, PREFIX, "w", "sleep 600", ENTER)
        await ui.sees("sleep 600 ●")
        assert ([one.id for one in tabs.terminals], tabs.current.id, ui.draft) == (["t3", "t4"], "t4", "")
        await ui.keys(TOGGLE, ctrl("d"), ctrl("d"))
        await ui.sees("2 live terminals would end. · sleep 600")
        await ui.keys("1", ENTER)
        assert (await ui.exited()).code == 0


@pytest.mark.needs("tmux")
@pytest.mark.server
async def test_a_kept_tab_is_back_at_the_next_start(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys("/term --persist build echo still here; cat", ENTER + "ahead")
        await ui.sees("still here", "ahead", "kept on quit")
        assert ui.draft == ""
        await ui.keys(TOGGLE, "/quit", ENTER)
        await ui.exited()
    async with window_before_dsh(offline) as ui:
        await ui.sees("▸1 chat │ 2 build ●")
        await ui.keys(TOGGLE)
        await ui.sees("still here")


def offered(world):
    return {tool["name"] for tool in world.book.requests[-1].body["tools"] if tool["name"].startswith("tty_")}


def results(ui):
    return [one.output for one in entries(ui.current.document, ToolEntry)]


async def test_the_agent_works_in_a_tab_as_far_as_it_is_allowed(world):
    def send(text):
        return call("tty_send", sid="t1", data=text, keys=["Enter"])

    steps = call("tty_open"), send("echo 4''2"), send("echo two"), call("tty_expect", sid="t1", pattern="42")
    world.book.on("drive", *steps, Reply("Driven."))
    world.book.on("wait", call("tty_run", command="echo begun; sleep 600"))
    world.book.on("try", send("touch forbidden"), Reply("Tried."))
    async with window(world, size=(100, 40)) as ui:
        await ui.keys("drive", ENTER)
        await ui.sees("Allow a new terminal?", "not in the sandbox")
        await ui.card()
        await ui.keys("1", ENTER)
        await ui.sees("2 ⚙ bash", "into its terminal t1", "\"echo 4''2\\r\"", "4. Allow this terminal")
        await ui.card()
        await ui.keys("4", ENTER)
        await ui.sees(
            "Driven.", "Typed in a terminal t1 echo two ‹Enter›", "Watched a terminal t1 42 matched"
        )
        await ui.keys(PREFIX, "m", "ask again", ENTER)
        assert ui.shared.tabs.current.trusted_by == set()
        assert (ui.shared.tabs.is_focused, len(offered(world))) == (False, 8)
        assert world.book.heard(f"t1 · local: bash · {world.project} · opened by the agent")
        await ui.idle()
        await ui.keys("wait", ENTER)
        await ui.sees("$ echo begun; sleep 600")
        await ui.card()
        await ui.keys("1", ENTER)
        await ui.until(lambda: "begun" in text_of(ui.shared.tabs.terminals.all[-1]))
        await ui.keys(ESC)
        await ui.idle()
        assert ("t2 is still running" in results(ui)[-1], len(ui.shared.tabs.terminals.live)) == (True, 2)
        for change, reason, tools in (("/plan", "plan mode", 8), ("/perm read-only", "read-only", 5)):
            await ui.keys(change, ENTER, "try", ENTER)
            await ui.until(lambda reason=reason: reason in results(ui)[-1])
            await ui.idle()
            assert len(offered(world)) == tools
    assert not (world.project / "forbidden").exists()


async def test_a_subagent_is_held_to_its_parent_and_a_fork_is_not(world):
    gate = world.gate()
    world.book.on("delegate", call("subagent", description="Dig", prompt="dig deep"), Reply("Sent."))
    world.book.on(
        "dig deep", Reply("Hm", gate=gate, tools=call("tty_run", command="touch child").tools), Reply("Dug.")
    )
    world.book.on("own", call("tty_run", command="touch own"), Reply("Made."))
    async with window(world, "--permission danger-full-access") as ui:
        await ui.keys("delegate", ENTER)
        await ui.sees("Sent.", "A subagent is working")
        await ui.keys("/perm workspace", ENTER)
        await ui.sees("· workspace-write ·")
        gate.set()
        await ui.until(
            lambda: any("cannot be asked for here" in str(one.body) for one in world.book.requests)
        )
        await ui.sees("A subagent ended")
        await ui.idle()
        await ui.keys("/clone", ENTER, "own", ENTER)
        await ui.card()
        await ui.keys("1", ENTER)
        await ui.sees("Made.")
    assert [path.name for path in world.project.iterdir()] == ["own"]


async def test_a_failure_is_explained_once_on_request_and_the_fix_waits_on_the_prompt(world):
    world.book.side_reply = Reply("It is **missing**.\n\n```sh\ntouch fixed\n```")
    async with window(world) as ui:
        await ui.ready()
        await ui.keys(TOGGLE, "seq 500; echo DB_PASSWORD=swordfish; (exit 2)", ENTER)
        await ui.sees("idle · exit 2")
        assert "explain" not in ui.text
        await ui.keys(TOGGLE, "/settings explain on", ENTER, TOGGLE)
        await ui.sees("bash ?", "ctrl+\\ e explain")
        assert world.book.side_requests == []
        await ui.keys(PREFIX, "e", ESC, PREFIX, "e")
        await ui.sees("It is missing.", "put it on the prompt")
        await ui.keys(ENTER)
        await ui.sees("sh> touch fixed")
        [asked] = [one.newest_first()[0][0] for one in world.book.side_requests]
        assert (
            "swordfish" in asked,
            f"\n{502 - SENT_LINES}\n" in asked,
            f"\n{501 - SENT_LINES}\n" in asked,
        ) == (False, True, False)
        assert (ui.shared.tabs.current.state, (world.project / "fixed").exists()) == (State.IDLE, False)
        await ui.keys(ctrl("u"), "(exit 130)", ENTER)
        await ui.sees("idle · exit 130")
        assert "explain" not in ui.text


@pytest.mark.parametrize(
    "text",
    [
        "export AWS_SECRET_ACCESS_KEY=TOPSECRET",
        '{"api_key": "a TOPSECRET b"}',
        "postgres://me:TOPSECRET@db/x",
        "Authorization: Basic TOPSECRET",
        "login --password TOPSECRET",
        "curl -u me:TOPSECRET x",
        "ghp_TOPSECRET0123456789",
        "-----BEGIN RSA PRIVATE KEY-----\nTOPSECRET\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_credentials_that_we_do_not_know_are_masked_by_their_shape(text):
    masked = without_credentials(f"before {text} after")
    assert ("TOPSECRET" in masked, masked.startswith("before "), masked.endswith(" after")) == (
        False,
        True,
        True,
    )
