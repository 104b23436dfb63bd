"""What keys do under each preset, the menu, and the settings. None of it needs DSH."""

import json
import string

import pytest

from dsh_tui.control.cards.card import Card, Choice
from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry
from tests.support.clock import HandClock
from tests.support.ui import CTRL_END, DOWN, ENTER, ESC, LEFT, RIGHT, TAB, UP, ctrl, window_before_dsh

PRESETS = ["cc", "pi", "opencode"]
HOME, END = "\x1b[H", "\x1b[F"


@pytest.mark.parametrize("keymap", PRESETS)
async def test_the_editing_keys_edit_a_draft_in_every_preset(offline, keymap):
    async with window_before_dsh(offline, f"--keymap {keymap}") as ui:
        await ui.keys(
            "one two three", ctrl("w"), ctrl("a"), ctrl("y"), " ", ctrl("e"), ctrl("b"), ctrl("k"), "?"
        )
        assert ui.draft == "three one two?"
        await ui.keys(HOME, "\x1bf", "\x1bd", END, "\x1bb", ctrl("u"))
        assert (ui.draft, ui.chat.pages.top) == ("?", None)
        await ui.keys(ctrl("z"))
        assert ui.draft == "three two?"
        await ui.keys(ctrl("c"), UP)
        assert ui.draft == "three two?"


async def test_every_character_can_be_typed_and_bound(offline):
    marks = [mark for mark in string.punctuation if mark not in "[]"]
    offline.configure(
        "[keys]\n" + "".join(f'{json.dumps("alt+" + mark)} = "editor.newline"\n' for mark in marks)
    )
    text = "x " + string.ascii_letters + string.digits + string.punctuation + "«é»“好”→"
    async with window_before_dsh(offline) as ui:
        await ui.keys(text, *(f"{ESC}{mark}" for mark in marks))
        assert ui.draft == text + "\n" * len(marks)


async def test_the_leader_shows_what_can_follow_waits_two_seconds_and_never_eats_text(offline):
    clock = HandClock()
    async with window_before_dsh(offline, "--keymap opencode", clock=clock) as ui:
        await ui.keys(ctrl("x"))
        await ui.sees("ctrl+x …", "t Pick the theme", "q Quit")
        clock.advance(1.9)
        await ui.keys("t")
        await ui.sees("❯ web ✓")
        await ui.keys(ESC, ctrl("x"))
        clock.advance(2)
        await ui.keys("t", ctrl("x"), "z", ctrl("x"), ESC, "q")
        assert (ui.draft, ui.app.services.exit) == ("tzq", None)
        await ui.keys(ctrl("x"), "q")
        assert (await ui.exited()).code == 0


async def test_ctrl_c_interrupts_only_in_pi(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys("waiting", ENTER, ctrl("c"))
        await ui.sees("Press esc to interrupt")
        await ui.keys("/keymap pi", ENTER, "more", ctrl("c"))
        await ui.until(lambda: ui.draft == "waiting\n\nmore")


async def test_key_help_palette_and_tips_follow_the_live_keymap(offline):
    offline.configure('[keys]\n"F5" = "show.diff"\n"ctrl+q" = "nonsense"')
    clock = HandClock()
    async with window_before_dsh(offline, size=(80, 80), clock=clock) as ui:
        await ui.sees('config.toml: "ctrl+q" names the action "nonsense"')
        await ui.keys("?")
        clock.advance(1)
        await ui.sees("the cc keymap", "ctrl+g, alt+p Pick the model", "f5 Review changes")
        await ui.keys(ESC, "?!")
        assert ui.draft == "?!"
        await ui.keys("\x1f")
        await ui.sees(f"1/{len(list(ui.chat.actions))}")
        await ui.keys("keymap pick", ENTER, LEFT, ENTER, "\x1f", "the model")
        await ui.sees("Pick the model /model · model.pick ctrl+p")
        assert ui.draft == "?!"
        await ui.keys(ESC, ctrl("c"), "/tips", ENTER)
        await ui.sees("ctrl+g Write a long message")


@pytest.mark.parametrize(
    ("keymap", "card", "menu"),
    [
        ("cc", "─" * 80, "❯ /activity"),
        ("pi", "╭" + "─" * 78, "→ /activity"),
        ("opencode", "   ┌─", "│❯ /activity"),
    ],
)
async def test_a_preset_has_its_style_of_card_and_menu(offline, keymap, card, menu):
    async with window_before_dsh(offline, f"--keymap {keymap}") as ui:
        await ui.keys("/")
        await ui.sees(menu, f"1/{len(ui.chat.commands.all())}")
        await ui.keys(ctrl("u"))
        ui.chat.cards.add(Card("a", "Decide", [Choice("Yes", print)]))
        await ui.sees("1. Yes")
        assert ui.lines[ui.row_of("Decide") - 1].startswith(card)


async def test_the_menu_ranks_completes_and_passes_arguments_on(offline):
    async with window_before_dsh(offline) as ui:

        async def offered(text):
            await ui.keys(ctrl("u"), text)
            return [item.name for item in ui.chat.menu.cursor.items]

        assert await offered("/") == sorted(await offered("/"))
        assert (await offered("/m"))[:4] == ["model", "mcp", "merge", "mode"]
        assert (await offered("/re"))[:4] == ["redo", "rename", "resume", "review"]
        assert (await offered("/?"), await offered("/wksp"), await offered("/etc/hosts")) == (
            ["hotkeys"],
            ["workspace"],
            [],
        )
        await ui.keys(ctrl("u"), "/exp", TAB)
        await ui.sees("/export [md|json|html] [PATH]")
        await ui.keys(ctrl("u"), "/the pi light", ENTER)
        assert (
            ui.shared.preferences.settings.theme,
            ui.shared.preferences.settings.appearance,
            ui.draft,
        ) == ("pi", "light", "")
        await ui.keys("/theme nope", ENTER)
        await ui.sees('cannot be "nope". It takes: web, ansi')
        assert ui.draft == "/theme nope"


async def test_files_outside_the_workspace_complete_too(offline):
    (offline.home / "My Notes").mkdir()
    (offline.home / "My Notes" / "a.md").touch()
    async with window_before_dsh(offline) as ui:
        await ui.keys("me@~/ and @../my")
        await ui.sees("../My Notes/")
        await ui.keys(TAB)
        await ui.sees("a.md")
        await ui.keys(ENTER, "too")
        assert ui.draft == 'me@~/ and @"../My Notes/a.md" too'


async def test_the_history_is_searched_and_the_draft_that_it_replaces_is_kept(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys(
            "apples\\", ENTER, "and pears", ctrl("c"), "plums", ctrl("c"), "draft", "\x1br", "PEARS", ENTER
        )
        assert (ui.draft, ui.shared.history.newest_first()[0]) == ("apples\nand pears", "draft")


def colour_of(ui, text):
    strips = ui.app.screen._compositor.render_strips()
    style = next(part.style for strip in strips for part in strip if text in part.text)
    return style.color.name, style.bgcolor.name


async def test_a_theme_is_previewed_then_kept_or_dropped_and_recolours_what_is_drawn(offline):
    async with window_before_dsh(offline, "--keymap pi") as ui:
        reply = AssistantEntry("1:1", "```python\nimport os\n```")
        ui.shows(ViewDocument().upsert(reply))
        await ui.sees("import os")
        web = colour_of(ui, "import")
        await ui.keys("/theme", ENTER, DOWN, DOWN, DOWN)
        await ui.sees("❯ opencode", "clock.sleep(delay)")
        assert colour_of(ui, "return")[0] == ui.app.context.palette.theme.keyword != web[0]
        await ui.keys(ESC)
        await ui.sees("import os")
        assert (colour_of(ui, "import"), offline.paths.settings.exists()) == (web, False)
        await ui.keys("/theme", ENTER, DOWN, ENTER)
        await ui.sees("import os")
        assert colour_of(ui, "import") == ("magenta", "default")
        await ui.shared.preferences.saved()
    assert offline.paths.settings.read_text() == 'version = 1\ntheme = "ansi"\n'


async def test_settings_apply_at_once_and_persist(offline):
    offline.environment["DSH_TUI_ANIM"] = "1"
    async with window_before_dsh(offline) as ui:
        await ui.keys("/settings", ENTER, RIGHT, RIGHT)
        await ui.sees("设置", "‹ 简体中文 ›", "正在启动 DSH")
        await ui.keys(
            ESC,
            "/language English",
            ENTER,
            "/preset opencode",
            ENTER,
            "/settings",
            ENTER,
            "anim",
            ENTER,
            DOWN,
            ENTER,
        )
        await ui.sees("Animation whether the spinner and the shimmer move off")
        await ui.keys(ESC, "/settings approval_timeout = 45", ENTER)
        await ui.sees("DSH_TUI_ANIM in your environment will win again", "● Starting DSH")
        await ui.shared.preferences.saved()
    saved = (
        'language = "en"\nkeymap = "opencode"\ntheme = "opencode"\nanimation = false\napproval_timeout = 45\n'
    )
    assert offline.paths.settings.read_text() == f"version = 1\n{saved}"


async def test_a_setting_that_cannot_be_saved_holds_and_says_why(offline):
    offline.configure("\ntheme = pi")
    async with window_before_dsh(offline, "--keymap missing") as ui:
        await ui.sees("There is no missing.toml")
        await ui.keys("/theme cc", ENTER)
        await ui.sees("was not saved", "line 2")
        assert (ui.shared.preferences.settings.theme, offline.paths.settings.read_text()) == (
            "cc",
            "\ntheme = pi",
        )
        (offline.paths.config / "themes").mkdir()
        (offline.paths.config / "themes" / "broken.toml").write_text("accent =")
        await ui.keys("/theme broken", ENTER)
        await ui.sees("broken.toml was not read")
        assert ui.shared.preferences.settings.theme == "cc"
        offline.paths.settings.unlink()
        (lock := offline.paths.config / ".config.lock").unlink(missing_ok=True)
        lock.mkdir()
        await ui.keys("/theme pi", ENTER)
        await ui.sees("config.toml: Is a directory")


async def test_an_edit_of_the_file_from_the_panel_applies_at_once(offline):
    async with window_before_dsh(offline) as ui:
        ui.edits_with(lambda text: f'{text}language = "zh"\nfooter = 1\n[keys]\nf2 = "help.tips"\n')
        await ui.keys("/settings", ENTER, UP, ENTER)
        await ui.sees("footer 不能是 1")
        await ui.keys("\x1bOQ")
        await ui.sees("小技巧")


async def test_a_page_says_that_it_has_more_until_its_end_is_in_view(offline):
    async with window_before_dsh(offline) as ui:
        await ui.keys("/hotkeys", ENTER)
        await ui.sees("↓ more")
        await ui.keys(CTRL_END)
        await ui.until(lambda: "↓ more" not in ui.text)
        assert ui.chat.pages.top is not None
