"""What opens above the composer: the menu, and the keys that finish a chord."""

from dsh_tui.config.keys import key_label
from dsh_tui.control.core.actions import Action
from dsh_tui.control.input.commands import Command
from dsh_tui.control.input.menu import File, Menu
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.context import MARGIN, RenderContext
from dsh_tui.view.kit.palette import BOLD, PLAIN
from dsh_tui.view.kit.text.frames import SQUARE, framed
from dsh_tui.view.kit.text.rows import Row, paragraph
from dsh_tui.view.kit.text.spans import cells, padded

_MENU_ITEMS = {"spacious": 6, "compact": 5, "popup": 8}
_WIDEST_NAME = 24
_CHORD_COLUMN = 38


def menu_rows(menu: Menu, context: RenderContext, style: str, width: int, height: int) -> list[Row]:
    palette = context.palette
    count = len(menu.cursor.items)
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
    first = max(0, min(menu.cursor.index - shown // 2, count - shown))
    position = f"{menu.cursor.index + 1}/{count}"
    names = (cells(item.name) for item in menu.cursor.items if isinstance(item, Command))
    column = min(max(names, default=0), _WIDEST_NAME) + (6 if style == "spacious" else 3)

    arrow = "→ " if style == "compact" else "❯ "

    def draw(index: int, item: Command | File) -> list[Row]:
        current = index == menu.cursor.index
        mark = [(arrow if current else "  ", palette.accent)]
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
                    (f"{context.words('command.skill')} · " if item.is_skill else "")
                    + one_line(item.description),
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
        row
        for index in range(first, min(first + shown, count))
        for row in draw(index, menu.cursor.items[index])
    ]
    if style == "popup":
        return framed(rows, width, SQUARE, palette.border, label=(position, palette.muted))
    more = [Row([(f"({position})", palette.muted)], MARGIN)] if count > shown else []
    gap = [Row()] if style == "spacious" else []
    return [*gap, *rows, *more][:height]


def chord_rows(following: dict[str, Action], context: RenderContext, width: int) -> list[Row]:
    columns = max(1, (width - 2) // _CHORD_COLUMN)
    widest = max(cells(key_label(key)) for key in following) + 2
    entries = [
        Row(
            [
                (padded(key_label(key), widest), context.palette.accent + BOLD),
                (context.words(f"action.{action.id}"), PLAIN),
            ],
            MARGIN,
        )
        for key, action in following.items()
    ]
    height = -(-len(entries) // columns)
    return [
        Row(
            [span for entry in entries[y::height] for span in entry.spans(width // columns)],
            fill=context.palette.on_surface,
        )
        for y in range(height)
    ]
