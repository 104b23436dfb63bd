"""A session as one HTML page. It has no script, and its policy lets it load nothing."""

from collections.abc import Callable, Iterator, Sequence
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from dsh_tui.config.catalog import Catalog
from dsh_tui.document.document import Session
from dsh_tui.document.entries import (
    ApprovalEntry,
    AssistantEntry,
    CompactionEntry,
    Entry,
    NoticeEntry,
    Progress,
    ToolEntry,
    UserEntry,
)
from dsh_tui.projection.card_model import Answer, Section, ToolCard
from dsh_tui.projection.cards import card_for
from dsh_tui.projection.diff import Change, Diff
from dsh_tui.projection.fold import replay
from dsh_tui.projection.wire import Frame
from dsh_tui.sanitize import clean, one_line

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_LONGEST_HIGHLIGHTED = 100_000
_LONGEST_OPEN_DIFF = 30
_LINE_CLASSES = {Change.ADDED: "added", Change.REMOVED: "removed"}


class HtmlExport:
    def __init__(self, words: Catalog, mask: Callable[[str], str]) -> None:
        self._words = words
        self._mask = mask
        self._parser = MarkdownIt("js-default", {"highlight": _highlighted}).disable("image")

    def page(self, session: Session, frames: Sequence[Frame]) -> str:
        title = self._text(one_line(session.title) or self._words("session.untitled"))
        facts = self._text(" · ".join(filter(None, (session.model, Path(session.root).name, session.id))))
        styles = [Path(__file__).with_name("page.css").read_text("utf-8")]
        styles += [_colours("light", "default"), _colours("dark", "github-dark")]
        return "\n".join(
            [
                f'<!doctype html>\n<html lang="{self._words.language}">\n<head>\n<meta charset="utf-8">',
                f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
                '<meta name="viewport" content="width=device-width, initial-scale=1">',
                f'<meta name="referrer" content="no-referrer">\n<title>{title}</title>',
                "<style>",
                *styles,
                "</style>",
                f'</head>\n<body>\n<h1>{title}</h1>\n<p class="note">{facts}</p>',
                *(part for entry in replay(frames).entries for part in self._entry(entry)),
                "</body>\n</html>\n",
            ]
        )

    def _text(self, text: str) -> str:
        return escape(self._mask(clean(text)))

    def _markdown(self, text: str) -> str:
        return str(self._parser.render(self._mask(clean(text))))

    def _note(self, text: str) -> str:
        return f'<p class="note">{self._text(text)}</p>' if text else ""

    def _entry(self, entry: Entry) -> Iterator[str]:
        words = self._words
        match entry:
            case UserEntry():
                text = "\n".join([entry.text, *(f"▣ {one.name}" for one in entry.attachments)])
                yield f'<div class="user"><b>{words("export.user")}</b>{self._text(text)}</div>'
            case AssistantEntry():
                if entry.thinking:
                    yield _folded(words("export.thinking"), self._note(entry.thinking))
                yield self._markdown(entry.text)
            case ToolEntry():
                yield self._call(entry)
            case ApprovalEntry():
                yield self._note(f"{words(f'verdict.{entry.verdict}')} · {entry.reason}".removesuffix(" · "))
            case CompactionEntry():
                yield self._note(words(f"compaction.{entry.state}", tokens=entry.tokens, cause=entry.error))
            case NoticeEntry():
                yield self._note(entry.text)
        if isinstance(entry, AssistantEntry | NoticeEntry) and (ended := entry.outcome):
            yield self._note(words(f"ending.{ended.ending}", cause=ended.message or ended.code))

    def _call(self, entry: ToolEntry) -> str:
        card = card_for(entry)
        verb = card.description or card.name or self._words.get(f"did.{entry.name}", entry.name)
        head = f"<b>{self._text(verb)}</b> <code>{self._text(one_line(self._mask(card.subject), 160))}</code>"
        if card.changes:
            head += ' <span class="added">+{}</span> <span class="removed">−{}</span>'.format(*card.changes)
        if card.trouble or entry.state is Progress.FAILED:
            trouble = (
                self._words(card.trouble.key, **card.trouble.values)
                if card.trouble
                else self._words("tool.failed")
            )
            head += f' <span class="removed">✗ {self._text(trouble)}</span>'
        body = "".join(map(self._section, (*card.given, *card.glance, *card.result)))
        return _folded(head, body, is_open=0 < sum(card.changes or ()) <= _LONGEST_OPEN_DIFF)

    def _section(self, section: Section) -> str:
        if isinstance(section, Answer):
            return self._markdown(section.text)
        if isinstance(section, Diff):
            shown = ((_LINE_CLASSES.get(one.change, ""), f"{one.change} {one.text}") for one in section.lines)
            lines = (f'<span class="line {kind}">{self._text(text)}</span>' for kind, text in shown)
            return f"<pre>{''.join(lines)}</pre>"
        text = ToolCard(result=(section,)).text()
        return f"<pre>{self._text(text)}</pre>" if text else ""


def _folded(head: str, body: str, *, is_open: bool = False) -> str:
    return f"<details{' open' if is_open else ''}><summary>{head}</summary>{body}</details>"


def _colours(scheme: str, style: str) -> str:
    rules = HtmlFormatter(style=style).get_token_style_defs("pre")  # type: ignore[no-untyped-call]
    return "\n".join([f"@media (prefers-color-scheme: {scheme}) {{", *rules, "}"])


def _highlighted(code: str, language: str, _: str) -> str:
    """Empty leaves it to the parser, which escapes it."""
    try:
        lexer = get_lexer_by_name(language)
    except ClassNotFound:
        return ""
    return highlight(code, lexer, HtmlFormatter(nowrap=True)) if len(code) <= _LONGEST_HIGHLIGHTED else ""
