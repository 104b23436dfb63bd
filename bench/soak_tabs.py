"""Several sessions in one window, with quick changes of tab and with faults. Each word names its tab."""

import asyncio
import os
import random
import re
import signal
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

from bench.report import report
from dsh_tui.config.paths import Paths
from dsh_tui.control.session.targets import New
from tests.support import ui as support
from tests.support.ui import ENTER, window

TABS = 4
_KILLS, _CUTS, _APPROVALS = 0.004, 0.01, 0.2
"""The chance of each at a message."""
_WORD = re.compile(r"tab(\d)-(\d+)")


class Soak:
    def __init__(self, ui):
        self.ui = ui
        self.chats = list(ui.app.window.chats)
        self.chance = random.Random(0)
        self.counts = Counter()
        self.sent = []
        self.allowed = set()
        self.rejected = set()

    def look_for_strays(self):
        for tab, chat in enumerate(self.chats):
            shown = chat.fields.draft.value + str(chat.cards.card.body if chat.cards.card else "")
            self.counts["strays"] += sum(int(named) != tab for named, _ in _WORD.findall(shown))

    async def visit(self, tab):
        """Answer its card, or else send its draft. Returns whether it is free for another."""
        ui = self.ui
        chat = self.chats[tab]
        await ui.keys(f"\x1b{tab + 1}")
        self.look_for_strays()
        if ui.draft:
            await ui.keys(ENTER)
        elif card := chat.cards.card:
            await ui.until(
                lambda: chat.cards.card is not card or (chat.cards.has_keys and card.choices[0].enabled)
            )
            if chat.cards.card is card and card.is_from_agent:
                word = _WORD.search(str(card.body))[0]
                allows = self.chance.random() < 0.5
                (self.allowed if allows else self.rejected).add(word)
                await ui.keys("1" if allows else "2")
                await ui.until(lambda: chat.cards.card is not card)
        return not (ui.draft or chat.current.is_busy or chat.cards.card)

    async def fault(self):
        connection = self.ui.shared.connection
        api = connection.api
        if (drawn := self.chance.random()) < _KILLS:
            self.counts["kills"] += 1
            os.kill(connection.backend.process.pid, signal.SIGKILL)
        elif drawn < _KILLS + _CUTS:
            self.counts["cuts"] += 1
            await api.connection.close()
        else:
            return
        await self.ui.until(lambda: connection.api not in (api, None))
        await self.ui.until(lambda: all(chat.current.outbox.is_open for chat in self.chats))

    async def run(self, messages):
        while len(self.sent) < messages:
            if await self.visit(tab := self.chance.randrange(TABS)):
                self.sent.append(word := f"tab{tab}-{len(self.sent)}")
                # It stays as a draft until the next visit.
                await self.ui.keys(f"{'ask' if self.chance.random() < _APPROVALS else 'soak'} {word}")
                await self.fault()
            await asyncio.sleep(0.01)
        busy = set(range(TABS))
        while busy:
            busy = {tab for tab in busy if not await self.visit(tab)}
            await asyncio.sleep(0.1)


async def soak(messages):
    support.PATIENCE = 300
    world = SimpleNamespace(project=Path.cwd(), environment=dict(os.environ), paths=Paths.of_user())
    folders = [world.project / f"tab{tab}" for tab in range(TABS)]
    for folder in folders:
        folder.mkdir()
    async with window(world, f"--workspace {folders[0]}", size=(120, 40)) as ui:
        for folder in folders[1:]:
            ui.app.window.strip.open(New(workspace=folder))
            await ui.ready()
        await (run := Soak(ui)).run(messages)
        logged = Counter()
        for tab, chat in enumerate(run.chats):
            await chat.current.log.load_all(ui.shared.connection.api)
            for found in _WORD.finditer(" ".join(one.text for one in chat.current.document.messages())):
                logged[found[0]] += 1
                run.counts["strays"] += int(found[1]) != tab
    ran = {(folder.name, word) for folder in folders for word in (folder / "ran").read_text().split()}
    wrong = [word for name, word in ran if word not in run.allowed or not word.startswith(name)]
    counts = run.counts
    print(
        f"       {TABS} tabs, {messages} messages, {len(run.allowed)} allowed, {len(run.rejected)} rejected,"
        f" {counts['kills']} kills and {counts['cuts']} cuts"
    )
    report("Tabs' soak: messages lost or doubled", sum(logged[word] != 1 for word in run.sent), "", 0)
    report("Tabs' soak: words or cards in another tab", counts["strays"], "", 0)
    report("Tabs' soak: commands run without their yes", len(wrong), "", 0)


asyncio.run(soak(int(sys.argv[1])))
