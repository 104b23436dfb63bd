"""What the person is writing in one chat."""

from dsh_tui.control.core.interfaces import Field
from dsh_tui.control.core.services import Services
from dsh_tui.signals import Signal


class Draft:
    def __init__(self, services: Services, field: Field) -> None:
        self._services = services
        self.field = field
        self.restored = Signal[[]]()
        self.undone = ""
        """The message that an undo has put back here."""

    def drop_undone(self) -> None:
        """Unless the person has edited it. The history has it too."""
        if self.undone and self.field.value == self.undone:
            self.field.set_value("")

    def restore(self, text: str) -> None:
        """Give back words that came to nothing, in front of what is there."""
        if text and self._services.exit is None:
            self.field.put_in_front(text)
            self.restored.emit()
            self._services.changed()
