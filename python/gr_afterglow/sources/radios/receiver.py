"""Drains a radio on a thread of its own, whatever the analysis does."""

import math
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from gr_afterglow.core.errors import InputError, SettingsError, describe
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.radio import safe_settling
from gr_afterglow.core.units import engineering

from .backlog import Backlog
from .conditioning import PaceCheck
from .driver import Driver, Taken
from .ledger import Ledger

_MOST_BYTES = 2**28
_LONGEST_SILENCE = 5.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0


class Receiver:
    """Only its thread uses the driver."""

    def __init__(
        self,
        connect: Callable[[], Driver],
        wanted: dict[str, Any],
        settle: float | None,
        say: Callable[[str], None],
    ) -> None:
        self._connect, self._wanted, self._settle, self.say = connect, dict(wanted), settle, say
        self.backlog, self.values = Backlog(), dict[str, Any]()
        self.longest_backlog = self.longest_outage = math.inf
        """In seconds."""
        self.ledger, self.tuned_at = Ledger(self.backlog), 0
        """`tuned_at` is the position from which samples are of the latest settings."""
        self.outage = ""
        """Why there is no connection at present."""
        self.failure: Exception | None = None
        self._has_failed_at = 0.0
        self._requests: queue.SimpleQueue[tuple[dict[str, Any], Future[Taken]]] = (
            queue.SimpleQueue()
        )
        self._stopping = threading.Event()
        for note in self._open().notes:
            say(note)
        self.kind = self._driver.kind
        self._thread = threading.Thread(target=self._run, name="afterglow-radio", daemon=True)
        self._thread.start()

    @property
    def settling_time(self) -> float:
        safe = safe_settling(self.values["samp_rate"], self._buffer_samples)
        return safe if self._settle is None else self._settle

    def stop(self) -> None:
        self._stopping.set()

    def close(self) -> None:
        self.stop()
        self._thread.join(_LONGEST_PAUSE)  # A driver that hangs must not keep the program.

    def tune(self, changes: dict[str, Any]) -> Taken:
        """Raises SettingsError if the radio refuses, and OSError once it has stopped."""
        result: Future[Taken] = Future()
        self._requests.put((changes, result))
        while not wait([result], _FIRST_PAUSE).done:
            if self._stopping.is_set():
                raise OSError("the radio has stopped")
        return result.result()

    # The thread

    def _open(self) -> Taken:
        driver = self._connect()
        try:
            taken = driver.start(self._wanted)
            self._driver, self._buffer_samples = driver, driver.buffer_samples
        except BaseException:
            driver.close()
            raise
        self._heard_at = time.monotonic()
        self._pace = PaceCheck(taken.values["samp_rate"])
        self._adopt(taken, is_retune=False)
        return taken

    def _adopt(self, taken: Taken, is_retune: bool) -> None:
        """What is on its way is of the old settings."""
        self.values = self.values | taken.values
        self._wanted |= taken.values
        if "samp_rate" in taken.values:
            self._pace = PaceCheck(taken.values["samp_rate"])
        # Both, since a backlog in the driver passes in less time than it covers.
        self._unsettled = round(self.settling_time * self.values["samp_rate"])
        self._settled_at = time.monotonic() + self.settling_time
        self.ledger.note_tuning(self.values["center_freq"], self.values["samp_rate"], is_retune)
        self.tuned_at = self.ledger.position

    def _run(self) -> None:
        try:
            while not self._stopping.is_set():
                if self.outage:
                    self._try_again()
                else:
                    self._drain()
        except Exception as error:
            self.failure = error
        finally:
            self._stopping.set()
            self.ledger.close(self.kind)
            if not self.outage:
                self._driver.close()

    def _drain(self) -> None:
        try:
            while not self._requests.empty():
                self._serve(*self._requests.get())
            samples, lost = self._driver.read()
            if len(samples):
                self._heard_at = time.monotonic()
                self._take(samples, lost)
            elif time.monotonic() - self._heard_at > _LONGEST_SILENCE:
                raise OSError(f"it has sent nothing for {_LONGEST_SILENCE:g} s")
        except OSError as error:
            self._driver.close()
            self.outage = error.strerror or str(error)
            self.ledger.note_gap(0)
            if not self._has_failed_at:
                self._has_failed_at = time.monotonic()
                self.say(f"{self.outage}; trying again")

    def _serve(self, changes: dict[str, Any], result: Future[Taken]) -> None:
        try:
            taken = self._driver.apply(changes)
        except SettingsError as error:
            result.set_exception(error)
        except OSError:
            self._requests.put((changes, result))  # For the next connection.
            raise
        else:
            self._adopt(taken, is_retune=True)
            self._heard_at = time.monotonic()
            result.set_result(taken)

    def _try_again(self) -> None:
        """Requests wait for the connection."""
        gone_for = time.monotonic() - self._has_failed_at
        if gone_for > self.longest_outage:
            raise OSError(f"it has been gone for {gone_for:.0f} s: {self.outage}")
        if self._stopping.wait(min(max(gone_for, _FIRST_PAUSE), _LONGEST_PAUSE)):
            return
        try:
            self._open()
            self.outage = ""
        except (OSError, InputError, SettingsError) as error:
            self.outage = getattr(error, "strerror", None) or describe(error)

    def _take(self, samples: Array, lost: int | None) -> None:
        rate = self.values["samp_rate"]
        if lost is not None:
            self._pace = PaceCheck(rate)
            self.ledger.note_gap(lost)
        elif found := self._pace.wrong_rate(len(samples)):
            seen, wanted = engineering(found, "S/s", 3), engineering(rate, "S/s")
            self.say(
                f"samples come at {seen}, and not {wanted}: "
                "the radio has another rate, or the link is too slow and they are late or lost"
            )
        is_early = time.monotonic() < self._settled_at
        stale = len(samples) if is_early else min(max(self._unsettled, 0), len(samples))
        self._unsettled -= stale
        self.ledger.note_settling(stale)
        if stale < len(samples):
            if self._has_failed_at:
                self.say(f"it is back, after {time.monotonic() - self._has_failed_at:.1f} s")
            self._has_failed_at = 0.0
            most = min(self.longest_backlog * rate, _MOST_BYTES / self.kind.size)
            self.ledger.add(samples[stale:], most)
        if self.ledger.has_ended:
            self.stop()
