"""`dsh-tui rules check`: what the rules say of a command, as in a window."""

from dsh_tui.cli.arguments import directory
from dsh_tui.cli.scripts import Script
from dsh_tui.config.paths import home_relative
from dsh_tui.exits import Exit
from dsh_tui.headless.outcome import FORMAT_VERSION
from dsh_tui.rules.calls import Call, call_of
from dsh_tui.rules.judging import judge
from dsh_tui.sanitize import one_line


def main(script: Script) -> Exit:
    return script.carry_out(_check(script))


async def _check(script: Script) -> Exit:
    words = script.words
    rules = script.sound_rules(place := directory(script.given.workspace, words))
    kind, _, name = script.given.command.partition(":")
    call = Call("bash", script.given.command)
    if kind in ("read", "write", "tool"):
        call = Call(name) if kind == "tool" else call_of(kind, {"path": name}, str(place))
    deciding = judge([*rules.rules, *rules.builtin], call, rules.top)
    verdict = deciding[0].effect if deciding else "default"
    if script.wants_json:
        listed = [{"rule": rule.text, "source": rule.source, "file": rule.file or None} for rule in deciding]
        script.emit({"version": FORMAT_VERSION, "verdict": verdict, "rules": listed})
        return Exit()
    print(verdict)
    for rule in deciding:
        source = home_relative(rule.file) if rule.file else words("rule_source.builtin")
        print(f"{one_line(rule.text)}  ({one_line(source)})")
    return Exit()
