"""From what follows `--attach` to the host that it means."""

import contextlib
import getpass
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from dsh_tui.background.attached import (
    BackgroundBackend,
    Dial,
    SshBackend,
    WebBackend,
    address_in,
    connected_to,
    is_loopback,
)
from dsh_tui.background.client import Background
from dsh_tui.cli.arguments import LOCAL, SSH, WEB_URL, UsageError
from dsh_tui.config.catalog import Catalog
from dsh_tui.config.files import Explained
from dsh_tui.config.logs import Secrets
from dsh_tui.control.connection.attachment import Attachment
from dsh_tui.control.session.targets import latest
from dsh_tui.runtime.backend import DshBackend
from dsh_tui.runtime.errors import DshError
from dsh_tui.runtime.values import Address


async def latest_in_background(workspace: Path, environment: Mapping[str, str], words: Catalog) -> str:
    """The id of the directory's newest session, if a background host has that open."""
    statuses = await Background(environment).statuses()
    for host in (host for host, about in statuses.items() if about.open):
        with contextlib.suppress(DshError):
            async with connected_to(host, words, lambda _: None) as api:
                if (session_id := await latest(api, workspace)) in statuses[host].open:
                    return session_id or ""
    return ""


def backend_for(
    given: str,
    session_id: str | None,
    environment: Mapping[str, str],
    words: Catalog,
    secrets: Secrets,
    dial: Dial,
) -> tuple[DshBackend, Attachment]:
    given = given or environment.get(WEB_URL) or LOCAL
    background = Background(environment)
    if given == LOCAL:
        backend = BackgroundBackend(background, words, secrets.add, session_id=session_id)
        return backend, Attachment(words("attach.background"))
    if given.startswith(SSH) and (name := given.removeprefix(SSH).removesuffix("/")):
        return SshBackend(name, background, words, secrets.add, dial, session_id), Attachment(
            name, machine=name, over_ssh=True
        )
    try:
        address = address_in(given)
        address = Address(
            address.url, address.token or getpass.getpass(words("attach.token", url=address.url)).strip()
        )
    except Explained as error:
        raise UsageError(words.explain(error.problem)) from error
    except EOFError as error:
        raise UsageError(words("attach.no_token")) from error
    secrets.add(address.token)
    name = urlsplit(address.url).netloc
    return WebBackend(address, words), Attachment(
        name, machine="" if is_loopback(address.url) else name, is_foreign=True
    )
