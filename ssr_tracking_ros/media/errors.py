"""What reading and writing files raises."""


class InputError(ValueError):
    """A source, file or option that cannot be used; the message names the cause."""
