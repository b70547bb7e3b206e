"""The windows of an FFT: periodic, and in float64."""

from functools import cache
from typing import Any

import numpy as np

from .errors import SettingsConflict, SettingsError
from .samples import Array

_COSINE_SUMS = {
    "blackman-harris": (0.35875, 0.48829, 0.14128, 0.01168),
    "hann": (0.5, 0.5),
    "hamming": (0.54, 0.46),
    "blackman": (0.42, 0.5, 0.08),
    "rectangular": (1.0,),
    "flat-top": (0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368),
}
KAISER_BETA = 6.76
WINDOWS = (*_COSINE_SUMS, "kaiser")


def window_taps(window: str | tuple[float, ...], length: int, beta: float = KAISER_BETA) -> Array:
    if not isinstance(window, str):
        return np.array(window)
    if length == 1:
        return np.ones(1)
    if window == "kaiser":
        return np.kaiser(length + 1, beta)[:-1]
    phase = 2 * np.pi * np.arange(length) / length
    terms = ((-1) ** k * a * np.cos(k * phase) for k, a in enumerate(_COSINE_SUMS[window]))
    return np.asarray(sum(terms))


@cache
def _bank_width(window: str, beta: float, pfb_taps: int) -> float:
    """The sinc's width in bins, 1 or more, at which neighbouring bins cross at half power.

    Then a tone's power, summed over the bins, hardly depends on where between them it lies.
    """
    places, widths = np.arange(64 * pfb_taps) / 64 - pfb_taps / 2, np.linspace(1, 2, 201)
    banks = window_taps(window, len(places), beta) * np.sinc(np.outer(widths, places))
    at_edge = banks @ np.cos(np.pi * places) / banks.sum(axis=1)
    return float(np.interp(0.5**0.5, np.maximum.accumulate(at_edge), widths))


def weights(window: str | tuple[float, ...], length: int, beta: float, pfb_taps: int) -> Array:
    """Of the samples of one spectrum, which for a filter bank are `pfb_taps` times `length`."""
    taps = window_taps(window, length * pfb_taps, beta)
    if pfb_taps > 1:
        width = _bank_width(window, beta, pfb_taps)
        taps = taps * np.sinc((np.arange(len(taps)) / length - pfb_taps / 2) * width)
    elif len(taps) < length:  # The user's own, for a zoom's FFT of twice the points.
        spectrum = np.fft.rfft(taps)
        spectrum[-1] /= 2 - len(taps) % 2  # An even count's last term stands for two frequencies.
        taps = np.fft.irfft(spectrum, length)
    return np.asarray(taps / taps.sum())


def check_filter_bank(window: object, window_length: int | None, size: int, pfb_taps: int) -> None:
    if pfb_taps > 1 and not isinstance(window, str):
        raise SettingsConflict(f"pfb_taps {pfb_taps} needs a window by name, and not as taps")
    if pfb_taps > 1 and window_length not in (None, size):
        raise SettingsConflict(f"pfb_taps {pfb_taps} cannot go with window_length {window_length}")


def folded(windows: Array, points: int) -> Array:
    """The last axis, padded with zeros or wrapped around and summed, to this length."""
    padding = [(0, 0)] * (windows.ndim - 1) + [(0, -windows.shape[-1] % points)]
    wrapped = np.pad(windows, padding).reshape(*windows.shape[:-1], -1, points)
    return np.asarray(wrapped.sum(axis=-2))


def check_window(name: str, window: Any) -> str | tuple[float, ...]:
    """A known name, or the user's taps as a tuple."""
    if isinstance(window, str) and window in WINDOWS:
        return window
    try:
        taps = np.asarray(window)
    except ValueError:
        taps = np.array(None)
    if taps.ndim != 1 or taps.size == 0 or taps.dtype.kind not in "fiu":
        raise SettingsError(
            f"{name} must be one of {', '.join(WINDOWS)}, or real taps, not {window!r:.60}"
        )
    taps = taps.astype(np.float64)
    if not np.isfinite(taps).all():
        raise SettingsError(f"{name} taps must be finite")
    if abs(taps.sum()) <= 1e-3 * np.abs(taps).sum():
        raise SettingsError(f"{name} taps must not sum to zero: levels are relative to their sum")
    return tuple(taps.tolist())


class MainLobe:
    """Places a tone between bins from its three highest, given the window that made them."""

    def __init__(self, taps: Array, fft_size: int) -> None:
        stride = max(1, len(taps) // 4096)  # The lobe's shape has long since converged.
        phase = -2j * np.pi * np.arange(len(taps))[::stride] / fft_size
        self._shifts = np.linspace(0, 0.5, 33)

        def response(bins: Array) -> Array:
            gain = abs(np.exp(np.outer(bins, phase)) @ taps[::stride]) / abs(taps[::stride].sum())
            return np.asarray(20 * np.log10(np.maximum(gain, 1e-9)))

        self._at_peak = response(self._shifts)
        nearer, farther = response(1 - self._shifts), response(1 + self._shifts)
        # The two neighbours are compared, which leaves a wide, even peak where it is. Under a
        # rectangular window both are nulls, and the nearer is compared with the peak instead.
        self._one_sided = bool(nearer[0] < -40)
        clue = nearer - (self._at_peak if self._one_sided else farther)
        # A filter bank's neighbours lie in side lobes, which rise and fall, until the tone is near.
        self._clue = np.maximum.accumulate(clue) if len(taps) > fft_size else clue

    def place(self, before: Array, level: Array, after: Array) -> tuple[Array, Array]:
        """The tone's distance from the middle bin, and its level. All levels are in dB."""
        with np.errstate(invalid="ignore"):
            lean = after - before
            clue = np.maximum(before, after) - level if self._one_sided else abs(lean)
        usable = np.isfinite(lean) & np.isfinite(level)
        shift = np.where(usable, np.interp(clue, self._clue, self._shifts), 0)
        loss = np.interp(shift, self._shifts, self._at_peak)
        return np.where(lean < 0, -shift, shift), level - loss
