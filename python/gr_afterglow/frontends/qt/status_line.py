"""The lines under the plots."""

import time
from collections import deque

import numpy as np
from PyQt5 import QtWidgets

from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.units import engineering, printable
from gr_afterglow.live.status import Status, SweepStatus
from gr_afterglow.results import style

from .look import Units, label, row

_BETWEEN = "  \u00b7  "
_RATE_SECONDS = 8
_STOPPED_AFTER = 2.0


class _Rate:
    """Samples come in blocks, so it is the slope of a line through several seconds of counts."""

    def __init__(self) -> None:
        self._marks: deque[tuple[float, int]] = deque()

    def note(self, processed: int) -> None:
        marks, now = self._marks, time.monotonic()
        if marks and now - marks[-1][0] > _STOPPED_AFTER:
            last = marks.pop()
            marks.clear()
            marks.append((now, last[1]))
        if not marks or processed != marks[-1][1]:
            marks.append((now, processed))
        while len(marks) > 2 and now - marks[0][0] > _RATE_SECONDS:
            marks.popleft()

    @property
    def value(self) -> float:
        # The first counts hold what had piled up before the stream got going.
        marks = list(self._marks)[len(self._marks) // 4 :]
        if len(marks) < 2 or marks[0][0] == marks[-1][0]:
            return 0.0
        seconds, counts = np.transpose(marks) - np.mean(marks, axis=0)[:, None]
        return float(seconds @ counts / (seconds @ seconds))


class StatusLine(QtWidgets.QWidget):
    def __init__(self, units: Units) -> None:
        super().__init__()
        self._units, self.rate = units, _Rate()
        self.status, self.readout = label(faint=True, elastic=True), label()
        self.remark, self.alarm = label(), label()
        self.remark.setStyleSheet(f"color: {style.ACCENT}")
        self.alarm.setStyleSheet(f"color: {style.ALARM}; font-weight: bold")
        layout = QtWidgets.QVBoxLayout(self, spacing=2)
        layout.setContentsMargins(0, 0, 0, 0)
        for line in (self.remark, self.alarm):
            line.setWordWrap(True)
            line.setMinimumWidth(1)
            line.hide()
            layout.addWidget(line)
        self.readout.setMinimumWidth(1)
        bottom = row(self.status, self.readout)
        bottom.setStretch(0, 1)
        layout.addLayout(bottom)

    def show_status(
        self, status: Status, settings: Settings, is_building: bool, all_of_it: bool
    ) -> None:
        """`settings` are those of what is shown. Without `all_of_it`, only what is amiss shows."""
        amiss = [
            *status.losses.in_words(),
            *[f"{status.dropped:,} dropped"] * bool(status.dropped),
            *[f"{status.bad_spectra:,} bad spectra"] * bool(status.bad_spectra),
            *["building kernels\u2026"] * is_building,
        ]
        shortest = settings.shortest_event * (status.slowness if status.time_is_by_clock else 1)
        usual = [
            engineering(self.rate.value, "S/s", 3),
            settings.unit,
            f"RBW {self._units.width(settings.rbw_hz)}",
            f"full level from {self._units.duration(shortest)}",
            *["0 dropped"] * (not status.dropped),
            status.source,
        ]
        if sweep := status.sweep:
            if sweep.missed_tunings:
                amiss.append(f"{sweep.missed_tunings:,} tunings refused")
            usual = self._of_a_sweep(sweep, settings, status.source)
        parts, metrics = amiss + usual * all_of_it, self.status.fontMetrics()
        self.status.setToolTip("\n".join(parts))
        # The pointer's readout is the first to give way to a loss.
        self.status.setMinimumWidth(
            min(metrics.horizontalAdvance(_BETWEEN.join(amiss)), self.width() - 20)
        )
        while (
            len(parts) > 1 and metrics.horizontalAdvance(_BETWEEN.join(parts)) > self.status.width()
        ):
            parts.pop()
        self.status.setText(_BETWEEN.join(parts))
        self.status.setVisible(bool(parts))
        self.readout.setVisible(all_of_it)

    def _of_a_sweep(self, sweep: SweepStatus, settings: Settings, source: str) -> list[str]:
        revisit = f"revisit {engineering(sweep.revisit_time, 's', 3)}"
        if sweep.shortest_event is None:
            bins = f"bins of {self._units.width(settings.axis.bin_hz)}"
            return [f"{sweep.sweeps:,} sweeps", revisit, settings.unit, bins]
        is_slow = sweep.progress and sweep.revisit_time > 1
        return [
            f"{sweep.sweeps:,} sweeps" + (f" and {sweep.progress:.0%}" if is_slow else ""),
            revisit,
            f"certain from {engineering(sweep.shortest_event, 's', 3)}",
            settings.unit,
            f"RBW {self._units.width(settings.rbw_hz)}",
            "double-click to stop there",
            source,
        ]

    def say(self, remark: str, alarm: str) -> None:
        for line, text in ((self.remark, remark[:1].upper() + remark[1:]), (self.alarm, alarm)):
            line.setText(printable(text))
            line.setVisible(bool(text))
