"""The exceptions and the warning that the package raises."""


class AfterglowError(Exception):
    """Base of every error that the package raises on purpose."""


class SettingsError(AfterglowError, ValueError):
    """A setting is out of range or makes no sense."""


class InputError(AfterglowError, ValueError):
    """Samples or a file cannot be used as given."""


class DeviceError(AfterglowError, RuntimeError):
    """There is no usable OpenCL device, or the one in use has failed."""


class AfterglowWarning(UserWarning):
    """Something was skipped or assumed, and the work went on."""
