"""Errors whose message is meant for the user."""


class SetupError(Exception):
    """The config or the machine is wrong, and nothing can run. The command exits with 2."""


class SourceError(SetupError):
    """The selector cannot list its source. With `--watch`, the run waits for it to come back."""


class StoreError(Exception):
    """The results folder cannot be written, as when the disk is full. The command exits with 1."""


class InputError(Exception):
    """One file cannot be used. The message gives the cause, and the batch goes on."""


class DamagedError(InputError):
    """The file is cut short or corrupt. In an inbox, the rest of it may yet arrive."""


class NoSuchElement(InputError):
    """The archive has no result of that id."""


class Skip(Exception):
    """Raised by an analyser to drop an element. The message is the reason."""


def describe(error: BaseException) -> str:
    """One line on what went wrong."""
    if isinstance(error, SetupError | StoreError | InputError | Skip):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
