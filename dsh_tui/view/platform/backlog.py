"""How far the terminal is behind. Over SSH a write never waits, so only the terminal itself can tell."""

import threading
import time

QUESTION = "\x1b[5n"
ANSWER = "\x1b[0n"
_ASKED_AFTER = 2048
"""Characters."""
_MOST_OPEN = 3
_PATIENCE_SECONDS = 2.0
_SLOW_SECONDS = 0.025
_REMEMBERED = 10
"""Answers. A small frame is quick on any link."""


class Backlog:
    """A question follows every few frames, and the terminal answers once it has shown them."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._unasked = 0
        self._open = 0
        self._heard: float | None = None
        self._asked = 0.0
        self._slow_answers = 0

    @property
    def is_slow(self) -> bool:
        """A frame takes so long that a key's echo would be felt waiting behind it."""
        return self._slow_answers > 0

    @property
    def is_behind(self) -> bool:
        """Never for a terminal that does not answer, or has stopped."""
        if self._heard is None or self._open < _MOST_OPEN:
            return False
        return time.monotonic() - max(self._heard, self._asked) < _PATIENCE_SECONDS

    def question_after(self, frame: str) -> str:
        self._unasked += len(frame)
        with self._changed:
            if self._unasked < _ASKED_AFTER or self._open >= _MOST_OPEN:
                return ""
            self._unasked = 0
            self._open += 1
            self._asked = time.monotonic()
            return QUESTION

    def hear_answer(self) -> None:
        """From the input thread."""
        with self._changed:
            self._open = max(0, self._open - 1)
            self._heard = time.monotonic()
            self._slow_answers = (
                _REMEMBERED if self._heard - self._asked > _SLOW_SECONDS else self._slow_answers - 1
            )
            self._changed.notify_all()

    def wait_for_answers(self) -> None:
        """Or the next program would get them as keys."""
        with self._changed:
            if self._heard is not None or time.monotonic() - self._asked < _PATIENCE_SECONDS / 4:
                self._changed.wait_for(lambda: not self._open, _PATIENCE_SECONDS / 4)
            self._open = 0
