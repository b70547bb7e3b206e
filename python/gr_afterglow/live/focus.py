"""The settings that analyse a part of the waterfall at the resolution of the screen."""

import math
from dataclasses import dataclass

from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.viewing import WINDOW_LEVELS
from gr_afterglow.core.zoom import MOST_ZOOM, centred_within

# The first size serves most looks, with a shorter window, so kernels are seldom built.
_FFT_SIZES = (2048, 8192, 65536)
_SHORTEST_WINDOW = 16
_MOST_OVERLAP = 31 / 32
# While the stream runs, a closer look starts where a bin is this many pixels wide.
_COARSE_PIXELS = 8


@dataclass(frozen=True)
class Sight:
    """What a viewer shows."""

    freq: tuple[float, float]
    seconds: float
    end: float | None
    """On the waterfall's clock. None follows the stream."""
    pixels: tuple[int, int]
    """(height, width)"""
    keeps_rbw: bool = False
    """The user has chosen the stream's resolution, and wants no other."""

    @property
    def width_hz(self) -> float:
        return self.freq[1] - self.freq[0]

    def is_coarse_with(self, settings: Settings) -> bool:
        return self.width_hz / settings.axis.bin_hz * _COARSE_PIXELS < self.pixels[1]


def focused(own: Settings, sight: Sight) -> Settings | None:
    """`own` are the stream's. None if the sight lies outside its band."""
    (low, high), rate = own.input_band, own.samp_rate
    if sight.freq[1] <= low or sight.freq[0] >= high:
        return None
    zoom: dict[str, float | None] = {"zoom_center": None, "zoom_span": None}
    if sight.width_hz < (high - low) / 4:
        span = max(sight.width_hz, rate / MOST_ZOOM)
        center = centred_within((low, high), sum(sight.freq) / 2, span)
        zoom = {"zoom_center": center, "zoom_span": span}
    settings = own.replace(
        fft_size=_FFT_SIZES[0],
        levels=WINDOW_LEVELS,
        window=own.window if isinstance(own.window, str) else "blackman-harris",
        window_length=None,
        pfb_taps=1,
        spectra_per_frame=None,
        settle=0,
        **zoom,
    )
    rate = settings.axis.span_hz  # Of the samples that reach the FFT.
    length = max(round(_window_seconds(own, sight) * rate), _SHORTEST_WINDOW)
    size = next((size for size in _FFT_SIZES if length <= size), _FFT_SIZES[-1])
    length = min(length, size - 1)
    row_share = sight.seconds / sight.pixels[0] * rate / length
    overlap = min(max(1 - row_share, own.overlap, 0.5), _MOST_OVERLAP)
    return settings.replace(fft_size=size, window_length=length, overlap=overlap)


def _window_seconds(own: Settings, sight: Sight) -> float:
    row_seconds, column_hz = sight.seconds / sight.pixels[0], sight.width_hz / sight.pixels[1]
    # A longer window blurs time, and a shorter one frequency. This one blurs both as many pixels.
    even = math.sqrt(row_seconds / column_hz)
    own_seconds = own.window_size / own.fft_size / own.axis.bin_hz
    if sight.keeps_rbw:
        return own_seconds
    if sight.end is None:  # Who zooms in on a running stream wants the finer spectrum.
        is_coarse = sight.is_coarse_with(own)
        return min(max(even, 1 / (3 * column_hz)), 1 / column_hz) if is_coarse else own_seconds
    # The stream's own window stays while it is near enough, so that the noise keeps its level.
    wanted = min(even, 1 / column_hz)
    return own_seconds if 2 / 3 < wanted / own_seconds < 2 else wanted
