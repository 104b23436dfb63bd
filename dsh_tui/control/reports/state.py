"""What is set up: this session, its commands, skills and plugins, and the MCP servers."""

from dsh_tui import __version__
from dsh_tui.config.paths import home_relative
from dsh_tui.control.controller import Controller
from dsh_tui.control.reports.model import Health, Line, Section
from dsh_tui.foreign import one_line
from dsh_tui.runtime.launch import TESTED_VERSION
from dsh_tui.runtime.setup import Plugin

_OURS = "@deepseek-ai/"
_EXAMPLE_SERVER = """\
- insert:
    - id: mcp-example
      name: '@deepseek-ai/dsh-mcp-client'
      config:
        serverName: example
        transport: stdio
        command: example-server
        args: []"""


async def status(control: Controller) -> list[Section]:
    words, session, model, settings = control.words, control.document.session, control.model, control.settings
    usage, parked = session.statistics.usage, control.parked
    facts = {
        "fact.title": session.title,
        "fact.id": session.id,
        "fact.parent": session.parent,
        "fact.directory": home_relative(control.sessions.directory),
        "fact.branch": control.branch,
        "fact.model": f"{model.provider}/{model.model}" if model else "",
        "effort.title": model.reasoning_effort if model else "",
        "permission.title": session.permission + f" · {words('header.plan')}" * session.planning,
        "mode.title": session.mode,
        "context_page.title": words(
            "context_page.used", used=f"{session.context_used:,}", window=f"{session.context_window:,}"
        )
        * bool(session.context_window),
        "fact.turns": str(session.statistics.turns),
        "fact.tokens": words(
            "fact.usage", read=usage.input + usage.cache_write, cached=usage.cache_read, written=usage.output
        ),
    }
    others = [
        Line(words(state), parked.title_of(key))
        for state, keys in (("picker.waiting", parked.waiting), ("picker.busy", parked.busy))
        for key in keys
    ]
    program = [
        Line("dsh-tui", __version__),
        Line("DSH", await control.link.host.untested_version() or TESTED_VERSION),
        Line(words("setting.keymap"), settings.keymap),
        Line(words("setting.theme"), settings.theme),
    ]
    return [
        Section(words("fact.session"), [Line(words(label), text) for label, text in facts.items() if text]),
        *([Section(words("fact.others"), others)] if others else []),
        Section(words("fact.program"), program),
    ]


async def plugins(control: Controller) -> list[Section]:
    words, api = control.words, await control.link.connected()

    def line(plugin: Plugin) -> Line:
        about = plugin.meta.description
        text = about if isinstance(about, str) else about.get(words.language) or about.get("en", "")
        health = {"failed": Health.FAILED, "active": Health.OK}.get(plugin.fiber_phase or "", Health.WARNING)
        return Line(
            plugin.module_name.removeprefix(f"{_OURS}dsh-").rpartition(
                "/" if "://" in plugin.module_name else _OURS
            )[2],
            text,
            health,
        )

    enabled = {
        one.module_name: one
        for one in await api.setup.plugins(control.document.session.mode)
        if one.enabled is True
    }
    # What failed, and what the person added, says more than DSH's own many parts.
    ordered = sorted(
        enabled.values(),
        key=lambda one: (
            one.fiber_phase != "failed",
            one.module_name.startswith((_OURS, "cordis:")),
            one.module_name,
        ),
    )
    commands = control.commands.all()
    return [
        Section(
            words("plugins.skills"),
            [Line(f"/{one.name}", one_line(one.description)) for one in commands if one.is_skill],
        ),
        Section(
            words("plugins.commands"),
            [Line(f"/{one.name}", one_line(one.description)) for one in commands if not one.is_skill],
        ),
        Section(words("plugins.plugins"), list(map(line, ordered))),
    ]


async def mcp_servers(control: Controller) -> list[Section]:
    await control.link.connected()
    words, bridge, mask = control.words, control.link.host.bridge, control.window.secrets.mask
    lines = []
    for server in await bridge.mcp_servers():
        health, text = (
            (None, words("mcp.disabled"))
            if not server.enabled
            else (Health.OK, words("mcp.tools", count=len(server.tools)))
            if server.tools
            else (Health.FAILED, mask(server.failure))
            if server.failure
            else (Health.WARNING, words("mcp.no_tools"))
        )
        state = Line(server.name, f"{text} · {server.place}", health)
        lines += [state, *(Line(f"└ {tool.name}", one_line(tool.description, 300)) for tool in server.tools)]
    how = words("mcp.how", path=home_relative(await bridge.configuration_file()))
    return [
        Section("", lines, "" if lines else words("mcp.none")),
        Section(words("mcp.add"), note=f"{how}\n\n{_EXAMPLE_SERVER}"),
    ]
