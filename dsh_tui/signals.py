"""Telling whoever has subscribed that something has happened."""

from collections.abc import Callable
from typing import Generic, ParamSpec

P = ParamSpec("P")


class Signal(Generic[P]):
    """Listeners are called at once, in the order in which they subscribed."""

    def __init__(self) -> None:
        self._listeners: list[Callable[P, object]] = []

    @property
    def has_listeners(self) -> bool:
        return bool(self._listeners)

    def subscribe(self, listener: Callable[P, object]) -> Callable[[], None]:
        """Returns what ends the subscription."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def emit(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for listener in tuple(self._listeners):
            # An earlier listener may have ended this one's subscription.
            if listener in self._listeners:
                listener(*args, **kwargs)
