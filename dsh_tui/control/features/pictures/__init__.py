"""Looking at the pictures in a transcript."""

from functools import partial

from dsh_tui.control.chat.navigator import SubagentNavigator
from dsh_tui.control.connection.dsh import DshConnection
from dsh_tui.control.core.interfaces import OuterTerminal
from dsh_tui.control.core.services import Services
from dsh_tui.control.features.pictures.page import PicturePage
from dsh_tui.control.input.entry_keys import EntryActions
from dsh_tui.control.pages.chooser import Option
from dsh_tui.control.pages.page import Pages
from dsh_tui.document.entries import Attachment, Entry, ToolEntry, UserEntry


def register(
    *,
    services: Services,
    connection: DshConnection,
    navigator: SubagentNavigator,
    pages: Pages,
    entries: EntryActions,
    outer: OuterTerminal,
) -> None:
    def show(image: Attachment) -> None:
        pages.open(PicturePage(services, connection, outer, navigator.document.session.id, image))

    entries.add_opener(lambda entry: [Option(one.name, partial(show, one)) for one in _pictures_in(entry)])


def _pictures_in(entry: Entry) -> list[Attachment]:
    match entry:
        case ToolEntry(images=attached) | UserEntry(attachments=attached):
            return [one for one in attached if one.image_id]
    return []
