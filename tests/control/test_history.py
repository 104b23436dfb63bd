from concurrent.futures import ThreadPoolExecutor

from dsh_tui.control.core.history import KEPT, History, HistoryFile


def test_version_one_of_the_format_reads(home):
    (home / "h").write_text('{"version": 1, "text": "two\\nlines"}\n')
    assert HistoryFile(home / "h").read() == ["two\nlines"]


def test_a_torn_line_costs_only_itself(home):
    (home / "h").write_bytes(b'{"version": 1, "text": "whole"}\n\xff{"version": 1, "te')
    HistoryFile(home / "h").append("next")
    assert HistoryFile(home / "h").read() == ["whole", "next"]


def test_several_windows_lose_nothing_and_nobody_else_can_read_it(home):
    texts = [f"{number} {'x' * 20_000}" for number in range(40)]
    with ThreadPoolExecutor(4) as windows:
        list(windows.map(lambda text: HistoryFile(home / "h").append(text), texts))
    assert sorted(HistoryFile(home / "h").read()) == sorted(texts)
    assert (home / "h").stat().st_mode & 0o077 == 0


def test_a_long_history_is_cut_to_its_newest(home):
    (home / "h").write_text("".join(f'{{"version": 1, "text": "{n}"}}\n' for n in range(3 * KEPT)))
    assert HistoryFile(home / "h").read() == [str(n) for n in range(2 * KEPT, 3 * KEPT)]
    assert len((home / "h").read_text().splitlines()) == KEPT


async def test_a_draft_left_for_an_older_text_is_kept(home):
    history = History(HistoryFile(home / "h"), print)
    history.add("old")
    assert history.step(1, "my draft") == "old"
    history.stop_browsing()
    await history.close()
    assert HistoryFile(home / "h").read() == ["old", "my draft"]


async def test_a_failed_save_is_reported_once(home):
    (home / "file").touch()
    errors = []
    history = History(HistoryFile(home / "file" / "h"), errors.append)
    history.add("one")
    history.add("two")
    await history.close()
    assert (len(errors), history.step(1, "")) == (1, "two")
