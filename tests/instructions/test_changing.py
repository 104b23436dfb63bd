"""Saving, pausing and scopes."""

import os

import pytest

from dsh_tui.control.features.instructions.wording import percent
from dsh_tui.instructions.changing import (
    ChangedOnDisk,
    NotPlain,
    Original,
    Scope,
    rename_all,
    renames_for,
    scope_of,
)
from dsh_tui.instructions.rules import Rules, UnknownRules, rules_in
from dsh_tui.instructions.survey import survey


def look(folder):
    return survey(folder, os.environ, Rules(65_536))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nb", b"a\nnew\nb"),
        (b"\xef\xbb\xbfa\r\nb\r\n", b"\xef\xbb\xbfa\r\nnew\r\nb\r\n"),
        (b"a\rb\r", b"a\rnew\rb\r"),
        (b"a\r\n\n\r\nb\r\n", b"a\r\n\n\r\nnew\r\nb\r\n"),
    ],
)
def test_saving_keeps_line_ends_the_mode_and_the_link(home, before, after):
    (real := home / "real").write_bytes(before)
    real.chmod(0o640)
    (home / "AGENTS.md").symlink_to(real)
    original = Original.of(look(home).project_file)
    original.save(original.text.replace("b", "new\nb"))
    assert (real.read_bytes(), real.stat().st_mode & 0o777, (home / "AGENTS.md").is_symlink()) == (
        after,
        0o640,
        True,
    )
    with pytest.raises(ChangedOnDisk):
        original.save("stale")


@pytest.mark.parametrize(
    "data", [b"caf\xe9", b"\x1b[2J", b"a\x0cb", pytest.param(b"x" * 1_100_000, id="large")]
)
def test_what_an_edit_here_would_damage_is_left_to_another_editor(home, data):
    (home / "AGENTS.md").write_bytes(data)
    with pytest.raises(NotPlain):
        Original.of(look(home).project_file)


def test_a_scope_renames_all_or_none_and_never_over_a_file(home):
    (home / ".dsh").mkdir()
    for name in (".dsh/AGENTS.md", "AGENTS.md", "CLAUDE.md", "CLAUDE.md.disabled"):
        (home / name).write_text(name)
    with pytest.raises(FileExistsError):
        rename_all(renames_for(look(home), Scope.GLOBAL))
    assert (scope_of(look(home)), (home / "CLAUDE.md.disabled").read_text()) == (
        Scope.BOTH,
        "CLAUDE.md.disabled",
    )
    (home / "CLAUDE.md.disabled").unlink()
    for scope in (Scope.GLOBAL, Scope.WORKSPACE):
        rename_all(renames_for(look(home), scope))
        assert scope_of(look(home)) is scope
    (home / "CLAUDE.md").rename(home / "CLAUDE.md.disabled")
    assert scope_of(look(home)) is None


def test_in_dshs_own_folder_the_file_is_listed_once_and_renamed_once(home):
    (own := home / ".dsh").mkdir()
    (own / "AGENTS.md.disabled").touch()
    assert [one.path for one in look(own).existing] == [own / "AGENTS.md"]
    assert [len(renames_for(look(own), scope)) for scope in Scope] == [1, 1, 1]


def test_a_preset_may_nest_disable_or_compute_its_rules():
    row = "{name: dsh-agent-instructions, config: {maxBytes: 9, instructionFileCandidates: [A, ../B]}}"
    assert rules_in(f"- {{config: [{row}]}}") == Rules(9, names=("A",))
    assert rules_in(f"- {{disabled: true, config: [{row}]}}") == Rules(0)
    with pytest.raises(UnknownRules):
        rules_in(f"- {row}".replace("9", "!!js size()"))


def test_a_share_is_never_falsely_nothing_or_all():
    assert [percent(part, 1000) for part in (0, 1, 500, 999, 1000)] == ["0%", "<1%", "50%", "99%", "100%"]
