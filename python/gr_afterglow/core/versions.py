"""The oldest versions that the package runs on, which are Ubuntu 22.04's."""

import re

from .errors import AfterglowError, DeviceError

# pip enforces the same floors from pyproject.toml. Nothing does for CMake or a source tree.
OLDEST = {
    "aiohttp": "3.8.1",
    "GNU Radio": "3.10",
    "matplotlib": "3.5",
    "numpy": "1.21",
    "pyopencl": "2021.2.13",
    "PyQt5": "5.15",
    "pyqtgraph": "0.12.4",
}
# PoCL 3 changed "pocl" to "PoCL" in its version, and an older pyopencl raises TypeError on that.
_PYOPENCL_FOR_POCL_3 = "2022.1.6"


class TooOld(AfterglowError, ImportError):
    """A package is older than the oldest that works."""


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def require(package: str, found: str) -> None:
    needed = OLDEST[package]
    if _numbers(found) < _numbers(needed):
        raise TooOld(f"{package} {found} is too old: version {needed} or later is needed")


def require_pyopencl_for(platform_version: str, found: str) -> None:
    """Refuses one driver, so that another device can be tried."""
    if " PoCL " in platform_version and _numbers(found) < _numbers(_PYOPENCL_FOR_POCL_3):
        raise DeviceError(
            f"pyopencl {found} is too old for PoCL 3 and later: "
            f"version {_PYOPENCL_FOR_POCL_3} or later is needed"
        )
