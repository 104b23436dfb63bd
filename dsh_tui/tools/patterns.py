"""Searching with a regular expression that the model wrote."""

import asyncio
import math
import re

from dsh_tui.tools.toolbox import ToolError

_SECONDS = 2.0
_MOST_REPEATS = 100_000
_COUNT = re.compile(r"\{\s*(\d{1,9})")


async def find(pattern: str, text: str) -> int | None:
    """Where the first match ends. Unlike `re`, `regex` can be stopped, and lets other threads run."""

    def search() -> int | None:
        import regex

        # Compiling cannot be stopped, and writes a counted repeat out.
        if math.prod(max(1, int(count)) for count in _COUNT.findall(pattern)) > _MOST_REPEATS:
            raise ToolError("The pattern has too many counted repeats. Use a simpler one.")
        try:
            found = regex.compile(pattern, regex.MULTILINE).search(text, concurrent=True, timeout=_SECONDS)
        except (regex.error, RecursionError, OverflowError, ValueError) as error:
            raise ToolError(f"The pattern is not a valid regular expression: {error}") from error
        except (TimeoutError, MemoryError):
            raise ToolError("The pattern takes too long to match. Use a simpler one.") from None
        return found.end() if found else None

    return await asyncio.to_thread(search)
