"""Real shells in real pseudo-terminals, and in the private tmux."""

import asyncio
import stat

import psutil
import pytest

from dsh_tui.terminal.journal import State
from dsh_tui.terminal.terminal import Owner, Recipe
from dsh_tui.terminal.terminals import MOST_EXITED, NotOpened
from dsh_tui.terminal.tmux_server import TmuxServer
from tests.support.processes import is_gone
from tests.support.shells import end_kept, shows, terminals_with, text_of, until

# Each has a hook of the user's that needs the exit code, and one that is run before a command.
START_UP_FILES = {
    "bash": (
        ".bashrc",
        """PROMPT_COMMAND='echo $? >> ~/codes; PS1="two\\nlines> "'\n"""
        """trap 'touch ~/before' DEBUG\nHISTCONTROL=ignorespace""",
    ),
    "zsh": (
        "dots/.zshrc",
        "precmd() { echo $? >> ~/codes }\npreexec() { touch ~/before; echo noise }\nPS1='> '",
    ),
    "fish": (
        ".config/fish/config.fish",
        "function a -e fish_postexec; echo $status >> ~/codes; end\n"
        "function b -e fish_preexec; touch ~/before; end",
    ),
}


async def run(terminal, line):
    before = terminal.journal.last
    await until(terminal, lambda: terminal.state is State.IDLE)
    terminal.send(f"{line}\r")
    assert terminal.state is State.RUNNING
    await until(terminal, lambda: terminal.journal.last is not before)
    return (last := terminal.journal.last).command, last.output, last.code


@pytest.mark.needs("zsh", "fish")
@pytest.mark.parametrize("shell", START_UP_FILES)
async def test_the_integration_gives_commands_and_directory_and_keeps_the_users_hooks(home, shell):
    name, text = START_UP_FILES[shell]
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text(text)
    (home / "100% odd;好").mkdir()
    # Without this folder, fish would start to read every manual page in the background.
    (home / ".local/share/fish/generated_completions").mkdir(parents=True)
    async with terminals_with(home, shell, ZDOTDIR=str(home / "dots")) as terminals:
        terminal = terminals.start(Recipe(home))
        assert terminal.state is State.UNKNOWN
        assert await run(terminal, "printf 'a\\n%s' b") == ("printf 'a\\n%s' b", "a\nb", 0)
        long = f"echo {'x' * 100}; sh -c 'exit 7'"
        assert await run(terminal, f" {long}") == (long, "x" * 100, 7)
        failed = terminal.journal.last
        await until(terminal, lambda: terminal.state is State.IDLE)
        terminal.send("\r")
        await until(terminal, lambda: terminal.state is State.IDLE)
        assert terminal.journal.last is failed
        await run(terminal, "seq 5")
        await until(terminal, lambda: terminal.screen.cursor.x)
        while await terminal.changes(0.4):
            pass
        terminal.send(typed := f": {'a' * 100}z")
        for columns in (80, 140, 45):
            terminal.resize(columns, 24)
            await until(terminal, lambda: typed in terminal.tail(1)[0])
            # fish draws the line again to colour it.
            while await terminal.changes(0.4):
                pass
        printed = "\n".join(terminal.tail(99))
        assert ("4\n5\n" in printed, printed.count(": aaa")) == (True, 1), printed
        await run(terminal, "")
        assert await run(terminal, "cd 100*; echo $ZDOTDIR") == (
            "cd 100*; echo $ZDOTDIR",
            str(home / "dots"),
            0,
        )
        await until(terminal, lambda: terminal.directory == str(home / "100% odd;好"))
    assert (
        "7" in (home / "codes").read_text().split(),
        (home / "before").exists(),
        (home / name).read_text(),
    ) == (True, True, text)


async def test_a_shell_without_integration_stays_unknown_but_a_job_in_it_is_seen(home):
    async with terminals_with(home, "sh") as terminals:
        terminal = terminals.start(Recipe(home))
        terminal.send("yes | head -1; sh -c 'echo st$0; exec sleep 600' arted\r")
        await shows(terminal, "started")
        assert (terminal.state, terminal.is_busy, "pipe" in text_of(terminal)) == (State.UNKNOWN, True, False)


async def test_a_process_that_prints_and_exits_loses_no_byte_and_a_signal_is_reported(home):
    async with terminals_with(home) as terminals:
        printers = [terminals.start(Recipe(home, "seq 5000; printf end; exit 3")) for _ in range(8)]
        for terminal in [*printers, killed := terminals.start(Recipe(home, "kill -TERM $$"))]:
            await until(terminal, lambda terminal=terminal: terminal.has_ended)
        assert {(tuple(one.tail(9999)), one.code) for one in printers} == {
            ((*map(str, range(1, 5001)), "end"), 3)
        }
        assert killed.code == -15


async def test_a_program_that_lets_go_of_the_terminal_can_come_back_to_it(home):
    async with terminals_with(home) as terminals:
        terminal = terminals.start(
            Recipe(home, "exec <&- >log 2>&1; sleep .3; echo Password: >/dev/tty; sleep 600")
        )
        await shows(terminal, "Password:")


async def test_200_tabs_leave_no_process_or_descriptor(home):
    me = psutil.Process()
    descriptors, others = me.num_fds(), set(me.children())
    async with terminals_with(home, "sh") as terminals:
        stubborn = terminals.start(Recipe(home, "trap '' HUP; sleep 600 & echo ready; wait"))
        await shows(stubborn, "ready")
        [shell] = set(me.children()) - others
        doomed = [shell, *shell.children(recursive=True)]
        for number in range(200):
            terminals.close(terminals.start(Recipe(home, ("", "true", "sleep 600")[number % 3])))
            await asyncio.sleep(0)
    # What earlier tests left may have ended meanwhile.
    assert me.num_fds() <= descriptors
    assert set(me.children()) <= others
    await until(stubborn, lambda: all(map(is_gone, doomed)))


async def test_the_limits_and_what_cannot_start(home):
    async with terminals_with(home, "sh") as terminals:
        for _ in range(MOST_EXITED + 2):
            await until(terminal := terminals.start(Recipe(home, "true")), lambda: not terminals.live)
        assert [one.id for one in terminals] == [f"t{number + 3}" for number in range(MOST_EXITED)]
        for recipe, message in (
            (Recipe(home / "gone"), "no_directory"),
            (Recipe(home, "a\0"), "failed"),
            (Recipe(home, "echo \ud83d"), "failed"),
            (Recipe(home, persist="a b"), "bad_name"),
        ):
            with pytest.raises(NotOpened, match=message):
                await terminals.open(recipe)
        for _ in range(16):
            terminal = terminals.start(Recipe(home, "cat"))
        with pytest.raises(NotOpened, match="too_many"):
            terminals.start(Recipe(home))
        draw, terminal.screen.draw = terminal.screen.draw, None
        terminal.send("a")
        await until(terminal, lambda: terminal.fault)
        terminal.screen.draw = draw
        terminal.send("fine")
        await shows(terminal, "fine")
        assert [one.fault for one in terminals if one.fault] == ["TypeError"]


@pytest.fixture
def kept(home):
    yield
    end_kept(home)


@pytest.mark.needs("tmux")
@pytest.mark.server
async def test_a_kept_shell_survives_quitting_and_not_closing(home, kept):
    async with terminals_with(home) as terminals:
        terminal = await terminals.open(Recipe(home, persist="work"))
        assert await run(terminal, "A=41; seq 60; echo 好\\\\$TMUX") == (
            "A=41; seq 60; echo 好\\\\$TMUX",
            "\n".join([*map(str, range(1, 61)), "好\\"]),
            0,
        )
        assert await terminals.open(Recipe(home, persist="work")) is terminal
        terminals.hide(terminal, True)
        terminals.rename(terminal, "my 'shell'; #(x)")
        ended = await terminals.open(Recipe(home, "seq 30000; echo bye; exit 4;", Owner.AGENT, "brief"))
        await until(ended, lambda: ended.has_ended)
        assert (ended.code, ended.tail(2)) == (4, ["30000", "bye"])
        async with terminals_with(home) as other_window:
            await other_window.reattach()
            assert other_window.all == []
        before = terminal.tail(99)
    assert stat.S_IMODE(TmuxServer(home, {}).socket.parent.stat().st_mode) == 0o700
    async with terminals_with(home) as terminals:
        await terminals.reattach()
        [terminal] = terminals
        assert (terminal.title, terminal.is_hidden, terminal.recipe.owner) == (
            "my 'shell'; #(x)",
            True,
            Owner.USER,
        )
        await shows(terminal, "好")
        assert terminal.tail(99)[: len(before) - 1] == before[:-1]
        terminal.resize(50, 10)
        terminal.send("echo $((A + 1)) $(stty size)\r")
        await shows(terminal, "42 10 50")
        terminals.close(terminal)
    async with terminals_with(home) as terminals:
        await terminals.reattach()
        assert terminals.all == []


@pytest.mark.needs("tmux")
@pytest.mark.server
async def test_a_kept_tab_that_falls_behind_catches_up_and_ctrl_c_still_ends_the_command(home, kept):
    async with terminals_with(home) as terminals:
        terminal, restarts = await terminals.open(Recipe(home, persist="flood")), []
        clear = terminal.screen.scrollback.clear
        terminal.screen.scrollback.clear = lambda: (restarts.append(1), clear())
        await until(terminal, lambda: terminal.state is State.IDLE)
        terminal.send("yes\r")
        await shows(terminal, "y\ny\n")
        # What tmux does and says once a window has been too far behind.
        program = terminal.program
        program._command(f"refresh-client -A '{program._pane}:pause'")
        program._paused(program._pane)
        await until(terminal, lambda: restarts)
        program._is_behind = True
        terminal.send("\x03")
        await until(terminal, lambda: terminal.journal.last)
        assert (terminal.journal.last.command, terminal.journal.last.code) == ("yes", 130)


@pytest.mark.needs("tmux")
@pytest.mark.parametrize(("age", "lines", "drops"), [(3, 470, True), (500, 1, True), (3, 1, False)])
@pytest.mark.server
async def test_ctrl_c_drops_a_kept_tabs_output_only_if_more_is_queued(home, kept, age, lines, drops):
    async with terminals_with(home) as terminals:
        program, sent = (await terminals.open(Recipe(home, "cat", persist="queue"))).program, []
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(program, "_command", sent.append)
            program._output(b"%%0 %d : " % age + rb"y\015\012" * lines, has_lag=True)
            program.write(b"\x03")
        assert sent == ["refresh-client -A '%0:pause' -A '%0:continue'"] * drops + ["send-keys -H 03"]


@pytest.mark.needs("tmux")
@pytest.mark.server
async def test_many_kept_tabs_come_and_go_at_once_in_two_windows(home, kept):
    names = [f"tab{number}" for number in range(5)]
    async with terminals_with(home, "sh") as terminals:
        await asyncio.gather(*(terminals.open(Recipe(home, "cat", persist=name)) for name in names))
    for _ in range(3):
        async with terminals_with(home) as one, terminals_with(home) as other:
            await asyncio.gather(one.reattach(), other.reattach())
            assert sorted(terminal.title for terminal in (*one.live, *other.live)) == names


async def test_without_tmux_a_kept_tab_is_a_plain_one(home):
    async with terminals_with(home, "sh", PATH=str(home)) as terminals:
        terminal = await terminals.open(Recipe(home, "echo plain", persist="work"))
        await shows(terminal, "plain")
        assert terminal.recipe.persist == ""
