"""What the demo's model does, whatever it is asked: forty calls that mend a test and the fault behind it."""

import json
from dataclasses import replace
from typing import TypeAlias

from dsh_tui.demo.model import Json, ModelRequest, Reply
from dsh_tui.demo.project import CACHE_TESTS

Call: TypeAlias = tuple[str, Json]

_TODOS = (
    "Find why the test fails",
    "Make retry use its clock",
    "Move the cache onto the clock",
    "Run the whole suite",
)
_HELPERS_TASK = "List every place in fetchkit that reads the real time instead of a Clock."


def _read(*paths: str) -> list[Call]:
    return [("read", {"file_path": path}) for path in paths]


def _grep(pattern: str) -> Call:
    return "grep", {"pattern": pattern}


def _edit(path: str, old: str, new: str) -> Call:
    return "edit", {"file_path": path, "old_string": old, "new_string": new}


def _run(description: str, command: str, **more: str) -> Call:
    return "bash", {"description": description, "command": command, **more}


def _test(description: str, module: str = "") -> Call:
    return _run(description, f"python3 -B -m unittest {module}".strip())


def _todos(done: int) -> Call:
    states = ["completed"] * done + ["in_progress"] + ["pending"] * len(_TODOS)
    todos = [{"content": text, "status": state} for text, state in zip(_TODOS, states, strict=False)]
    return "todo_write", {"todos": todos}


_STEPS = (
    Reply(
        "I'll look at the code and run the test first.",
        thinking=(
            "A test that fails on CI usually depends on time or on order. The name says retry, so time "
            "is the likelier one: a retry sleeps, and a slow machine sleeps longer than a fast one. I should "
            "see the failure myself before I guess, and read how the project handles time at all."
        ),
        tools=[
            _todos(0),
            ("glob", {"pattern": "**/*.py"}),
            *_read("fetchkit/retry.py", "tests/test_retry.py"),
        ],
    ),
    Reply(
        tools=[
            *_read("fetchkit/clock.py", "fetchkit/backoff.py", "README.md"),
            _grep("sleep"),
            _grep("FakeClock"),
            _grep("def delay"),
        ]
    ),
    Reply(tools=[_test("Run the retry tests", "tests.test_retry")]),
    Reply(
        "`retry` is handed a clock, but sleeps on the real one. It also sleeps after the last attempt.",
        tools=[
            _todos(1),
            _edit(
                "fetchkit/retry.py",
                "            time.sleep(delay(attempt))",
                "            if attempt < limit:\n                clock.sleep(delay(attempt))",
            ),
            _edit("fetchkit/retry.py", "import time\n\n", ""),
            _test("Run the retry tests again", "tests.test_retry"),
        ],
    ),
    Reply(
        "That passes. The same mistake may be elsewhere.",
        tools=[
            ("subagent", {"description": "check the other callers", "prompt": _HELPERS_TASK}),
            _grep(r"time\.monotonic"),
            *_read("fetchkit/cache.py", "fetchkit/limit.py"),
        ],
    ),
    Reply(
        thinking="The cache reads time.monotonic twice. Its only caller is the client, which has a clock.",
        tools=[
            _grep(r"Cache\("),
            *_read("fetchkit/net/http.py", "tests/test_http.py"),
            ("glob", {"pattern": "tests/*"}),
        ],
    ),
    Reply(
        "The cache reads the real time too, so its expiry cannot be tested.",
        tools=[
            _todos(2),
            _edit(
                "fetchkit/cache.py",
                "import time\n\n\nclass Cache:\n    def __init__(self, seconds: float = 60) -> None:\n",
                "from fetchkit.clock import Clock\n\n\nclass Cache:\n"
                "    def __init__(self, clock: Clock, seconds: float = 60) -> None:\n"
                "        self._clock = clock\n",
            ),
            _edit("fetchkit/cache.py", "(time.monotonic(), value)", "(self._clock.now(), value)"),
            _edit("fetchkit/cache.py", "time.monotonic() - stored", "self._clock.now() - stored"),
            _edit("fetchkit/net/http.py", "Cache()", "Cache(clock)"),
        ],
    ),
    Reply(tools=[("write", {"file_path": "tests/test_cache.py", "content": CACHE_TESTS})]),
    Reply(
        tools=[
            _todos(3),
            _grep("import time"),
            _grep("Clock"),
            _grep(r"time\.(sleep|monotonic)"),
            *_read("fetchkit/cache.py", "fetchkit/retry.py", "CHANGELOG.md"),
        ]
    ),
    Reply(
        tools=[
            _edit(
                "CHANGELOG.md", "## Unreleased\n", "## Unreleased\n\n- Retries and the cache use one clock.\n"
            ),
            _test("Run the whole suite"),
        ]
    ),
    Reply(
        tools=[
            _run(
                "Install the fixed package",
                "mkdir -p ~/lib && cp -r fetchkit ~/lib/",
                sandbox_permissions="danger-full-access",
                justification="It copies the package to ~/lib, outside the project.",
            ),
            _todos(4),
        ]
    ),
)
_HELPERS_STEPS = (
    Reply(tools=[_grep(r"time\."), *_read("fetchkit/limit.py")]),
    Reply(tools=_read("fetchkit/cache.py", "fetchkit/net/http.py")),
    Reply("Only `cache.py` reads the real time, in `put` and in `get`. The rate limit uses its clock."),
)

_SUMMARY = """\
The test gave `retry` a fake clock, and `retry` slept on the **real** one. It now uses the clock that it is \
given, and so does the cache, which had the same fault.

| Part | Before | After |
|---|---|---|
| `retry` | slept for real | waits on its clock |
| `Cache` | read the real time | takes a clock, and has three tests |

All six tests pass. \
"""
_INSTALLED = "The fixed package is in `~/lib`."
_NOT_INSTALLED = "I left `~/lib` alone."

_AFTERWARDS = """\
That was my whole script: I am not a real model. Things to try here:

- **Tab** walks the entries above, and **Enter** opens one.
- **/** lists the commands, and `/new` plays the script again.
- **Ctrl+D** twice quits.

To work with a real model, run `dsh-tui` in a project of yours.
"""


class Story:
    def __init__(self, pace: float) -> None:
        self._pace = pace

    def __call__(self, request: ModelRequest) -> Reply:
        if request.is_side_call:
            return Reply("Fix the retry test on CI")
        messages = request.body["messages"]
        step = sum(message["role"] == "assistant" for message in messages)
        if _HELPERS_TASK in json.dumps(messages[0]):
            reply = _HELPERS_STEPS[min(step, len(_HELPERS_STEPS) - 1)]
        elif step < len(_STEPS):
            reply = _STEPS[step]
        elif step == len(_STEPS):
            refused = '"is_error": true' in json.dumps(messages[-2:])
            reply = Reply(_SUMMARY + (_NOT_INSTALLED if refused else _INSTALLED))
        else:
            reply = Reply(_AFTERWARDS)
        return replace(reply, piece=4, argument_piece=8, delay=0.015 * self._pace)
