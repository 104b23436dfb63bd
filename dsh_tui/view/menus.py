"""What opens above the composer: the menu, a list to choose from, and the keys that finish a chord."""

from functools import partial

from dsh_tui.config.keys import key_label
from dsh_tui.control.actions import Action
from dsh_tui.control.chooser import Chooser, Option
from dsh_tui.control.commands import Command
from dsh_tui.control.menu import File, Menu
from dsh_tui.foreign import one_line
from dsh_tui.view.look import MARGIN, Look
from dsh_tui.view.pages.base import ListWindow
from dsh_tui.view.palette import BOLD, PLAIN
from dsh_tui.view.text.frames import SQUARE, framed
from dsh_tui.view.text.rows import Row, paragraph
from dsh_tui.view.text.spans import Span, cells, padded

_MENU_ITEMS = {"spacious": 6, "compact": 5, "popup": 8}
_WIDEST_NAME = 24
_CHORD_COLUMN = 38
_LIST_ROWS = 14
_NARROW, _WIDEST_LIST = 50, 120


def menu_rows(menu: Menu, look: Look, style: str, width: int, height: int) -> list[Row]:
    palette, count = look.palette, len(menu.items)
    if command := menu.usage:
        usage = f"/{one_line(command.name)} {one_line(command.usage)}  " if command.name else ""
        return [
            Row(
                [(usage, PLAIN), (one_line(command.description), palette.muted)],
                MARGIN,
                fill=palette.on_surface,
            )
        ][:height]
    if not count:
        return []
    style = style if height >= 6 else "compact"
    shown = max(1, min(_MENU_ITEMS[style], height - 2))
    first = max(0, min(menu.highlighted - shown // 2, count - shown))
    position = f"{menu.highlighted + 1}/{count}"
    names = (cells(item.name) for item in menu.items if isinstance(item, Command))
    column = min(max(names, default=0), _WIDEST_NAME) + (6 if style == "spacious" else 3)

    def draw(index: int, item: Command | File) -> list[Row]:
        current = index == menu.highlighted
        mark = [(("→ " if style == "compact" else "❯ ") if current else "  ", palette.accent)]
        strong = palette.accent + BOLD if current else PLAIN
        if isinstance(item, File):
            rows = [
                Row(
                    [(item.path if cells(item.path) < width - 4 else f"…{item.path[6 - width :]}", strong)],
                    mark,
                )
            ]
        else:
            name = (padded(f"/{one_line(item.name)} ", column), strong)
            about = [
                (
                    f"{look.words('command.skill')} · " * item.is_skill + one_line(item.description),
                    palette.muted,
                )
            ]
            if style == "spacious" and current and item.usage:
                about.append((f"  {one_line(item.usage)}", PLAIN))
            wraps = style == "spacious" and current and height > shown + 2
            rows = paragraph(about, width - 1, [*mark, name])[:2] if wraps else [Row([name, *about], mark)]
        for row in rows if style == "popup" else ():
            row.fill = palette.on_user if current else palette.on_surface
        return rows

    rows = [
        row for index in range(first, min(first + shown, count)) for row in draw(index, menu.items[index])
    ]
    if style == "popup":
        return framed(rows, width, SQUARE, palette.border, label=(position, palette.muted))
    more = [Row([(f"({position})", palette.muted)], MARGIN)] if count > shown else []
    return ([Row()] * (style == "spacious") + rows + more)[:height]


def chord_rows(following: dict[str, Action], look: Look, width: int) -> list[Row]:
    columns = max(1, (width - 2) // _CHORD_COLUMN)
    widest = max(cells(key_label(key)) for key in following) + 2
    entries = [
        Row(
            [
                (padded(key_label(key), widest), look.palette.accent + BOLD),
                (look.words(f"action.{action.id}"), PLAIN),
            ],
            MARGIN,
        )
        for key, action in following.items()
    ]
    height = -(-len(entries) // columns)
    return [
        Row(
            [span for entry in entries[y::height] for span in entry.spans(width // columns)],
            fill=look.palette.on_surface,
        )
        for y in range(height)
    ]


class ChooserView:
    def __init__(self, look: Look) -> None:
        self._look = look
        self._window = ListWindow(look)
        self._measured: tuple[object, int] = (None, 0)

    def rows(self, page: Chooser, width: int, room: int) -> list[Row]:
        palette, words, count = self._look.palette, self._look.words, len(page.matches)

        def click(index: int) -> None:
            page.highlighted = index
            page.choose()

        corner = [(f"{page.highlighted + 1}/{count}", palette.muted)] if count and page.placeholder else []
        title = [(words(page.title), BOLD), (f"  {words(page.note)}" if page.note else "", palette.muted)]
        head = [Row([("─" * width, palette.accent)]), Row(title, MARGIN, corner)][-max(1, room - 1) :]
        if not count:
            return [
                *head,
                Row([(words("page.nothing" if page.loaded else "page.loading"), palette.muted)], MARGIN),
            ][-room:]
        if page.is_a_row and sum(cells(one.label) + 6 for one in page.matches) < width and room >= 4:
            return [*head, *self._side_by_side(page, width)][:room]
        self._window.height = max(1, min(_LIST_ROWS, room - len(head) - room // 6))
        column = min(self._widest(page), width // 2 if page.placeholder else width) + 2
        body = self._window.rows(count, page.highlighted, partial(self._option, page, column), click)
        for row in body if width < _NARROW else ():
            row.aside = row.aside if page.matches[0].stays else ()
        if width > _WIDEST_LIST:
            # A value far from its name is hard to match up.
            body = [Row(row.spans(_WIDEST_LIST), on_click=row.on_click) for row in body]
        return [*head, *body][-room:]

    def _widest(self, page: Chooser) -> int:
        if self._measured[0] is not page.matches:
            self._measured = (
                page.matches,
                max((cells(one.label) for one in page.matches if one.detail), default=0),
            )
        return self._measured[1]

    def _option(self, page: Chooser, column: int, index: int) -> Row:
        palette, option, current = self._look.palette, page.matches[index], index == page.highlighted
        style = palette.muted if option.muted else BOLD if current else PLAIN
        label = one_line(option.label) + " ✓" * option.current
        aside = (
            f"‹ {option.aside} ›" if option.cycle and current else option.aside + "  " * bool(option.cycle)
        )
        return Row(
            [(padded(f"{label}  ", column + 2), style), (one_line(option.detail), palette.muted)]
            if option.detail
            else [(label, style)],
            aside=[
                (
                    f" {one_line(aside)}" + " " * (len(aside) - len(aside.rstrip())),
                    PLAIN if option.stays else palette.muted,
                )
            ]
            if aside
            else [],
        )

    def _side_by_side(self, page: Chooser, width: int) -> list[Row]:
        palette = self._look.palette

        def cell(option: Option) -> Span:
            label = one_line(option.label) + " ✓" * option.current
            return (
                (f"‹ {label} ›", palette.accent + BOLD) if option is page.option else (f"  {label}  ", PLAIN)
            )

        detail = one_line(page.option.detail) if page.option else ""
        about = (
            paragraph([(detail, palette.muted)], width - 1, MARGIN)
            if any(one.detail for one in page.matches)
            else []
        )
        return [Row(list(map(cell, page.matches)), MARGIN), *about[:2]]
