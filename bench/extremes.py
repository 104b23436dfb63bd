"""How long a key waits beside a huge card, in a huge draft and in a huge project."""

import subprocess
import time

from bench.content import END
from bench.report import report
from bench.terminal import PROBES

FILES = 100_000


def _worst(program, keys, pause=0.1):
    seconds = []
    for key in keys:
        time.sleep(pause)
        seconds.append(program.echo_seconds(key))
    return max(seconds) * 1000


def _write_a_huge_file(bench, program):
    (bench.project / "huge.txt").unlink(missing_ok=True)
    program.wait(END, program.send("write huge.txt\r"))


def _searching(bench):
    with bench.open() as program:
        _write_a_huge_file(bench, program)
        program.settle(2)
        program.send("\x06")
        program.settle()
        seconds = []
        for key in ["w", "o", "r", "d", "\x1b[A", "\x1b[B", "\x1b[B"]:
            sent = time.perf_counter()
            mark = program.send(key)
            seconds.append(program.wait("\x1b", mark) - sent)
            program.settle(0.3)
        program.wait("1/5000")
        return [max(seconds) * 1000]


def _printing(bench):
    with bench.open("--regular", "--detail", "full") as program:
        (bench.project / "huge.txt").unlink(missing_ok=True)
        program.send("write huge.txt\r")
        while b"line 100 " not in program.output:
            time.sleep(0.01)
        return [_worst(program, PROBES[:40])]


def _long_draft(bench):
    with bench.open() as program:
        for _ in range(32):
            program.send(f"\x1b[200~{'some words of a draft ' * 430}\x1b[201~")
            program.settle(0.1)
        at_the_end = _worst(program, PROBES[:10])
        program.send("\x1b[A" * 5)
        program.settle()
        worst = max(at_the_end, _worst(program, PROBES[10:20]))
        program.send("\x03")
        return [worst]


def _mentioning(bench):
    if not (project := bench.home / "many-files").exists():
        for number in range(FILES):
            (folder := project / f"pkg{number // 5000}" / f"part{number // 50}").mkdir(
                parents=True, exist_ok=True
            )
            (folder / f"name{number}.{PROBES[number % 10]}").touch()
        subprocess.run("git init -q && git add -A", shell=True, cwd=project, check=True)
    started = time.perf_counter()
    subprocess.run(["git", "ls-files"], cwd=project, capture_output=True, check=True)
    listing = time.perf_counter() - started
    with bench.open("--workspace", project) as program:
        seconds = []
        for number in range(FILES - 1, FILES - 6, -1):
            sent = time.perf_counter()
            seconds.append(
                program.wait(PROBES[number % 10], program.send(f"\x1b[200~@name{number}\x1b[201~")) - sent
            )
            program.send("\x15")
            program.settle(1)
    return seconds[0] * 1000, listing * 1000, max(seconds[1:]) * 1000


def measure_extremes(bench):
    for work, measure in (
        ("Ctrl+F in a 50,000-line write: the worst key", _searching),
        ("--regular printing it: the worst key", _printing),
        ("A one-line draft of 300 KB: the worst key", _long_draft),
    ):
        report(work, *bench.median(lambda measure=measure: measure(bench)), "ms", 100)
    first, listing, later = bench.median(lambda: _mentioning(bench))
    report("@name among 100,000 files, at first", first, "ms", 2, listing, "git ls-files")
    report("… and after that", later, "ms", 100)
