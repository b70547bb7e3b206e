"""Settings that follow from others: after a retune, and for the receiver of frames."""

from typing import Any

from gr_afterglow.core.units import engineering
from gr_afterglow.core.zoom import MOST_ZOOM, centred_within, zoom_fault

from .analysis import Settings


def retuned(settings: Settings, changes: dict[str, Any]) -> dict[str, Any]:
    """For a retune that cannot be refused: `changes`, with those that keep a zoom in the band.

    A zoom that would be left outside keeps its distance from the centre, so it is back in its
    place when the radio is.
    """
    if settings.zoom_span is None or {"zoom_center", "zoom_span"} & set(changes):
        return changes
    after = settings.replace(zoom_span=None, **changes)
    band, rate, center = after.input_band, after.samp_rate, settings.zoom_center
    if not zoom_fault(band, center, settings.zoom_span, rate):
        return changes
    span = min(max(settings.zoom_span, rate / MOST_ZOOM), rate / (1 + after.one_sided))
    if center is not None:
        center = centred_within(band, center + after.center_freq - settings.center_freq, span)
    return {**changes, "zoom_center": center, "zoom_span": span}


def as_plain(settings: Settings) -> Settings:
    """Those of a complex stream, without zoom, that has the same bins at the same pace."""
    if not settings.has_own_axis:
        return settings.replace(zoom_span=None)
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
    """What to say after `retuned` has moved it."""
    center, span = (
        engineering(hz, "Hz", 10) for hz in (settings.axis.center_freq, settings.zoom_span or 0)
    )
    return f"a retune has left the zoom outside the band: it has moved along, to {span} at {center}"
