"""What can go wrong with a remote machine, in words for the person."""

from dsh_tui.config.files import Explained


class RemoteError(Explained):
    pass


class Lasting(RemoteError):
    """Trying again unasked would not help, and might get the account locked."""


class NeedsPerson(Lasting):
    """A secret or an unknown host key, with nobody to ask."""


class FileError(RemoteError):
    """About one path. The connection is fine."""
