"""Tools as DSH sees them: their schemas, and the way from a call through the gate to its result."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

import msgspec

from dsh_tui.tools.gate import READ_ONLY, Caller, Kind, Verdict, decide

A = TypeVar("A", bound="Arguments")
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
class Intent:
    """What a call would do."""

    reason: str = ""
    """For the approval card."""
    trusted_by: set[str] | None = None
    """If the person can allow its target for a whole session: the sessions for which they have."""


@dataclass(frozen=True, slots=True)
class Tool(Generic[A]):
    name: str
    kind: Kind | None
    arguments: type[A]
    """Its docstring describes the tool."""
    run: Callable[[A, Caller], Awaitable[Result]]
    intent: Callable[[A, Caller], Intent] = lambda *_: Intent()
    """It raises ToolError for a call that cannot work, so that nobody is asked about that."""


class Toolbox:
    def __init__(self, tools: list[Tool[Any]], mask: Callable[[str], str]) -> None:
        self._tools, self._mask = {tool.name: tool for tool in tools}, mask
        self._asked: dict[tuple[str, str], Intent] = {}
        """By session and call, from the question until the call runs."""

    def describe(self) -> list[dict[str, object]]:
        described: list[dict[str, object]] = []
        for tool in self._tools.values():
            [schema] = msgspec.json.schema(tool.arguments)["$defs"].values()
            about = " ".join(schema.pop("description").split())
            del schema["title"]
            not_in = [_BARE_PRESET] if tool.kind is Kind.READ else [_BARE_PRESET, READ_ONLY]
            described.append(
                {"name": tool.name, "description": about, "parameters": schema, "notOfferedIn": not_in}
            )
        return described

    def grant_for(self, session_id: str, call_id: str) -> Callable[[], None] | None:
        """What allows calls like this one for the rest of the session, if that is on offer."""
        intent = self._asked.get((session_id, call_id))
        return (
            partial(intent.trusted_by.add, session_id) if intent and intent.trusted_by is not None else None
        )

    async def serve(self, method: str, call: Mapping[str, Any]) -> Mapping[str, object]:
        """DSH asks the `gate` first, and after any approval makes the `call`."""
        try:
            caller = msgspec.convert(call["caller"], Caller)
            key, tool = (caller.session_id, call["callId"]), self._tools[call["name"]]
            was_asked = self._asked.pop(key, None) is not None and method == "call"
            # Again for the call itself, as the mode may have been lowered while the person was asked.
            self._check(tool, caller, granted=True)
            given = {name: value for name, value in dict(call["args"] or {}).items() if value is not None}
            arguments = msgspec.convert(given, tool.arguments, strict=False)
            intent = tool.intent(arguments, caller)
            verdict = self._check(
                tool, caller, granted=was_asked or caller.session_id in (intent.trusted_by or ())
            )
            if method == "gate":
                if verdict is Verdict.ASK:
                    # One that is rejected never comes back.
                    self._asked = dict([*self._asked.items(), (key, intent)][-_MOST_ASKED:])
                return {"kind": verdict, "reason": intent.reason}
            if verdict is not Verdict.ALLOW:
                raise ToolError(
                    "The session's permissions changed, so this needs approval now. Call it again."
                )
            result = await tool.run(arguments, caller)
        except (ToolError, msgspec.ValidationError) as error:
            return {"kind": Verdict.DENY, "reason": self._mask(str(error))}
        return {"kind": Verdict.ALLOW, "text": self._mask(result.text), "meta": result.meta}

    def _check(self, tool: Tool[Any], caller: Caller, *, granted: bool) -> Verdict:
        verdict, why = decide(tool.kind, caller, granted=granted)
        if verdict is Verdict.DENY:
            raise ToolError(f"{tool.name} was refused: {why}.")
        return verdict
