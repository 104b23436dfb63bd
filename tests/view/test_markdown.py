import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from dsh_tui.view.kit.markdown import blocks
from dsh_tui.view.kit.markdown.body import Markdown
from dsh_tui.view.kit.text import highlight
from dsh_tui.view.kit.text.spans import width_of
from tests.support.drawing import PALETTE, lines_of, render_context, rows_of, style_of
from tests.support.effort import rounds


def markdown(text):
    return Markdown.of(text, render_context())


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("# Title #\n\ntext\nmore", ["Title", "", "text", "more"]),
        ("Title\n===", ["Title"]),
        ("- a\n  - b\n- c", ["• a", "  ◦ b", "• c"]),
        ("  - a\n  - b", ["• a", "• b"]),
        ("1. a\n  - b\n1. c\n7. d", ["1. a", "   • b", "1. c", "7. d"]),
        ("- a\nlazy\n\n  second\n\nafter", ["• a", "  lazy", "", "  second", "", "after"]),
        ("- [ ] open\n- [x] done", ["• ☐ open", "• ☑ done"]),
        ("It was in\n1984. Then more", ["It was in", "1984. Then more"]),
        ("> quote\n>\n> - item", ["▎ quote", "▎", "▎ • item"]),
        (
            "```python\nx = 1\n\n# - not a list\n```\nafter",
            [" python", " x = 1", "", " # - not a list", "after"],
        ),
        ("````md\n```\n````", [" md", " ```"]),
        ("1. Run:\n   ```sh\n   ls\n   ```\n2. Done", ["1. Run:", "    sh", "    ls", "2. Done"]),
        ("text\n\n    indented\n\n    code", ["text", "", " text", " indented", "", " code"]),
        ("| a | b |\n|---|--:|\n| one | 22 |", ["a   │  b", "────┼───", "one │ 22"]),
        ("a | b\n-|-\nx|y | z", ["a │ b", "──┼──────", "x │ y | z"]),
        ("a\r\nb\r\n", ["a", "b"]),
        ("Use <div> or Vec<T>\n\n<script>x</script>", ["Use <div> or Vec<T>", "", "<script>x</script>"]),
        ("[/x] [a=1,b=2] list[int] [b", ["[/x] [a=1,b=2] list[int] [b"]),
        ("see __init__.py and snake_case_name", ["see __init__.py and snake_case_name"]),
        ("[1]: https://example.com", ["[1]: https://example.com"]),
        ("a\x1b[2Jb&#x202e;c\x1b]52;c;eA==\x07", ["abc"]),
    ],
)
def test_markdown_is_drawn(source, shown):
    assert lines_of(markdown(source)) == shown


@pytest.mark.parametrize("source", ["**粗体：**后面", "前面**“粗体”**后面", "a **粗体** b"])
def test_bold_works_beside_cjk_punctuation(source):
    body = markdown(source)
    assert lines_of(body) == [source.replace("*", "")]
    assert style_of(body, "粗体").bold


def test_code_is_highlighted_by_its_language():
    assert style_of(markdown("```python\nreturn 1\n```"), "return") == PALETTE.syntax["Keyword"]


@pytest.mark.parametrize("url", ["https://example.com/a", "http://example.com", "mailto:a@example.com"])
def test_a_web_link_is_clickable_and_shows_where_it_leads(url):
    body = markdown(f"[label]({url})")
    assert style_of(body, "label").link == url
    assert lines_of(body) == [f"label ({url})"]


@pytest.mark.parametrize("url", ["javascript:alert(1)", "file:///etc/passwd", "data:text/html,x", "notes.md"])
def test_no_other_link_is_clickable(url):
    body = markdown(f"[label]({url}) <{url}>")
    assert not any(style.link for row in rows_of(body) for _, style in row.body)
    assert url in lines_of(body, 200)[0]


def test_a_bare_address_is_a_link_without_the_punctuation_after_it():
    assert (
        style_of(markdown("(see https://example.com/a_(b))."), "example").link == "https://example.com/a_(b)"
    )


def test_a_wide_table_wraps_its_cells_and_a_hopeless_one_becomes_a_list():
    source = "| key | meaning |\n|---|---|\n| a | one two three four |"
    assert lines_of(markdown(source), 18)[2:] == ["a   │ one two", "    │ three four"]
    assert lines_of(markdown(source), 10)[-4:] == ["key: a", "meaning:", "one two", "three four"]


@pytest.mark.parametrize("width", [5, 10, 11, 24])
def test_wide_characters_and_tabs_never_overflow_or_vanish(width):
    text = "a你好世界，你好👩‍💻❤️世界👍" * 3
    for source in (text, f"```\n\t{text}\n```", f"- {text}"):
        rows = [row for row in rows_of(markdown(source), width) if row.copied]
        assert all(width_of(row.gutter) + cell_len(row.text) <= width for row in rows)
        assert text in "".join(row.text for row in rows)


PARTS = [
    "plain words ", "**bold** ", "`code` ", "[a](https://b.c) ", "你好", "\n", "\n", "\n\n", "\r\n", "\t",
    "    ", "# ", "- ", "  - ", "1. ", "> ", "---", "===", "```python\n", "```\n", "~~~", '"""', "x = 1",
    "| a | b |\n", "|---|--:|\n", "| longer cell | 2 |\n", "\x1b[31m", "\x1b]0;t\x07",
]  # fmt: skip


@settings(derandomize=True, deadline=None, max_examples=rounds(600))
@given(st.lists(st.sampled_from(PARTS), max_size=40).map("".join), st.integers())
def test_streamed_markdown_ends_up_as_if_it_had_come_whole(source, seed):
    chance, streamed, end = random.Random(seed), Markdown(render_context()), 0
    while end < len(source):
        end += chance.randint(1, 12)
        streamed.update(source[:end], final=False)
        rows_of(streamed, 30)
    streamed.update(source, final=True)
    assert rows_of(streamed, 30) == rows_of(markdown(source), 30)


@pytest.mark.parametrize(
    ("start", "line"),
    [
        ("", "Some **prose**.\n\n"),
        ("```python\n", "x = f('y')\n"),
        ("", "- item\n"),
        ("| a |\n|---|\n", "| cell |\n"),
    ],
    ids=["prose", "code", "list", "table"],
)
def test_the_work_for_a_new_line_does_not_grow_with_the_reply(start, line, monkeypatch):
    handled = []
    lex, feed = highlight._lex, blocks.Scanner.feed
    monkeypatch.setattr(highlight, "_lex", lambda lines, *rest: handled.extend(lines) or lex(lines, *rest))
    monkeypatch.setattr(blocks.Scanner, "feed", lambda self, text: handled.append(text) or feed(self, text))
    body = Markdown(render_context())
    for count in range(1, 1001):
        body.update(start + line * count, final=False)
        for block in range(max(0, len(body) - 20), len(body)):
            body.rows(block, 60)
    assert len(handled) < 1000 * 10


def test_a_megabyte_on_one_line_is_drawn_a_piece_at_a_time():
    body = markdown("word " * 200_000)
    assert len(body) > 200
    assert len(body.rows(len(body) - 1, 80)) < 60


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (r"so $E = mc^2$ and \(\alpha_i \le x_{n+1}\)", "so E = mc² and αᵢ ≤ xₙ₊₁"),
        (r"$\frac{a+b}{2}$ in $O(n \log n)$", "(a+b)/2 in O(n log n)"),
        (r"$\|x\|^2$, $\frac{1}{2}x$, \(1+1\)", "‖x‖², (1/2)x, 1+1"),
        (r"$\sqrt[3]{x}$ $\overline{A}$ $\text{my_var}$", r"$\sqrt[3]{x}$ $\overline{A}$ $\text{my_var}$"),
        ("PID is $$ and `kill $$` ends it\n- item", "PID is $$ and kill $$ ends it\n• item"),
        (r"$\frac{1}{2a}$, $\frac{dy}{dx}$", "1/(2a), dy/dx"),
        (r"$e^{i\pi} + \sqrt{x}$", "e^(iπ) + √(x)"),
        ("$$\n\\sum_{i=1}^{n} a\n- b\n$$", "∑ᵢ₌₁ⁿ a\n- b"),
        (r"$\unknown{x}$ and $\frac{1$", r"$\unknown{x}$ and $\frac{1$"),
        (r"costs $5 or $10, in $HOME/$USER_2 \[1\] `$x^2$`", "costs $5 or $10, in $HOME/$USER_2 [1] $x^2$"),
    ],
)
def test_tex_becomes_unicode_or_stays_as_written(source, shown):
    assert "\n".join(lines_of(markdown(source))) == shown


def test_only_a_finished_diagram_that_fits_replaces_its_source():
    asked = []
    body = Markdown(render_context(diagram=lambda source: asked.append(source) or ["[A]──────────►[B]"]))
    body.update("```mermaid\ngraph LR\nA-->B\n", final=False)
    assert (lines_of(body), asked) == ([" mermaid", " graph LR", " A-->B"], [])
    body.update("```mermaid\ngraph LR\nA-->B\n```\n", final=False)
    assert lines_of(body) == [" mermaid", " [A]──────────►[B]"]
    assert set(asked) == {"graph LR\nA-->B"}
    assert lines_of(body, 12) == [" mermaid", " graph LR", " A-->B"]
