"""From the command to a window that takes keys, and to one that can send."""

import time

from deepseek_harness_runtime import bundled_runtime_path

from bench.report import report
from bench.terminal import PROBES
from dsh_tui.background import warm

PAINTED, WHOLE, READY = "for a change", "all keys", "DeepSeek-V"


def _seconds(program, *texts):
    """To the composer and to the echo of a key in it, and then to each of the texts."""
    with program:
        program.wait(PAINTED)
        typed = program.wait(PROBES[0], program.send(PROBES[0]))
        return [moment - program.started for moment in (typed, *map(program.wait, texts))]


def _until(program, text):
    with program:
        return program.wait(text) - program.started


def measure_start(bench, command, baseline):
    stock = [bundled_runtime_path(), "--profile", "web", "--no-open", "--port", "0"]
    release = bench.options.release

    def one_round():
        return (
            *_seconds(bench.run(command), WHOLE, READY),
            *_seconds(bench.run(*baseline)),
            _until(bench.run(*stock), "dsh web: "),
            *(_seconds(bench.run(release), READY) if release else (0, 0)),
        )

    one_round()
    painted, whole, ready, bare, runtime, old_whole, old_ready = bench.median(
        one_round, 3 * bench.options.rounds
    )
    report("First paint, with a composer that takes keys", painted, "s", 1.25, bare, "a bare Textual app")
    report("The whole window", whole, "s", 2, bare, "a bare Textual app")
    report("Ready to send", ready, "s", 1.1, runtime, "the runtime alone")
    if release:
        report("… the whole window", whole, "s", 1, old_whole, "the release")
        report("… ready to send", ready, "s", 1, old_ready, "the release")
    _measure_warm(bench, command)


def _measure_warm(bench, command):
    (folder := bench.home / "warm" / "dsh-tui").mkdir(parents=True, exist_ok=True)
    (folder / "config.toml").write_text("keep_warm = 5")

    def one_round():
        with bench.run(command, XDG_CONFIG_HOME=str(folder.parent)) as program:
            ready = program.wait(READY) - program.started
            program.send("/quit\r")
            program.child.wait()
        # Until the next runtime has started.
        time.sleep(6)
        return ready, _until(bench.pi(), "scripted") if bench.options.pi else 0

    one_round()
    ready, peer = bench.median(one_round)
    warm.stop(bench.environment)
    report("Ready to send, with a warm runtime", ready, "s", 1, peer or None, "pi")
