from dsh_tui.control.core.clipboard import copy


async def test_without_a_tool_the_terminal_is_asked_and_nothing_is_claimed():
    written = []
    assert await copy("hi", {"PATH": ""}, written.append) is False
    assert written == ["\x1b]52;c;aGk=\x07"]


async def test_the_request_is_wrapped_for_tmux_too():
    written = []
    await copy("hi", {"PATH": "", "TMUX": "set"}, written.append)
    assert "\x1bPtmux;\x1b\x1b]52;c;aGk=\x07\x1b\\" in written[0]


def tool(home, script):
    (home / "wl-copy").write_text(f"#!/bin/sh\n{script}\n")
    (home / "wl-copy").chmod(0o755)
    return {"PATH": f"{home}:/bin:/usr/bin", "WAYLAND_DISPLAY": "set"}


async def test_the_platforms_tool_is_preferred(home):
    written = []
    assert await copy("$(hi)", tool(home, f"cat > {home}/got"), written.append) is True
    assert ((home / "got").read_text(), written) == ("$(hi)", [])


async def test_a_tool_that_fails_is_not_called_a_success(home):
    written = []
    assert await copy("hi", tool(home, "exit 1"), written.append) is False
    assert written
