"""The error that users see."""


class FlamewatchError(Exception):
    """A fault in the user's input or equipment. Its text is one line that names the cause."""
