"""The actions that open, close, list and change tabs of any kind."""

from collections.abc import Callable
from functools import partial

from dsh_tui.config.paths import home_relative
from dsh_tui.control.core.actions import Action, Declined, Hint
from dsh_tui.control.core.key_owner import EVERYWHERE
from dsh_tui.control.machines.kept_tabs import Kept, KeptTabs
from dsh_tui.control.machines.tab_labels import place_of, state_of
from dsh_tui.control.pages.chooser import Chooser, Option, do_or_choose
from dsh_tui.control.session.targets import Existing, New
from dsh_tui.control.window.chat import Chat
from dsh_tui.control.window.chats import Chats
from dsh_tui.control.window.shared import Shared
from dsh_tui.control.window.strip import Tab, TabStrip
from dsh_tui.sanitize import one_line

_LONGEST_LABEL = 60


class TabKeys:
    def __init__(self, shared: Shared, chats: Chats, strip: TabStrip, kept: KeptTabs) -> None:
        self._kept = kept
        self._shared = shared
        self._words = shared.services.words
        self._chats = chats
        self._strip = strip
        chats.added.subscribe(lambda chat: chat.actions.add(*self._actions(chat)))

    def _actions(self, chat: Chat) -> list[Action]:
        strip = self._strip
        sessions = self._shared.sessions
        among_several = partial(
            Action, available=lambda: strip.has_several, scope=EVERYWHERE, takes_held_digit=True
        )

        def open_chat(prompt: str = "") -> None:
            chat.pages.close_all()
            strip.open(New(workspace=chat.current.workspace), prompt)

        return [
            Action(
                "tab.new_chat",
                open_chat,
                commands=("tab",),
                run_with=open_chat,
                takes_lines=True,
                scope=EVERYWHERE,
            ),
            Action("tab.close_chat", partial(strip.close, chat), lambda: len(self._chats) > 1, ("close",)),
            Action(
                "tab.next_in_need",
                self._go_to_next_in_need,
                lambda: strip.next_in_need() or sessions.parked_waiting,
                scope=EVERYWHERE,
                takes_held_digit=True,
                hint=Hint(265),
            ),
            among_several("tab.beside", partial(self._put_beside, chat), commands=("split",)),
            among_several("tab.list", partial(self._list, chat), commands=("tabs",)),
            among_several("tab.next", partial(strip.step, 1)),
            among_several("tab.previous", partial(strip.step, -1)),
            *(
                among_several(f"tab.pick_{number}", partial(strip.pick, number - 1))
                for number in range(1, 10)
            ),
        ]

    def _go_to_next_in_need(self) -> None:
        if chat := self._strip.next_in_need():
            self._strip.go_to(chat)
        elif waiting := self._shared.sessions.parked_waiting:
            self._strip.open(Existing(waiting[0].id))

    def _put_beside(self, chat: Chat) -> None:
        """A second time, it leaves one tab in view again."""
        strip = self._strip
        terminals = self._shared.tabs
        if self._shared.preferences.is_regular and not terminals.terminals.all:
            raise Declined(self._words("tabs.no_room_beside"))
        is_split = terminals.shown_beside if terminals.is_focused else self._chats.beside
        if is_split or (terminals.current and terminals.layout != "full"):
            strip.put_beside(None)
            return
        has_one_chat = self._shared.preferences.is_regular and not terminals.is_focused
        options = [
            self._option(number, tab, partial(strip.put_beside, tab))
            for number, tab in enumerate(strip.all, 1)
            if tab is not strip.current and not (has_one_chat and isinstance(tab, Chat))
        ]
        if not options:
            raise Declined(self._words("tabs.no_other"))
        do_or_choose(chat.pages, "tabs.which_beside", options)

    def _list(self, chat: Chat) -> None:
        detached: list[Kept] = []

        async def find_detached() -> None:
            detached.extend(await self._kept.without_a_tab())
            page.shown()
            self._shared.services.changed()

        def option_for(kept: Kept) -> Option:
            place = f"{kept.host}:{kept.directory}" if kept.host else home_relative(kept.directory)
            take_back = partial(chat.tab_opener.start, kept.recipe)
            return Option(f"  {kept.name}", take_back, place, self._words("tabs.kept_without_tab"))

        def options() -> list[Option]:
            strip = self._strip
            listed = [
                self._option(number, tab, partial(strip.go_to, tab))
                for number, tab in enumerate(strip.all, 1)
            ]
            listed += map(option_for, detached)
            new = [one for one in ("tab.new_chat", "tab.new") if one in chat.actions]
            return listed + [
                Option(self._words(f"action.{one}"), partial(chat.actions.run, one), muted=True)
                for one in new
            ]

        chat.pages.open(page := Chooser(chat.pages, "tabs.title", options, filtered=True))
        page.own(self._shared.services.start(find_detached()))

    def _option(self, number: int, tab: Tab, then: Callable[[], object]) -> Option:
        if isinstance(tab, Chat):
            title = self._strip.title_of(tab)
            place = home_relative(tab.current.workspace)
            state = self._words(f"chat_state.{self._strip.state_of(tab)}")
        else:
            title = tab.title
            place = f"{tab.id} · {place_of(tab)}"
            state = " · ".join(state_of(tab, self._words))
        label = f"{number} {one_line(title, _LONGEST_LABEL)}"
        return Option(label, then, place, state, current=tab is self._strip.current)
