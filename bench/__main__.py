"""`make bench`: each figure beside its baseline from the same run. See docs/performance.md."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from bench.checkpoints import measure_store, measure_window
from bench.cluster import measure_queue, measure_sync
from bench.content import END, REPLIES, build_session, build_sessions, script
from bench.emulator import emulator_seconds
from bench.extremes import measure_extremes
from bench.remote import copying, fleet
from bench.report import report
from bench.review import measure_review
from bench.starting import PAINTED, READY, measure_start
from bench.tabs import measure_tabs
from bench.terminal import COLUMNS, PROBES, ROWS, Program
from dsh_tui.demo.model import ScriptedModel
from tests.support.processes import children_named

COMMAND = Path(sys.executable).with_name("dsh-tui")
BASELINES = [sys.executable, Path(__file__).with_name("baselines.py")]
DOWN = "\x1b[B"
PAGE_UP, PAGE_DOWN, CTRL_HOME, CTRL_END = "\x1b[5~", "\x1b[6~", "\x1b[1;5H", "\x1b[1;5F"


class Streamed(NamedTuple):
    cpu: float
    own_cpu: float
    """Without the runtime's, like `own_memory`."""
    echo: float
    own_memory: float
    memory: float
    kilobytes: float


def _p95_ms(seconds):
    return statistics.quantiles(seconds, n=20)[-1] * 1000


class Bench:
    def __init__(self, home, model, options):
        self.home, self.model, self.options = home, model, options
        self.project = home / "project"
        self.project.mkdir(parents=True, exist_ok=True)
        self.environment = {"PATH": os.environ["PATH"], **model.environment(home)}

    def run(self, *argv, link=0, **environment):
        return Program(argv, self.environment | environment, self.project, link)

    def open(self, *flags, command=COMMAND, link=0):
        program = self.run(command, *flags, link=link)
        program.wait(READY)
        program.settle(1)
        return program

    def median(self, measure, rounds=None):
        """Of each figure that `measure` returns."""
        return [
            statistics.median(one)
            for one in zip(*(measure() for _ in range(rounds or self.options.rounds)), strict=True)
        ]

    def start(self):
        measure_start(self, COMMAND, BASELINES)

    def streamed(self, program, kind):
        before, echoes = (program.cpu(with_children=True), program.cpu()), []
        program.send(f"stream {kind}")
        time.sleep(0.1)
        first = start = program.send("\r")
        for probe in PROBES:
            time.sleep(0.1)
            if program.shows(END, start):
                break
            start, sent = max(start, len(program.output) - len(END.encode())), time.perf_counter()
            echoes.append(program.wait(probe, program.send(probe)) - sent)
            if len(echoes) % 25 == 0:
                program.send("\x15")
        program.wait(END, start, timeout=600)
        program.send("\x15")
        program.settle(0.3)
        spent = program.cpu(with_children=True) - before[0], program.cpu() - before[1]
        memory = program.megabytes(), program.megabytes(with_children=True)
        return Streamed(*spent, _p95_ms(echoes), *memory, (len(program.output) - first) / 1000)

    def pi(self):
        provider = {
            "baseUrl": self.model.url,
            "api": "anthropic-messages",
            "apiKey": "x",
            "models": [{"id": "scripted"}],
        }
        (folder := self.home / ".pi" / "agent").mkdir(parents=True, exist_ok=True)
        (folder / "models.json").write_text(json.dumps({"providers": {"bench": provider}}))
        return self.run(self.options.pi, "--provider", "bench", "--model", "scripted", PI_OFFLINE="1")

    def peer(self, kind):
        (reply := self.home / "reply.md").write_text(REPLIES[kind])
        with self.pi() if self.options.pi else self.run(*BASELINES, reply) as program:
            program.wait("scripted" if self.options.pi else PAINTED)
            time.sleep(2)
            return self.streamed(program, kind)

    def ours(self, kind, command=COMMAND):
        with self.open(command=command) as program:
            return self.streamed(program, kind)

    def by_turns(self, *measures):
        """As a machine's speed drifts."""
        figures = self.median(lambda: [figure for measure in measures for figure in measure()])
        size = len(Streamed._fields)
        return [Streamed(*figures[at : at + size]) for at in range(0, len(figures), size)]

    def stream(self):
        name = "pi" if self.options.pi else "Textual's Markdown"
        release = [lambda: self.ours("mixed", self.options.release)] if self.options.release else []
        ours, peer, *released = self.by_turns(
            lambda: self.ours("mixed"), lambda: self.peer("mixed"), *release
        )
        report("50 KB reply: bytes to the terminal", ours.kilobytes, "KB", 0.25, peer.kilobytes, name)
        report("50 KB reply: UI and runtime CPU", ours.cpu, "s", 0.35, peer.cpu, name)
        print(f"       {'of which the UI':<44}{ours.own_cpu:8.2f} s")
        report("50 KB reply: key echo p95", ours.echo, "ms", 1.25, peer.echo, name)
        report("UI memory after it", ours.own_memory, "MB", 100)
        for old in released:
            report("Memory after it, UI and runtime", ours.memory, "MB", 0.75, old.memory, "the release")
            report("… CPU", ours.cpu, "s", 1, old.cpu, "the release")
            report("… key echo p95", ours.echo, "ms", 1, old.echo, "the release")
        short, peer = self.by_turns(lambda: self.ours("short"), lambda: self.peer("short"))
        report("3 KB reply: bytes to the terminal", short.kilobytes, "KB", 0.25, peer.kilobytes, name)

    def shapes(self):
        kinds = ("code", "list", "table")
        mixed, *others = self.by_turns(*(lambda kind=kind: self.ours(kind) for kind in ("mixed", *kinds)))
        for kind, other in zip(kinds, others, strict=True):
            report(f"The reply as one {kind}: CPU", other.cpu, "s", 1.5, mixed.cpu, "the mixed reply")

    def link(self):
        def one_round():
            with self.open(link=256_000) as program:
                idle = [(time.sleep(0.1), program.echo_seconds(probe))[1] for probe in PROBES[:50]]
                program.send("\x15")
                program.settle()
                return self.streamed(program, "mixed").echo, _p95_ms(idle)

        echo, idle = self.median(one_round)
        report("At 256 kbit/s: key echo p95 in the reply", echo, "ms", 1.5, idle, "the idle echo")

    def extremes(self):
        measure_extremes(self)

    def session(self, entries):
        """As it was built, without the replies that earlier runs have streamed into it."""
        kept = self.home / f"built-{entries}"
        if not kept.exists():
            name = build_session(self.environment, self.project, entries)
            shutil.copytree(next(self.home.glob(f".dsh/sessions/*/{name}")), kept / name)
        [built] = kept.iterdir()
        shutil.copytree(built, next(self.home.glob(f".dsh/sessions/*/{built.name}")), dirs_exist_ok=True)
        for cached in self.home.glob(f".dsh/storages/**/{built.name}.json"):
            cached.unlink()
        return built.name

    def long(self):
        def costs(entries):
            with self.open("--resume", self.session(entries)) as program:
                while not program.shows("turn 0000"):
                    program.send(CTRL_HOME)
                    time.sleep(0.1)
                mark = program.send(CTRL_HOME)
                while not program.shows(f"Part {entries // 20 - 1}", mark):
                    mark = program.send(PAGE_DOWN)
                    program.settle(0.02)
                program.send(CTRL_END)
                program.settle()
                memory = program.megabytes()

                def spent(steps):
                    before = program.cpu()
                    for step in steps:
                        step()
                        time.sleep(0.06)
                    program.settle()
                    return program.cpu() - before

                sizes = [(ROWS, COLUMNS - 1 - n % 30) for n in range(59)] + [(ROWS, COLUMNS)]
                resizes = spent(lambda size=size: program.child.setwinsize(*size) for size in sizes)
                keys = [PAGE_UP, PAGE_UP, PAGE_UP, CTRL_END] * 50
                pages = spent(lambda key=key: program.send(key) for key in keys)
                return self.streamed(program, "mixed")[1], resizes, pages, memory

        # By turns, as a machine's speed drifts in the minutes that this takes.
        figures = self.median(lambda: (*costs(100), *costs(10_000)))
        (*short, _), (*long, memory) = figures[:4], figures[4:]
        for work, few, many in zip(("Streaming", "60 resizes", "150 PageUps"), short, long, strict=True):
            report(f"{work} with 10,000 entries: UI CPU", many, "s", 1.25, few, "with 100")
        report("UI memory after scrolling through 10,000", memory, "MB", 120)

    def sessions(self):
        home = self.home / "many"
        many = Bench(home, self.model, self.options)
        if not (built := home / "built").exists():
            build_sessions(many.environment, many.project, 1000)
            built.touch()
        shutil.rmtree(home / ".local/state/dsh-tui/search", ignore_errors=True)
        with many.open() as program:
            sent = time.perf_counter()
            listed = program.wait("1/1000", program.send("\x12")) - sent
            echoes = []
            for key, shown in [
                *((DOWN, f"{n}/1000") for n in range(2, 102)),
                *((probe, probe) for probe in PROBES[:50]),
            ]:
                time.sleep(0.05)
                sent = time.perf_counter()
                echoes.append(program.wait(shown, program.send(key)) - sent)
            sent = time.perf_counter()
            found = program.wait("about needle0 ", program.send("\x15needle0 only")) - sent
            program.settle(2)
        with many.open() as program:
            program.wait("1/1000", program.send("\x12"))
            sent = time.perf_counter()
            indexed = program.wait("Task 0500", program.send("dle500")) - sent
        report("1,000 sessions: searching after a restart", indexed, "s", 1)
        report("1,000 sessions: the list appears", listed, "s", 2)
        report(
            "1,000 sessions: moving and typing, p95", statistics.quantiles(echoes, n=20)[-1] * 1000, "ms", 50
        )
        print(f"       {'the first search of their content':<44}{found:8.2f} s")

    def terminal(self):
        for kind, (ours, stock) in emulator_seconds(self.options.rounds).items():
            report(f"Emulator, 1 MB of {kind} output", ours, "s", 0.25, stock, "pyte's HistoryScreen")

        def stopping(program):
            seconds = []
            for _ in range(5):
                program.send("clear; yes\r")
                time.sleep(2)
                sent = time.perf_counter()
                seconds.append(program.wait("at-prompt>", program.send("\x03")) - sent)
            return max(seconds)

        (self.home / ".bashrc").write_text("PS1='at-prompt> '")
        with self.run(COMMAND, SHELL="/bin/bash") as program:
            program.wait(READY)
            program.wait("at-prompt>", program.send("\x1d"))
            program.settle(1)
            empty = program.megabytes()
            program.wait("filled", program.send(f"seq -f '\x16\x1b[32m%0{COLUMNS}g' 10100; echo fill''ed\r"))
            program.settle(1)
            report("A tab with 10,000 full lines", program.megabytes() - empty, "MB", 30)
            report("During yes: Ctrl+C to the prompt, the worst", stopping(program), "s", 0.5)
            if shutil.which("tmux"):
                program.wait("kept on quit", program.send("\x1d/term --persist bench\r"))
                report("… in a kept terminal", stopping(program), "s", 0.5)
                # Once it is seen to be idle, it closes without a question.
                program.settle(1)
                program.send("\x1cw")
                program.settle()
            program.send("yes\r\x1cs\x1d")
            time.sleep(5)
            assert children_named(program.process, "yes")
            before, echoes = program.megabytes(), []
            for probe in PROBES:
                time.sleep(0.15)
                sent = time.perf_counter()
                echoes.append(program.wait(probe, program.send(probe)) - sent)
            report(
                "During yes: the chat's key echo p95", statistics.quantiles(echoes, n=20)[-1] * 1000, "ms", 50
            )
            report("During yes: memory's growth in 20 s", program.megabytes() - before, "MB", 2)

    def sftp(self):
        copying(self)

    def fleet(self):
        fleet(self)

    def cluster(self):
        measure_sync(self)
        measure_queue(self)

    def checkpoints(self):
        measure_store(self.home)
        measure_window(self, COMMAND, READY)

    def review(self):
        measure_review(self, COMMAND, READY)

    def tabs(self):
        measure_tabs(self)

    def soak(self):
        own = Bench(Path(tempfile.mkdtemp(dir=self.home)), self.model, self.options)
        environment = own.environment | {
            "PYTHONPATH": str(Path(__file__).parent.parent),
            "SHELL": "/bin/bash",
        }
        for module in ("bench.soak", "bench.soak_tabs"):
            command = [sys.executable, "-m", module, str(self.options.turns)]
            subprocess.run(command, env=environment, cwd=own.project, check=True)

    def idle(self):
        with self.open() as program:
            program.wait("Part 1", program.send("turn 0001\r"))
            program.settle(3)
            written, before = len(program.output), program.cpu()
            time.sleep(20)
            report("Idle: output in 20 s", len(program.output) - written, "bytes", 0)
            report("Idle: UI CPU", (program.cpu() - before) / 20 * 100, "%", 0.5)


def main():
    parts = (
        "start",
        "stream",
        "link",
        "shapes",
        "extremes",
        "long",
        "sessions",
        "terminal",
        "sftp",
        "fleet",
        "cluster",
        "checkpoints",
        "review",
        "tabs",
        "idle",
        "soak",
    )
    parser = argparse.ArgumentParser(prog="make bench ARGS=…")
    parser.add_argument("--pi", type=Path, help="pi's command; without it, Textual's Markdown is the peer")
    parser.add_argument(
        "--release", type=Path, help="the command of an earlier release, as a second baseline"
    )
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument(
        "--rounds", type=int, default=3, help="runs of a measurement, of which the median counts"
    )
    parser.add_argument(
        "--home", type=Path, help="keep the long sessions here, rather than building them again"
    )
    parser.add_argument("--turns", type=int, default=1000, help="of the soak")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel(script) as model:
        home = (options.home or Path(scratch)).resolve()
        home.mkdir(exist_ok=True)
        bench = Bench(home, model, options)
        for part in options.only:
            getattr(bench, part)()


main()
