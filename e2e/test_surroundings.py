"""What needs a real terminal around it: colours, an editor, job control, and leaving nothing behind."""

import json
import re
import subprocess

import psutil
import pytest

from tests.support.files import contents_of
from tests.support.processes import children_where, is_gone
from tests.support.shells import end_kept
from tests.support.terminal import COMMAND, Terminal, eventually

LIGHT, DARK = "\x1b]11;rgb:ffff/ffff/ffff\x1b\\", "\x1b]11;rgb:00/00/00\x07"
ASKED = "\x1b]11;?"


def without_dsh(world, *flags, **environment):
    return Terminal(
        [COMMAND, "--dsh-bin", world.program("exec sleep 600"), *flags],
        world.environment | environment,
        world.project,
    )


def test_auto_follows_the_terminals_background_among_the_keys_and_the_mouse_is_switched_live(world):
    with without_dsh(world) as terminal:
        terminal.until(lambda: ASKED in terminal.output)
        terminal.send(f"be{LIGHT[:9]}")
        terminal.send(f"{LIGHT[9:]}fore")
        terminal.until(lambda: terminal.screen.buffer[1][0].bg == "ffffff")
        terminal.send("\x1b[?997;1n")
        terminal.until(lambda: terminal.output.count(ASKED) == 2)
        terminal.send(f" af{DARK}ter")
        terminal.until(lambda: terminal.screen.buffer[1][0].bg == "151517")
        terminal.sees("❯ before after")
        terminal.say("\x15/settings mouse off")
        terminal.until(lambda: terminal.output.rfind("\x1b[?1000l") > terminal.output.rfind("\x1b[?1000h"))
        terminal.quit()
    assert "mouse = false" in world.paths.settings.read_text()


@pytest.mark.parametrize(
    ("flags", "environment", "colours"), [(["--theme", "ansi"], {}, True), ([], {"NO_COLOR": "1"}, False)]
)
def test_the_ansi_theme_and_no_color(world, flags, environment, colours):
    with without_dsh(world, *flags, **environment) as terminal:
        terminal.sees("Starting DSH")
        terminal.say("!!printf '\\033[31mre''d'")
        terminal.sees("│ red")
        used = {
            number for codes in re.findall(r"\x1b\[([\d;]*)m", terminal.output) for number in codes.split(";")
        }
        assert not used & {"38", "48"}
        assert any(re.fullmatch("[349][0-7]", number) for number in used) == colours
        terminal.quit()


def test_the_editor_gets_the_draft_and_the_terminal_and_nothing_written_there_is_lost(world):
    (editor := world.home / "my editor").write_text(
        '#!/bin/sh\necho "editing: $(cat "$1")"\nread line\necho " $line" >> "$1"\n'
        '[ "$line" != hang ] || { echo hanging; exec sleep 600; }\n'
    )
    editor.chmod(0o755)
    with without_dsh(world, VISUAL=str(editor), EDITOR="false") as terminal:
        terminal.sees("Starting DSH")
        terminal.send("one\x18\x05")
        terminal.sees("editing: one")
        terminal.say("two")
        terminal.sees("❯ one two")
        terminal.send("\x18\x05")
        terminal.sees("editing: one two")
        terminal.say("hang")
        terminal.sees("hanging")
        terminal.send("\x03")
        terminal.sees("so the draft is as it was")
        terminal.send("\x1b[A")
        terminal.sees("❯ one two hang")
        terminal.send("\x03")
        terminal.quit()


def test_suspend_returns_to_the_shell_and_fg_comes_back(world):
    with Terminal(["bash", "--norc"], world.environment | {"PS1": "ready> "}, world.project) as terminal:
        terminal.say(f"{COMMAND} --dsh-bin {world.program('exec sleep 600')}")
        terminal.sees("Starting DSH")
        terminal.say("/suspend")
        terminal.sees("Stopped", "ready>")
        terminal.say("fg")
        terminal.sees("Starting DSH")
        terminal.send("back")
        terminal.sees("❯ back")
        terminal.send("\x03\x04\x04")
        terminal.sees("ready>")


def test_no_session_leaves_no_word_behind(world):
    (temporary := world.home / "tmp").mkdir()
    with Terminal(
        [COMMAND, "--no-session", "gooseberry"], world.environment | {"TMPDIR": str(temporary)}, world.project
    ) as terminal:
        terminal.sees("not saved", "1 turn")
        terminal.quit()
        assert "--resume" not in terminal.printed
    assert [
        path
        for path, content in contents_of(world.home).items()
        if b"gooseberry" in content or "session" in str(path.relative_to(world.home))
    ] == []
    assert list(temporary.glob("dsh-tui-*")) == []


@pytest.mark.needs("bwrap")
def test_the_doctor_runs_without_a_terminal(world):
    def doctor(*flags, **environment):
        return subprocess.run(
            [COMMAND, "doctor", *flags],
            env=world.environment | environment,
            capture_output=True,
            text=True,
            cwd=world.project,
        )

    world.configure('theme = "gone"')
    ran = doctor("--json")
    checks = {check["id"]: check["status"] for check in json.loads(ran.stdout)["checks"]}
    assert (ran.returncode, [checks[key] for key in ("runtime", "key", "sandbox", "settings")]) == (
        0,
        ["ok"] * 3 + ["warning"],
    )
    assert world.environment["DEEPSEEK_API_KEY"] not in ran.stdout
    ran = doctor("--dsh-bin", str(world.program("echo 'Error: no luck'")), LANG="zh_CN.UTF-8")
    assert (ran.returncode, "✗ DSH: Error: no luck" in ran.stdout, "⚠ 设置" in ran.stdout) == (3, True, True)


@pytest.mark.needs("tmux")
def test_a_tab_gets_the_real_cursor_and_a_killed_window_leaves_only_the_kept_terminal(world):
    try:
        with without_dsh(world) as terminal:
            terminal.sees("Starting DSH")
            terminal.say("/term --persist mine echo kept here; cat")
            terminal.sees("kept here", "kept on quit")
            terminal.say("\x1d/term printf '\\033[5 qpid %s.' $$; exec sleep 600")
            terminal.until(
                lambda: "\x1b[5 q\x1b[?25h" in terminal.output and re.search(r"pid \d+", terminal.text)
            )
            shown = re.search(r"pid (\d+)\.", terminal.text)
            terminal.until(lambda: (terminal.screen.cursor.x, terminal.screen.cursor.y) == (len(shown[0]), 2))
            plain = psutil.Process(int(shown[1]))
            clients = children_where(terminal.process, lambda child: "tmux" in child.name())
            assert clients
            terminal.process.kill()
            eventually(lambda: all(map(is_gone, (plain, *clients))))
        with without_dsh(world) as terminal:
            terminal.sees("2 mine")
            terminal.send("\x1d")
            terminal.sees("kept here")
            terminal.send("\x1d")
            terminal.quit()
    finally:
        end_kept(world.paths.state)
