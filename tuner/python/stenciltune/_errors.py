class Error(RuntimeError):
    """What stenciltune raises. The message names the place and the cause."""


class BadInputError(Error, ValueError):
    """A config, array, argument or database that cannot be used."""


class UnavailableError(Error):
    """No usable GPU, driver or NVRTC."""
