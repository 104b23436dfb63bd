"""Record the frames that the projection's tests fold, from the real runtime.

make frames [ARGS="SCENE ..."]
"""

import asyncio
import contextlib
import json
import os
import signal
import sys
import tempfile
import threading
import uuid
from pathlib import Path

from dsh_tui.demo.model import Reply, ScriptedModel
from dsh_tui.runtime.backend import LocalBackend
from dsh_tui.runtime.launch import Launcher
from dsh_tui.runtime.values import Answer, ApprovalRequest, QuestionRequest, SessionAddress
from tests.support.playbook import Playbook, ask, bash, call, escalated, question

TARGET = Path(__file__).parent.parent / "tests" / "frames"
SCENES = {}
BLOCKER = """
export const name = "blocker";
export function apply(ctx) {
  ctx.on("agent/pre-step", (step, next) =>
    JSON.stringify(step.messages).includes("forbidden") ? { kind: "reject" } : next(), { global: true });
}
"""


def scene(function):
    SCENES[function.__name__] = function
    return function


class Take:
    """One session being recorded."""

    def __init__(self, host, book, cwd):
        self.host, self.book, self.cwd = host, book, cwd
        self.allow = True
        self.tasks = []

    async def connect(self):
        self.api = await self.host.connect()
        self.tasks.append(asyncio.create_task(self._answer()))

    async def create(self, **request):
        created = await self.api.connection.call("session/create", request={"cwd": str(self.cwd), **request})
        await self.follow(created["sessionId"])

    async def follow(self, session):
        """Start the recording again, from a new snapshot."""
        self.session, self.stream = session, self.api.follow(SessionAddress(session))
        self.frames = [await anext(self.stream)]

    async def until(self, needle):
        while True:
            self.frames.append(await asyncio.wait_for(anext(self.stream), 60))
            if needle in json.dumps(self.frames[-1]):
                return

    async def say(self, text, *replies, steer=False):
        if replies:
            self.book.on(text, *replies)
        await self.api.prompt(self.session, str(uuid.uuid4()), text, steer=steer)

    async def turn(self, text, *replies):
        await self.say(text, *replies)
        await self.until('"turn/end"')

    async def command(self, line):
        await self.api.execute(self.session, line)
        await self.until('"command/done"')

    async def _answer(self):
        async for request in self.api.requests():
            if isinstance(request, ApprovalRequest) and self.allow is not None:
                await self.api.decide(request.id, allow=self.allow)
            elif isinstance(request, QuestionRequest):
                answers = [Answer(one.id, (one.options[0].label,)) for one in request.questions]
                await self.api.answer(request.id, answers)


@scene
async def chat(take):
    await take.turn(
        "Say hello", Reply("Hello, **world**.", thinking="A greeting is due.", piece=6, delay=0.01)
    )
    await take.turn("Once more", Reply("Hello again."))


@scene
async def minimal(take):
    await take.api.select_mode(take.session, "minimal")
    await take.turn("Hello", Reply("Hi."))


@scene
async def tools(take):
    (take.cwd / "notes.txt").write_text("one\ntwo\nthree\n")
    await take.turn(
        "Use the tools",
        Reply("Reading.", tools=[("read", {"file_path": "notes.txt"}), ("glob", {"pattern": "*.txt"})]),
        call("edit", file_path="notes.txt", old_string="two", new_string="2"),
        call("write", file_path="new.py", content="print('new')\n"),
        call("grep", pattern="t.r"),
        bash(r"printf '\033[31mred\033[0m\n'; echo oops >&2; exit 3"),
        call("read", file_path="missing.txt"),
        call("present", files=[{"path": "notes.txt"}]),
        Reply("Done."),
    )


@scene
async def repeated_ids(take):
    same = [Reply(tools=[("glob", {"pattern": pattern})], call_id="call_0") for pattern in ("*.a", "*.b")]
    await take.turn("Repeat an id", *same, Reply("Done."))


@scene
async def approvals(take):
    await take.turn("Allow this", escalated("echo allowed"), Reply("It ran."))
    take.allow = False
    await take.turn("Reject this", escalated("echo rejected"), Reply("It did not run."))
    take.allow = None
    await take.say("Leave this", escalated("echo never"))
    await take.until("approval/asked")
    await take.api.cancel(take.session)
    await take.until('"turn/end"')


@scene
async def retry(take):
    attempts = [
        Reply("Half a rep", overloaded=True),
        Reply("overloaded", status=500),
        Reply("A whole reply."),
    ]
    await take.turn("Try again", attempts)


@scene
async def failed(take):
    await take.turn("Fail", Reply("no such model", status=400))


@scene
async def token_limit(take):
    await take.turn("Run out", Reply("It was a dark and", stop="max_tokens"))


@scene
async def blocked(take):
    await take.turn("Something forbidden")


@scene
async def interrupted(take):
    await take.say("Stall", Reply("Starting to", gate=threading.Event()))
    await take.until("text-delta")
    await take.say("A queued message")
    await take.say("A steering message", steer=True)
    await take.until("A steering message")
    await take.api.cancel(take.session)
    await take.until('"turn/end"')


@scene
async def interrupted_tool(take):
    await take.say("Sleep", bash("sleep 60"))
    await take.until("job/registered")
    await take.api.cancel(take.session)
    await take.until('"turn/end"')


@scene
async def joined(take):
    gate = threading.Event()
    await take.say("Join late", Reply("First half, ", thinking="Hmm.", gate=gate, rest="second half."))
    await take.until("text-delta")
    await take.follow(take.session)
    await take.command("/permission read-only")
    gate.set()
    await take.until('"turn/end"')


@scene
async def compaction(take):
    await take.turn("Write a lot", Reply("word " * 600, piece=1000))
    await take.turn("And a little", Reply("Little."))
    await take.command("/compact")


@scene
async def todos(take):
    items = [{"content": "Read", "status": "completed"}, {"content": "Write", "status": "in_progress"}]
    await take.turn("Keep a list", call("todo_write", todos=items), Reply("Listed."))


@scene
async def goal(take):
    await take.turn("Set a goal", call("create_goal", objective="Ship it", max_goal_rounds=1), Reply("Set."))
    await take.until('"phase": "blocked"')
    await take.command("/goal clear")


@scene
async def plan(take):
    await take.command("/plan")
    await take.turn(
        "Make a plan",
        ask(question("size", "How big?", "Small", "Large")),
        call("exit_plan_mode", plan="# Plan\n\n1. Do it"),
        Reply("Doing it."),
    )


@scene
async def model(take):
    choice = {"provider": "deepseek-official", "model": "deepseek-flash", "reasoningEffort": "max"}
    await take.api.connection.call("session/selectModel", request={"sessionId": take.session, **choice})
    await take.until("model/selection")


@scene
async def context(take):
    (take.cwd / "AGENTS.md").write_text("Be brief.\n")
    (take.cwd / "sub").mkdir()
    (take.cwd / "sub" / "AGENTS.md").write_text("Be briefer.\n")
    (take.cwd / "sub" / "a.txt").write_text("a\n")
    await take.turn(
        "Look around",
        call("read", file_path="sub/a.txt"),
        call("working_directory", cd="sub"),
        Reply("Seen."),
    )


@scene
async def subagent(take):
    gate = threading.Event()
    take.book.on("Count the files", Reply("There are none.", gate=gate))
    await take.turn(
        "Delegate", call("subagent", description="Counter", prompt="Count the files"), Reply("Sent.")
    )
    gate.set()
    await take.until('"turn/end"')


@scene
async def workflow(take):
    script = "return await agent('Say hi', {label: 'Greeter'})"
    meta = {"name": "greet", "description": "Greets"}
    await take.turn("Run a workflow", call("workflow", script=script, meta=meta), Reply("It ran."))


@scene
async def nested(take):
    await take.create(agentPreset="ptc")
    code = "return await tools.glob({pattern: '*'})"
    await take.turn("Run code", call("run_code", code=code, description="List files"), Reply("It ran."))


@scene
async def forked(take):
    await take.turn("Before the fork", bash("true"), Reply("Done."))
    seq = next(frame["event"]["seq"] for frame in take.frames if '"tool/call"' in json.dumps(frame))
    fork = await take.api.connection.call("session/fork", request={"sessionId": take.session, "atSeq": seq})
    await take.follow(fork["sessionId"])


@scene
async def crashed(take):
    await take.say("Crash", bash("sleep 60"))
    await take.until("job/registered")
    os.kill(take.host.process.pid, signal.SIGKILL)
    await take.api.connection.closed()
    await take.api.connection.close()
    await take.host.process.stop()
    await take.connect()
    await take.follow(take.session)


def slim(value):
    """Empty the system prompt and the tool schemas: they are large, DSH's own, and never folded."""
    if isinstance(value, list):
        return [slim(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") in ("system/message", "session/title-llm-request"):
        return {**value, "data": {}}
    return {key: [] if key == "tools" else slim(item) for key, item in value.items()}


async def record(name):
    book = Playbook()
    with tempfile.TemporaryDirectory() as folder, ScriptedModel(book) as server:
        root = Path(folder).resolve()
        for part in ("home/.dsh", "work"):
            (root / part).mkdir(parents=True)
        (root / "home/.dsh/blocker.mjs").write_text(BLOCKER)
        (root / "home/.dsh/cordis.patch.yml").write_text("- insert: [{id: blocker, name: ./blocker.mjs}]\n")
        host = LocalBackend(
            Launcher({"PATH": os.defpath, **server.environment(root / "home")}, root / "work")
        )
        take = Take(host, book, root / "work")
        try:
            await take.connect()
            await take.create()
            await SCENES[name](take)
        finally:
            for task in take.tasks:
                task.cancel()
            await asyncio.gather(*take.tasks, return_exceptions=True)
            with contextlib.suppress(AttributeError):
                await take.api.connection.close()
            await host.close()
        text = "".join(json.dumps(slim(frame), separators=(",", ":")) + "\n" for frame in take.frames)
        (TARGET / f"{name}.jsonl").write_text(text.replace(str(root), ""))
        print(f"{name}: {len(take.frames)} frames")


if __name__ == "__main__":
    for chosen in sys.argv[1:] or SCENES:
        asyncio.run(record(chosen))
