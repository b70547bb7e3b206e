"""`afterglow view` for a log."""

import argparse
import os
import threading

from gr_afterglow.log.reader import open_log

from . import options as shared
from .process import first_interrupt_calls
from .serving import TOKEN_FILE, server_of


def view_log(options: argparse.Namespace) -> int:
    log, stopped = open_log(options.file), threading.Event()
    others = "screenshot", "since", "until", "last"
    shared.refuse_flags(options, "is for the window, and cannot go with --serve", others=others)
    with server_of(options) as server, first_interrupt_calls(stopped.set):
        assert server
        token = log.path / TOKEN_FILE
        server.start(None, log.path, token if os.access(log.path, os.W_OK) else None)
        stopped.wait()
    return 130
