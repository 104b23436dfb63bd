"""One figure, as a line."""


def report(work, ours, unit, target, baseline=None, of=""):
    """`target` is a factor of the baseline, or without one a limit."""
    limit = target * baseline if baseline is not None else target
    beside = (
        f"{ours / baseline:.2f}× {of} ({baseline:.2f} {unit}); target {target}×"
        if baseline
        else f"limit {target} {unit}"
    )
    print(f"{'met   ' if ours <= limit else 'MISSED'} {work:<44}{ours:8.2f} {unit:<5} {beside}", flush=True)
