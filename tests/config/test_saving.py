from concurrent.futures import ThreadPoolExecutor

import pytest

from dsh_tui.config.files import Unreadable
from dsh_tui.config.paths import Paths
from dsh_tui.config.saving import save_settings
from dsh_tui.config.settings import DECLARED, load_settings


@pytest.fixture
def paths():
    paths = Paths.of_user()
    paths.config.mkdir(parents=True)
    return paths


def test_saving_keeps_comments_spelling_line_ends_the_bom_the_mode_and_a_link(paths, home):
    before = '# mine\r\nTheme = "pi"  # for now\r\n\r\n[keys]\r\n# handy\r\nf2 = "app.quit"\r\n'
    (real := home / "dotfile.toml").write_bytes(before.encode("utf-8-sig"))
    real.chmod(0o640)
    paths.settings.symlink_to(real)
    save_settings(paths, {"theme": "cc", "mouse": False})
    after = before.replace('"pi"  # for now\r\n', '"cc"  # for now\r\nmouse = false\r\n')
    assert (real.read_bytes(), real.stat().st_mode & 0o777, paths.settings.is_symlink()) == (
        after.encode("utf-8-sig"),
        0o640,
        True,
    )


def test_windows_that_save_at_once_keep_each_others_changes(paths):
    values = {name: one.accepts.offered[-1] for name, one in DECLARED.items() if one.accepts.offered}
    with ThreadPoolExecutor(len(values)) as pool:
        list(pool.map(lambda name: save_settings(paths, {name: values[name]}), values))
    loaded = load_settings(paths.settings, {}, {})
    assert ({name: getattr(loaded.settings, name) for name in values}, loaded.problems) == (values, [])
    assert paths.settings.read_text().startswith("version = 1\n")


@pytest.mark.parametrize(
    "data", [b"theme = pi", b"version = 2", b"[theme]\na = 1", 'theme = "pi"'.encode("utf-16")]
)
def test_a_file_that_cannot_be_read_is_never_overwritten(paths, data):
    paths.settings.write_bytes(data)
    with pytest.raises(Unreadable):
        save_settings(paths, {"theme": "cc"})
    assert paths.settings.read_bytes() == data
