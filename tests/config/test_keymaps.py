"""The presets, users' changes to them, and the skill that describes them."""

import re
import tomllib
from pathlib import Path

import pytest

from dsh_tui.config.files import Shelf
from dsh_tui.config.keymaps import Interaction, build_keymap
from dsh_tui.config.keys import key_name
from dsh_tui.config.paths import bundled
from dsh_tui.config.settings import DECLARED
from tests.support.drawing import WORDS
from tests.support.ui import window_before_dsh

KEYMAPS = Shelf("keymaps", bundled("keymaps"), "cc")
SKILL = (bundled("skills") / "tui" / "SKILL.md").read_text()


@pytest.fixture
async def actions(offline):
    async with window_before_dsh(offline) as ui:
        return ui.chat.actions


@pytest.fixture
def build(actions):
    def build(name, lines=""):
        layers = [*KEYMAPS.layers(name), (Path("/mine.toml"), {"keys": tomllib.loads(lines)})]
        keymap, problems = build_keymap(layers, actions.unconditional())
        keys = {key: [binding.action for binding in bound] for key, bound in keymap.keys.items()}
        return keymap, keys, list(map(WORDS.explain, problems))

    return build


def test_the_presets_load_whole_and_every_action_can_be_run(build, actions):
    built = [build(name) for name in KEYMAPS.names()]
    assert {name: keymap.style for name, (keymap, *_) in zip(KEYMAPS.names(), built, strict=True)} == {
        "cc": Interaction("cycle", "plain", "spacious"),
        "pi": Interaction("list", "box", "compact"),
        "opencode": Interaction("list", "centred", "popup"),
    }
    assert [problems for *_, problems in built] == [[], [], []]
    bound = {action for _, keys, _ in built for actions in keys.values() for action in actions}
    assert {
        action.id
        for action in actions
        if not (action.commands or action.id.startswith(("tab.close_", "tab.distrust", "plugin.")))
    } <= bound


def test_the_skill_has_the_true_keys_commands_and_settings(build, actions):
    rows = re.findall(r"^\|[^|]+\| `(\w+\.\w+)` \|(.*)\|$", SKILL, re.MULTILINE)
    assert len(rows) > 25
    for action_id, cells in rows:
        for name, cell in zip(("cc", "pi", "opencode"), cells.split("|"), strict=True):
            keymap, keys, _ = build(name)
            told, true = re.findall("`([^`]+)`", cell), [key for key in keys if action_id in keys[key]]
            assert told == true or (action_id == "editor.newline" and told == true[:1]), (name, action_id)
            assert ("∅" in cell) == any(
                "empty" in one.when for key in told for one in keymap.keys[key] if one.action == action_id
            )
    of_dsh = {key.removeprefix("dsh_command.") for key in WORDS.messages if key.startswith("dsh_command.")}
    assert (
        set(re.findall(r"`/([\w?]+)`", SKILL))
        == {name for action in actions for name in action.commands} | of_dsh
    )
    settings = SKILL.partition("## Settings")[2]
    assert re.findall(r"`([a-z_]+)`", settings) == list(DECLARED)
    assert build("cc", re.search(r"\[keys\]\n(.*?)```", settings, re.DOTALL)[1])[2] == []


def test_a_key_has_many_spellings():
    written = [
        "Shift+Ctrl+Z",
        "control-slash",
        "ESC",
        "Meta+PgUp",
        "ctrl++",
        "-",
        "ctrl+",
        "hyper+a",
        "f99",
        "",
    ]
    assert list(map(key_name, written)) == [
        "ctrl+shift+z",
        "ctrl+/",
        "escape",
        "alt+pageup",
        "ctrl++",
        "-",
        *[None] * 4,
    ]


def test_a_user_adds_replaces_extends_and_frees_keys_and_moves_the_leader(build):
    lines = """
        leader = "Ctrl+G"
        prefix = "ctrl+a"
        F2 = "Session.Rename"
        "ctrl+r" = "history.search"
        "ctrl+t" = "none"
        "alt+r" = []
        "ctrl+o" = ["app.suspend if idle empty", "..."]
        "leader s" = "show.status"
    """
    _, keys, problems = build("cc", lines)
    assert (problems, keys["ctrl+a n"], "ctrl+a" in keys, "ctrl+\\ n" in keys) == (
        [],
        ["tab.new"],
        False,
        False,
    )
    assert {
        key: keys.get(key)
        for key in ("f2", "ctrl+r", "ctrl+t", "alt+r", "ctrl+o", "ctrl+g", "ctrl+g y", "ctrl+g s", "ctrl+x y")
    } == {
        "f2": ["session.rename"],
        "ctrl+r": ["history.search"],
        "ctrl+t": None,
        "alt+r": None,
        "ctrl+o": ["app.suspend", "page.more", "transcript.expand_tools"],
        "ctrl+g": None,
        "ctrl+g y": ["reply.copy"],
        "ctrl+g s": ["show.status"],
        "ctrl+x y": None,
    }


def test_a_wrong_line_is_named_with_file_and_key_and_the_rest_still_loads(build):
    for name, line, message in [
        ("cc", '"ctlr+g" = "app.quit"', '"ctlr+g" is not a key'),
        ("cc", '"ctrl+x a b" = "app.quit"', '"ctrl+x a b" is not a key'),
        (
            "cc",
            '"ctrl+g" = "model.pik"',
            '"ctrl+g" names the action "model.pik", and there is none. Did you mean model.pick?',
        ),
        ("cc", '"ctrl+g" = 7', '"ctrl+g" names the action "7"'),
        ("cc", '"ctrl+g" = "app.quit if bored"', '"ctrl+g" has the condition "bored"'),
        ("cc", '"F2" = "app.quit"', '"F2" conflicts with "f2"'),
        ("cc", '"ctrl+x" = "app.quit"', '"ctrl+x" conflicts with the chords that it starts'),
        ("cc", '"escape" = "app.quit"', '"escape" conflicts with the chords that it starts'),
        ("cc", '"ctrl+g a" = "app.quit"', '"ctrl+g a" conflicts with model.pick'),
        ("cc", '"ctrl+g" = ["...", "app.quit"]', '"ctrl+g" conflicts with model.pick'),
        ("cc", 'q = "app.quit"', '"q" conflicts with typing'),
        ("cc", 'leader = "space"', '"space" cannot be the leader'),
        ("pi", '"leader q" = "app.quit"', '"leader q" needs a leader'),
    ]:
        _, keys, [problem] = build(name, f'f2 = "session.rename"\n{line}')
        assert problem.startswith(f"/mine.toml: {message}")
        assert keys == build(name)[1] | {"f2": ["session.rename"]}
    assert "no key is left to send" in build("cc", 'enter = "editor.newline"')[2][0]
