"""The keymap, the theme and the catalog agree with the code."""

import re
from pathlib import Path

import pytest
from textual.color import Color

import dsh_tui
from dsh_tui.config.keymaps import load_keymap
from dsh_tui.config.themes import load_theme
from dsh_tui.document.entries import Ending, Progress, Verdict
from tests.support.drawing import WORDS
from tests.support.ui import window_before_dsh

SOURCE = "".join(path.read_text() for path in Path(dsh_tui.__file__).parent.rglob("*.py"))


async def test_every_action_has_a_title_and_a_way_to_run_it(world):
    async with window_before_dsh(world) as ui:
        actions = list(ui.control.actions)
    bound = {binding.action for bindings in load_keymap("cc").values() for binding in bindings}
    assert bound | {action.id for action in actions if action.commands} == {action.id for action in actions}
    assert {f"action.{action.id}" for action in actions} == {
        key for key in WORDS.messages if key.startswith("action.")
    }


def test_no_message_is_missing_or_unused():
    used = set(re.findall(r"""(?:words|Problem|Phrase)\(\s*["']([\w.-]+)["']""", SOURCE))
    for section, values in (("ending", Ending), ("verdict", Verdict), ("compaction", Progress)):
        used |= {f"{section}.{value}" for value in values}
    assert used - set(WORDS.messages) == set()
    computed = ("action.", "context.", "access.")
    unused = [key for key in WORDS.messages if key not in used and not key.startswith(computed)]
    assert [
        key for key in unused if f'"{key}"' not in SOURCE and f'"{key.removeprefix("hint.")}"' not in SOURCE
    ] == []


def luminance(colour):
    linear = [
        c / 12.92 if c <= 0.03928 else ((c + 0.055) / 1.055) ** 2.4 for c in Color.parse(colour).normalized
    ]
    return sum(weight * value for weight, value in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("appearance", ["dark", "light"])
def test_text_can_be_read_on_its_backgrounds(appearance):
    theme = load_theme("web", appearance)
    inks = "text muted accent success warning error keyword string number function type comment"
    for ink in inks.split():
        for paper in ("background", "surface", "user", "added", "removed"):
            dim, bright = sorted(luminance(getattr(theme, role)) for role in (ink, paper))
            assert (bright + 0.05) / (dim + 0.05) >= 4.5, (ink, paper)
