"""Random keys, clicks and resizes, on a session that has every kind of entry."""

import contextlib
import json
import random
import re

import pytest

from dsh_tui.projection.fold import replay
from dsh_tui.view.app import DshApp
from tests.projection.test_agreement import CHAINABLE, chained
from tests.support import ui as keys
from tests.support.effort import rounds
from tests.support.ui import ctrl, mouse, pasted, window_before_dsh

POISONS = (
    "\x1b[2J",
    "\x1b]52;c;eA==\x07",
    "\x9b1A",
    "\x1bP+q\x1b\\",
    "\x1bc",
    "\r\x08",
    "\u202e",
    "\ud800",
    "[blink]",
)
KEPT = ("type", "kind", "name", "id", "callId", "toolCallId", "role", "surfaceOp", "status")
KEYS = [
    *(keys.ENTER, keys.ESC, keys.TAB, keys.UP, keys.DOWN, keys.LEFT, keys.BACKSPACE) * 3,
    *(keys.PAGE_UP, keys.PAGE_DOWN, keys.CTRL_HOME, keys.CTRL_END, keys.ALT_UP, keys.ALT_ENTER),
    *map(ctrl, "abefgjklnoprtuwyz"),
    *"ebfrk1 /好",
    *("\x1b[1;2A", "\x1b[1;2D", "\x1b[Z", "\x1b[122;6u", "/jobs\r", "/diff\r"),
    *(
        f"\x15/{name}\r"
        for name in (
            "settings",
            "theme",
            "keymap",
            "preset",
            "hotkeys",
            "rename",
            "tips",
            "btw",
            "fleet",
            "ssh",
            "tunnels",
            "init",
        )
    ),
    *(
        "\x1f",
        "\x1d",
        "\x1c",
        "\x1cs",
        "\x1cw",
        "\x1c/",
        "\x1cn",
        "\x1b[5;2~",
        "\x1br",
        "\x18t",
        "\x18h",
        "@",
        "?",
        keys.RIGHT,
    ),
    *(pasted("line\n" * lines) for lines in (3, 20, 40)),
]


@pytest.mark.parametrize("seed", range(3))
async def test_the_app_survives(offline, seed, monkeypatch):
    # There is no terminal here to step aside from.
    monkeypatch.setattr(DshApp, "suspend_program", lambda _: None)
    chance = random.Random(seed)
    # Random keys must not reach a real shell.
    (shell := offline.home / "shell").write_text("#!/bin/sh\nexec cat\n")
    shell.chmod(0o755)
    offline.environment["SHELL"] = str(shell)
    async with window_before_dsh(offline, f"--keymap {('cc', 'pi', 'opencode')[seed % 3]}") as ui:
        ui.edits_with(str)
        ui.shows(replay(chained(CHAINABLE)))
        for _ in range(rounds(60)):
            x, y = (chance.randrange(size) for size in ui.app.size)
            drag = (
                mouse(x, y)
                + mouse(chance.randrange(90), chance.randrange(30), 32)
                + mouse(x, y, release=True)
            )
            click = mouse(x, y) + mouse(x, y, release=True)
            await ui.keys(*chance.choices([*KEYS, drag, click, mouse(x, y, 64)], k=6))
            if chance.random() < 0.1:
                await ui.pilot.resize_terminal(chance.randint(1, 130), chance.randint(1, 40))
            assert ui.app.services.exit is None
            with monkeypatch.context() as drawing:
                for name in ("changed", "start"):
                    drawing.setattr(
                        ui.services, name, lambda *_: pytest.fail("Drawing has changed something")
                    )
                ui.app.main.draw()
            assert all(line.isprintable() for line in ui.text.replace("\xa0", " ").split("\n"))


def poisoned(value, poison):
    """Every free text in a frame, but not the names that it is understood by."""
    if isinstance(value, dict):
        return {name: one if name in KEPT else poisoned(one, poison) for name, one in value.items()}
    if isinstance(value, list):
        return [poisoned(one, poison) for one in value]
    if isinstance(value, str) and value.startswith("{"):
        with contextlib.suppress(ValueError):
            return json.dumps(poisoned(json.loads(value), poison))
    return f"{poison()}{value}{poison()}" if isinstance(value, str) else value


async def test_no_control_sequence_in_a_log_gets_through_any_widget(offline):
    chance, seen = random.Random(0), ""
    async with window_before_dsh(offline, size=(100, 50)) as ui:
        for scene in CHAINABLE:
            frames = poisoned(chained([scene]), lambda: chance.choice(POISONS))
            for cut in (len(frames) // 2, len(frames)):
                ui.shows(replay(frames[:cut]))
                ui.services.changed()
                await ui.keys(ctrl("o"))
                await ui.until(lambda: ui.pane.reader.state.document is ui.current.document)
                seen += "".join(strip.render(ui.app.console) for strip in ui.app.strips())
    ours = re.sub(r"\x1b\[[\d;]*m|\x1b\]8;[^\x00-\x1f\x7f-\x9f]*\x1b\\", "", seen)
    assert (ours.replace("\xa0", " ").isprintable(), "[blink]" in ours) == (True, True)
