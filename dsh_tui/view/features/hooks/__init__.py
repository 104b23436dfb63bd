"""The part of the footer that a command of the person's fills."""

from dsh_tui.control.features.hooks.footer import FooterCommand
from dsh_tui.view.extensions import Extensions


def register(*, footer_command: FooterCommand, extensions: Extensions) -> None:
    extensions.footer.append(footer_command.text)
