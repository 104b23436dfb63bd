"""How a tab's shell is started on a host: with our integration and in tmux, where the host allows."""

import re
import uuid
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from shlex import join, quote
from typing import TYPE_CHECKING

from dsh_tui.remote.errors import Lasting, RemoteError
from dsh_tui.terminal.program import SCRIPTS, invocation
from dsh_tui.terminal.terminal import Recipe
from dsh_tui.terminal.tmux import creating

if TYPE_CHECKING:
    from dsh_tui.remote.connection import Sh, SshConnection

_FOLDER = ".cache/dsh-tui"
_TMUX = "tmux -L dsh-tui -f /dev/null -u"
_OLDEST_TMUX = (3, 2)
_FILES = ("integration.bash", "integration.fish", "zsh/.zshenv")
_GREETING = '[ -e "$HOME/.hushlogin" ] || cat /run/motd.dynamic /etc/motd 2>/dev/null'
"""sshd prints it only for a shell that it starts itself."""


@dataclass(frozen=True, slots=True)
class Start:
    command: str | None
    """None for the server's own shell."""
    is_integrated: bool = False
    is_kept: bool = False
    attaches: bool = False


async def prepare(link: "SshConnection", recipe: Recipe, size: tuple[int, int]) -> Start:
    start = None
    configured = link.route.get("RemoteCommand")
    if link.may_have_sh and (recipe.command or not configured):
        try:
            sh = await link.sh()
        except RemoteError as error:
            if error.problem.message != "ssh.no_sh":
                raise
        else:
            try:
                start = await _prepare(sh, recipe, size)
            finally:
                await sh.end()
    if start is None and recipe.command and str(recipe.directory) != "~":
        raise RemoteError("ssh.no_sh", host=recipe.host)
    return start or Start(recipe.command or configured)


async def _prepare(sh: "Sh", recipe: Recipe, size: tuple[int, int]) -> Start | None:
    """What runs goes into a file, as the login shell may have other rules for quoting. None if the home
    cannot be written."""
    kept = (
        f"; tmux -V; {_TMUX} has-session -t {quote('=' + recipe.persist)} && echo there"
        if recipe.persist
        else ""
    )
    home, shell, *rest = (await sh.run(f'printf "%s\\n" "$HOME" "$SHELL"{kept}')).split("\n") + [""] * 2
    version = re.search(r"(\d+)\.(\d+)", rest[0])
    is_kept = version is not None and (int(version[1]), int(version[2])) >= _OLDEST_TMUX
    attaches = is_kept and rest[1] == "there"
    if recipe.only_attaches and not attaches:
        raise Lasting("terminal.gone", name=recipe.persist, host=recipe.host)
    folder = PurePosixPath(home, _FOLDER)
    run = invocation(recipe.command, {"SHELL": shell}, folder, login=True, term=recipe.term)
    if recipe.argv:
        run = replace(run, argv=list(recipe.argv))
    argv = run.through_env()
    directory = quote(str(PurePosixPath(home, str(recipe.directory).removeprefix("~/").removeprefix("~"))))
    if attaches:
        lines = [f"exec {_TMUX} -C attach-session -t {quote('=' + recipe.persist)}"]
    elif is_kept:
        lines = [f"exec {_TMUX} -C {join(creating(recipe.persist, argv, size))}"]
    else:
        lines = ([] if recipe.command else [_GREETING]) + [f"exec {join(argv)}"]
    name = f"tab-{uuid.uuid4().hex}"
    files = {one: (SCRIPTS / one).read_text() for one in _FILES if run.is_integrated}
    files[name] = "\n".join(
        ['rm -f "$0"', f"cd {directory}" + (" || exit" if recipe.command else ""), *lines]
    )
    steps = [
        "umask 077",
        f"mkdir -p {quote(str(folder / 'zsh'))}",
        f"cd {quote(str(folder))}",
        *(
            f"printf '%s\\n' {quote(text)} > {name}.new && mv -f {name}.new {one}"
            for one, text in files.items()
        ),
        "echo ready",
    ]
    if await sh.run(" && ".join(steps)) != "ready\n":
        return None
    return Start(f'exec sh "$HOME/{_FOLDER}/{name}"', run.is_integrated and not attaches, is_kept, attaches)
