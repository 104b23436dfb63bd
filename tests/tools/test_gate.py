import pytest

from dsh_tui.tools.gate import MODES, Caller, Kind, Standing, decide

READ_ONLY, WORKSPACE, FULL = (Standing(mode, False) for mode in MODES)
PLANNING = Standing(FULL.mode, True)


@pytest.mark.parametrize(
    ("chain", "can_ask", "reading", "acting", "when_granted"),
    [
        ([READ_ONLY], True, "allow", "deny", "deny"),
        ([WORKSPACE], True, "allow", "ask", "allow"),
        ([WORKSPACE], False, "allow", "deny", "allow"),
        ([FULL], False, "allow", "allow", "allow"),
        ([PLANNING], True, "allow", "deny", "deny"),
        ([FULL, FULL, PLANNING], False, "allow", "deny", "deny"),
        ([FULL, READ_ONLY], False, "allow", "deny", "deny"),
        ([FULL, WORKSPACE], False, "allow", "deny", "allow"),
        ([FULL, None], False, "deny", "deny", "deny"),
        ([Standing("custom", False)], True, "deny", "deny", "deny"),
        ([], True, "deny", "deny", "deny"),
    ],
)
def test_the_strictest_of_a_session_and_its_ancestors_decides(chain, can_ask, reading, acting, when_granted):
    caller = Caller("s", "/", chain, can_ask)
    assert [decide(kind, caller)[0] for kind in (Kind.READ, Kind.WRITE, Kind.EXEC, None)] == [
        reading,
        acting,
        acting,
        "deny",
    ]
    assert decide(Kind.EXEC, caller, granted=True)[0] == when_granted
