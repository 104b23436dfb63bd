"""Tools as DSH sees them: their schemas, and the way from a call through the gate to its result."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, TypeAlias, TypeVar

import msgspec

from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.config.logs import MASK
from dsh_tui.rules.requests import Allowance
from dsh_tui.tools.gate import READ_ONLY, Caller, Kind, Verdict, decide

A = TypeVar("A", bound="Arguments")
MASKED = f"[Secrets in this text are shown as {MASK}. The file itself has the real ones.]"
Allowances: TypeAlias = Mapping[Allowance, Callable[[], Awaitable[object]]]
"""Each with the way to revoke it."""
_MOST_ASKED = 200
_BARE_PRESET = "minimal"
"""DSH's agent preset that is meant to have next to no tools."""


class ToolError(Exception):
    """The text is for the model."""


class Arguments(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    pass


@dataclass(frozen=True, slots=True)
class Result:
    text: str
    meta: Mapping[str, object] = field(default_factory=dict)
    """For its card."""


@dataclass(frozen=True, slots=True)
class Grant:
    """A lasting yes to calls like this one, which the approval card offers."""

    label: str
    is_given: bool
    give: Callable[[], Awaitable[str]]
    """Returns what to tell the person. It may raise Explained."""


@dataclass(frozen=True, slots=True)
class Rehearsal:
    """What a call has turned out to mean, once its host was asked."""

    reason: str = ""
    """In place of the intent's."""
    files: Sequence[Mapping[str, object]] = ()
    """That it would change."""
    run: Callable[[], Awaitable[Result]] | None = None
    """Does exactly what the person is shown, in place of the tool."""
    result: Result | None = None
    """There is nothing to do, and so nothing to ask."""


@dataclass(frozen=True, slots=True)
class Intent:
    """What a call would do."""

    reason: str = ""
    """For the approval card."""
    host: str = ""
    grant: Grant | None = None
    target: str = ""
    """What the arguments come to, if that can change while the person is asked."""
    writes: str = ""
    """The text that it puts into files."""
    rehearse: Callable[[bool], Awaitable[Rehearsal]] | None = None
    """Before the person is asked. It is told whether the session may read the host, and raises ToolError
    for a call that cannot work."""
    rehearsal: Rehearsal = Rehearsal()
    opens_host: bool = False
    """A yes also lets the session read there. The toolbox sets these two."""
    prefixes: tuple[str, ...] = ()
    """That a rule could allow from now on. The policy sets them."""


@dataclass(frozen=True, slots=True)
class Tool(Generic[A]):
    name: str
    kind: Kind | None
    arguments: type[A]
    """Its docstring describes the tool."""
    run: Callable[[A, Caller], Awaitable[Result]]
    intent: Callable[[A, Caller], Intent | Awaitable[Intent]] = lambda *_: Intent()
    """It raises ToolError for a call that cannot work, so that nobody is asked about that."""
    is_offered: Callable[[], object] = lambda: True
    only_reads: Callable[[A], bool] = lambda _: False
    """For a call that, unlike others of its tool, changes nothing."""


@dataclass(frozen=True, slots=True)
class ToolSet:
    """The tools of one feature."""

    tools: Sequence[Tool[Any]]
    refresh: Callable[[], Awaitable[object]] | None = None
    """Brings up to date whatever their intents go by."""
    context: Callable[[], str] = str
    """What the model is told before each step."""
    allowances: Callable[[str], Allowances] = lambda _: {}
    """Those that its grants have given, and that hold for a session."""


class Toolbox:
    def __init__(self, sets: Sequence[ToolSet], words: Catalog, mask: Callable[[str], str]) -> None:
        self._sets = sets
        self._words = words
        self._mask = mask
        self._english = Catalog()
        self._tools: dict[str, Tool[Any]] = {}
        for tool in (tool for one in sets for tool in one.tools):
            if tool.name in self._tools:
                raise ValueError(f"The tool {tool.name} is registered twice")
            self._tools[tool.name] = tool
        self._asked: dict[tuple[str, str], Intent] = {}
        """By session and call, from the question until the call runs."""
        self._hosts: set[tuple[str, str]] = set()
        """Each root session, with each host that it has been allowed."""
        self._has_masked: set[tuple[str, str]] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._tools

    async def allowances(self, session_id: str) -> Allowances:
        async def close(host: str) -> None:
            self._hosts.discard((session_id, host))

        found: dict[Allowance, Callable[[], Awaitable[object]]] = {}
        for host in sorted(host for session, host in self._hosts if session == session_id):
            text = self._words("allowance.host", host=host)
            found[Allowance(f"host {host}", text, self._words("rule_source.session"))] = partial(close, host)
        for one in self._sets:
            if one.refresh:
                await one.refresh()
            found |= one.allowances(session_id)
        return found

    def describe(self) -> list[dict[str, object]]:
        described: list[dict[str, object]] = []
        for tool in filter(lambda one: one.is_offered(), self._tools.values()):
            [schema] = msgspec.json.schema(tool.arguments)["$defs"].values()
            about = " ".join(schema.pop("description").split())
            del schema["title"]
            for one in schema["properties"].values():
                _make_portable(one)
            not_in = [_BARE_PRESET] if tool.kind is Kind.READ else [_BARE_PRESET, READ_ONLY]
            described.append(
                {"name": tool.name, "description": about, "parameters": schema, "notOfferedIn": not_in}
            )
        return described

    def context(self) -> str:
        return "\n\n".join(filter(None, (one.context() for one in self._sets)))

    def asked_about(self, session_id: str, call_id: str) -> Intent | None:
        return self._asked.get((session_id, call_id))

    async def serve(
        self, method: str, call: Mapping[str, Any], ruled: Verdict | None = None
    ) -> Mapping[str, object]:
        """DSH asks the `gate` first, and after any approval makes the `call`. A rule may have `ruled`."""
        try:
            return await self._serve(method, call, ruled)
        except (ToolError, msgspec.ValidationError) as error:
            reason = str(error)
        except Explained as error:
            reason = self._english.explain(error.problem)
        return {"kind": Verdict.DENY, "reason": self._for_model(reason)}

    def _for_model(self, text: str) -> str:
        """A provider refuses the half characters that stand for a file name's stray bytes."""
        return self._mask(text).encode(errors="replace").decode()

    async def _serve(
        self, method: str, call: Mapping[str, Any], ruled: Verdict | None
    ) -> Mapping[str, object]:
        caller = msgspec.convert(call["caller"], Caller)
        key = (caller.session_id, call["callId"])
        tool = self._tools[call["name"]]
        asked = self._asked.pop(key, None)
        given = {name: value for name, value in dict(call["args"] or {}).items() if value is not None}
        arguments = msgspec.convert(given, tool.arguments, strict=False)
        kind = Kind.READ if tool.only_reads(arguments) else tool.kind
        # Again for the call itself, as the mode may have been lowered while the person was asked.
        _check(tool.name, kind, caller, granted=True)
        for one in self._sets:
            if one.refresh:
                await one.refresh()
        found = tool.intent(arguments, caller)
        intent = found if isinstance(found, Intent) else await found
        if method == "gate" or (asked and (asked.host, asked.target) != (intent.host, intent.target)):
            asked = None
        has_grant = ruled is Verdict.ALLOW or (intent.grant is not None and intent.grant.is_given)
        use = caller.root_id or caller.session_id, intent.host
        if MASK in intent.writes and use in self._has_masked:
            raise ToolError(f"Nothing was written: {MASK} would take the place of a real secret.")
        is_new = bool(intent.host) and use not in self._hosts
        is_granted = bool(asked) or has_grant or ruled is Verdict.ASK
        verdict = _check(tool.name, kind, caller, granted=is_granted, new_host=is_new)
        if ruled is Verdict.ASK and not asked:
            verdict = Verdict.ASK
        if method == "gate":
            return (
                await self._ask(key, replace(intent, opens_host=is_new))
                if verdict is Verdict.ASK
                else {"kind": verdict}
            )
        if verdict is not Verdict.ALLOW:
            raise ToolError(
                "Its target or the session's permissions changed, so this needs approval. Call it again."
            )
        rehearsal = asked.rehearsal if asked else Rehearsal()
        if (result := rehearsal.result) is None:
            # A grant is for its own action, and opens nothing else on its host.
            if is_new and (asked or decide(kind, caller, new_host=True)[0] is Verdict.ALLOW):
                self._hosts.add(use)
            result = await (rehearsal.run() if rehearsal.run else tool.run(arguments, caller))
        meta = {"host": intent.host, **result.meta} if intent.host else result.meta
        if MASK in (text := self._for_model(result.text)):
            self._has_masked.add(use)
        return {"kind": Verdict.ALLOW, "text": text, "meta": self._masked(meta)}

    async def _ask(self, key: tuple[str, str], intent: Intent) -> Mapping[str, object]:
        rehearsal = await intent.rehearse(not intent.opens_host) if intent.rehearse else Rehearsal()
        intent = replace(intent, rehearsal=replace(rehearsal, files=self._masked(rehearsal.files)))
        # One that is rejected never comes back.
        self._asked = dict([*self._asked.items(), (key, intent)][-_MOST_ASKED:])
        if rehearsal.result:
            return {"kind": Verdict.ALLOW}
        first = self._words("remote.first_use", host=intent.host) if intent.opens_host else ""
        return {
            "kind": Verdict.ASK,
            "reason": f"{self._mask(rehearsal.reason) or intent.reason}\n{first}".strip(),
        }

    def _masked(self, value: Any) -> Any:
        """Meta goes into the session's log, and onto the screen."""
        match value:
            case str():
                return self._for_model(value)
            case dict():
                return {name: self._masked(one) for name, one in value.items()}
            case list() | tuple():
                return list(map(self._masked, value))
        return value


def _make_portable(schema: dict[str, Any]) -> None:
    """llama.cpp turns each bound and pattern into a grammar, and drops the whole grammar if one is too
    much for it. A call is checked against its own type, so the limits hold all the same."""
    for keyword in ("maxLength", "maxItems", "pattern"):
        schema.pop(keyword, None)
    if schema.get("default") in ("", [], ()) or schema.get("default") is False:
        del schema["default"]
    if schema.get("maximum", 0) >= 2**31:
        del schema["maximum"]


def _check(name: str, kind: Kind | None, caller: Caller, *, granted: bool, new_host: bool = False) -> Verdict:
    verdict, why = decide(kind, caller, granted=granted, new_host=new_host)
    if verdict is Verdict.DENY:
        raise ToolError(f"{name} was refused: {why}.")
    return verdict
