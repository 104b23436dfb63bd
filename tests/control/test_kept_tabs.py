"""Terminal tabs that stand in for tmux: closing, keeping, selecting, and what happens out of sight."""

import shutil

import pytest

from dsh_tui.config.paths import Paths
from dsh_tui.control.machines import kept_tabs
from dsh_tui.terminal.journal import State
from tests.support.shells import end_kept
from tests.support.ui import ENTER, ctrl, mouse, pasted, window_before_dsh

TOGGLE, PREFIX = "\x1d", "\x1c"
pytestmark = [pytest.mark.needs("tmux"), pytest.mark.server]


@pytest.fixture(autouse=True)
def bash(home, monkeypatch):
    monkeypatch.setenv("SHELL", shutil.which("bash"))
    monkeypatch.setattr(kept_tabs, "RETRY_SECONDS", (0.05,))
    (home / ".bashrc").write_text("PS1='sh> '")
    state = Paths.of_user().state
    yield
    end_kept(state)


async def open_shell(ui, command="/term", prompt="sh>"):
    await ui.keys(command, ENTER)
    await ui.sees(prompt)
    await ui.until(lambda: ui.shared.tabs.current.state is State.IDLE)
    return ui.shared.tabs.current


async def test_closing_a_tab_at_work_asks_and_a_kept_one_can_be_detached(offline, home):
    async with window_before_dsh(offline) as ui:
        terminal = await open_shell(ui)
        await ui.keys("sh -c 'echo up-$((6 * 7)); exec sleep 600'", ENTER)
        await ui.sees("up-42")
        await ui.keys(PREFIX, "w")
        await ui.sees("Close this tab while it is at work?", "· sh -c")
        await ui.keys("1", ENTER)
        assert not terminal.has_ended
        await ui.keys(ctrl("c"))
        await ui.until(lambda: not terminal.is_busy)
        await ui.keys(PREFIX, "w")
        assert terminal.has_ended
        terminal = await open_shell(ui, "/term --persist train")
        await ui.keys("echo epoch-$((6 * 7)); sleep 600", ENTER)
        await ui.sees("epoch-42")
        await ui.keys(PREFIX, "w")
        await ui.sees("1. Detach")
        await ui.keys("1", ENTER)
    (other := home / "other").mkdir()
    async with window_before_dsh(offline, f"--workspace {other}") as ui:
        await ui.keys("/tabs", ENTER)
        await ui.sees("train ~/project", "kept, not open here")
        assert ui.shared.tabs.terminals.all == []
    async with window_before_dsh(offline) as ui:
        await ui.sees("2 train")
        await ui.keys(TOGGLE)
        await ui.sees("epoch-42")


async def test_a_kept_tab_on_a_host_reconnects_and_returns_by_itself(offline, far):
    async with window_before_dsh(offline) as ui:
        terminal = await open_shell(ui, "/ssh --persist job far", "far$")
        await ui.keys("mkdir sub; cd sub; until [ -e go ]; do sleep 0.05; done; echo done-$((6 * 7))", ENTER)
        await ui.until((far.home / "sub").exists)
        far.line.is_down = True
        far.line.cut()
        await ui.until(lambda: terminal.lost and far.line.calls > 2)
        (far.home / "sub" / "go").touch()
        far.line.is_down = False
        await ui.sees("done-42")
        await ui.keys(ENTER, PREFIX, "h")
        await ui.until(lambda: terminal.directory.endswith("sub"))
    async with window_before_dsh(offline) as ui:
        await ui.sees("far: job ⊘")
        await ui.keys(TOGGLE)
        await ui.sees("done-42")
        await ui.keys(PREFIX, "d", "/tabs", ENTER)
        await ui.sees("job far:/", "kept, not open here")
        await ui.keys("job", ENTER)
        await ui.sees("done-42")
        await ui.keys("exit", ENTER)
        await ui.until(lambda: ui.shared.tabs.current.has_ended)
    assert "job" not in (offline.paths.state / "kept-terminals.json").read_text()


@pytest.mark.parametrize(
    ("keys", "copied"),
    [
        ("ky", "last (one) line"),
        ("kwvi(y", "one"),
        ("kVkk\r", f"99\n{'长' * 50} end\nlast (one) line"),
        ("2k$vby", "end"),
        ("?17\rvjey", "17\n18"),
        ("gg/42\rv$y", "42"),
    ],
)
async def test_copy_mode_selects_with_vis_keys_while_output_goes_on(offline, keys, copied):
    async with window_before_dsh(offline) as ui:
        taken = []
        ui.app.copy = taken.append
        terminal = await open_shell(ui)
        await ui.keys(f"clear; seq 99; echo {'长' * 50} end; echo 'last (one)' line", ENTER)
        await ui.sees("last (one) line sh>")
        await ui.keys(PREFIX, "[")
        terminal.send("seq 500 600\r")
        await ui.until(lambda: "600" in terminal.screen_text())
        assert ("Copy mode" in ui.text, "599" in ui.text) == (True, False)
        await ui.keys(*keys)
        assert (taken, ui.shared.tabs.has_keys) == ([copied], True)


async def test_a_hidden_tab_is_marked_and_one_is_cleared_linked_and_closed_by_the_mouse(offline):
    offline.configure('terminal_type = "xterm"\nmost_terminals = 1\nterminal_shell = "bash"')
    offline.environment["SHELL"] = "/bin/sh"
    async with window_before_dsh(offline) as ui:
        terminal = await open_shell(ui)
        await ui.keys("seq 99; until [ -e go ]; do sleep 0.05; done; printf '\\a'; false", ENTER, TOGGLE)
        (offline.project / "go").touch()
        await ui.sees("bash ! ♪")
        await ui.keys("/term", ENTER)
        await ui.sees("1 terminals")
        await ui.keys(TOGGLE)
        await ui.loses("♪")
        await ui.keys(PREFIX, "k")
        assert not terminal.screen.scrollback.lines
        address = f"http://localhost:8888/?token={'a' * 70}"
        link = r"\e]8;;%s\e\\\e[1mdocs\e[0m!\e]8;;\e\\ "
        await ui.keys(
            pasted(
                f"printf '{link}' https://a.example javascript:x >out; clear; cat out; echo $TERM {address}."
            ),
            ENTER,
        )
        await ui.sees("docs! docs! xterm http")
        links = [
            (text, style.link)
            for row in ui.app.main.terminal.pane.rows
            for text, style in row.body
            if style.link
        ]
        assert (links[:2], {one for _, one in links[2:]}, len(links)) == (
            [("docs", "https://a.example"), ("!", "https://a.example")],
            {address},
            4,
        )
        x = ui.lines[1].index("bash")
        await ui.keys(mouse(x, 1, 1) + mouse(x, 1, 1, release=True))
        await ui.until(lambda: terminal.has_ended)


async def test_a_file_dropped_on_a_hosts_tab_is_offered_as_an_upload(offline, home, far):
    (dropped := home / "my data.csv").write_text("1,2")
    async with window_before_dsh(offline) as ui:
        await open_shell(ui, "/ssh far", "far$")
        await ui.keys("cat ", pasted(f"'{dropped}'"))
        await ui.sees("Upload it to the host?", "my data.csv")
        await ui.keys("1", ENTER)
        await ui.until((far.home / "my data.csv").exists)
        await ui.keys(ENTER)
        await ui.sees("1,2")
        await ui.keys(pasted("/etc/passwd"))
        await ui.sees("/etc/passwd")
        assert ui.chat.cards.card is None
