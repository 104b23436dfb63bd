"""Emphasis, code spans and links within a block, through markdown-it."""

import re
from functools import cache
from typing import TYPE_CHECKING

from rich.style import Style

from dsh_tui.sanitize import clean
from dsh_tui.view.kit.markdown.references import References
from dsh_tui.view.kit.markdown.tex import math_at
from dsh_tui.view.kit.palette import BOLD, ITALIC, PLAIN, Palette
from dsh_tui.view.kit.text.links import link_style
from dsh_tui.view.kit.text.spans import Span, text_of

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline

_MARKUP = re.compile(r"[*_`~\[<&$\\]|://")
_BARE_LINK = re.compile(
    r"(https?://(?:[!#-'*-;=?-Z^-z|~]|\([\w%-]*\))*(?:[A-Za-z0-9/=#]|\([\w%-]*\)))", re.ASCII
)
# CommonMark does not let `**` close between punctuation and a letter, which is where it stands in
# CJK text. A noncharacter on the punctuation's side counts as a letter, and is taken out afterwards.
_SHIM = "\ufdd0"
_WIDE = r"[\u2e80-\u2fff\u3040-\ud7af\uf900-\ufaff]"
_PUNCTUATION = r"[^\w\s*\\]"
_NEEDS_SHIM = rf"(?<={_PUNCTUATION})(?=\*+{_WIDE})|(?:(?<={_WIDE}\*)|(?<={_WIDE}\*\*))(?={_PUNCTUATION})"
"""Compiled on first use, as its wide ranges take several milliseconds."""
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
# A word with one of these is a Windows path or a regular expression, whose backslashes escape nothing.
_UNESCAPED = re.compile(r"(?<!\\)\\[^\W_]|(?:\b[A-Za-z]:|[%~])\\(?!\\)(?![~%])|\w\\\*?\.[^\W\d]|\w\\__[^\W_]")
_PATH_WITH_A_SPACE = re.compile(r"\b[A-Za-z]:\\(?!\\)\S*\w [A-Z(]\S*\Z")
_TIMES = re.compile(r"(?<=[A-Za-z0-9])\*(?=[A-Za-z0-9])")
_LONGEST_WORD = 300
_NO_REFERENCES = References()
_EMPHASIS = {"strong": BOLD, "em": ITALIC, "s": Style(strike=True)}


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            """Every link is parsed. `link_style` decides which can be clicked."""
            return True

    rules = ["escape", "backticks", "strikethrough", "emphasis", "link", "image", "autolink", "entity"]
    parser = Parser("zero").enable(rules)
    parser.inline.ruler.before("escape", "math", _math)
    parser.inline.ruler.before("escape", "backslash", _literal_backslash)
    parser.inline.ruler.before("emphasis", "times", _times)
    parser.inline.ruler.before("autolink", "br", _line_break)
    return parser


def _math(state: "StateInline", silent: bool) -> bool:
    if state.src[state.pos] not in "$\\" or (found := math_at(state.src[: state.posMax], state.pos)) is None:
        return False
    source, drawn = found
    if not silent:
        state.push("math" if drawn else "code_inline", "", 0).content = drawn or source
    state.pos += len(source)
    return True


def _literal_backslash(state: "StateInline", silent: bool) -> bool:
    text = state.src
    at = state.pos
    if text[at] != "\\":
        return False
    line = text[max(0, at - _LONGEST_WORD) : at].rpartition("\n")[2]
    after = text[at : at + _LONGEST_WORD].split(maxsplit=1)[0]
    if not (_UNESCAPED.search(line.rpartition(" ")[2] + after) or _PATH_WITH_A_SPACE.search(line)):
        return False
    # What it would have escaped is no markup either, as in `C:\src\*.py`.
    taken = after[:2] if after[1:2] in ("*", "_", "&") and after[2:3] not in ("", after[1]) else "\\"
    if not silent:
        state.pending += taken
    state.pos += len(taken)
    return True


def _times(state: "StateInline", silent: bool) -> bool:
    """`2*3*4` is far more often a product than a word with an emphasised middle."""
    if not _TIMES.match(state.src, state.pos):
        return False
    if not silent:
        state.pending += "*"
    state.pos += 1
    return True


def _line_break(state: "StateInline", silent: bool) -> bool:
    """Only in a table, which has no other way to break a line. In prose, `<br>` is being talked about."""
    if not state.env["in_cell"] or (found := _LINE_BREAK.match(state.src, state.pos, state.posMax)) is None:
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = found.end()
    return True


def _plain(text: str) -> str:
    """An entity can spell a control character."""
    return clean(text.replace(_SHIM, "")).replace("\t", " ")


def inline_spans(
    text: str,
    palette: Palette,
    base: Style = PLAIN,
    references: References = _NO_REFERENCES,
    *,
    in_cell: bool = False,
) -> list[Span]:
    if not _MARKUP.search(text):
        return [(text, base)]
    spans: list[Span] = []
    styles = [base]
    links = list[tuple[str, int]]()

    def close_link() -> None:
        # The label can say anything, so where it leads is shown too.
        url, start = links.pop()
        styles.pop()
        if (shown := _plain(_parser().normalizeLinkText(url))) and text_of(
            spans[start:]
        ) != shown.removeprefix("mailto:"):
            spans.append((f" ({shown})", palette.muted))

    def open_link(url: object) -> None:
        links.append((str(url), len(spans)))
        styles.append(styles[-1] + link_style(str(url), palette))

    links_by_label = {
        label: {"href": _parser().normalizeLink(address), "title": ""}
        for label, address in references.for_text(text).items()
    }
    source = text if text.isascii() else re.sub(_NEEDS_SHIM, _SHIM, text)
    [line] = _parser().parseInline(source, {"references": links_by_label, "in_cell": in_cell})
    for token in line.children or ():
        match token.type:
            case "code_inline":
                spans.append((_plain(token.content), styles[-1] + palette.code))
            case "hardbreak":
                spans.append(("\n", styles[-1]))
            case "math":
                spans.append((_plain(token.content), styles[-1] + ITALIC))
            case "link_open":
                open_link(token.attrs["href"])
            case "link_close":
                close_link()
            case "image":
                open_link(token.attrs["src"])
                spans.append((_plain(token.content), styles[-1]))
                close_link()
            case "strong_open" | "strong_close" if token.markup == "__":
                # Far more often `__init__` than bold.
                spans.append(("__", styles[-1]))
            case _ if token.nesting > 0:
                styles.append(styles[-1] + _EMPHASIS[token.tag])
            case _ if token.nesting < 0:
                styles.pop()
            case _:
                parts = [_plain(token.content)] if links else _BARE_LINK.split(_plain(token.content))
                spans += [
                    (part, styles[-1] + link_style(part, palette) if place % 2 else styles[-1])
                    for place, part in enumerate(parts)
                    if part
                ]
    return spans
