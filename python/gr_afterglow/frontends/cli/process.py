"""The command as a whole process, and what signals do to it.

Python acts on a signal only between bytecodes, and a driver can hold the main thread for seconds
while it compiles. So a second thread watches for signals too. It stops an endless source, and
otherwise ends the process at Ctrl-C if the main thread has not.

Until `run_as_process` has begun, Ctrl-C gives a traceback. So this module imports little.
"""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import NoReturn

_GRACE, _LONGEST_UNREAD = 0.6, 5.0
# `timeout` and other wrappers pass on a signal that their whole process group gets too.
_SAME_SIGNAL_WITHIN = 0.25
_stops: list[Callable[[int], None]] = []
_came_at: dict[int, float] = {}
"""The signals that have stopped a source, in order."""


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
    os._exit(128 + next(iter(_came_at), signal.SIGINT))


def _watch_for_signals() -> None:
    import socket
    import threading

    def watch() -> None:
        while True:
            _act_on(signals.recv(1)[0])

    signals, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    # Detached, so that it stays open while the interpreter shuts down.
    signal.set_wakeup_fd(wakeup.detach(), warn_on_full_buffer=False)
    threading.Thread(target=watch, daemon=True).start()


def _act_on(number: int) -> None:
    if number not in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        return
    if number in _came_at:
        # A terminal that closes sends SIGHUP, and so does its shell.
        if number != signal.SIGHUP and time.monotonic() - _came_at[number] > _SAME_SIGNAL_WITHIN:
            _exit_interrupted()
    elif _stops or _came_at:
        _came_at[number] = time.monotonic()
        for stop in _stops[:]:
            stop(number)
    elif number == signal.SIGINT:
        time.sleep(_GRACE)
        _exit_interrupted()


def was_interrupted() -> bool:
    """Whether a signal has stopped a source."""
    return bool(_came_at)


def discard(descriptor: int) -> None:
    """What is written to it from now on goes nowhere."""
    os.dup2(nowhere := os.open(os.devnull, os.O_WRONLY), descriptor)
    os.close(nowhere)


@contextmanager
def first_interrupt_calls(stop: Callable[[], None], awaits_reader: bool = False) -> Iterator[None]:
    """For an endless source. The block should last until its results are saved.

    Ctrl-C, SIGTERM and SIGHUP call `stop`, on another thread. A second Ctrl-C or SIGTERM ends the
    process. With `awaits_reader`, standard output is never given up for being unread.
    """
    if sys.unraisablehook is not _on_unraisable:  # The process is another program's.
        yield
        return
    import threading

    terminals = [each for each in (1, 2) if os.isatty(each)]

    def on_signal(number: int) -> None:
        for each in terminals if number == signal.SIGHUP else ():  # Printing there would fail.
            discard(each)
        if number != signal.SIGINT:
            outputs = [2] if awaits_reader else [2, 1]
            threading.Thread(target=_give_up_unread, args=(outputs,), daemon=True).start()
        stop()

    usual = {
        signal.SIGINT: _on_interrupt,
        signal.SIGTERM: signal.SIG_DFL,
        signal.SIGHUP: signal.SIG_DFL,
    }
    # One that is ignored, as under nohup, stays so.
    taken = {number: each for number, each in usual.items() if signal.getsignal(number) is each}
    _stops.append(on_signal)
    try:
        for number in (*taken, signal.SIGURG):
            signal.signal(number, lambda *_: None)  # The watching thread acts.
        yield
    finally:
        _stops.remove(on_signal)
        for number in () if _came_at else taken:
            signal.signal(number, taken[number])  # type: ignore[arg-type]


def _give_up_unread(outputs: list[int]) -> None:
    """Or a command that waits to print would never come to save its results."""
    import select
    import threading

    read_at = dict.fromkeys(outputs, time.monotonic())
    while True:
        time.sleep(0.05)
        read_at |= dict.fromkeys(select.select([], outputs, [], 0)[1], time.monotonic())
        unread = [each for each in outputs if time.monotonic() - read_at[each] > _LONGEST_UNREAD]
        for each in unread:
            for descriptor in (*_copies_of(each), each):
                discard(descriptor)
        if 1 in unread and select.select([], [2], [], 0)[1]:
            with suppress(OSError):
                os.write(2, b"afterglow: nobody reads standard output; the rest is dropped\n")
        # A write that a signal interrupts is made again, and then goes nowhere.
        for thread in threading.enumerate() if unread else ():
            if thread.ident:
                signal.pthread_kill(thread.ident, signal.SIGURG)


def _copies_of(stream: int) -> list[int]:
    """The other descriptors that lead to it, as for an output that is named /dev/stdout."""
    copies, own = [], os.fstat(stream)
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):
            if descriptor > 2 and os.path.samestat(os.fstat(descriptor), own):
                copies.append(descriptor)
    return copies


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
        _watch_for_signals()
        from .commands import main

        status = main()
    except KeyboardInterrupt:
        status = 130
    if status == 130:
        _exit_interrupted()
    # The work is done, and the watching thread still ends a slow exit.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(status)
