"""The list of rules and allowances, and changing them."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TypeAlias

from msgspec.structs import replace

from dsh_tui.config.files import Explained
from dsh_tui.config.paths import home_relative
from dsh_tui.control.cards.card import Choice, TextReply
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.cursor import ListCursor
from dsh_tui.control.core.external_editor import edit_file
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.machines.agent_tools import AgentTools
from dsh_tui.control.pages.page import Note, Page, Verb
from dsh_tui.document.entries import Level
from dsh_tui.rules.judging import BUILTIN, Rule, Source
from dsh_tui.rules.requests import Accept, Allowance, Change, Listing, ListRules, Request, Revoke, SetBuiltin
from dsh_tui.rules.rule import Effect
from dsh_tui.rules.store import Unaccepted
from dsh_tui.runtime.errors import DshError

Item: TypeAlias = Rule | Unaccepted | Allowance | bool
"""The truth value stands for the built-in rules, and says whether they are on."""
_OWN = (Source.HERE, Source.USER, Source.SESSION)


class RulesPage(Page):
    kind = "rules"

    def __init__(
        self,
        services: Services,
        tools: AgentTools,
        current: CurrentSession,
        dialogs: Dialogs,
        outer: OuterTerminal,
    ) -> None:
        super().__init__()
        self._services = services
        self._words = services.words
        self._tools = tools
        self._current = current
        self._dialogs = dialogs
        self._outer = outer
        self._place = (str(current.workspace), current.session.id)
        self._cursor = ListCursor[Item]()
        self.note = Note()
        self._do(None)

    @property
    def cursor(self) -> ListCursor[Item]:
        return self._cursor

    @property
    def choose_hint(self) -> str:
        match self.cursor.item:
            case Unaccepted():
                return "rule.read_and_accept"
            case bool():
                return "rule.see_builtin"
            case Rule():
                return "verb.edit"
        return ""

    @property
    def verbs(self) -> Mapping[str, Verb]:
        verbs = {"add": Verb("verb.add", self._ask_effect)} if self.cursor else {}
        match item := self.cursor.item:
            case Rule(source=source) if source in _OWN:
                remove = partial(
                    self._confirm_removal, f"{item.effect} {item.text}", Change(*self._place, item, None)
                )
                verbs["remove"] = Verb("verb.remove", remove)
            case Allowance(key, text):
                verbs["remove"] = Verb(
                    "verb.revoke", partial(self._confirm_removal, text, Revoke(*self._place, key))
                )
        if self.cursor and not self._current.machine:
            verbs["edit"] = Verb("rule.edit_file", self._edit_file)
        return verbs

    def choose(self) -> None:
        match item := self.cursor.item:
            case Rule(source=source) if source in _OWN:
                self._ask_text(item, item)
            case Rule():
                self._edit_file()
            case Unaccepted(digest, rules):
                lead = self._words("rule.accept_text", file=home_relative(rules[0].file))
                text = "\n".join([lead, *(f"· {rule.text}" for rule in rules)])
                accept = partial(self._do, Accept(*self._place, digest))
                self._dialogs.confirm("rule.accept", "rule.accept_yes", accept, text, risky=True)
            case bool():
                text = f"{self._words('rule.builtin_text')}\n{', '.join(rule.text for rule in BUILTIN)}"
                switch = partial(self._do, SetBuiltin(*self._place, not item))
                self._dialogs.confirm(
                    "rule.builtin", "rule.turn_off" if item else "rule.turn_on", switch, text, risky=item
                )

    def _confirm_removal(self, text: str, request: Request) -> None:
        self._dialogs.confirm("rule.remove", "removal.remove", partial(self._do, request), text, risky=True)

    def _ask_effect(self) -> None:
        def ask_source(effect: Effect) -> None:
            choices = [
                Choice(
                    self._words(f"rule_source.{source}"),
                    self._dialogs.closing("rule", partial(self._ask_text, None, Rule(effect, "", source))),
                )
                for source in _OWN
            ]
            self._dialogs.offer("rule", "rule.where", choices, "")

        choices = [
            Choice(
                self._words(f"rule_effect.{effect}"),
                self._dialogs.closing("rule", partial(ask_source, effect)),
            )
            for effect in reversed(Effect)
        ]
        self._dialogs.offer("rule", "rule.new", choices, "")

    def _ask_text(self, old: Rule | None, new: Rule, mistake: str = "") -> None:
        async def save(text: str) -> None:
            if trouble := await self._change(Change(*self._place, old, changed := replace(new, text=text))):
                self._ask_text(old, changed, trouble)

        def submit(text: str) -> None:
            self._services.start(save(text))

        title = f"{self._words(f'rule_effect.{new.effect}')} · {self._words(f'rule_source.{new.source}')}"
        self._dialogs.for_text(
            title, TextReply("", submit), mistake or self._words("rule.forms"), written=new.text
        )

    def _edit_file(self) -> None:
        async def edit(path: Path) -> None:
            if path == self._services.paths.rules and not path.exists():
                await self._change(SetBuiltin(*self._place, is_on=True))
            await edit_file(self._services, self._outer, path)
            self._do(None)

        item = self.cursor.item
        rule = item.rules[0] if isinstance(item, Unaccepted) else item
        if self._current.has_the_files():
            self._services.start(
                edit(Path(rule.file) if isinstance(rule, Rule) and rule.file else self._services.paths.rules)
            )

    def _do(self, request: Request | None) -> None:
        async def do() -> None:
            if trouble := await self._change(request):
                self.note = Note(trouble, Level.ERROR)
                self._services.changed()

        self._services.start(do())

    async def _change(self, request: Request | None) -> str:
        """And list them again. Returns what went wrong, if anything did."""
        try:
            if request:
                await self._tools.about_rules(request)
            listing: Listing = await self._tools.about_rules(ListRules(*self._place))
        except Explained as error:
            return self._words.explain(error.problem)
        except DshError as error:
            return str(error)
        rules = sorted(listing.rules, key=lambda rule: list(Effect).index(rule.effect))
        self.cursor.show(
            [*listing.unaccepted, *rules, *listing.allowances, listing.has_builtin], self.cursor.index
        )
        self.note = Note("\n".join(listing.mistakes[:3]), Level.ERROR)
        self._services.changed()
        return ""
