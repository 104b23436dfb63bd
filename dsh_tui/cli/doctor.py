"""`dsh-tui doctor`: the checks of /doctor, without the interface."""

import asyncio
import json

from dsh_tui.cli.arguments import place_of
from dsh_tui.cli.scripts import Script
from dsh_tui.config.logs import Secrets
from dsh_tui.control.core.interfaces import Clock
from dsh_tui.control.core.preferences import Preferences
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.reports.doctor import Check, Doctor
from dsh_tui.control.pages.report import MARKS, Health
from dsh_tui.exits import EXIT_USAGE, Exit
from dsh_tui.runtime.backend import LocalBackend
from dsh_tui.runtime.errors import DshError
from dsh_tui.runtime.launch import Launcher
from dsh_tui.sanitize import one_line

FORMAT_VERSION = 1


def main(script: Script) -> Exit:
    environment = script.environment
    paths = script.paths
    words = script.words
    workspace, binary = place_of(script.given, words)
    services = Services(words, Clock(), Secrets(environment), paths, environment)
    host = LocalBackend(Launcher(environment, workspace, binary), on_secret=services.secrets.add)
    doctor = Doctor(words, host, environment, paths, Preferences(services, {}), workspace)
    if script.given.pipeline:
        from dsh_tui.cli.pipeline import check_pipeline

        examined = list(check_pipeline(environment, binary, words))
    else:
        examined = asyncio.run(_examine(doctor))
    found = [(check, one_line(services.secrets.mask(check.text))) for check in examined]
    healthy = all(check.health is not Health.FAILED for check, _ in found)
    if script.wants_json:
        checks = [{"id": check.id, "status": check.health, "detail": text} for check, text in found]
        print(json.dumps({"version": FORMAT_VERSION, "ok": healthy, "checks": checks}))
    else:
        for check, text in found:
            print(f"{MARKS[check.health]} {words(f'check.{check.id}')}: {text}")
    return Exit(0 if healthy else EXIT_USAGE)


async def _examine(doctor: Doctor) -> list[Check]:
    try:
        api = await doctor.host.connect()
        try:
            return await doctor.examine(api)
        finally:
            await api.connection.close()
    except DshError as error:
        return await doctor.examine(error)
    finally:
        await doctor.host.close()
