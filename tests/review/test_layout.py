"""Which lines of a file are shown."""

import random

from dsh_tui.control.features.review.file import Gap, Line, ReviewedFile
from dsh_tui.review.file_diff import FileDiff
from dsh_tui.review.requests import Entry, FileText, Status


def test_each_line_is_shown_or_hidden_exactly_once():
    chance = random.Random(1)
    for _ in range(300):
        pieces = chance.choices([" ", " " * 6, "- ", "+ ", "-+ ", "---+++ ", "--+ "], k=12)
        file = ReviewedFile(Entry("a", Status.MODIFIED))
        file.diff = FileDiff("".join(f"{sign}x\n" for sign in "".join(pieces)))
        file.text = FileText()
        file.is_split = chance.random() < 0.5
        file.lay_out(3)
        shown = [at for item in file.items if isinstance(item, Line) for at in item.indexes]
        hidden = [at for item in file.items if isinstance(item, Gap) for at in range(*item)]
        assert sorted(shown + hidden) == list(range(len(file.diff)))
        assert all(file.diff.signs[at] == " " for at in hidden)
