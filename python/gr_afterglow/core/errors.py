"""The exceptions and the warning that the package raises."""

import logging
import warnings


class AfterglowError(Exception):
    """Base of every error that the package raises on purpose."""


class SettingsError(AfterglowError, ValueError):
    """A setting is out of range or makes no sense."""


class SettingsConflict(SettingsError):
    """Values that are each allowed do not fit each other."""


class InputError(AfterglowError, ValueError):
    """Samples or a file cannot be used as given."""


class DeviceError(AfterglowError, RuntimeError):
    """There is no usable OpenCL device, or the one in use has failed."""


class AfterglowWarning(UserWarning):
    """Something was skipped or assumed, and the work went on."""


def describe(error: BaseException) -> str:
    """One of our own errors explains itself. Any other needs its type beside it."""
    is_plain = isinstance(error, AfterglowError | OSError)
    return str(error) if is_plain else f"{type(error).__name__}: {error}"


def reported(error: Exception) -> str:
    """Describes it. An error that is not ours is a bug, and its traceback must not be lost."""
    if not isinstance(error, AfterglowError):
        logging.getLogger("gr_afterglow").error("unexpected error", exc_info=error)
    return describe(error)


def warn(text: str) -> None:
    warnings.warn(text, AfterglowWarning, 2)
