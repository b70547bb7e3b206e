"""Qt on a thread of its own, for a program that runs no event loop, such as a No GUI flowgraph."""

import atexit
import sys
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


def _tell(kind: object, context: object, message: str) -> None:
    # Qt takes the thread that imported it for the main one, but works on any single thread.
    if "not created in the main() thread" not in message:
        print(message, file=sys.stderr, flush=True)


def _serve(ready: threading.Event) -> None:
    handler = QtCore.qInstallMessageHandler(_tell)
    app = QtWidgets.QApplication(["afterglow"])
    QtCore.qInstallMessageHandler(handler)
    app.setQuitOnLastWindowClosed(False)
    _runners.append(_Runner())
    ready.set()
    # Not the application's loop, at whose end pyqtgraph deletes items that its layouts still hold.
    QtCore.QEventLoop().exec_()
    # The process is ending. Python must not take the windows apart later, on another thread.
    for each in app.topLevelWidgets():
        sip.transferto(each, None)
    sip.delete(_runners.pop())
    sip.delete(app)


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
        # This ends every loop of that thread, also an open dialog's.
        _runners[0].asked.emit(QtWidgets.QApplication.exit, Future())
        thread.join()

    atexit.register(stop)


def on_qt_thread(action: Callable[[], _T]) -> _T:
    if not _runners or _runners[0].thread() is QtCore.QThread.currentThread():
        return action()
    result: Future[_T] = Future()
    _runners[0].asked.emit(action, result)
    return result.result()
