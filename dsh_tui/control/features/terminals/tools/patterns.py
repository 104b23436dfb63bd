"""Searching with a regular expression that the model wrote, where it cannot hold anything up."""

import json
import re

from dsh_tui.programs import output_of, python
from dsh_tui.tools.toolbox import ToolError

_PLAIN = re.compile(r"[^.^$*+?{}\[\]\\|()]*")
_CPU_SECONDS = 2
_SECONDS = 30.0
_SEARCH = f"""
import json, re, signal, sys
signal.setitimer(signal.ITIMER_VIRTUAL, {_CPU_SECONDS})
pattern, text = json.load(sys.stdin)
try:
    found = re.search(pattern, text, re.MULTILINE)
    print(json.dumps(found and found.end()))
except (re.error, RecursionError, OverflowError) as error:
    print(json.dumps(str(error)))
"""


async def find(pattern: str, text: str) -> int | None:
    """Where the first match ends. Neither compiling nor matching can be stopped in a thread."""
    if _PLAIN.fullmatch(pattern):
        return at + len(pattern) if (at := text.find(pattern)) >= 0 else None
    answer = await output_of(python("-S", "-c", _SEARCH), _SECONDS, json.dumps([pattern, text]).encode())
    if answer is None:
        raise ToolError("The pattern takes too long to match. Use a simpler one.")
    if isinstance(end := json.loads(answer), str):
        raise ToolError(f"The pattern is not a valid regular expression: {end}")
    return None if end is None else int(end)
