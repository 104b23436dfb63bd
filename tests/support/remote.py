"""Other machines without the interface, and a server of our own for passwords and misbehaviour."""

import asyncio
import contextlib
import os

import asyncssh

from dsh_tui.config.files import Explained
from dsh_tui.config.logs import Secrets
from dsh_tui.config.paths import Paths
from dsh_tui.remote.machines import Machines
from tests.support.drawing import WORDS

PATIENCE = 60


class Person:
    def __init__(self, *answers, trusting=False):
        self.answers, self.trusting, self.asked = list(answers), trusting, []

    async def secret(self, title, text):
        self.asked.append(f"{WORDS.explain(title)} {text}".strip())
        return self.answers.pop(0) if self.answers else None

    async def trusts(self, host, address, fingerprint):
        self.asked.append(fingerprint)
        return self.trusting

    def rest(self):
        pass

    def warn(self, problem):
        self.asked.append(WORDS.explain(problem))


@contextlib.asynccontextmanager
async def machines_with(**environment):
    secrets = Secrets({})
    machines = Machines(Paths.of_user(), {**os.environ, **environment}, secrets, WORDS.explain)
    machines.mask = secrets.mask
    try:
        await machines.refresh()
        yield machines
    finally:
        await machines.close()


async def failure_of(work):
    try:
        await work
    except Explained as error:
        return WORDS.explain(error.problem)
    raise AssertionError("It worked.")


async def eventually(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


def save(name, text):
    path = Paths.of_user().config / f"{name}.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


class Doorman(asyncssh.SSHServer):
    password = " open  sesame "

    def password_auth_supported(self):
        return True

    def validate_password(self, username, password):
        return password == self.password


@contextlib.asynccontextmanager
async def own_server(home, server=Doorman, *settings, **options):
    """Known, under the name `own`."""
    key = asyncssh.generate_private_key("ssh-ed25519")
    async with asyncssh.listen(
        "127.0.0.1", 0, server_factory=server, server_host_keys=[key], **options
    ) as made:
        (folder := home / ".ssh").mkdir(exist_ok=True)
        lines = ["Host own", "HostName 127.0.0.1", f"Port {made.get_port()}", "User me", *settings]
        (folder / "config").write_text("\n".join(lines))
        (folder / "known_hosts").write_text(
            f"[127.0.0.1]:{made.get_port()} {key.export_public_key().decode()}"
        )
        yield made
