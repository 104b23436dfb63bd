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

from deepseek_harness_runtime import bundled_runtime_path

from bench.checkpoints import measure_store, measure_window
from bench.content import END, REPLIES, build_session, build_sessions, script
from bench.emulator import emulator_seconds
from bench.remote import copying, fleet
from bench.report import report
from bench.review import measure_review
from bench.tabs import measure_tabs
from bench.terminal import COLUMNS, PROBES, ROWS, Program
from dsh_tui.demo.model import ScriptedModel

COMMAND = Path(sys.executable).with_name("dsh-tui")
BASELINES = [sys.executable, Path(__file__).with_name("baselines.py")]
PAINTED, READY = "for a change", "DeepSeek-V"
DOWN = "\x1b[B"
PAGE_UP, PAGE_DOWN, CTRL_HOME, CTRL_END = "\x1b[5~", "\x1b[6~", "\x1b[1;5H", "\x1b[1;5F"


class Bench:
    def __init__(self, home, model, options):
        self.home, self.model, self.options = home, model, options
        self.project = home / "project"
        self.project.mkdir(parents=True, exist_ok=True)
        self.environment = {"PATH": os.environ["PATH"], **model.environment(home)}

    def run(self, *argv, **environment):
        return Program(argv, self.environment | environment, self.project)

    def open(self, *flags):
        program = self.run(COMMAND, *flags)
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
        def seconds(argv, *texts):
            with self.run(*argv) as program:
                return [program.wait(text) - program.started for text in texts]

        def one_round():
            stock = [bundled_runtime_path(), "--profile", "web", "--no-open", "--port", "0"]
            return (
                *seconds([COMMAND], PAINTED, READY),
                *seconds(BASELINES, PAINTED),
                *seconds(stock, "dsh web: "),
            )

        one_round()
        painted, ready, bare, runtime = self.median(one_round, 15)
        report("First paint", painted, "s", 2, bare, "a bare Textual app")
        report("Ready to send", ready, "s", 1.3, runtime, "the runtime alone")

    def streamed(self, program, kind):
        """CPU with and without children, the 95th percentile of key echo in ms, and memory."""
        before, echoes = (program.cpu(with_children=True), program.cpu()), []
        program.send(f"stream {kind}")
        time.sleep(0.1)
        start = program.send("\r")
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
        return *spent, statistics.quantiles(echoes, n=20)[-1] * 1000, program.megabytes()

    def peer(self):
        if self.options.pi is None:
            (reply := self.home / "reply.md").write_text(REPLIES["mixed"])
            program = self.run(*BASELINES, reply)
            program.wait(PAINTED)
        else:
            provider = {
                "baseUrl": self.model.url,
                "api": "anthropic-messages",
                "apiKey": "x",
                "models": [{"id": "scripted"}],
            }
            (folder := self.home / ".pi" / "agent").mkdir(parents=True, exist_ok=True)
            (folder / "models.json").write_text(json.dumps({"providers": {"bench": provider}}))
            program = self.run(self.options.pi, "--provider", "bench", "--model", "scripted", PI_OFFLINE="1")
            program.wait("scripted")
        with program:
            time.sleep(2)
            return self.streamed(program, "mixed")

    def stream(self):
        def ours(kind):
            with self.open() as program:
                return self.streamed(program, kind)

        name = "pi" if self.options.pi else "Textual's Markdown"
        cpu, own, echo, memory, peer_cpu, _, peer_echo, _ = self.median(
            lambda: (*ours("mixed"), *self.peer())
        )
        report("50 KB reply: UI and runtime CPU", cpu, "s", 0.6, peer_cpu, name)
        print(f"       {'of which the UI':<44}{own:8.2f} s")
        report("50 KB reply: key echo p95", echo, "ms", 1.25, peer_echo, name)
        report("UI memory after it", memory, "MB", 100)
        for kind in ("code", "list", "table"):
            spent, *_ = self.median(lambda kind=kind: ours(kind))
            report(f"The reply as one {kind}: CPU", spent, "s", 1.5, cpu, "the mixed reply")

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
            found = program.wait("about ", program.send("\x15needle500")) - sent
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
                program.send("\x1cw")
                program.settle()
            program.send("yes\r\x1cs\x1d")
            time.sleep(5)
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
        "long",
        "sessions",
        "terminal",
        "sftp",
        "fleet",
        "checkpoints",
        "review",
        "tabs",
        "idle",
        "soak",
    )
    parser = argparse.ArgumentParser(prog="make bench ARGS=…")
    parser.add_argument("--pi", type=Path, help="pi's command; without it, Textual's Markdown is the peer")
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
