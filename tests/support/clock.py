"""Time that moves only when a test moves it."""

from dataclasses import dataclass


@dataclass(eq=False)
class _Timer:
    clock: "HandClock"
    due: float
    callback: object

    def cancel(self):
        self.clock.timers.remove(self)


class HandClock:
    def __init__(self):
        self.time, self.timers = 0.0, []

    def now(self):
        return self.time

    def later(self, seconds, callback):
        self.timers.append(_Timer(self, self.time + seconds, callback))
        return self.timers[-1]

    def advance(self, seconds):
        end = self.time + seconds
        while due := [timer for timer in self.timers if timer.due <= end]:
            timer = min(due, key=lambda timer: timer.due)
            timer.cancel()
            self.time = timer.due
            timer.callback()
        self.time = end
