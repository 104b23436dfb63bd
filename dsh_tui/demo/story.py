"""What the demo's model does, whatever it is asked: it finds a bug, fixes it and asks for approval."""

import json
from dataclasses import replace

from dsh_tui.demo.model import ModelRequest, Reply

FILES = {
    "backoff.py": '''\
"""How long to wait between attempts."""


def delay(attempt: int, base: float = 0.5, cap: float = 8.0) -> float:
    """Seconds to wait before the given attempt, counted from one."""
    seconds = base * 2 ** (attempt - 1)
    return max(seconds, cap)
''',
    "test_backoff.py": """\
import unittest

from backoff import delay


class DelayTest(unittest.TestCase):
    def test_doubles(self):
        self.assertEqual([delay(n) for n in (1, 2, 3)], [0.5, 1.0, 2.0])

    def test_is_capped(self):
        self.assertEqual(delay(10), 8.0)
""",
}

_TEST = {"command": "python3 -B -m unittest -q", "description": "Run the tests"}
_STEPS = (
    Reply(
        "I'll run the tests and read the code.",
        thinking="The tests will show what is wrong, and the module is small enough to read whole.",
        tools=[("bash", _TEST), ("read", {"file_path": "backoff.py"})],
    ),
    Reply(
        "The cap is applied with `max`, so it acts as a floor.",
        tools=[
            (
                "edit",
                {
                    "file_path": "backoff.py",
                    "old_string": "max(seconds, cap)",
                    "new_string": "min(seconds, cap)",
                },
            ),
            ("bash", _TEST),
        ],
    ),
    Reply(
        tools=[
            (
                "bash",
                {
                    "command": "mkdir -p ~/lib && cp backoff.py ~/lib/",
                    "description": "Install the fixed module",
                    "sandbox_permissions": "danger-full-access",
                    "justification": "It copies the module to ~/lib, outside the project.",
                },
            )
        ]
    ),
)
_SUMMARY = """\
`delay` took the **larger** of the wait and the cap. It now takes the smaller:

```python
seconds = base * 2 ** (attempt - 1)
return min(seconds, cap)
```

| Attempt | Before | After |
|---|--:|--:|
| 1 | 8.0 s | 0.5 s |
| 10 | 256.0 s | 8.0 s |

"""
_INSTALLED = "The fixed module is in `~/lib`."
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
            return Reply("Fix the backoff cap")
        messages = request.body["messages"]
        step = sum(message["role"] == "assistant" for message in messages)
        if step < len(_STEPS):
            reply = _STEPS[step]
        elif step == len(_STEPS):
            refused = '"is_error": true' in json.dumps(messages[-2:])
            reply = Reply(_SUMMARY + (_NOT_INSTALLED if refused else _INSTALLED))
        else:
            reply = Reply(_AFTERWARDS)
        return replace(reply, piece=4, delay=0.015 * self._pace)
