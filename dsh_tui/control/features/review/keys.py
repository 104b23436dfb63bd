"""The actions of the review's page."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from dsh_tui.config.catalog import Catalog
from dsh_tui.control.core.actions import Action, Hint
from dsh_tui.control.core.key_owner import ON_PAGE
from dsh_tui.control.pages.page import Pages

if TYPE_CHECKING:
    from dsh_tui.control.features.review.page import ReviewPage
    from dsh_tui.control.features.review.reader import Reader


def page_actions(pages: Pages, words: Catalog, reader: Callable[[], "Reader"]) -> list[Action]:
    """The review's own code is loaded only when one opens."""

    def top() -> "ReviewPage | None":
        return cast("ReviewPage", pages.top) if pages.top and pages.top.kind == "review" else None

    def action(
        name: str,
        act: Callable[["ReviewPage"], object],
        hint: Hint | None = None,
        suits: Callable[["ReviewPage"], object] = lambda _: True,
    ) -> Action:
        return Action(
            f"review.{name}",
            lambda: (page := top()) and act(page),
            lambda: (page := top()) and suits(page),
            scope=ON_PAGE,
            hint=hint,
        )

    def standing_at(page: "ReviewPage") -> str:
        return comment.standing if (comment := page.changes.comment) else ""

    def sending() -> str:
        count = page.notebook.unsent if (page := top()) else 0
        return words("hint.review.send", count=count) if count else ""

    def stepping() -> str:
        return words("hint.review.next_hit" if (page := top()) and page.sought else "hint.review.next_hunk")

    return [
        action("comment", lambda page: reader().commenting.write(page), Hint(14)),
        action("send", lambda page: reader().commenting.send(page), Hint(13, sending)),
        action("next_file", lambda page: page.changes.step_file(1), Hint(16)),
        action("previous_file", lambda page: page.changes.step_file(-1)),
        action("next_hunk", lambda page: reader().step_hunk(page, 1), Hint(15, stepping)),
        action("previous_hunk", lambda page: reader().step_hunk(page, -1)),
        action("files", lambda page: reader().pick_file(page), Hint(54)),
        action("search", lambda page: reader().searching.ask(page)),
        action("viewed", lambda page: reader().toggle_viewed(page), Hint(51)),
        action("stage", lambda page: reader().editing.stage(page), Hint(52)),
        action("revert", lambda page: reader().editing.revert(page), Hint(53)),
        action("undo", lambda _: reader().editing.undo()),
        action("edit", lambda page: reader().editing.open_editor(page)),
        action("next_comment", lambda page: reader().commenting.step(page)),
        action(
            "keep",
            lambda page: reader().commenting.keep(page),
            Hint(11),
            lambda page: standing_at(page) in ("finding", "sent"),
        ),
        action("drop", lambda page: reader().commenting.drop(page), Hint(12), standing_at),
        action("more_context", lambda page: reader().widen(page, 1)),
        action("less_context", lambda page: reader().widen(page, -1)),
        action("whitespace", lambda page: page.toggle_space()),
        action("down", lambda page: page.move(1)),
        action("up", lambda page: page.move(-1)),
        action("select_down", lambda page: page.changes.move(1, extends=True)),
        action("select_up", lambda page: page.changes.move(-1, extends=True)),
        action("start", lambda page: page.move_to(end=False)),
        action("end", lambda page: page.move_to(end=True)),
        action("keys", lambda _: reader().list_keys(), Hint(9)),
        action("close", lambda _: pages.close()),
    ]
