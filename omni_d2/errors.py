"""The error that commands report as a message, without a traceback."""


class InputError(ValueError):
    """A file, setting or argument is wrong. The message names it and says what to do."""
