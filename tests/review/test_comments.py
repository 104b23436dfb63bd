"""Comments follow their lines, and reach the agent whole."""

import difflib
import json

import pytest
from msgspec.structs import replace

from dsh_tui.config.files import Explained
from dsh_tui.review import comments
from dsh_tui.review.comments import Locator
from dsh_tui.review.file_diff import FileDiff
from dsh_tui.review.for_models import commit_message, findings_in
from dsh_tui.review.notebook import change_notes, read_notes

CODE = "def a():|    x = compute()|    return x||def b():|    y = 2|    return x"


def diff_of(old, new):
    lines = difflib.ndiff(old.split("|"), new.split("|"))
    return FileDiff("".join(f"{line[0]}{line[2:]}\n" for line in lines if line[0] != "?"))


def comment_at(diff, *indexes):
    return comments.on_lines(comments.on_file("a.py", "Why?"), diff, indexes)


@pytest.mark.parametrize(
    ("line", "now", "number", "is_gone"),
    [
        (1, f"import os|{CODE}", 3, False),
        (1, CODE.replace("    x = c", "        x = c"), 2, False),
        (1, "other|    x = compute()|things", 2, False),
        (6, f"def c():|    return x|{CODE}", 9, False),
        (1, CODE.replace("compute()", "cached()"), 2, True),
        (6, "def a():|    x = compute()|    return x", None, True),
        (1, "nothing", None, True),
    ],
)
def test_a_comment_follows_its_line_or_is_marked(line, now, number, is_gone):
    diff = diff_of(now, now)
    spot = Locator(diff).find(comment_at(diff_of(CODE, CODE), line))
    assert spot.is_gone == is_gone
    if number:
        assert [diff.new_numbers[index] for index in spot.indexes] == [number]


def test_a_comment_stands_beside_its_line_once_that_is_removed():
    diff = diff_of(CODE, CODE.replace("compute()", "cached()"))
    spot = Locator(diff).find(comment_at(diff_of(CODE, CODE), 1))
    assert (spot.is_gone, [diff.signs[index] for index in spot.indexes]) == (True, ["-"])


def test_the_message_has_the_path_numbers_side_and_lines():
    diff = diff_of("a|```|c", "a|\x1b[2Jb|c")
    listed = [comment_at(diff, 1), comment_at(diff, 0, 1, 2), comments.on_file("b.py", "Split it.")]
    drafted = [replace(one, drafted_as=comments.heading_of(one, is_gone=False)) for one in listed]
    assert comments.message_of(drafted).split("\n\n")[1:] == [
        "1. a.py:2 (old side: removed)\n````diff\n-```\n````\nWhy?",
        "2. a.py:1-2 (new side)\n````diff\n a\n-```\n+‹U+001B›[2Jb\n````\nWhy?",
        "3. b.py (the whole file)\nSplit it.",
    ]


@pytest.mark.parametrize(
    ("source", "heading"),
    [
        ("class A:|    def a(self):|        if x:|            here", "def a(self):"),
        ("class A:|    def a(self):|        pass|    here", "class A:"),
        ("def long(|    a,|) -> int:|    here", "def long("),
        ("static int f(void) {|  if (x) {|    here", "static int f(void) {"),
        ("Title|- one|- here", "Title"),
    ],
)
def test_a_hunk_is_headed_by_the_definition_that_it_is_in(source, heading):
    diff = diff_of(source, source)
    assert diff.heading_of(len(diff) - 1) == heading


def test_findings_are_read_from_the_end_of_a_reply():
    found = {"findings": [{"path": "a", "line": "3", "text": "Use ```x```.", "extra": 1}]}
    [finding] = findings_in(f'I will give {{"findings" soon.\n```json\n{json.dumps(found)}\n```\nDone.')
    assert (finding.line, finding.text) == (3, "Use ```x```.")
    assert (findings_in('{"findings": []}'), findings_in('{"findings": [1]}'), findings_in("Fine.")) == (
        [],
        None,
        None,
    )
    assert commit_message("```text\nFix it\n\nBecause.\n```") == "Fix it\n\nBecause."


def test_two_windows_add_to_one_file_and_a_damaged_or_newer_one_is_never_overwritten(home):
    path = home / "reviews" / "notes.json"
    for text in ("one", "two\udce9"):
        change_notes(path, lambda notes, text=text: notes.comments.append(comments.on_file("a", text)))
    assert [one.text for one in read_notes(path).comments] == ["one", "two\udce9"]
    for text, message in (('{"version": 2}', "version"), ('{"comments": [{"text": "words', "damaged")):
        path.write_text(text)
        with pytest.raises(Explained, match=message):
            change_notes(path, lambda _: None)
        assert [one.read_text() for one in path.parent.iterdir() if one.suffix != ".lock"] == [text]
