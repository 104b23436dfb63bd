"""The registry of actions, and the list cursor."""

from types import SimpleNamespace

import pytest

from dsh_tui.control.core.actions import Action, Actions
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.core.key_owner import IN_TERMINAL, KeyOwner


def actions_for(owner):
    bindings = [SimpleNamespace(action=name, when=None) for name in ("left.out", "in.terminal", "in.chat")]
    actions = Actions(lambda: SimpleNamespace(keys={"f2": bindings}), lambda: owner, set)
    actions.add(Action("in.terminal", print, scope=IN_TERMINAL), Action("in.chat", print, commands=("go",)))
    return actions


@pytest.mark.parametrize(("owner", "runs"), [(KeyOwner.TERMINAL, "in.terminal"), (KeyOwner.PAGE, "in.chat")])
def test_a_key_runs_its_first_action_that_is_in_scope(owner, runs):
    assert actions_for(owner).for_key("f2").id == runs


@pytest.mark.parametrize("again", [Action("in.chat", print), Action("other", print, commands=("stay", "go"))])
def test_registering_an_id_or_a_command_twice_is_an_error(again):
    with pytest.raises(ValueError, match="registered twice"):
        actions_for(KeyOwner.COMPOSER).add(again)


@pytest.mark.parametrize(("wraps", "rows", "item"), [(False, -1, "a"), (True, -1, "c"), (True, 9, "c")])
def test_the_cursor_wraps_only_by_single_steps(wraps, rows, item):
    cursor = ListCursor("abc", wraps=wraps)
    cursor.move(rows)
    assert cursor.item == item


@pytest.mark.parametrize(("changed", "item"), [("xyb", "b"), ("acd", "c"), ("a", "a"), ("", None)])
def test_the_cursor_stays_on_its_item_or_else_in_its_place(changed, item):
    cursor = ListCursor("abc")
    cursor.select("b")
    cursor.follow(changed)
    assert cursor.item == item
