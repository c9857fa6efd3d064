"""The errors that users see. Each message names the thing, the cause and the way out."""

# Not compiled: users catch and extend these classes.


class HistreeError(Exception):
    """Any failure that histree can explain."""


class InputError(HistreeError, ValueError):
    """The caller gave something that cannot be used. Nothing was changed."""


class ModelFileError(InputError):
    """Saved bytes are cut, corrupt, or from a newer histree."""


class EnvironmentFailure(HistreeError):
    """The environment raised, died, hung or broke the protocol."""
