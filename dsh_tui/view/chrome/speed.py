"""How fast the model is writing right now."""

from collections import deque

from dsh_tui.document.document import ViewDocument
from dsh_tui.document.entries import AssistantEntry

CHARACTERS_PER_TOKEN = 4
"""An estimate: the true count comes only with the finished reply."""
_SAMPLE_SECONDS = 0.5
_SAMPLES = 6


def streamed_characters(document: ViewDocument) -> int:
    return sum(
        len(entry.text) + len(entry.thinking) + sum(len(call.arguments) for call in entry.calls)
        for entry in document.in_progress()
        if isinstance(entry, AssistantEntry)
    )


def streamed_tokens(document: ViewDocument) -> int:
    return streamed_characters(document) // CHARACTERS_PER_TOKEN


class Speedometer:
    def __init__(self) -> None:
        self.rates: deque[float] = deque(maxlen=_SAMPLES)
        """Tokens a second, oldest first. Empty while nothing streams."""
        self._since = 0.0
        self._tokens = 0

    def sample(self, tokens: int, now: float) -> None:
        if tokens < self._tokens or not self._tokens:
            self.rates.clear()
            self._since = now
            self._tokens = tokens
        elif now - self._since >= _SAMPLE_SECONDS:
            self.rates.append((tokens - self._tokens) / (now - self._since))
            self._since = now
            self._tokens = tokens
