"""Real vim judges ours, on random texts and keys."""

import json
import random
import subprocess

import pytest

from dsh_tui.vim.editor import ESCAPE, Mode, Vim
from dsh_tui.vim.edits import Buffer

WORDS = (
    "one",
    "Two",
    "a",
    "x_y",
    "f(a, b)",
    "(one two)",
    '"a b"',
    "it's",
    "[x]",
    "{ y }",
    "a.b",
    "--",
    "été",
)
MOTIONS = (*"hljkwWbBeE0^$G{}+-;,", "gg", "ge", "fa", "to", "Fa", "To", "%")
OBJECTS = ("iw", "aw", "iW", "aW", 'i"', 'a"', "i(", "ab", "i[", "a{", "ip", "ap")
TYPED = f"§¶{ESCAPE}"
SCRIPT = """
set nocompatible encoding=utf-8 shiftwidth=2 expandtab nojoinspaces whichwrap= belloff=all noesckeys
let found = []
for case in json_decode(readfile('cases')[0])
  new
  call setline(1, split(case[0], "\\n", 1))
  let states = []
  for keys in case[1]
    call feedkeys(keys, 'ntx')
    call add(states, [join(getline(1, '$'), "\\n"), line('.') - 1, charcol('.') - 1])
  endfor
  call add(found, states)
  bwipe!
endfor
call writefile([json_encode(found)], 'found')
qa!
"""


def command(chance):
    """`gU` gets no motion, as on an empty one vim changes the whole line."""
    count = chance.choice(("", "", "", "2", "3"))
    motion = chance.choice(MOTIONS)
    counted = motion if motion in "0%" else count + motion
    operator = chance.choice(("d", "d", "c", "y", ">"))
    inserted = TYPED if operator == "c" else ""
    return chance.choice(
        (
            counted,
            counted,
            operator + counted + inserted,
            operator.replace(">", "gU") + chance.choice(OBJECTS) + inserted,
            count + operator + operator[-1] + inserted,
            count + chance.choice((*"xXDJ~pP.", "r§", "<<")),
            count + chance.choice("iaIAoOsSC") + TYPED,
            chance.choice("vV")
            + counted
            + chance.choice(("d", "y", "U", ">", "J", "r§", "o" + ESCAPE, "c" + TYPED)),
            "v" + chance.choice(OBJECTS[:4]) + "d",
        )
    )


def case(seed):
    chance = random.Random(seed)
    lines = [
        chance.choice(("", "", "  ")) + " ".join(chance.choices(WORDS, k=chance.randrange(2, 7)))
        if chance.random() < 0.85
        else ""
        for _ in range(9)
    ]
    # Vim keeps its register, its last change and its last search from one case to the next.
    return "\n".join(["a start", *lines, "the end"]), ["faxylP5G", *(command(chance) for _ in range(6))]


def ours(text, commands):
    vim = Vim()
    buffer = vim.press(ESCAPE, Buffer(text, 0))
    for keys in commands:
        for key in keys:
            text, at = buffer
            is_typed = vim.mode is Mode.INSERT and key != ESCAPE
            buffer = Buffer(text[:at] + key + text[at:], at + 1) if is_typed else vim.press(key, buffer)
        text, at = buffer
        yield [text, text.count("\n", 0, at), at - text.rfind("\n", 0, at) - 1]


def vims(folder, cases):
    (folder / "cases").write_text(json.dumps(cases))
    (folder / "script").write_text(SCRIPT)
    subprocess.run(
        ["vim", "-u", "NONE", "-i", "NONE", "-n", "--not-a-term", "-S", "script"],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
    )
    return json.loads((folder / "found").read_text())


@pytest.mark.needs("vim")
def test_text_and_cursor_are_vims_after_each_command(home):
    cases = [case(seed) for seed in range(1000)]
    differing = []
    for (text, commands), states in zip(cases, vims(home, cases), strict=True):
        for at, (mine, theirs) in enumerate(zip(ours(text, commands), states, strict=True)):
            if mine != theirs:
                differing.append((commands[: at + 1], states[at - 1], mine, theirs))
                break
    assert differing == []


@pytest.mark.needs("vim")
def test_undo_and_redo_take_whole_changes(home):
    cases = [
        (
            "one two\nthree",
            ["dw", f"o§{ESCAPE}", "k", f"3a¶{ESCAPE}", "u", "2u", "\x12", "x", "\x12", "u", "u"],
        )
    ]
    assert [text for text, *_ in ours(*cases[0])] == [text for text, *_ in vims(home, cases)[0]]
