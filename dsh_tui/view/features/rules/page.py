"""One row for each rule: what it does, its text, and where it holds."""

from dsh_tui.control.features.rules.page import Item, RulesPage
from dsh_tui.rules.judging import Rule
from dsh_tui.rules.requests import Allowance
from dsh_tui.rules.rule import Effect
from dsh_tui.rules.store import Unaccepted
from dsh_tui.sanitize import one_line
from dsh_tui.view.kit.lists import heading
from dsh_tui.view.kit.palette import PLAIN
from dsh_tui.view.kit.text.rows import Row
from dsh_tui.view.kit.text.spans import padded
from dsh_tui.view.pages.listing import ListView
from dsh_tui.view.pages.view import note_rows

_EFFECT_CELLS = 7


class RulesView(ListView[RulesPage, Item]):
    def head(self, width: int) -> list[Row]:
        context = self.context
        title = heading(context, context.words("rule.title"), context.words("rule.order"))
        return [*title, *note_rows(self.page.note, context, width)]

    def when_empty(self) -> str:
        return "" if self.page.note.text else self.context.words("page.loading")

    def row(self, item: Item) -> Row:
        words = self.context.words
        match item:
            case Rule(effect, text, source):
                return self._row(effect, text, words(f"rule_source.{source}"))
            case Allowance(_, text, note):
                return self._row(Effect.ALLOW, text, note)
            case Unaccepted(_, rules):
                listed = ", ".join(rule.text for rule in rules[:20])
                return self._row(Effect.ALLOW, listed, words("rule.not_accepted"), is_on=False)
        return self._row(
            Effect.ASK,
            words("rule.builtin_about"),
            words("rule_source.builtin" if item else "rule.off"),
            is_on=item,
        )

    def _row(self, effect: Effect, text: str, note: str, *, is_on: bool = True) -> Row:
        palette = self.context.palette
        style = {Effect.ALLOW: palette.success, Effect.ASK: palette.warning, Effect.DENY: palette.error}[
            effect
        ]
        label = padded(self.context.words(f"rule_effect.{effect}"), _EFFECT_CELLS)
        return Row(
            [(one_line(text), PLAIN if is_on else palette.muted)],
            [(label, style if is_on else palette.muted)],
            [(one_line(note), palette.muted)],
        )
