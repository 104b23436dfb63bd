"""Pictures of the window, each of one thing. `--snapshot-update` draws them again."""

import pytest

from dsh_tui.control.cards.card import Card, Choice
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry, UserEntry
from tests.support.clock import HandClock
from tests.support.frames import document
from tests.support.ui import ENTER, Ui, app_in, ctrl

MARKDOWN = """## The cause

`retry` sleeps on the **wall clock**, so:

1. the test takes *half a second*
2. a slow machine fails it

```python
def retry(call, delay=0.5):
    return call()  # once
```

| Test | Before | After |
|---|--:|--:|
| retry | 0.52 | 0.01 |
"""


@pytest.fixture
def looks_right(offline, snap_compare):
    def compare(flags, shown=None, keys=(), card=None, size=(80, 24)):
        never_ready = offline.program("exec sleep 600")
        app = app_in(offline, f"--dsh-bin {never_ready} --animation off {flags}", HandClock())

        async def prepare(pilot):
            ui = Ui(app, pilot)
            ui.shows(shown or exchange("Hello."))
            if card:
                ui.chat.cards.add(card, asked_for=True)
            await ui.keys(*keys)
            app.main.sync()
            await app.window.close()

        return snap_compare(app, terminal_size=size, run_before=prepare)

    return compare


def exchange(reply):
    return ViewDocument().upsert(UserEntry("u1", "Why does it fail?")).upsert(AssistantEntry("1:1", reply))


@pytest.mark.parametrize("appearance", ["dark", "light"])
def test_markdown(looks_right, appearance):
    assert looks_right(f"--appearance {appearance}", exchange(MARKDOWN))


@pytest.mark.parametrize(("preset", "appearance"), [("cc", "dark"), ("pi", "light"), ("opencode", "dark")])
def test_tool_calls(looks_right, preset, appearance):
    assert looks_right(f"--theme {preset} --keymap {preset} --appearance {appearance}", document("tools"))


def test_open_tool_calls_on_a_wide_screen(looks_right):
    assert looks_right("", document("tools"), [ctrl("o")], size=(160, 40))


def test_a_todo_list(looks_right):
    assert looks_right("--theme ansi", document("todos"))


def test_a_failed_turn_in_chinese(looks_right):
    assert looks_right("--lang zh", document("failed"))


def test_a_card(looks_right):
    choices = [Choice("Keep it", print, "Nothing changes"), Choice("Replace it", print)]
    assert looks_right("--appearance light", card=Card("file", "The file exists", choices, text="notes.md"))


def test_the_command_menu(looks_right):
    assert looks_right("--theme cc", keys=["/the"])


def test_the_settings(looks_right):
    assert looks_right("--theme opencode --keymap opencode --appearance light", keys=["/settings", ENTER])


def test_search_hits(looks_right):
    assert looks_right("--theme pi", exchange(MARKDOWN), [ctrl("f"), "retry"])
