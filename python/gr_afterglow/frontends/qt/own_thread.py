"""Qt on a thread of its own, for a program that runs no event loop, such as a No GUI flowgraph."""

import atexit
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from PyQt5 import QtCore, QtWidgets, sip

from . import require_display

_T = TypeVar("_T")


class _Runner(QtCore.QObject):
    asked = QtCore.pyqtSignal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.asked.connect(self._run, QtCore.Qt.QueuedConnection)

    def _run(self, action: Callable[[], Any], result: "Future[Any]") -> None:
        try:
            result.set_result(action())
        except Exception as error:
            result.set_exception(error)


_runners: list[_Runner] = []


def _serve(ready: threading.Event) -> None:
    app = QtWidgets.QApplication(["afterglow"])
    app.setQuitOnLastWindowClosed(False)
    _runners.append(_Runner())
    ready.set()
    app.exec_()
    # Qt's objects may be taken apart only on their own thread.
    for each in (*app.topLevelWidgets(), _runners.pop(), app):
        if not sip.isdeleted(each):
            sip.delete(each)


def start_unless_running() -> None:
    """Does nothing in a program that has a QApplication."""
    if QtWidgets.QApplication.instance() is not None:
        return
    require_display()
    ready = threading.Event()
    # A daemon, since Python waits for any other thread before it calls `stop`.
    thread = threading.Thread(target=_serve, args=(ready,), name="afterglow-qt", daemon=True)
    thread.start()
    ready.wait()

    def stop() -> None:
        _runners[0].asked.emit(QtWidgets.QApplication.quit, Future())
        thread.join()

    atexit.register(stop)


def on_qt_thread(action: Callable[[], _T]) -> _T:
    if not _runners or _runners[0].thread() is QtCore.QThread.currentThread():
        return action()
    result: Future[_T] = Future()
    _runners[0].asked.emit(action, result)
    return result.result()
