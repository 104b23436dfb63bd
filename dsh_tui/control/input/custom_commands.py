"""One chat's custom commands: finding them, and making a message of one."""

import asyncio
from pathlib import Path

from dsh_tui.config.command_files import (
    PROJECT_FOLDERS,
    CommandFile,
    Prompt,
    find_commands,
    read_text,
    split_front_matter,
)
from dsh_tui.config.files import Explained
from dsh_tui.config.paths import claude_home, home_relative, project_folders
from dsh_tui.control.chat.current import CurrentSession
from dsh_tui.control.chat.dialogs import Dialogs
from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.services import Services
from dsh_tui.control.input.shell import SENT_CHARACTERS, LocalShell
from dsh_tui.document.entries import Progress
from dsh_tui.projection.fold import Shell
from dsh_tui.runtime.launch import dsh_home
from dsh_tui.sanitize import LONGEST_MESSAGE, clean, reveal
from dsh_tui.signals import Signal


class CustomCommands:
    def __init__(
        self, services: Services, current: CurrentSession, dialogs: Dialogs, shell: LocalShell
    ) -> None:
        self._services = services
        self._words = services.words
        self._current = current
        self._dialogs = dialogs
        self._shell = shell
        self.known: dict[str, CommandFile] = {}
        self.changed = Signal[[]]()
        current.opened.subscribe(lambda _: self.look())

    def look(self) -> None:
        self._services.start(self.refresh())

    async def refresh(self) -> None:
        environment = self._services.environment
        own = [self._services.paths.config, dsh_home(environment), claude_home(environment)]
        workspace = None if self._current.machine else self._current.workspace

        def find() -> dict[str, CommandFile]:
            places = project_folders(workspace) if workspace else []
            shared = [folder / name for folder in places for name in PROJECT_FOLDERS]
            return find_commands([*shared, *(Path(folder, "commands") for folder in own)])

        if (found := await asyncio.to_thread(find)) != self.known:
            self.known = found
            self.changed.emit()
            self._services.changed()

    async def message_for(self, file: CommandFile, arguments: str) -> str:
        """Raises Declined."""
        try:
            _, body = split_front_matter(await asyncio.to_thread(read_text, file.path))
        except Explained as error:
            raise Declined(self._words.explain(error.problem)) from error
        prompt = Prompt(body, arguments)
        text = prompt.text(await self._outputs(file, prompt) if prompt.shell_lines else {})
        if len(text) > LONGEST_MESSAGE:
            raise Declined(self._words("error.too_long", size=len(text), limit=LONGEST_MESSAGE))
        if not text.strip():
            raise Declined(self._words("custom.empty", file=home_relative(file.path)))
        return text

    async def _outputs(self, file: CommandFile, prompt: Prompt) -> dict[str, str]:
        lead = self._words("custom.shell_text", file=home_relative(file.path))
        text = "\n".join([lead, *(f"$ {reveal(line)}" for line in prompt.shell_lines)])
        if not (answer := await self._dialogs.choose("custom.shell", ("custom.without", "custom.run"), text)):
            raise Declined
        if answer != "custom.run":
            return {}
        if not self._current.has_the_files():
            raise Declined
        outputs = {}
        for line in prompt.shell_lines:
            environment = {**self._services.environment, **prompt.variables}
            ended = await self._shell.run_to_end(line, prompt.argv_for(line), environment)
            if ended.state is Progress.STOPPED:
                raise Declined
            outputs[line] = clean(ended.output)[-SENT_CHARACTERS:]
            self._current.session.show(Shell(ended, sent=True))
        return outputs
