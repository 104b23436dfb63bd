from dataclasses import asdict, replace

import pytest
from textual.color import Color

from dsh_tui.config.files import Unreadable
from dsh_tui.config.themes import ROLES, TERMINAL, build_theme
from tests.support.drawing import THEMES, WORDS

INKS = (
    "text",
    "muted",
    "accent",
    "success",
    "warning",
    "error",
    "keyword",
    "string",
    "number",
    "function",
    "type",
    "comment",
)
# For a theme that leaves these to the terminal: text, and the two ends of the usual backgrounds.
TERMINALS = {True: ("#cccccc", "#000000", "#282c34"), False: ("#333333", "#ffffff", "#f5f5f5")}


def contrast(*colours):
    def luminance(colour):
        linear = [
            c / 12.92 if c <= 0.03928 else ((c + 0.055) / 1.055) ** 2.4
            for c in Color.parse(colour).normalized
        ]
        return sum(weight * value for weight, value in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    dim, bright = sorted(map(luminance, colours))
    return (bright + 0.05) / (dim + 0.05)


def test_the_bundled_themes():
    assert THEMES.names() == ["web", "ansi", "cc", "opencode", "pi"]


@pytest.mark.parametrize("dark", [True, False])
@pytest.mark.parametrize("name", ["web", "cc", "pi", "opencode"])
def test_text_can_be_read_on_its_backgrounds(name, dark):
    theme, problems = build_theme(THEMES.layers(name), dark=dark)
    text, *backgrounds = TERMINALS[dark]
    pairs = [(ink, paper) for ink in INKS for paper in ("background", "surface", "user", "added", "removed")]
    pairs += [("text", paper) for paper in ("selection", "added_word", "removed_word")]
    colours = asdict(replace(theme, text=text) if theme.text == TERMINAL else theme)
    for ink, paper in pairs:
        for behind in backgrounds if colours[paper] == TERMINAL else [colours[paper]]:
            assert contrast(colours[ink], behind) >= 4.5, (ink, paper)
    assert problems == []


@pytest.mark.parametrize("dark", [True, False])
def test_the_ansi_theme_has_only_the_terminals_colours(dark):
    theme, problems = build_theme(THEMES.layers("ansi"), dark=dark)
    assert ([role for role in ROLES if asdict(theme)[role].startswith("#")], problems) == ([], [])


def shelf_with(home, **files):
    (home / "themes").mkdir()
    for name, text in files.items():
        (home / "themes" / f"{name}.toml").write_bytes(text.encode("utf-8-sig"))
    return replace(THEMES, config=home)


def test_a_users_theme_overrides_roles_of_its_base_and_a_wrong_line_leaves_the_rest(home):
    text = 'Extends = "PI"\r\nerror = "Bright Red"\r\n[Dark]\r\n'
    text += 'ACCENT = "#F0A"\r\nmuted = "grey"\r\nacent = "red"\r\n[light]\r\ntext = "#111111"'
    theme, problems = build_theme(shelf_with(home, Mine=text).layers("mine"), dark=True)
    assert theme == replace(
        build_theme(THEMES.layers("pi"), dark=True)[0], accent="#ff00aa", error="bright_red"
    )
    wrong, unknown = map(WORDS.explain, problems)
    assert wrong.startswith("~/themes/Mine.toml: muted cannot be 'grey'.")
    assert unknown.endswith("Did you mean accent?")


def test_a_users_file_with_the_name_of_ours_extends_it_and_a_circle_is_named(home):
    shelf = shelf_with(home, cc='accent = "red"', a='extends = "b"', b='extends = "a"')
    assert [path.stem for path, _ in shelf.layers("cc")] == ["cc", "cc"]
    with pytest.raises(Unreadable) as raised:
        shelf.layers("a")
    assert WORDS.explain(raised.value.problem).startswith('~/themes/b.toml extends "a"')
