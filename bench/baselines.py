"""The Textual programs that dsh-tui is compared with: `python bench/baselines.py [REPLY_FILE]`."""

import asyncio
import sys
import time
from pathlib import Path

from textual.app import App
from textual.widgets import TextArea


class Bare(App):
    def compose(self):
        yield TextArea(placeholder="Ask for a change")


class StockMarkdown(App):
    """Streams the file into Textual's own Markdown widget once Enter is pressed."""

    def compose(self):
        from textual.containers import VerticalScroll
        from textual.widgets import Input, Markdown

        with VerticalScroll():
            yield Markdown()
        yield Input(placeholder="Ask for a change").focus()

    def on_input_submitted(self, event):
        event.input.clear()
        self.run_worker(self.stream())

    async def stream(self):
        markdown, text, started = (
            self.query_one("Markdown"),
            await asyncio.to_thread(Path(sys.argv[1]).read_text),
            time.monotonic(),
        )
        markdown.parent.anchor()
        stream = markdown.get_stream(markdown)
        for count, at in enumerate(range(0, len(text), 20)):
            await stream.write(text[at : at + 20])
            await asyncio.sleep(started + count / 200 - time.monotonic())
        await stream.stop()


(StockMarkdown if sys.argv[1:] else Bare)().run()
