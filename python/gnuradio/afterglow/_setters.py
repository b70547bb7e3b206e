"""A block's `configure`, and a setter for each setting, as GRC's callbacks need."""

import inspect
import itertools
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from gr_afterglow.core.errors import AfterglowError, SettingsConflict
from gr_afterglow.core.settings.declaring import Group, Setting, declarations
from gr_afterglow.core.settings.effects import FIXED
from gr_afterglow.core.settings.signatures import settings_of

# The values of gnuradio.fft.window's constants.
_GNURADIO_WINDOWS = {
    0: "hamming",
    1: "hann",
    2: "blackman",
    3: "rectangular",
    4: "kaiser",
    5: "blackman-harris",
    7: "flat-top",
}
# For how many seconds a value waits for other setters.
TOGETHER = 1.0

Apply = Callable[[dict[str, Any]], object]
_B = TypeVar("_B", bound=type)


def with_window_named(keywords: dict[str, Any]) -> dict[str, Any]:
    """A block's `window` may also be one of GNU Radio's constants."""
    window: Any = keywords.get("window")
    if isinstance(window, int) or type(window).__name__ == "win_type":
        return {**keywords, "window": _GNURADIO_WINDOWS.get(int(window), window)}
    return keywords


class _IdleClock(threading.local):
    """A thread's time outside the setters of any block, which may take seconds to build kernels."""

    _in_setters = 0.0

    def now(self) -> float:
        return time.monotonic() - self._in_setters

    def set_back_to(self, then: float) -> None:
        self._in_setters = time.monotonic() - then


_clock = _IdleClock()


@dataclass(frozen=True)
class _Waiting:
    """A value that was refused only because it did not fit the other settings."""

    value: Any
    thread: threading.Thread
    until: float


class Changes:
    """Logs a refusal and does not raise: in a Qt slot that would end the program.

    `apply` takes all of some changes, or raises. Setters use `apply_setters` if there is one.
    """

    def __init__(self, log: Any, apply: Apply, apply_setters: Apply | None = None) -> None:
        self._log, self._apply, self._apply_setters = log, apply, apply_setters or apply
        self._waiting: dict[str, _Waiting] = {}

    def configure(self, changes: dict[str, Any]) -> bool:
        self._forget([*self._own_waiting(), *changes])
        refusal = _refusal(self._apply, changes)
        if refusal:
            self._log.error(f"refused: {refusal}")
        return not refusal

    def set(self, name: str, value: Any) -> bool:
        """GRC makes one change with several setters, in an order that may pass through a conflict.

        So a value that only conflicts waits, and is tried again with each setter that follows.
        """
        began = _clock.now()
        self._forget([name])
        refusal = self._apply_with_those_waiting(name, value)
        _clock.set_back_to(began)
        if isinstance(refusal, SettingsConflict):
            self._waiting[name] = _Waiting(value, threading.current_thread(), began + TOGETHER)
            self._log.warn(f"{name} is not taken, unless the next setters make it fit: {refusal}")
        elif refusal:
            self._log.error(f"refused: {refusal}")
        return not refusal

    def _apply_with_those_waiting(self, name: str, value: Any) -> AfterglowError | None:
        """With as many of them as fit."""
        waiting = self._own_waiting()
        for count in range(len(waiting), 0, -1):
            for some in map(dict, itertools.combinations(waiting.items(), count)):
                if not _refusal(self._apply_setters, {**some, name: value}):
                    self._forget(some)
                    self._log.info(f"took {', '.join(some)} after all, together with {name}")
                    return None
        return _refusal(self._apply_setters, {name: value})

    def _own_waiting(self) -> dict[str, Any]:
        return {
            name: each.value
            for name, each in self._waiting.copy().items()
            if each.thread is threading.current_thread() and _clock.now() < each.until
        }

    def _forget(self, names: Iterable[str]) -> None:
        for name in names:
            self._waiting.pop(name, None)


def _refusal(apply: Apply, changes: dict[str, Any]) -> AfterglowError | None:
    try:
        apply(with_window_named(changes))
    except AfterglowError as error:
        return error.with_traceback(None)
    return None


def setters_of(block: type) -> dict[str, Setting]:
    """The settings among a block's arguments that can change."""
    taken = settings_of(vars(block)["__init__"])
    return {name: declared for name, declared in taken.items() if declared.change is not FIXED}


def with_setters(block: _B, only: type[Group] | None = None) -> _B:
    """Adds `set_NAME` for each such setting, or `only` for those of one group.

    The block keeps its `Changes` in `_changes`.
    """
    for name, declared in setters_of(block).items():
        if only is None or name in declarations(only):
            setattr(block, f"set_{name}", _setter(name, declared))
    return block


def _setter(name: str, declared: Setting) -> Callable[..., bool]:
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    value = inspect.Parameter(name, kind, annotation=declared.annotation)
    signature = inspect.Signature([inspect.Parameter("self", kind), value], return_annotation=bool)

    def setter(self: Any, *arguments: Any, **keywords: Any) -> bool:
        changes: Changes = self._changes
        return changes.set(name, signature.bind(self, *arguments, **keywords).arguments[name])

    setter.__name__ = setter.__qualname__ = f"set_{name}"
    setter.__doc__ = f"{declared.help}. Returns whether the value was taken."
    vars(setter)["__signature__"] = signature
    return setter
