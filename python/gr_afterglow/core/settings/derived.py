"""Settings that follow from others: after a retune, and for the receiver of frames."""

from typing import Any

from gr_afterglow.core.errors import SettingsConflict
from gr_afterglow.core.units import engineering
from gr_afterglow.core.zoom import MOST_ZOOM, centred_within, zoom_fault

from .analysis import FFT_SIZES, Settings
from .declaring import declarations

_ZOOM = ("zoom_center", "zoom_span")


class ZoomKeeper:
    """Keeps a zoom in the band through retunes that cannot be refused.

    One that would be left outside keeps its distance from the centre, and goes back to its own
    place as soon as that is in the band again.
    """

    def __init__(self) -> None:
        self._home: Settings | None = None
        """The last settings in which it was where its user put it."""
        self._moved_to: dict[str, Any] = {}

    @property
    def has_moved(self) -> bool:
        return bool(self._moved_to)

    def retuned(self, settings: Settings, changes: dict[str, Any]) -> dict[str, Any]:
        """`changes`, with any that the zoom needs."""
        if settings.zoom_span is None or set(_ZOOM) & set(changes):
            return changes
        now = {name: getattr(settings, name) for name in _ZOOM}
        home = self._home if self._home and now == self._moved_to else settings
        own = {name: value for name, value in changes.items() if name in declarations(Settings)}
        after = settings.replace(zoom_span=None, **own)
        band, rate = after.input_band, after.samp_rate
        center, span = home.zoom_center, home.zoom_span or 0.0
        if is_outside := bool(zoom_fault(band, center, span, rate)):
            span = min(max(span, rate / MOST_ZOOM), band[1] - band[0])
            if center is not None:
                center = centred_within(band, center + after.center_freq - home.center_freq, span)
        fitted = {"zoom_center": center, "zoom_span": span}
        self._home, self._moved_to = home, fitted if is_outside else {}
        return changes if fitted == now else changes | fitted


def as_plain(settings: Settings) -> Settings:
    """Those of a complex stream, without zoom, that has the same bins at the same pace."""
    if not settings.has_own_axis:
        return settings.replace(zoom_span=None)
    if settings.bins < FFT_SIZES[0]:
        raise SettingsConflict(f"with one_sided, fft_size must be at least {2 * FFT_SIZES[0]} here")
    axis, fewer = settings.axis, settings.fft_size // settings.bins
    window = settings.window if isinstance(settings.window, str) else settings.window[::fewer]
    return settings.replace(
        samp_rate=axis.span_hz,
        center_freq=axis.center_freq,
        fft_size=axis.bins,
        levels=settings.levels,
        window=window,
        window_length=settings.window_length and -(-settings.window_length // fewer),
        input_type="cf32",
        one_sided=False,
        zoom_span=None,
    )


def moved_zoom(settings: Settings) -> str:
    """What to say after a `ZoomKeeper` has moved it."""
    center, span = (
        engineering(hz, "Hz", 10) for hz in (settings.axis.center_freq, settings.zoom_span or 0)
    )
    return f"a retune has left the zoom outside the band: it has moved along, to {span} at {center}"
