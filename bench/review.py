"""The review of a very large change."""

import shutil
import statistics
import time

from bench.checkpoints import git, timed
from bench.report import report
from bench.terminal import Program

FILES = 2000
INSTALLED = 100_000


def changed_repository(home):
    """200,000 changed lines, and one more file with 100,000."""
    root = home / "changed"
    if root.exists():
        return root
    for word in ("old", "new"):
        for number in range(FILES):
            (path := root / f"part{number // 50:02}" / f"file{number:04}.py").parent.mkdir(
                parents=True, exist_ok=True
            )
            lines = (f"value_{number}_{at} = {word if at % 40 < 10 else 'same'}({at})\n" for at in range(200))
            path.write_text("".join(lines))
        if word == "old":
            for arguments in (["init", "-q"], ["add", "--all"], ["commit", "-qm", "Start"]):
                git(root, *arguments)
    (root / "huge.txt").write_text("".join(f"line {at}\n" for at in range(100_000)))
    return root


def measure_review(bench, command, ready):
    root = changed_repository(bench.home)

    def opened(program):
        program.send("/diff")
        program.settle(0.3)
        sent = time.perf_counter()
        return program.wait("huge.txt", program.send("\r")) - sent

    def one_round():
        with Program([command], bench.environment, root) as program:
            program.wait(ready)
            program.settle(3)
            before = program.megabytes()
            listed = opened(program)
            program.settle(0.5)
            answers = []
            for key in "]jjjnnp" * 40:
                time.sleep(0.05)
                sent = time.perf_counter()
                answers.append(program.wait("\x1b[", program.send(key)) - sent)
            return listed, statistics.quantiles(answers, n=20)[-1] * 1000, program.megabytes() - before

    def with_packages():
        for number in range(INSTALLED):
            (folder := root / "node_modules" / f"package{number // 100}").mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.js").touch()
        with Program([command], bench.environment, root) as program:
            program.wait(ready)
            program.settle(3)
            before = program.megabytes()
            listed = opened(program)
            program.wait("100,000 files")
            found = listed, program.megabytes() - before
        shutil.rmtree(root / "node_modules")
        return found

    listed, answer, memory = bench.median(one_round)
    numstat = statistics.median(timed(lambda: git(root, "diff", "--numstat")) for _ in range(5)) / 1000
    report(
        "2,000 changed files: the list appears", listed, "s", 1, 1.5 * numstat + 0.2, "1.5 × numstat + 0.2 s"
    )
    report("Its keys answer, p95", answer, "ms", 50)
    report("Memory's growth, 40 files on", memory, "MB", 30)
    listed, memory = with_packages()
    report("With 100,000 files in node_modules", listed, "s", 2)
    report("Memory's growth then", memory, "MB", 30)
