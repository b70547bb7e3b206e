"""The command as a whole process, which Ctrl-C ends at once.

Python acts on a signal only between bytecodes, and a driver can hold the main thread for seconds
while it compiles. So a second thread watches for the signal too, and ends the process if the main
one has not.
"""

import os
import signal
import socket
import sys
import threading
import time
from typing import NoReturn

_GRACE = 0.6


def _end_after_interrupt(signals: socket.socket) -> None:
    while signals.recv(1)[0] != signal.SIGINT:
        pass
    time.sleep(_GRACE)
    _exit_interrupted()


def _exit_interrupted() -> NoReturn:
    if files := sys.modules.get("gr_afterglow.core.files"):
        files.remove_partial_files()
    os._exit(130)


def run_as_process() -> NoReturn:
    signals, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    # Detached, so that it stays open while the interpreter shuts down.
    signal.set_wakeup_fd(wakeup.detach(), warn_on_full_buffer=False)
    threading.Thread(target=_end_after_interrupt, args=(signals,), daemon=True).start()

    from . import main

    status = main()
    if status == 130:
        _exit_interrupted()
    sys.exit(status)
