"""Chooses the size or the span that gives a wanted resolution bandwidth."""

from collections.abc import Collection

from gr_afterglow.core import checks
from gr_afterglow.core.errors import SettingsConflict

from .analysis import FFT_SIZES, Settings


def with_rbw(settings: Settings, rbw: float, given: Collection[str]) -> Settings:
    """The result's is `rbw` or finer. The settings named in `given` stay as they are."""
    rbw = checks.positive("rbw", rbw, 1e-15)
    if "window_length" in given or not isinstance(settings.window, str):
        raise SettingsConflict("rbw cannot go with window_length, or with a window as taps")
    if "fft_size" in given and settings.zoom_span:
        raise SettingsConflict("rbw chooses fft_size or zoom_span, so give only one of those")
    small = settings.replace(fft_size=FFT_SIZES[4], levels=1)
    bins_wide = small.rbw_hz / small.axis.bin_hz
    if "fft_size" not in given and (settings.zoom_span or settings.zoom_center is None):
        fitting = (size for size in FFT_SIZES if small.rbw_hz * small.fft_size / size <= rbw)
        if size := next(fitting, None):
            return settings.replace(fft_size=size)
        finest = small.rbw_hz * small.fft_size / FFT_SIZES[-1]
        if settings.zoom_span:
            raise SettingsConflict(
                f"rbw {rbw:g} Hz needs a narrower zoom_span: this one gives {finest:.4g} Hz at best"
            )
        settings = settings.replace(fft_size=FFT_SIZES[-1])
    if settings.rbw_hz <= rbw:
        return settings
    # The bins cover up to twice the span, so the first few that are tried may be too wide.
    span = rbw / bins_wide * settings.fft_size
    while (zoomed := _zoomed(settings, span)).axis.bin_hz * bins_wide > rbw:
        span *= 0.98
    return zoomed


def _zoomed(settings: Settings, span: float) -> Settings:
    """A centre that is near the edge of the band gets the span that fits."""
    (low, high), center = settings.input_band, settings.zoom_center
    if center is not None and low < center < high:
        span = min(span, 2 * (center - low), 2 * (high - center))
    return settings.replace(zoom_span=min(span, high - low))
