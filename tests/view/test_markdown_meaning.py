"""A reply never changes its meaning. markdown-it judges what a text says."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from dsh_tui.view.kit.markdown.body import Markdown
from tests.support.drawing import lines_of, render_context, rows_of, style_of
from tests.support.effort import rounds

JUDGE = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
WIDE = 2000


def shown(source):
    return "\n".join(lines_of(Markdown.of(source, render_context()), 80))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"\(2\frac{1}{2}\)", r"\(2\frac{1}{2}\)"),
        (r"\(2\frac{3x}{4}\), \(a/\frac{1}{2}\), \(\sin\frac{x}{2}\)", "2(3x/4), a/(1/2), sin(x/2)"),
        (r"\( 2n \), $$2n$$ and \[ 2n \]", "2n, 2n and 2n"),
        (r"\(\frac{1}{2}\left(x\right)\) \(\frac{a}{b}[x+1]\)", "(1/2)(x) (a/b)[x+1]"),
        (r"\(\frac{1}{2}\,x\), \(f''(x)\), \([0, 1]\)", "(1/2) x, f′′(x), [0, 1]"),
        (r"s/\(foo\)/x/", r"s/\(foo\)/x/"),
        (
            r"\(x^{q}y\) \(\bar{x+y}\) \({a+b}^2\) \(\frac{n}{2}!\)",
            r"x^(q)y \(\bar{x+y}\) \({a+b}^2\) (n/2)!",
        ),
        *(
            (source, source)
            for source in (
                "$$\nf(x) = \\begin{cases}\n1 & x > 0 \\\\\n0 & x \\le 0\n\\end{cases}\n$$",
                r"\({\frac{a}{b}}^2\) \(\boxed{a+b}^2\) \(2{\frac{1}{2}}\) \(e^\frac{1}{2}\)",
                r"\(\sqrt 2\) \(x_\text{max}\) \(\sin{x+1}\) \(\left. f \right|\)",
                r"\([0-9]\) \(.*\) \(ab\|cd\) sed 's/\(a\)/\1/'",
                r"\(\begin{pmatrix}1&2\\3&4\end{pmatrix}\)",
            )
        ),
        ("\\[\\begin{aligned} a &= 1 \\\\ b &= 2 \\end{aligned}\\]", "a = 1\nb = 2"),
    ],
)
def test_a_formula_keeps_its_value_or_its_source(source, expected):
    assert shown(source) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a | b\n-|-\n`x|y` | z", "a   │ b\n────┼──\nx|y │ z"),
        ("| `a|b` | c |\n|-|-|\n| ` | ` |", "a|b │ c\n────┼──\n`   │ `"),
        ("| a |\n|-|\n| x<br/>y<BR />`<br>` |", "a\n────\nx\ny\n<br>"),
        ("1. a\n2. b\n2. c\n4. d", "1. a\n2. b\n2. c\n4. d"),
        ("1. a\n1. b\n2. c", "1. a\n1. b\n2. c"),
        ("1. a\n1. b\n\n1. c\n\ntext\n\n1. d", "1. a\n2. b\n\n3. c\n\ntext\n\n1. d"),
        ("a | b\n-|-\n$P(A|B)$ | z", "a      │ b\n───────┼──\nP(A|B) │ z"),
        ("[x][y] \\[x]\n\n[x]: http://a.b", "[x][y] [x]\n\n[x]: http://a.b"),
        ("a[i]\n\n[i]: index", "a[i]\n\n[i]: index"),
        ("2*3*4 and a*b + c*d", "2*3*4 and a*b + c*d"),
        ("one\\\ntwo", "one\ntwo"),
        ("- item\n\n      x = *a* + 1", "• item\n\n   text\n   x = *a* + 1"),
        (
            "See [docs][1], [two].\n\n[1]: http://a.b\n[Two]: <http://c.d> 'T'",
            "See docs (http://a.b), two (http://c.d).",
        ),
        ("`a[1]` list[int]\n\n[1]: http://a.b\n[^2]: note", "a[1] list[int]\n\n[1]: http://a.b\n[^2]: note"),
        (r"1\. a\_b \*c\* C:\\Users", r"1. a_b *c* C:\Users"),
    ],
)
def test_blocks_read_as_the_model_meant(source, expected):
    assert shown(source) == expected


@pytest.mark.parametrize(
    "text",
    [
        r"in C:\Users\me\.ssh now",
        r"C:\Program Files\.config",
        r"C:\Users\John Doe\_foo",
        r"src\__init__.py and build\*.obj",
        r"\\server\share\_x and %APPDATA%\.npm",
        r"C:\src\*.py or C:\lib\*.pyi",
        r"match \d+\.\d+ here",
        "C:\\temp\\\nnext",
    ],
)
def test_the_backslashes_of_a_path_or_a_pattern_stay(text):
    assert shown(text) == text


def test_a_reference_link_is_clickable():
    assert style_of(Markdown.of("[a][x]\n\n[x]: https://b.c", render_context()), "a").link == "https://b.c"


def visible(tokens):
    for token in tokens:
        if token.children:
            yield from visible(token.children)
        elif token.type in ("text", "text_special", "code_inline", "code_block", "fence"):
            yield token.content


def lost_in(source, body):
    """What markdown-it shows and we do not. Cells are drawn side by side, so the order is not compared."""
    ours = list("".join(lines_of(body, WIDE)))
    lost = []
    for char in "".join("".join(visible(JUDGE.parse(source))).split()):
        if char in ours:
            ours.remove(char)
        elif char not in MARKUP:
            lost.append(char)
    return lost


# Where the two read a line differently, one shows these and the other draws them, as a bullet or a rule.
MARKUP = "-*_`~#>|=:+[]()<\\"
BLOCKS = [
    "\n", "\n", "\n", "\n\n", "    ", "  ", "\t", "# ", " #", "- ", "* ", "2. ", "7) ", "> ", "---", "===",
    "```", "```py", "~~~", "| ", " |", "|-|-|\n", "|-|\n", "[r]: /u", "[r]", "[", "]", "](/v)", "![", '"',
    "**", "*", "_", "`", "\\", "&amp;", "<b>", " ",
]  # fmt: skip


@st.composite
def texts(draw):
    """Each word is a character of its own, so that another cannot stand in for one that is lost."""
    parts = draw(
        st.lists(st.one_of(st.none(), st.sampled_from(BLOCKS), st.sampled_from(BLOCKS)), max_size=30)
    )
    return "".join(part or chr(0x4E00 + place) for place, part in enumerate(parts))


@settings(derandomize=True, deadline=None, max_examples=rounds(3000))
@given(texts(), st.integers())
def test_no_visible_character_is_lost_whole_or_streamed(source, seed):
    whole = Markdown.of(source, render_context())
    assert lost_in(source, whole) == []
    chance, streamed, end, settled = random.Random(seed), Markdown(render_context()), 0, []
    while end < len(source):
        end += chance.randint(1, 8)
        streamed.update(source[:end], final=False)
        rows_of(streamed, WIDE)
        settled += [streamed.rows(block, WIDE) for block in range(len(settled), streamed.settled)]
    streamed.update(source, final=True)
    assert rows_of(streamed, WIDE) == rows_of(whole, WIDE)
    assert settled == [whole.rows(block, WIDE) for block in range(len(settled))]
