"""Entry ids. An entry keeps its id whether it was folded live, replayed or loaded by pages."""

LOCAL = "local:"


def user(seq: int) -> str:
    return f"u{seq}"


def assistant(turn: int, step: int) -> str:
    return f"{turn}:{step}"


def tool(turn: int, step: int, call_id: str) -> str:
    # Some providers number their calls from zero in every reply.
    return f"tool:{turn}:{step}:{call_id}"


def approval(key: str) -> str:
    return f"approval:{key}"


def retry(key: str) -> str:
    return f"retry:{key}"


def compaction(key: str) -> str:
    return f"compaction:{key}"


def context(seq: int) -> str:
    return f"c{seq}"


def notice(seq: int) -> str:
    return f"n{seq}"


def local(key: str) -> str:
    """For an entry that exists only in this window."""
    return f"{LOCAL}{key}"
