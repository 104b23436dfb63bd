"""The background host's process. Its one line of output is empty once it serves, or says why it cannot."""

import asyncio
import contextlib
import logging
import os
import sys
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from dsh_tui.background.client import Handover
from dsh_tui.background.place import HOME_HOST, Place
from dsh_tui.background.supervisor import Supervisor
from dsh_tui.config.catalog import Catalog, language_of
from dsh_tui.config.logs import Secrets, start_logging
from dsh_tui.config.paths import Paths
from dsh_tui.config.settings import load_settings
from dsh_tui.runtime.errors import DshError

_HANDOVER_SECONDS = 15


def _say(text: str = "") -> None:
    """Whoever started it may be gone by now."""
    with contextlib.suppress(OSError):
        os.write(sys.stdout.fileno(), f"{text}\n".encode(errors="replace"))


def main() -> None:
    binary, takes_over = sys.argv[1:]
    environment = dict(os.environ)
    handover = None
    if takes_over:
        # Its output is a socket, which goes both ways.
        with open(sys.stdout.fileno(), "rb", closefd=False) as line:
            handover = msgspec.json.decode(line.readline(), type=Handover)
    else:
        # One caller's default must not become that of everybody's sessions.
        environment.pop("DSH_PERMISSION_MODE", None)
    place = Place.of(environment, handover.name if handover else HOME_HOST)
    paths = Paths.of_user()
    secrets = Secrets(environment)
    words = Catalog(
        language_of(load_settings(paths.settings, environment, {}).settings.language, environment)
    )
    start_logging(paths.host_log, secrets)

    async def serve() -> None:
        await Supervisor(
            place, paths, environment, secrets, words, Path(binary) if binary else None, handover
        ).run(_say)

    try:
        with FileLock(place.life_lock, timeout=_HANDOVER_SECONDS, mode=0o600):
            asyncio.run(serve())
    except Timeout:
        _say(words("background.hangs"))
    except Exception as error:
        logging.getLogger(__name__).exception("The background host failed")
        _say(secrets.mask(str(error) if isinstance(error, DshError | OSError) else repr(error)))
    finally:
        if handover:
            place.life_lock.unlink(missing_ok=True)


main()
