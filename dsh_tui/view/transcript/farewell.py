"""The end of the conversation as plain text, for the normal screen once the window has closed."""

import itertools

from dsh_tui.document.document import ViewDocument
from dsh_tui.view.kit.context import RenderContext
from dsh_tui.view.kit.text.rows import plain_text
from dsh_tui.view.kit.text.viewport import Viewport
from dsh_tui.view.transcript.feed import Feed

PRINTED_LINES = 500


def last_lines(document: ViewDocument, context: RenderContext, width: int) -> list[str]:
    feed = Feed(context)
    feed.show(document)
    viewport = Viewport(feed.__len__, feed.body)
    viewport.width = width - 1
    rows = [row for _, row in itertools.islice(viewport.up_from(None), PRINTED_LINES)]
    return plain_text(rows[::-1], width)
