"""Calls a function in a process of its own, where a hang or a crash harms nothing."""

import multiprocessing
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import NoReturn, TypeVar

from .errors import AfterglowError, describe

_T = TypeVar("_T")
_starting = threading.Lock()


class ChildFailed(AfterglowError):
    """The function raised, or its process crashed or ran out of time."""


def call_in_child(function: Callable[[], _T], time_limit: float) -> _T:
    if multiprocessing.current_process().daemon:
        raise ChildFailed("a daemon process of multiprocessing cannot start another")
    # Not fork, which a driver's threads do not survive.
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    with ours, tempfile.NamedTemporaryFile(prefix="afterglow-child-") as printed:
        child = context.Process(target=_serve, args=(theirs, printed.name), daemon=True)
        with theirs:
            _start_unnoticed(child)
        try:
            ours.send(function)
            if not ours.poll(time_limit):
                raise ChildFailed(f"timed out: not finished within {time_limit:g} s")
            result: _T | ChildFailed = ours.recv()
        except (EOFError, ConnectionError):
            child.join()
            last_line = "".join(os.fsdecode(printed.read()).strip().splitlines()[-1:])
            raise ChildFailed(f"the process ended with {child.exitcode}: {last_line}") from None
        finally:
            child.kill()
            child.join()
    if isinstance(result, ChildFailed):
        raise result
    return result


def _start_unnoticed(child: BaseProcess) -> None:
    """Starting a process has two side effects that the user's program must be spared.

    It runs the main script again, unless that is a package's `__main__`; a script with no
    `if __name__` guard would start its radio twice. And it fixes the program's start method.
    """
    main = sys.modules["__main__"]
    with _starting:
        spec = getattr(main, "__spec__", None)
        method = multiprocessing.get_start_method(allow_none=True)
        main.__spec__ = ModuleSpec("__main__", None)
        try:
            child.start()
        finally:
            main.__spec__ = spec
            multiprocessing.set_start_method(method, force=True)


def _serve(parent: Connection, print_to: str) -> NoReturn:
    printed = os.open(print_to, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(printed, descriptor)
    # Both ways answer before anything is cleaned up: freeing a queue waits for a hung kernel.
    try:
        parent.send(parent.recv()())
    except Exception as error:
        parent.send(ChildFailed(describe(error)))
        os._exit(1)
    os._exit(0)
