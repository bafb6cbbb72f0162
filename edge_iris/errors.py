"""The errors that people see."""


class EdgeIrisError(Exception):
    """A failure whose message names the cause and, where there is one, the remedy.

    Both commands print the message without a traceback.
    """


class ImageError(EdgeIrisError):
    """An image file that cannot be used."""
