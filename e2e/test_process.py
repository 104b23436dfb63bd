"""However the program ends, the terminal is restored, no process is left and no words are lost."""

import re
import signal
import sys
import termios

import pytest

from dsh_tui.control.core.history import HistoryFile
from tests.support.playbook import bash
from tests.support.processes import children_named, is_gone, runtimes_of
from tests.support.terminal import Terminal, eventually

CRASHING = """
import sys
from dsh_tui.cli.main import main
import dsh_tui.{module} as module

def broken(*_, **__):
    raise ValueError("with the key scripted-model-key")

original = module.{name}
module.{name} = lambda *args, **kw: (broken if {condition} else original)(*args, **kw)
sys.exit(main([]))
"""


def assert_restored(tui):
    last = dict(re.findall(r"\x1b\[\?(\d+)([hl])", tui.output))
    assert {mode for mode, state in last.items() if state == "h"} == {"7", "25"}
    assert re.findall(r"\x1b\[([<>])\d*u", tui.output)[-1] == "<"
    assert re.findall(r"\x1b\[>4;(\d)m", tui.output)[-2:] == ["2", "0"]
    assert termios.tcgetattr(tui.child.fd)[3] & termios.ECHO


def busy_with_a_command(world, tui):
    """Returns every process that the window has started."""
    world.book.on("sleep", bash("sleep 600"))
    tui.sees("Ask for a change")
    tui.say("sleep")
    tui.until(lambda: children_named(tui.process, "sleep"))
    tui.send("my draft")
    tui.sees("my draft")
    return tui.process.children(recursive=True)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_a_signal(world, launch, number):
    with launch("--permission", "danger-full-access") as tui:
        children = busy_with_a_command(world, tui)
        tui.child.kill(number)
        assert tui.exit_code() == 128 + number
        assert_restored(tui)
        assert "my draft" in tui.printed
    assert all(map(is_gone, children))
    assert HistoryFile(world.paths.history).read() == ["sleep", "my draft"]


def test_dsh_ends_even_when_we_are_killed(world, launch):
    with launch("--permission", "danger-full-access") as tui:
        children = busy_with_a_command(world, tui)
        tui.child.kill(signal.SIGKILL)
        eventually(lambda: all(map(is_gone, children)))


def test_dsh_ends_when_we_are_killed_while_it_starts(launch):
    with launch() as tui:
        tui.until(lambda: runtimes_of(tui.process))
        children = tui.process.children()
        tui.child.kill(signal.SIGKILL)
        eventually(lambda: all(map(is_gone, children)))


def test_a_terminal_that_closes(world, launch):
    with launch("--permission", "danger-full-access") as tui:
        children = busy_with_a_command(world, tui)
        tui.child.fileobj.close()
        assert tui.child.wait() == 128 + signal.SIGHUP
    assert all(map(is_gone, children))
    assert HistoryFile(world.paths.history).read()[-1] == "my draft"


@pytest.mark.parametrize(
    ("module", "name", "condition"),
    [
        ("view.terminal.header", "Header.show", "'!' in args[1].fields.draft.value"),
        ("control.input.keyboard", "Keyboard._settle", "'!' in args[0]._focus.editing().value"),
        ("view.kit.widgets.editor", "Editor.render_line", "'!' in args[0].value"),
    ],
    ids=["in a timer", "on a key", "while painting"],
)
def test_a_crash_goes_to_the_log_without_secrets(world, module, name, condition):
    program = CRASHING.format(module=module, name=name, condition=condition)
    with Terminal([sys.executable, "-c", program], world.environment, world.project) as tui:
        tui.sees("DeepSeek")
        children = tui.process.children()
        tui.send("my draft!")
        assert tui.exit_code() == 1
        assert_restored(tui)
        assert "Traceback" not in tui.output
        assert "my draft!" in tui.printed
        assert tui.printed.endswith("dsh-tui.log\n")
    assert "ValueError: with the key [secret]" in world.paths.log.read_text()
    assert all(map(is_gone, children))


def test_input_carries_on_after_bytes_that_are_not_utf8(launch):
    with launch(COLUMNS="20", LINES="5") as tui:
        tui.sees("Ask for a change, or type / for commands")
        tui.send(b"a\xff\xfeb")
        tui.sees("❯ ab")
        tui.until(lambda: (tui.screen.cursor.x, tui.screen.cursor.y) == (4, 21))


def test_nothing_is_scheduled_or_written_while_idle(launch):
    with launch("hello") as tui:
        tui.sees("ok", "Scripted title", "1 turn")

        def a_silent_second():
            before = len(tui.output)
            tui.read(timeout=1.2)
            return len(tui.output) == before

        tui.until(a_silent_second)
