"""The actions that move and choose on whichever page is open."""

from collections.abc import Callable

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.core.actions import Action, Actions, Hint
from dsh_tui.control.core.key_owner import ON_PAGE
from dsh_tui.control.pages.page import VERBS, Page, Pages


def register_page_keys(actions: Actions, pages: Pages, words: Catalog) -> None:
    def action(
        name: str,
        act: Callable[[Page], object],
        suits: Callable[[Page], object] = lambda _: True,
        hint: Hint | None = None,
    ) -> Action:
        return Action(
            f"page.{name}",
            lambda: pages.top and act(pages.top),
            lambda: pages.top and suits(pages.top),
            scope=ON_PAGE,
            hint=hint,
        )

    def verb(name: str) -> Action:
        return action(name, lambda page: page.verbs[name].run(), lambda page: name in page.verbs)

    def of_top(read: Callable[[Page], str]) -> Callable[[], str]:
        return lambda: read(pages.top) if pages.top else ""

    choosing = Hint(
        10, of_top(lambda page: words.get(page.choose_hint)), of_top(lambda page: page.choose_keys)
    )
    stepping = Hint(20, of_top(lambda page: words(page.step_hint)), lambda: "←→")
    actions.add(
        *map(verb, VERBS),
        action("choose", lambda page: page.choose(), lambda page: page.can_choose, choosing),
        action("close", lambda _: pages.dismiss(), hint=Hint(50)),
        action("previous", lambda page: page.move(-1)),
        action("next", lambda page: page.move(1)),
        action("page_up", lambda page: page.move_pages(-1)),
        action("page_down", lambda page: page.move_pages(1)),
        action("start", lambda page: page.move_to(end=False)),
        action("end", lambda page: page.move_to(end=True)),
        action("left", lambda page: page.step(-1), lambda page: page.can_step),
        action("right", lambda page: page.step(1), lambda page: page.can_step, stepping),
    )
