"""What the scripted model says in the benchmark."""

import asyncio
import contextlib
import itertools
import uuid

from dsh_tui.demo.model import Reply
from dsh_tui.runtime.backend import LocalBackend
from dsh_tui.runtime.launch import Launcher
from dsh_tui.runtime.values import SessionAddress

SIZE = 50_000
END = "ǂ"
"""One character, which no frame can split."""
ENTRIES_PER_TURN = 20


_FUNCTION = '''\
def step_{n}(items, limit={n}):
    """Keep what is under the limit."""
    return [x for x in items if x < limit]

'''
_SECTION = """\
## Part {n}

The **retry loop** in `client_{n}.py` waits between attempts, and each wait is *twice* as long \
as the one before, until it reaches the cap that the caller passed in. \
See [the guide](https://example.com/{n}).

- First, read the `config` for part {n}
- Then check that the **cap** holds
  - even after ten attempts

```python
{function}```

| Attempt | Wait | Note |
|---|--:|---|
| 1 | {n} ms | first |
| 2 | {twice} ms | doubled |

"""


def _function(n):
    return _FUNCTION.format(n=n)


def section(n):
    return _SECTION.format(n=n, twice=2 * n, function=_function(n))


def _filled(start, piece, end="", size=SIZE):
    text, numbers = start, itertools.count()
    while len(text) < size:
        text += piece(next(numbers))
    return f"{text}{end}\n{END}\n"


REPLIES = {
    "mixed": _filled("", section),
    "short": _filled("", section, size=3000),
    "code": _filled("```python\n", _function, "```\n"),
    "list": _filled("", lambda n: f"- Item {n} has some **bold** words and a little `code` in it\n"),
    "table": _filled(
        "| Row | Name | Note |\n|---|---|---|\n",
        lambda n: f"| {n} | `name_{n}` | a few **plain** words of text |\n",
    ),
}


def script(request):
    """`stream KIND` gets a long reply in 20-byte pieces at 200 a second; `turn N` a turn of 20 entries."""
    if request.is_side_call:
        return Reply("Benchmark")
    for text, step in request.newest_first():
        verb, _, word = text.partition(" ")
        if verb == "stream":
            return Reply(REPLIES[word.strip()], piece=20, delay=1 / 50 if "short" in word else 1 / 200)
        if verb == "write":
            content = "".join(f"line {n} has the word\n" for n in range(50_000))
            return (
                Reply(f"Written {END}")
                if step
                else Reply(tools=[("write", {"file_path": word, "content": content})])
            )
        if verb == "soak":
            tools = [("glob", {"pattern": "*.py"}), ("bash", {"command": "seq 20", "description": "Count"})]
            return Reply("**Done**, with `20` lines.", delay=0.01) if step else Reply("Looking.", tools=tools)
        if verb == "ask":
            command = {"command": f"echo {word} >> ran", "description": "Note it"}
            asking = {"sandbox_permissions": "danger-full-access", "justification": "The soak asks."}
            return Reply("Noted.", delay=0.01) if step else Reply(tools=[("bash", command | asking)])
        if verb == "turn" and step == 0:
            reads = [
                ("read", {"file_path": "sample.py", "offset": n + 1, "limit": 8})
                for n in range(ENTRIES_PER_TURN - 3)
            ]
            return Reply("Reading the code first.", tools=reads, piece=1000)
        if verb == "turn":
            return Reply(section(int(word)), piece=1000)
    return Reply("A summary.")


@contextlib.asynccontextmanager
async def _runtime(environment, project):
    host = LocalBackend(Launcher(environment, project))
    try:
        api = await host.connect()
        yield api, host.bridge
        await api.connection.close()
    finally:
        await host.close()


async def _converse(api, project, prompts):
    session = await api.create_session(str(project))
    async with contextlib.aclosing(api.follow(SessionAddress(session))) as frames:
        await anext(frames)
        for prompt in prompts:
            await api.prompt(session, str(uuid.uuid4()), prompt, steer=False)
            while (await anext(frames)).get("event", {}).get("type") != "turn/end":
                pass
    return session


def build_session(environment, project, entries):
    """Have the real runtime log a session of this many entries. Returns its id."""

    async def build():
        (project / "sample.py").write_text("".join(map(_function, range(10))))
        async with _runtime(environment, project) as (api, _):
            return await _converse(api, project, (f"turn {n:04}" for n in range(entries // ENTRIES_PER_TURN)))

    return asyncio.run(build())


def build_sessions(environment, project, count):
    """Sessions of one turn, each with a title and a word of its own."""

    async def build():
        async with _runtime(environment, project) as (api, bridge):
            for n in range(count):
                session = await _converse(api, project, [f"about needle{n} only"])
                await api.rename(session, f"Task {n:04}")
                await bridge.release(session)

    asyncio.run(build())
