"""What the commands with a window share."""

import signal
from collections.abc import Callable
from typing import Any

LONGEST_DELAY = 0.5
"""Seconds by which a window may lag behind its radio. Beyond that, samples are shed."""


def also_shown_by(*tellers: Callable[[str], None]) -> Callable[[str], None]:
    def tell(text: str) -> None:
        for each in tellers:
            each(text)

    return tell


def run_window(app: Any, widget: Any, finished: Callable[[], bool]) -> None:
    """Until the window closes, `finished()` holds for a while, or Ctrl-C."""
    from PyQt5 import QtCore

    interrupted, calm = False, 0

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True

    def check() -> None:
        nonlocal calm
        calm = calm + 1 if finished() and not widget.is_busy else 0
        if interrupted or calm > 5:
            app.exit()

    previous = signal.signal(signal.SIGINT, interrupt)
    timer = QtCore.QTimer(interval=50, timeout=check)
    timer.start()
    try:
        app.exec_()
    finally:
        signal.signal(signal.SIGINT, previous)
    if interrupted:
        raise KeyboardInterrupt
