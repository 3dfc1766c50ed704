"""What goes wrong with a head. Each text is a sentence for the installer."""

from edge.errors import FlamewatchError


class LinkError(FlamewatchError):
    """The port or connection is gone, and must be opened again."""


class LoginRefused(LinkError):
    """Retried slowly, as cameras lock an account after a few failures."""


class NoAnswer(FlamewatchError):
    """Nothing intelligible came back. The head may still hear us, and move."""


class MoveError(FlamewatchError):
    """The head refused a command, or did not do as it was told."""


class StoppedShort(MoveError):
    """The head moved, but not all the way."""


class Interrupted(FlamewatchError):
    """Something more urgent needs the head."""


class TakenOver(FlamewatchError):
    """Someone else is moving the head."""
