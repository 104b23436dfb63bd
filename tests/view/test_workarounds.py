"""Each test fails when Textual no longer needs the workaround that it names. Those for the key
parser are in `test_input.py`; that the workarounds work is shown in `e2e/`."""

import asyncio
import errno
import inspect
import io
import os

import pytest
from textual import constants
from textual.app import App
from textual.drivers._writer_thread import WriterThread
from textual.drivers.linux_driver import LinuxDriver
from textual.screen import Screen
from textual.widgets import Static, TextArea


@pytest.fixture
async def stock_driver(monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    driver = LinuxDriver(App())
    driver.fileno, driver.keyboard = os.pipe()
    yield driver
    os.close(driver.fileno)


async def test_textual_still_dies_on_bytes_that_are_not_utf8(stock_driver):
    os.write(stock_driver.keyboard, b"\xff")
    os.close(stock_driver.keyboard)
    stock_driver.exit_event.set()
    stock_driver.exit_event.is_set = iter([False, True]).__next__
    with pytest.raises(UnicodeDecodeError):
        stock_driver.run_input_thread()


async def test_textual_still_spins_when_input_has_ended(stock_driver):
    os.close(stock_driver.keyboard)
    rounds = iter([False] * 50 + [True])
    stock_driver.exit_event.is_set = rounds.__next__
    stock_driver.run_input_thread()
    assert list(rounds) == []


async def test_textual_still_believes_a_stale_columns_variable(stock_driver, monkeypatch):
    monkeypatch.setenv("COLUMNS", "7")
    assert stock_driver._get_terminal_size()[0] == 7


def test_textual_still_neither_asks_for_modified_keys_nor_ends_pixel_reports():
    source = inspect.getsource(LinuxDriver)
    assert "[>4;" not in source
    assert "?1016h" in source
    assert "?1016l" not in source


def test_textuals_writer_still_dies_with_the_terminal():
    class Gone(io.StringIO):
        def write(self, _):
            raise OSError(errno.EIO, "gone")

    writer = WriterThread(Gone())
    writer.write("x")
    with pytest.raises(OSError, match="gone"):
        writer.run()


async def test_textual_still_prints_a_crash_with_its_variables(capfd):
    class Crashing(App):
        def on_mount(self):
            secret = "hunter" + str(2)
            raise ValueError(len(secret))

    await asyncio.create_task(Crashing().run_async(headless=True))
    assert "hunter2" in capfd.readouterr().err


async def test_textual_still_leaves_the_cursor_behind_when_the_layout_moves():
    class Moving(App):
        def compose(self):
            yield Static("above")
            yield TextArea()

    async with Moving().run_test() as pilot:
        await pilot.press("a")
        pilot.app.query_one(Static).styles.height = 5
        await pilot.pause()
        assert pilot.app.cursor_position != pilot.app.query_one(TextArea).cursor_screen_offset


async def test_textual_still_raises_when_undo_takes_away_the_carets_row_and_the_scrollbar():
    class Undoing(App):
        CSS = "TextArea { height: 5; }"

        def compose(self):
            yield TextArea()

    async with Undoing().run_test() as pilot:
        area = pilot.app.query_one(TextArea)
        area.insert("line\n" * 20, maintain_selection_offset=False)
        await pilot.pause()
        with pytest.raises(ValueError, match="out of bounds"):
            area.undo()
        area.move_cursor((0, 0))


def test_textual_still_paces_repaints_by_the_constant_that_is_replaced():
    assert constants.MAX_FPS == 60
    assert "UPDATE_PERIOD, self._on_timer_update" in inspect.getsource(Screen)
