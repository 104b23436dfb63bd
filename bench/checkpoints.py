"""Checkpoints in a repository of 50,000 files."""

import os
import shutil
import statistics
import subprocess
import time
import uuid

from bench.report import report
from bench.terminal import PROBES, Program
from dsh_tui.checkpoints.recorder import Recorder
from dsh_tui.checkpoints.records import Kind, Step

FILES = 50_000
TURNS = 200


def git(root, *arguments):
    author = ("-c", "gc.auto=0", "-c", "user.name=bench", "-c", "user.email=bench@localhost")
    subprocess.run(["git", *author, *arguments], cwd=root, check=True, stdout=subprocess.DEVNULL)


def file_of(root, number):
    return root / f"part{number % 50}" / f"module{number % 2000}" / f"file{number}.py"


def large_repository(home):
    root = home / "large"
    if not root.exists():
        for number in range(FILES):
            (path := file_of(root, number)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"value_{line} = {hash((number, line))}\n" for line in range(40)))
        for arguments in (["init", "-q"], ["add", "--all"], ["commit", "-qm", "Start"]):
            git(root, *arguments)
        time.sleep(2)
    return root


def timed(work):
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def cpu():
    return sum(os.times()[:4])


def measure_store(home):
    root = large_repository(home)
    recorder = Recorder(home / f"state-{uuid.uuid4()}", str(root), os.environ)

    def kilobytes():
        return sum(path.stat().st_size for path in recorder.store.folder.rglob("*") if path.is_file()) / 1024

    before = cpu()
    seconds = timed(recorder.prepare) / 1000
    assert recorder.gap is None
    cost = f"{cpu() - before:.2f} s of CPU, {kilobytes() / 1024:.0f} MB"
    print(f"       {'The first checkpoint':<44}{seconds:8.2f} s     {cost}")
    size, written = kilobytes(), 0
    begins, ends, edits, statuses = [], [], [], []
    for turn in range(TURNS):
        recorder.prepare("bench", f"m{turn}", turn)
        step = Step(f"c{turn}", "bench", f"m{turn}", turn, Kind.COMMAND)
        begins.append(timed(lambda step=step: recorder.begin(step)))
        for path in (file_of(root, turn * 3 + at) for at in range(3)):
            written += path.write_text(f"{path.read_text()}# {uuid.uuid4()}\n")
        ends.append(timed(lambda step=step: recorder.end(step.id)))
        step = Step(f"e{turn}", "bench", f"m{turn}", turn, Kind.FILE, str(path))
        spent = timed(lambda step=step: recorder.begin(step))
        written += path.write_text(f"{path.read_text()}# {uuid.uuid4()}\n")
        edits.append(spent + timed(lambda step=step: recorder.end(step.id)))
        if turn % 10 == 0:
            git(root, "commit", "-qam", "More")
            file_of(root, 0).write_text(str(turn))
            statuses.append(timed(lambda: git(root, "--no-optional-locks", "status")))
    status = statistics.median(statuses)
    report("Checkpoint before a command", statistics.median(begins), "ms", 1.5, status, "git status")
    report("Checkpoint after it, 3 files changed", statistics.median(ends), "ms", 1.5, status, "git status")
    report("Both checkpoints of an edit", statistics.median(edits), "ms", 1.5, status, "git status")
    report(
        f"The store's growth in {TURNS} turns",
        kilobytes() - size,
        "KB",
        3,
        written / 1024,
        "the changed files",
    )


def measure_window(bench, command, ready):
    """While the first checkpoint is being taken, beside a window with checkpoints off."""
    root = large_repository(bench.home)

    def one_round(is_on):
        home = bench.home / f"first-{uuid.uuid4()}"
        (config := home / "dsh-tui").mkdir(parents=True)
        (config / "config.toml").write_text(f"checkpoints = {str(is_on).lower()}")
        environment = bench.environment | {"XDG_STATE_HOME": str(home), "XDG_CONFIG_HOME": str(home)}
        with Program([command], environment, root) as program:
            program.wait(ready)
            time.sleep(1)
            sent = time.perf_counter()
            first_token = program.wait("Part 1", program.send("turn 0001\r")) - sent
            echoes = []
            for probe in PROBES[:40]:
                time.sleep(0.05)
                sent = time.perf_counter()
                echoes.append(program.wait(probe, program.send(probe)) - sent)
        shutil.rmtree(home)
        return first_token * 1000, statistics.quantiles(echoes, n=20)[-1] * 1000

    token, echo, usual_token, _ = bench.median(lambda: (*one_round(True), *one_round(False)))
    report("During the first: a reply's first words", token, "ms", 1.25, usual_token, "checkpoints off")
    report("During the first: key echo p95", echo, "ms", 30)
