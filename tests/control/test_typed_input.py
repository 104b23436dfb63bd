"""Paths, mentions and editors, as people write them."""

import subprocess

import pytest

from dsh_tui.control.core.external_editor import editor_command
from dsh_tui.control.core.typed_paths import dropped_files
from dsh_tui.control.input.mentions import MENTION


@pytest.mark.parametrize(
    ("line", "is_mention"),
    [
        ("@a", True),
        ("see @a", True),
        ("看看@a", True),
        ("好，@a", True),
        ("(@a", True),
        ("me@a", False),
        ("é@a", False),
    ],
)
def test_where_a_mention_begins(line, is_mention):
    assert bool(MENTION.search(line)) == is_mention


@pytest.mark.parametrize(
    "typed",
    [
        "Shot 1\u202fPM.png",
        "Shot 1 PM.png",
        r"Shot\ 1\ PM.png",
        "Shot\\ 1\u202fPM.png ",
        "'Shot 1\u202fPM.png'",
    ],
)
def test_a_macos_screenshot_is_found_however_its_name_arrives(home, typed):
    (shot := home / "Shot 1\u202fPM.png").touch()
    assert dropped_files(typed, home) == [shot]


@pytest.mark.parametrize(
    "editor", ["~/bin/edit --wait", "$HOME/bin/edit --wait", '"${HOME}/bin/edit" --wait']
)
def test_the_editor_is_run_as_git_runs_it_and_the_name_stays_text(home, editor):
    (home / "bin").mkdir()
    (home / "bin" / "edit").write_text('#!/bin/sh\nprintf "%s|" "$@"\n')
    (home / "bin" / "edit").chmod(0o755)
    name = "a b; $(echo no)"
    assert subprocess.check_output([*editor_command(editor), name], text=True) == f"--wait|{name}|"
