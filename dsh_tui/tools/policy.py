"""The one step that every tool call passes: first the person's rules, and then the gate of our own tools."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.rules import requests
from dsh_tui.rules.calls import Call, call_of
from dsh_tui.rules.judging import Rule, Source, judge
from dsh_tui.rules.rule import Effect
from dsh_tui.rules.store import Rules, RuleStore
from dsh_tui.rules.suggesting import suggestions
from dsh_tui.tools.gate import FULL_ACCESS, MODES, READ_ONLY, Caller, Verdict
from dsh_tui.tools.toolbox import Intent, Toolbox

JOINT = "&&"
_MOST_OFFERS = 200
_OUTWARD_TOOLS = ("mcp__", "web_", "orca_", "sftp_", "grep")
_HIDING = {"hidden": (Effect.DENY, Effect.ASK), "denied": (Effect.DENY,)}
"""By what the plugin asks. After an approval, only what is denied stays hidden."""
# For the model, so in one language.
_WHOSE = {Source.PROJECT: "the project's", Source.BUILTIN: "the built-in", Source.FLAG: "the command line's"}
_NO_WAY_ROUND = "Do not try to reach the same end in another way; say what you could not do."
_NOBODY = (
    "the user's approval, which a subagent cannot ask for. Leave this step to the agent that started you."
)


class Policy:
    def __init__(
        self, store: RuleStore, toolbox: Toolbox, words: Catalog, has_person: Callable[[str], bool]
    ) -> None:
        """`has_person` says whether someone is there to answer for a session."""
        self._store = store
        self._toolbox = toolbox
        self._words = words
        self._has_person = has_person
        self._offers: dict[tuple[str, str], tuple[str, ...]] = {}
        """By session and call, the prefixes that its card may offer."""

    def intent_of(self, session_id: str, call_id: str) -> Intent | None:
        intent = self._toolbox.asked_about(session_id, call_id)
        prefixes = self._offers.get((session_id, call_id), ())
        return replace(intent or Intent(), prefixes=prefixes) if prefixes else intent

    async def serve(self, method: str, params: Mapping[str, Any]) -> Mapping[str, object]:
        """DSH asks the `gate` for every call. It makes the `call` of a tool of ours after any approval."""
        caller = msgspec.convert(params["caller"], Caller)
        rules = await asyncio.to_thread(self._store.read, caller.root or caller.directory, caller.root_id)
        stops = [rule for rule in rules.rules if rule.effect is not Effect.ALLOW]
        has_limits = bool(stops or rules.mistakes)
        if method == "limits":
            return {"hasLimits": has_limits}
        if method in _HIDING:
            hiding = [rule for rule in rules.rules if rule.effect in _HIDING[method]]
            return {
                "paths": await asyncio.to_thread(_hidden, hiding, params["args"], caller.directory, rules.top)
            }
        arguments = params["args"] if isinstance(params["args"], dict) else {}
        call = await asyncio.to_thread(call_of, params["name"], arguments, caller.directory)
        deciding = await asyncio.to_thread(judge, self._in_force(rules, caller), call, rules.top)
        effect = deciding[0].effect if deciding else None
        may_be_denied = call.command or call.writes or call.reads or call.tool.startswith(_OUTWARD_TOOLS)
        if effect is None and rules.is_own_file_broken and may_be_denied:
            # What it would have denied is not known.
            effect = Effect.ASK
        if method == "gate":
            await self._note_offer((caller.session_id, params["callId"]), rules, call, caller, effect)
        answer = await self._answer(method, params, caller, effect, deciding)
        decided = {"effect": effect, "rules": [rule.text for rule in deciding]} if deciding else None
        return {**answer, "decided": decided, "hasLimits": has_limits}

    async def answer(self, request: requests.Request) -> Any:
        """It is of the type that the request `gives`. Raises Explained."""
        store = self._store
        place = (request.directory, request.session)
        match request:
            case requests.ListRules():
                rules = await asyncio.to_thread(store.read, *place)
                allowances = tuple(await self._toolbox.allowances(request.session))
                return requests.Listing(
                    tuple(rules.rules),
                    tuple(rules.unaccepted),
                    allowances,
                    tuple(rules.mistakes),
                    bool(rules.builtin),
                )
            case requests.Change(remove=remove, add=add):
                await asyncio.to_thread(store.change, *place, remove, [add] if add else [])
            case requests.Remember(text=text, source=source):
                added = [Rule(Effect.ALLOW, prefix.strip(), source) for prefix in text.split(JOINT)]
                await asyncio.to_thread(store.change, *place, None, added)
            case requests.Revoke(key=key):
                for allowance, revoke in (await self._toolbox.allowances(request.session)).items():
                    if allowance.key == key:
                        await revoke()
            case requests.Accept(digest=digest):
                if all(
                    one.digest != digest for one in (await asyncio.to_thread(store.read, *place)).unaccepted
                ):
                    raise Explained("rule.changed_meanwhile")
                await asyncio.to_thread(store.accept, request.directory, digest)
            case requests.SetBuiltin(is_on=is_on):
                await asyncio.to_thread(store.set_builtin, is_on=is_on)
        return None

    def _in_force(self, rules: Rules, caller: Caller) -> list[Rule]:
        found = [rule for rule in rules.rules if rule.effect is not Effect.ALLOW or _may_act(caller)]
        if rules.is_own_file_broken:
            found = [rule for rule in found if rule.effect is not Effect.ALLOW]
        is_full = all(one and one.mode == FULL_ACCESS for one in caller.chain)
        is_subagent = len(caller.chain) > 1
        if (caller.can_ask or is_subagent) and not is_full and self._has_person(caller.root_id):
            found += rules.builtin
        return found

    async def _note_offer(
        self, key: tuple[str, str], rules: Rules, call: Call, caller: Caller, effect: Effect | None
    ) -> None:
        self._offers.pop(key, None)
        if effect is None and call.command and caller.can_ask and _may_act(caller):
            prefixes = await asyncio.to_thread(suggestions, rules.rules, call)
            self._offers = dict([*self._offers.items(), (key, prefixes)][-_MOST_OFFERS:])

    async def _answer(
        self,
        method: str,
        params: Mapping[str, Any],
        caller: Caller,
        effect: Effect | None,
        deciding: Sequence[Rule],
    ) -> Mapping[str, object]:
        which = "a mistake in the user's rules file"
        asked = self._words("rule.asks_as_broken")
        if rule := next(iter(deciding), None):
            whose = _WHOSE.get(rule.source, "the user's")
            which = f"{whose} rule {rule.text!r}"
            asked = self._words(
                "rule.asks_builtin" if rule.source is Source.BUILTIN else "rule.asks", rule=rule.text
            )
        if effect is Effect.DENY:
            return {"kind": Verdict.DENY, "reason": f"This call is denied by {which}. {_NO_WAY_ROUND}"}
        if effect is Effect.ASK and len(caller.chain) > 1:
            return {"kind": Verdict.DENY, "reason": f"Because of {which}, this call needs {_NOBODY}"}
        answer: Mapping[str, object] = {"kind": Verdict.ASK if effect is Effect.ASK else Verdict.ALLOW}
        if params["name"] in self._toolbox:
            answer = await self._toolbox.serve(method, params, Verdict(effect) if effect else None)
        if effect is Effect.ASK and answer["kind"] is Verdict.ASK:
            return {**answer, "reason": f"{asked} {answer.get('reason', '')}".strip()}
        return answer


def _may_act(caller: Caller) -> bool:
    """No rule allows anything in read-only or plan mode, or where the mode cannot be read."""
    acting = (
        one and one.mode in MODES and one.mode != READ_ONLY and not one.planning for one in caller.chain
    )
    return bool(caller.chain) and all(acting)


def _hidden(rules: Sequence[Rule], paths: Sequence[str], directory: str, top: str) -> list[str]:
    """Of the files in which a search has found something."""
    stopping = [rule for rule in rules if rule.pattern.about == "read"]
    return [
        path
        for path in paths
        if stopping and judge(stopping, call_of("read", {"path": path}, directory), top)
    ]
