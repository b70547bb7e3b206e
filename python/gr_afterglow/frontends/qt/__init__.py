"""The live window. Only this package imports Qt."""

import os
import sys
from typing import Any

import matplotlib

from gr_afterglow.core import versions
from gr_afterglow.core.errors import AfterglowError


class MissingDisplay(AfterglowError, ImportError):
    """Qt, pyqtgraph or a screen is missing."""


try:
    # PyQt5 first, so that pyqtgraph does not pick another binding.
    from PyQt5 import QtCore, QtWidgets  # isort: skip
    import pyqtgraph
except ImportError as missing:
    raise MissingDisplay(
        f"the window needs PyQt5 and pyqtgraph ({missing}): install python3-pyqt5 and "
        "python3-pyqtgraph with apt, pyqt and pyqtgraph with conda, or the extra gui with pip"
    ) from missing

versions.require("PyQt5", QtCore.PYQT_VERSION_STR)
versions.require("pyqtgraph", pyqtgraph.__version__)
# The colour maps are first used in a slot, where an exception would abort the process.
versions.require("matplotlib", matplotlib.__version__)

_own_application: list[Any] = []


def _has_screen() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform != "linux" or any(os.environ.get(name) for name in names)


def require_display() -> None:
    """Qt itself would abort the process."""
    if not _has_screen():
        raise MissingDisplay("there is no display to open a window on: DISPLAY is not set")


def application(offscreen_will_do: bool = False) -> Any:
    """The program's QApplication, made now if there is none."""
    if QtWidgets.QApplication.instance() is None:
        if not offscreen_will_do:
            require_display()
        arguments = ["afterglow"] if _has_screen() else ["afterglow", "-platform", "offscreen"]
        _own_application.append(QtWidgets.QApplication(arguments))
    return QtWidgets.QApplication.instance()
