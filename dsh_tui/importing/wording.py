"""A plan as text, for the card and for the command line."""

import itertools
from collections.abc import Sequence

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.other_agents import NAMES
from dsh_tui.config.paths import home_relative
from dsh_tui.importing.plan import Fate, Step
from dsh_tui.sanitize import first_names, one_line

_MARKS = {Fate.TAKE: "+", Fate.TAKEN: "✓", Fate.LEAVE: "-", Fate.FAILED: "✗"}


def described(steps: Sequence[Step], words: Catalog) -> str:
    """What differs only in its name shares a line."""
    lines = []
    for tool, own in itertools.groupby(steps, lambda step: step.tool):
        groups: dict[tuple[Fate, str, str], list[str]] = {}
        for step in sorted(own, key=lambda step: list(Fate).index(step.fate)):
            groups.setdefault((step.fate, step.kind, _detail(step, words)), []).append(step.name)
        lines.append(NAMES[tool])
        for (fate, kind, detail), names in groups.items():
            listed = (
                ", ".join(map(one_line, names)) if fate in (Fate.TAKE, Fate.TAKEN) else first_names(names)
            )
            lines.append(f"  {_MARKS.get(fate, '=')} {words(f'import_kind.{kind}')}: {listed}")
            lines += [f"      {one_line(line)}" for line in detail.splitlines()]
    return "\n".join(lines)


def _detail(step: Step, words: Catalog) -> str:
    remark = words.explain(step.remark) if step.remark else ""
    if step.fate is Fate.HAVE:
        return words("import.have")
    if step.target is None or step.fate is Fate.FAILED:
        return remark
    place = step.target.parent if step.kind in ("command", "skill") else step.target
    return f"→ {one_line(home_relative(place))}\n{remark}"
