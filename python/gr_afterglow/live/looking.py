"""Whether a pane shows the stream's own results or a closer look, and what it must then say."""

from dataclasses import replace

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.results.glance import Glance

from .canvas import Canvas
from .closer import Closer, glance_of_rows
from .focus import Sight
from .scale import Scale
from .time_view import TimeView

_OF_THE_SPECTRA = ("fft_size", "window", "window_length", "overlap")


class Looking:
    def __init__(self, closer: Closer, time: TimeView, scale: Scale) -> None:
        self.closer, self._time, self._scale = closer, time, scale
        self._at_rest: tuple[object, dict[str, object]] | None = None
        """The view and the analysis of the last picture that moved."""
        self._has_own_spectrum = self._has_own_rows = False
        self._canvases = Canvas(), Canvas()

    @property
    def is_busy(self) -> bool:
        return self.closer.is_busy

    def forget(self) -> None:
        self.closer.close()
        self._canvases = Canvas(), Canvas()

    def update(
        self, sight: Sight, span: float | None, shown: Settings, stream: Settings, power: bool
    ) -> bool:
        """`shown` are the settings of the picture, which may be frozen. Returns whether to draw."""
        time = self._time
        is_deep = sight.is_coarse_with(shown) and sight.width_hz < shown.axis.span_hz / 2
        is_moved = is_brief = False
        analysis = {name: getattr(stream, name) for name in _OF_THE_SPECTRA}
        if self._at_rest is None or not time.is_still:
            self._at_rest = (sight.freq, span, 0.0), analysis
        if time.is_still:
            is_moved = self._at_rest != ((sight.freq, span, time.back), analysis)
            is_brief = sight.seconds * shown.spectrum_rate < sight.pixels[0] / 2
            is_brief &= sight.seconds < time.usual_span / 1.5
            levels = {"ref_level": self._scale.ref_level, "range_db": self._scale.range_db}
            if self._at_rest[1] != analysis:  # The user wants to see the effect of that choice.
                sight = replace(sight, keeps_rbw=True)
            wanted = (analysis | levels).items()
            shown = shown.replace(**{n: value for n, value in wanted if getattr(shown, n) != value})
        self._has_own_spectrum = is_moved or (is_deep and not sight.keeps_rbw)
        self._has_own_rows = self._has_own_spectrum or is_brief
        is_wanted = (self._has_own_rows or power) and time.now
        return self.closer.update(sight if is_wanted else None, shown, time.now)

    def spectrum(self, sight: Sight, glance: Glance | None) -> tuple[Glance | None, str]:
        """`glance` is the stream's. With a note, in which {rbw} stands for the closer look's."""
        closer = self.closer
        if not (glance and (glance.traces.spectra or closer.glance)):
            return glance, "Waiting for the samples of a spectrum"
        if not self._has_own_spectrum:
            return glance, ""
        if closer.glance and sight.end is None:
            return closer.glance, "Zoomed: RBW {rbw}"
        if closer.glance:
            across = ", across retunes" * closer.is_retuned
            note = f"Of the time shown{across}: hold is its max, and live its mean. RBW {{rbw}}"
            return closer.glance, note
        if self._time.back and closer.lack:
            of_rows = glance_of_rows(self._time.history, sight, self._time.end, glance)
            return of_rows, f"Only the max of the rows shown: {closer.lack}"
        return glance, f"Magnified only: {closer.lack}" if closer.lack else ""

    @property
    def waterfall_note(self) -> str:
        """For rows that have another resolution than the spectrum above them."""
        differs = self._has_own_rows and not self._has_own_spectrum and self.closer.glance
        return "Analysed again, with RBW {rbw}" if differs else ""

    def waterfall(self, sight: Sight) -> Array:
        """The stream's own rows show wherever the closer look has none."""
        time, limits = self._time, self._scale.waterfall_limits
        own = self.closer.history if self._has_own_rows else None
        if own is None:
            return self._canvases[0].shades(time.history, sight, time.end, limits)
        # Following the stream, a closer look is a little behind it.
        end = time.end if time.is_still else min(time.end, own.span[1])
        shades = self._canvases[1].shades(own, sight, end, limits)
        if shades.all():
            return shades
        under = self._canvases[0].shades(time.history, sight, end, limits)
        return np.where(shades > 0, shades, under)

    def level_at(self, freq_hz: float, clock: float) -> tuple[float, float] | None:
        """In the waterfall, with the true time."""
        own = self.closer.history if self._has_own_rows else None
        return (own and own.at(freq_hz, clock)) or self._time.history.at(freq_hz, clock)
