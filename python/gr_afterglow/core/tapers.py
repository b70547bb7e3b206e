"""The windows of an FFT: periodic, and in float64."""

from typing import Any

import numpy as np

from .errors import SettingsError
from .samples import Array

_COSINE_SUMS = {
    "blackman-harris": (0.35875, 0.48829, 0.14128, 0.01168),
    "hann": (0.5, 0.5),
    "hamming": (0.54, 0.46),
    "blackman": (0.42, 0.5, 0.08),
    "rectangular": (1.0,),
    "flat-top": (0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368),
}
_KAISER_BETA = 6.76
WINDOWS = (*_COSINE_SUMS, "kaiser")


def window_taps(window: str | tuple[float, ...], length: int) -> Array:
    if not isinstance(window, str):
        return np.array(window)
    if length == 1:
        return np.ones(1)
    if window == "kaiser":
        return np.kaiser(length + 1, _KAISER_BETA)[:-1]
    phase = 2 * np.pi * np.arange(length) / length
    terms = [(-1) ** k * a * np.cos(k * phase) for k, a in enumerate(_COSINE_SUMS[window])]
    return np.asarray(np.sum(terms, axis=0))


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
        self._clue = nearer - (self._at_peak if self._one_sided else farther)

    def place(self, before: Array, level: Array, after: Array) -> tuple[Array, Array]:
        """The tone's distance from the middle bin, and its level. All levels are in dB."""
        with np.errstate(invalid="ignore"):
            lean = after - before
            clue = np.maximum(before, after) - level if self._one_sided else abs(lean)
        usable = np.isfinite(lean) & np.isfinite(level)
        shift = np.where(usable, np.interp(clue, self._clue, self._shifts), 0)
        loss = np.interp(shift, self._shifts, self._at_peak)
        return np.where(lean < 0, -shift, shift), level - loss
