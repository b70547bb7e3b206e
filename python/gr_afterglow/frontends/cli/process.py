"""The command as a whole process, which Ctrl-C ends at once.

Python acts on a signal only between bytecodes, and a driver can hold the main thread for seconds
while it compiles. So a second thread watches for the signal too, and ends the process if the main
one has not.

Until `run_as_process` has begun, Ctrl-C gives a traceback. So this module imports little.
"""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn

_GRACE = 0.6
_excused = 0
"""How many interrupts the watching thread is to let pass."""


def _on_interrupt(_: int, frame: FrameType | None) -> None:
    """An import turns KeyboardInterrupt into other errors, or prints it and goes on."""
    while frame:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            _exit_interrupted()
        frame = frame.f_back
    raise KeyboardInterrupt


def _on_unraisable(error: "sys.UnraisableHookArgs") -> None:
    """A finaliser cannot pass KeyboardInterrupt on."""
    if error.exc_type is KeyboardInterrupt:
        _exit_interrupted()
    sys.__unraisablehook__(error)


def _exit_interrupted() -> NoReturn:
    if remove := getattr(sys.modules.get("gr_afterglow.core.files"), "remove_partial_files", None):
        remove()
    os._exit(130)


def _watch_for_interrupt() -> None:
    import socket
    import threading
    import time

    def watch() -> None:
        interrupts = 0
        while True:
            interrupts += signals.recv(1)[0] == signal.SIGINT
            if interrupts > _excused:
                break
        time.sleep(_GRACE)
        _exit_interrupted()

    signals, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    # Detached, so that it stays open while the interpreter shuts down.
    signal.set_wakeup_fd(wakeup.detach(), warn_on_full_buffer=False)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def first_interrupt_calls(stop: Callable[[], None]) -> Iterator[None]:
    """For an endless source, whose results are still to be saved. A second one ends the process.

    SIGTERM and SIGHUP call it too.
    """
    global _excused
    before = signal.getsignal(signal.SIGINT)
    if before is not _on_interrupt:
        yield
        return

    def on_first(*_: object) -> None:
        signal.signal(signal.SIGINT, before)
        stop()

    def on_other(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop()

    # One that is ignored, as under nohup, stays so.
    others = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) is signal.SIG_DFL]
    for number in others:
        signal.signal(number, on_other)
    _excused = 1
    signal.signal(signal.SIGINT, on_first)
    try:
        yield
    finally:
        for number in others:
            signal.signal(number, signal.SIG_DFL)
        _excused = int(signal.signal(signal.SIGINT, before) is before)


def _fill_closed_streams() -> None:
    """Or the next file to be opened would take the number of one, and get what is printed."""
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(spare)
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115


def run_as_process() -> NoReturn:
    try:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # Unless it is ignored.
            signal.signal(signal.SIGINT, _on_interrupt)
        sys.unraisablehook = _on_unraisable
        _fill_closed_streams()
        _watch_for_interrupt()
        from .commands import main

        status = main()
    except KeyboardInterrupt:
        status = 130
    if status == 130:
        _exit_interrupted()
    # The work is done, and the watching thread still ends a slow exit.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(status)
