"""The ways in which talking to DSH can fail."""


class DshError(Exception):
    """The message is fit to show, once cleaned."""


class StartFailed(DshError):
    """The process did not get as far as serving."""


class Disconnected(DshError):
    """The connection is gone. Whether the request took effect is not known."""


class Refused(DshError):
    """DSH answered, and the answer was an error."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Unavailable(DshError):
    """An attached DSH does not offer it. Nothing is broken."""


class Gone(DshError):
    """Connecting again would not help."""
