import pytest

from dsh_tui.config.settings import Loaded, Settings, load_settings
from tests.support.drawing import WORDS


def load(home, data, **environment):
    (home / "config.toml").write_bytes(data)
    loaded = load_settings(home / "config.toml", environment, {})
    return loaded.settings, [WORDS.explain(problem) for problem in loaded.problems]


def test_no_file_means_the_defaults(home):
    assert load_settings(home / "config.toml", {}, {}) == Loaded(Settings(), {}, {}, [])


@pytest.mark.parametrize(
    "data",
    [
        b'version = 1\nappearance = "light"\napproval_timeout = 0\n',
        b'\xef\xbb\xbfappearance = "light"\r\napproval_timeout = 0\r\n',
        b'version = "1"\nAppearance = " LIGHT "\napproval_timeout = "0"',
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(home, data):
    assert load(home, data) == (Settings(appearance="light", approval_timeout=0), [])


@pytest.mark.parametrize("value", ["0", "Off", "false"])
def test_a_switch_is_turned_off_in_the_usual_words(home, value):
    assert load(home, b"mouse = true", DSH_TUI_MOUSE=value) == (Settings(mouse=False), [])


def test_flags_beat_the_environment_which_beats_the_file(home):
    (home / "config.toml").write_text('keymap = "pi"\ntheme = "pi"\nlanguage = "en"\nbusy_enter = "steer"')
    environment = {
        "DSH_TUI_KEYMAP": "cc",
        "DSH_TUI_THEME_PRESET": "CC",
        "DSH_TUI_LANG": "zh-CN",
        "DSH_TUI_ENTER": "",
    }
    loaded = load_settings(
        home / "config.toml", environment | {"DSH_TUI_THEME": "dark"}, {"keymap": "opencode"}
    )
    assert loaded.settings == Settings("zh", "cc", "dark", "opencode", "steer")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"approval_timeout = -1", "approval_timeout cannot be -1. It takes 0–86400."),
        (b"approval_timeout = true", "approval_timeout cannot be True."),
        (b"spinner = []", "spinner cannot be []."),
        (b'spinner = ["\\u001b"]', "spinner cannot be"),
        (b"keys = 1", "keys has to be a section"),
        (b"aproval_timeout = 5", "Did you mean approval_timeout?"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_still_counts(home, line, message):
    settings, [problem] = load(home, b'appearance = "light"\n' + line)
    assert settings == Settings(appearance="light")
    assert message in problem


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\nappearance = light", "line 2"),
        ('appearance = "light"'.encode("utf-16"), "not UTF-8"),
        (b"version = 2", "format version 2"),
        (b"#" * 2_000_000, "over 1 MiB"),
    ],
    ids=["syntax", "encoding", "version", "size"],
)
def test_a_file_that_cannot_be_read_names_the_cause(home, data, message):
    settings, [problem] = load(home, data)
    assert settings == Settings()
    assert message in problem
