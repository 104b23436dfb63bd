"""The demo's sample project: a small HTTP client whose retries ignore the clock that they are given."""

FILES = {
    "README.md": "# fetchkit\n\nA small HTTP client with retries, a cache and a rate limit.\n",
    "CHANGELOG.md": "# Changes\n\n## Unreleased\n\n## 0.3.0\n\n- Add a rate limit.\n",
    "fetchkit/__init__.py": "",
    "fetchkit/clock.py": """\
import time


class Clock:
    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class FakeClock(Clock):
    def __init__(self) -> None:
        self.time = 0.0

    def now(self) -> float:
        return self.time

    def sleep(self, seconds: float) -> None:
        self.time += seconds
""",
    "fetchkit/backoff.py": """\
def delay(attempt: int, base: float = 0.05, cap: float = 8.0) -> float:
    seconds = base * 2 ** (attempt - 1)
    return min(seconds, cap)
""",
    "fetchkit/retry.py": """\
import time

from fetchkit.backoff import delay
from fetchkit.clock import Clock


class GaveUp(Exception):
    pass


def retry(call, clock: Clock, limit: int = 3):
    for attempt in range(1, limit + 1):
        try:
            return call()
        except ConnectionError:
            time.sleep(delay(attempt))
    raise GaveUp(f"after {limit} attempts")
""",
    "fetchkit/cache.py": """\
import time


class Cache:
    def __init__(self, seconds: float = 60) -> None:
        self._seconds = seconds
        self._items = {}

    def put(self, key, value) -> None:
        self._items[key] = (time.monotonic(), value)

    def get(self, key):
        stored, value = self._items.get(key, (0, None))
        return value if time.monotonic() - stored < self._seconds else None
""",
    "fetchkit/limit.py": """\
from fetchkit.clock import Clock


class RateLimit:
    def __init__(self, clock: Clock, gap: float = 0.1) -> None:
        self._clock = clock
        self._gap = gap
        self._next = 0.0

    def wait(self) -> None:
        self._clock.sleep(max(0.0, self._next - self._clock.now()))
        self._next = self._clock.now() + self._gap
""",
    "fetchkit/net/__init__.py": "",
    "fetchkit/net/http.py": """\
from fetchkit.cache import Cache
from fetchkit.clock import Clock
from fetchkit.limit import RateLimit
from fetchkit.retry import retry


class Client:
    def __init__(self, send, clock: Clock) -> None:
        self._send = send
        self._clock = clock
        self._cache = Cache()
        self._limit = RateLimit(clock)

    def get(self, url: str):
        if (body := self._cache.get(url)) is None:
            self._limit.wait()
            body = retry(lambda: self._send(url), self._clock)
            self._cache.put(url, body)
        return body
""",
    "tests/__init__.py": "",
    "tests/test_retry.py": """\
import unittest

from fetchkit.clock import FakeClock
from fetchkit.retry import GaveUp, retry


def refuse():
    raise ConnectionError


class RetryTest(unittest.TestCase):
    def test_returns_the_result(self):
        self.assertEqual(retry(lambda: 7, FakeClock()), 7)

    def test_waits_between_attempts(self):
        clock = FakeClock()
        self.assertRaises(GaveUp, retry, refuse, clock)
        self.assertAlmostEqual(clock.now(), 0.15)
""",
    "tests/test_http.py": """\
import unittest

from fetchkit.clock import FakeClock
from fetchkit.net.http import Client


class ClientTest(unittest.TestCase):
    def test_asks_once(self):
        asked = []
        client = Client(lambda url: asked.append(url) or "body", FakeClock())
        self.assertEqual([client.get("/a"), client.get("/a")], ["body", "body"])
        self.assertEqual(asked, ["/a"])
""",
}

CACHE_TESTS = """\
import unittest

from fetchkit.cache import Cache
from fetchkit.clock import FakeClock


class CacheTest(unittest.TestCase):
    def setUp(self):
        self.clock = FakeClock()
        self.cache = Cache(self.clock, seconds=60)
        self.cache.put("key", "value")

    def test_keeps_a_value(self):
        self.clock.sleep(59)
        self.assertEqual(self.cache.get("key"), "value")

    def test_forgets_it_in_time(self):
        self.clock.sleep(60)
        self.assertIsNone(self.cache.get("key"))

    def test_knows_no_other_key(self):
        self.assertIsNone(self.cache.get("other"))
"""
