"""Which checks have passed already, and what is tried when one fails."""

import warnings
from collections.abc import Callable, Iterable
from typing import TypeVar

from gr_afterglow import __version__
from gr_afterglow.core.errors import AfterglowWarning, DeviceError
from gr_afterglow.opencl import cache
from gr_afterglow.opencl.device import Device, device_errors
from gr_afterglow.opencl.kernel_source import all_kernels_hash

_Plan = TypeVar("_Plan")
_Built = TypeVar("_Built")


def require(device: Device, subject: object, check: Callable[[], str]) -> None:
    """`check` says what is wrong, or returns ''. `subject` is all that decides which code runs.

    Only a pass is remembered, so a fault is looked for, and reported, every time.
    """
    key = repr(("passed", __version__, all_kernels_hash(), device.compiler, subject))
    if device.trusts_cache and cache.load(key) is not None:
        return
    if fault := check():
        cache.forget(key)
        raise DeviceError(f"{device.name} gives wrong answers to a test signal: {fault}")
    cache.store(key, b"")


def first_sound(device: Device, plans: Iterable[_Plan], build: Callable[[_Plan], _Built]) -> _Built:
    """Builds the first plan that works. They run from the fastest to the safest."""
    failures: list[DeviceError] = []
    for plan in plans:
        try:
            with device_errors(f"the kernels do not run on {device.name}"):
                built = build(plan)
        except DeviceError as error:
            failures.append(error)
            continue
        if failures:
            text = f"{failures[0]}; using a safer plan, which passed its check but is slower"
            warnings.warn(text, AfterglowWarning, 2)
        return built
    raise DeviceError(f"{failures[0]}; the safe plan fails too") from failures[0]
