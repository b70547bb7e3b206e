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

_GRACE, _STOPS_WITHIN = 0.6, 5.0
_ended_by: int = signal.SIGINT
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
    os._exit(128 + _ended_by)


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
    if sys.unraisablehook is not _on_unraisable:  # The process is another program's.
        yield
        return
    with _ctrl_c_calls(stop), _termination_calls(stop):
        yield


@contextmanager
def _ctrl_c_calls(stop: Callable[[], None]) -> Iterator[None]:
    global _excused
    before = signal.getsignal(signal.SIGINT)
    if before is not _on_interrupt:
        yield
        return

    def on_first(*_: object) -> None:
        signal.signal(signal.SIGINT, before)
        stop()

    _excused = 1
    signal.signal(signal.SIGINT, on_first)
    try:
        yield
    finally:
        _excused = int(signal.signal(signal.SIGINT, before) is before)


@contextmanager
def _termination_calls(stop: Callable[[], None]) -> Iterator[None]:
    import threading

    terminals = [number for number in (1, 2) if os.isatty(number)]
    # For a command that cannot stop, since nobody reads its output.
    deadline = threading.Timer(_STOPS_WITHIN, _exit_interrupted)

    def on_signal(number: int, _: object) -> None:
        global _ended_by
        signal.signal(number, signal.SIG_DFL)
        for each in terminals if number == signal.SIGHUP else ():  # Printing there would fail.
            os.dup2(os.open(os.devnull, os.O_WRONLY), each)
        if _ended_by == signal.SIGINT:
            _ended_by = number
            deadline.start()
        stop()

    # One that is ignored, as under nohup, stays so.
    taken = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) is signal.SIG_DFL]
    for number in taken:
        signal.signal(number, on_signal)
    try:
        yield
    finally:
        deadline.cancel()
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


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
