"""Features register themselves, and each can be left out."""

import inspect
import typing
from pathlib import Path

import pytest

import dsh_tui
from dsh_tui.cli import features
from dsh_tui.cli.features import FEATURES
from tests.support.ui import ENTER, ESC, UP, ctrl, window, window_before_dsh

pytestmark = pytest.mark.shares_dsh


def folders_in(layer):
    return {
        path.parent.name for path in (Path(dsh_tui.__file__).parent / layer).glob("features/*/__init__.py")
    }


def test_every_folder_is_a_listed_feature():
    assert folders_in("view") <= folders_in("control") == set(FEATURES)


async def test_each_part_has_the_type_that_its_parameter_declares(offline, monkeypatch):
    call = features._call
    checked = []

    def checking(register, parts):
        for name, parameter in inspect.signature(register).parameters.items():
            kind = parameter.annotation
            if inspect.isclass(kind) and typing.Protocol not in kind.__bases__:
                checked.append((register.__module__, name, isinstance(parts[name], kind)))
        return call(register, parts)

    monkeypatch.setattr(features, "_call", checking)
    async with window_before_dsh(offline):
        assert len(checked) > len(FEATURES)
    assert [one for one in checked if not one[2]] == []


@pytest.mark.parametrize("left_out", FEATURES)
async def test_the_window_works_without_any_one_feature(offline, left_out):
    async with window_before_dsh(offline, features=[name for name in FEATURES if name != left_out]) as ui:
        await ui.keys("/", ESC, ctrl("u"), "hello", ENTER, UP)
        await ui.sees("▌ hello")
        assert ui.shared.preferences.problems == []


async def test_a_window_without_any_feature_still_talks(world):
    async with window(world, features=[]) as ui:
        await ui.ask("hello")
        assert ui.chat.actions.for_command("fleet") is None
        assert "tty_open" not in [tool["name"] for tool in world.book.requests[-1].body["tools"]]


async def test_a_second_view_for_one_kind_of_page_is_an_error(offline):
    async with window_before_dsh(offline) as ui:
        with pytest.raises(ValueError, match="registered twice"):
            ui.pane.page_views.add("jobs", print)
