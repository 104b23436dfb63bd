"""Files and pictures in a message."""

from PIL import Image

from dsh_tui.document.entries import UserEntry
from tests.support.frames import entries
from tests.support.ui import BACKSPACE, ENTER, TAB, ctrl, pasted, window, window_before_dsh


def picture(path, size=(8, 6)):
    Image.new("RGB", size, "red").save(path)
    return path


async def test_mentions_complete_and_pictures_reach_dsh(world):
    (world.project / "my docs").mkdir()
    shot = picture(world.project / "my docs" / "a shot.png")
    (tool := world.home / "wl-paste").write_text(
        f"#!/bin/sh\ncat '{picture(world.home / 'copied.png', (3, 2))}'\n"
    )
    tool.chmod(0o755)
    world.environment |= {"PATH": f"{world.home}:{world.environment['PATH']}", "WAYLAND_DISPLAY": "set"}
    async with window(world) as ui:
        await ui.ready()
        await ui.keys("see @mydo")
        await ui.sees("❯ my docs/")
        await ui.keys(TAB)
        await ui.sees("❯ my docs/a shot.png")
        await ui.keys(ENTER, pasted(str(shot).replace(" ", "\\ ")), ctrl("v"))
        await ui.sees("⟦▣ clipboard-")
        assert ui.draft.startswith('see @"my docs/a shot.png" ⟦▣ ~/project/my docs/a shot.png⟧ ⟦▣')
        shot.unlink()
        await ui.ask("", "8×6")
        assert [
            (one.width, one.height) for one in entries(ui.current.document, UserEntry)[0].attachments
        ] == [(8, 6), (3, 2)]
        await ui.keys("/model pro", ENTER, pasted(f"file://{world.home}/copied.png"), ENTER)
        await ui.sees("does not support image input")
        assert ui.draft == "⟦▣ ~/copied.png⟧ "


async def test_what_is_no_fit_picture_stays_text(offline):
    fine, wide = picture(offline.home / "fine.jpg"), picture(offline.home / "wide.png", (9000, 1))
    (fake := offline.home / "fake.png").write_text("words")
    (large := offline.home / "large.png").write_bytes(bytes(21 << 20))
    async with window_before_dsh(offline, size=(120, 30)) as ui:
        for path, cause in ((wide, "8,192 pixels"), (fake, "not a PNG"), (large, "over 20 MiB")):
            await ui.keys(ctrl("u"), pasted(path))
            await ui.sees(cause)
            assert ui.draft == f"{path} "
        for typed, text in (("", f"look at {fine}"), ("", "/missing.png"), ("!rm ", str(fine))):
            await ui.keys(ctrl("u"), typed, pasted(text))
            assert ui.draft == typed + text
        await ui.keys(ctrl("u"), pasted(f"'{fine}' {fine}"), BACKSPACE * 2)
        assert ui.draft == "⟦▣ ~/fine.jpg⟧ "
        await ui.keys(ctrl("v"))
        await ui.sees("No picture was found")
