"""Power against time, of all that lies within the frequencies shown."""

import math

import numpy as np
import pyqtgraph as pg

from gr_afterglow.live.closer import Closer
from gr_afterglow.live.time_view import TimeView
from gr_afterglow.results import style
from gr_afterglow.results.pixels import envelope

from .axis import Axis
from .look import Units
from .pane import BOTTOM_AXIS, LEFT_AXIS
from .view import Notes, View

_STEP_DB = 10
_HEIGHT_FOR_CAPTION = 60


class PowerPane:
    def __init__(self, units: Units) -> None:
        self.view = View()
        self.view.setMouseEnabled(x=False, y=False)
        self.view.setBackgroundColor(style.PLOT)
        self.level_axis = Axis("left", lambda db, _: f"{db:.6g}", 24)
        self.time_axis = Axis(
            "bottom", lambda age, step: units.age(age, step, self.view.viewRange()[0][0]), 80
        )
        self.time_axis.setHeight(BOTTOM_AXIS)
        self.time_axis.setPreferredWidth(0)
        self.level_axis.setPreferredHeight(0)
        self.level_axis.setWidth(LEFT_AXIS)
        for axis in (self.level_axis, self.time_axis):
            axis.linkToView(self.view)
        self.cells = {(4, 0): self.level_axis, (4, 1): self.view, (5, 1): self.time_axis}
        self.curve = self.view.put(pg.PlotCurveItem(pen=pg.mkPen(style.TRACES["live"])), 0)
        self._notes = Notes(self.view)

    def draw(self, closer: Closer, time: TimeView, caption: str) -> None:
        begin, end = time.end - time.span, time.end
        self.view.setXRange(time.age_of(begin), time.age_of(end), padding=0)
        clock, db = closer.power[(closer.power[:, 0] >= begin) & (closer.power[:, 0] <= end)].T
        self._notes.clear()
        if closer.lack or self.view.height() >= _HEIGHT_FOR_CAPTION:
            self._notes.add(f"No power trace: {closer.lack}" if closer.lack else caption, (0, 0))
        if len(db) < 2:
            self.curve.clear()
            return
        high = _STEP_DB * math.ceil(db.max() / _STEP_DB + 0.7)
        self.view.show_heights(max(_STEP_DB * math.floor(db.min() / _STEP_DB), high - 140), high)
        clock, db = envelope(clock, db, 2 * self.view.pixels[1])
        steps = np.diff(clock, append=clock[-1])
        is_unbroken = steps < 4 * np.percentile(steps, 90)  # A gap in the stream stays a gap.
        self.curve.setData((clock - time.now) * time.age_of_second, db, connect=is_unbroken)
