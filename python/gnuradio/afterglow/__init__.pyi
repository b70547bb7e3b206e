# Written by scripts/generate from the settings' declarations. Do not edit.

from collections.abc import Callable, Iterable
from typing import SupportsInt

from gnuradio.afterglow._analyzer import analyzer as _analyzer
from gnuradio.afterglow._base import raise_if_failed as raise_if_failed
from gnuradio.afterglow._detector import detector as _detector
from gnuradio.afterglow._downconvert import downconvert as _downconvert
from gnuradio.afterglow._frame_sink import frame_sink as _frame_sink
from gnuradio.afterglow._histogram import histogram as _histogram
from gnuradio.afterglow._items import equalize as equalize
from gnuradio.afterglow._items import minmax as minmax
from gnuradio.afterglow._items import pad as pad
from gnuradio.afterglow._items import quantize as quantize
from gnuradio.afterglow._items import unpack as unpack
from gnuradio.afterglow._peaks import peaks as _peaks
from gnuradio.afterglow._power_spectrum import power_spectrum as _power_spectrum
from gnuradio.afterglow._qt_sink import qt_sink as _qt_sink
from gnuradio.afterglow._recording_source import recording_source as _recording_source
from gnuradio.afterglow._spectrum_log import spectrum_log as _spectrum_log
from gnuradio.afterglow._sweep import sweep as _sweep
from gnuradio.afterglow._trigger import trigger as _trigger
from gnuradio.afterglow._web_sink import web_sink as _web_sink
from numpy.typing import ArrayLike

from gr_afterglow.core.files import PathLike
from gr_afterglow.opencl.device import Device

__all__ = [
    "analyzer",
    "detector",
    "downconvert",
    "equalize",
    "frame_sink",
    "histogram",
    "minmax",
    "pad",
    "peaks",
    "power_spectrum",
    "qt_sink",
    "quantize",
    "raise_if_failed",
    "recording_source",
    "spectrum_log",
    "sweep",
    "trigger",
    "unpack",
    "web_sink",
]

class analyzer(_analyzer):
    def __init__(
        self,
        samp_rate: float,
        *,
        outputs: Iterable[str] = ("max", "mean"),
        levels: int = 128,
        ref_level: float = 0.0,
        range_db: float = 120.0,
        spectra_per_frame: int | None = None,
        rise: float = 0.1,
        decay: float = 1.0,
        live_time: float = 0.1,
        hold_decay: float = 0.0,
        center_freq: float = 0.0,
        input_type: str = "cf32",
        fft_size: int = 1024,
        window: str | ArrayLike | SupportsInt = "blackman-harris",
        window_length: int | None = None,
        overlap: float = 0.5,
        unit: str = "dBFS",
        offset_db: float = 0.0,
        settle: float = 0.0,
        kaiser_beta: float = 6.76,
        pfb_taps: int = 1,
        one_sided: bool = False,
        zoom_center: float | None = None,
        zoom_span: float | None = None,
        calibration: ArrayLike | PathLike | None = None,
        follow_tags: bool | str = "auto",
        device: Device | str | int | None = None,
        qs: int = 0,
        shape: str | None = None,
        buffer_items: int = 0,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        levels: int = ...,
        ref_level: float = ...,
        range_db: float = ...,
        spectra_per_frame: int | None = ...,
        rise: float = ...,
        decay: float = ...,
        live_time: float = ...,
        hold_decay: float = ...,
        samp_rate: float = ...,
        center_freq: float = ...,
        fft_size: int = ...,
        window: str | ArrayLike | SupportsInt = ...,
        window_length: int | None = ...,
        overlap: float = ...,
        unit: str = ...,
        offset_db: float = ...,
        settle: float = ...,
        kaiser_beta: float = ...,
        pfb_taps: int = ...,
        one_sided: bool = ...,
        zoom_center: float | None = ...,
        zoom_span: float | None = ...,
        calibration: ArrayLike | PathLike | None = ...,
    ) -> bool: ...
    def set_levels(self, levels: int) -> bool: ...
    def set_ref_level(self, ref_level: float) -> bool: ...
    def set_range_db(self, range_db: float) -> bool: ...
    def set_spectra_per_frame(self, spectra_per_frame: int | None) -> bool: ...
    def set_rise(self, rise: float) -> bool: ...
    def set_decay(self, decay: float) -> bool: ...
    def set_live_time(self, live_time: float) -> bool: ...
    def set_hold_decay(self, hold_decay: float) -> bool: ...
    def set_samp_rate(self, samp_rate: float) -> bool: ...
    def set_center_freq(self, center_freq: float) -> bool: ...
    def set_fft_size(self, fft_size: int) -> bool: ...
    def set_window(self, window: str | ArrayLike | SupportsInt) -> bool: ...
    def set_window_length(self, window_length: int | None) -> bool: ...
    def set_overlap(self, overlap: float) -> bool: ...
    def set_unit(self, unit: str) -> bool: ...
    def set_offset_db(self, offset_db: float) -> bool: ...
    def set_settle(self, settle: float) -> bool: ...
    def set_kaiser_beta(self, kaiser_beta: float) -> bool: ...
    def set_pfb_taps(self, pfb_taps: int) -> bool: ...
    def set_one_sided(self, one_sided: bool) -> bool: ...
    def set_zoom_center(self, zoom_center: float | None) -> bool: ...
    def set_zoom_span(self, zoom_span: float | None) -> bool: ...
    def set_calibration(self, calibration: ArrayLike | PathLike | None) -> bool: ...

class detector(_detector):
    def __init__(
        self,
        samp_rate: float,
        *,
        center_freq: float = 0.0,
        input_type: str = "cf32",
        fft_size: int = 1024,
        window: str | ArrayLike | SupportsInt = "blackman-harris",
        window_length: int | None = None,
        overlap: float = 0.5,
        unit: str = "dBFS",
        offset_db: float = 0.0,
        settle: float = 0.0,
        kaiser_beta: float = 6.76,
        pfb_taps: int = 1,
        one_sided: bool = False,
        zoom_center: float | None = None,
        zoom_span: float | None = None,
        calibration: ArrayLike | PathLike | None = None,
        snr_db: float = -3.0,
        merge_time: float = 0.0,
        merge_hz: float = 0.0,
        ignore: ArrayLike = (),
        max_duration: float = 1.0,
        extract_rate: float | None = None,
        capture_dir: PathLike | None = None,
        disk_budget: float = 10737418240,
        follow_tags: bool | str = "auto",
        device: Device | str | int | None = None,
        shape: str | None = None,
        buffer_items: int = 0,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        samp_rate: float = ...,
        center_freq: float = ...,
        fft_size: int = ...,
        window: str | ArrayLike | SupportsInt = ...,
        window_length: int | None = ...,
        overlap: float = ...,
        unit: str = ...,
        offset_db: float = ...,
        settle: float = ...,
        kaiser_beta: float = ...,
        pfb_taps: int = ...,
        one_sided: bool = ...,
        zoom_center: float | None = ...,
        zoom_span: float | None = ...,
        calibration: ArrayLike | PathLike | None = ...,
        snr_db: float = ...,
        merge_time: float = ...,
        merge_hz: float = ...,
        ignore: ArrayLike = ...,
        max_duration: float = ...,
    ) -> bool: ...
    def set_samp_rate(self, samp_rate: float) -> bool: ...
    def set_center_freq(self, center_freq: float) -> bool: ...
    def set_fft_size(self, fft_size: int) -> bool: ...
    def set_window(self, window: str | ArrayLike | SupportsInt) -> bool: ...
    def set_window_length(self, window_length: int | None) -> bool: ...
    def set_overlap(self, overlap: float) -> bool: ...
    def set_unit(self, unit: str) -> bool: ...
    def set_offset_db(self, offset_db: float) -> bool: ...
    def set_settle(self, settle: float) -> bool: ...
    def set_kaiser_beta(self, kaiser_beta: float) -> bool: ...
    def set_pfb_taps(self, pfb_taps: int) -> bool: ...
    def set_one_sided(self, one_sided: bool) -> bool: ...
    def set_zoom_center(self, zoom_center: float | None) -> bool: ...
    def set_zoom_span(self, zoom_span: float | None) -> bool: ...
    def set_calibration(self, calibration: ArrayLike | PathLike | None) -> bool: ...
    def set_snr_db(self, snr_db: float) -> bool: ...
    def set_merge_time(self, merge_time: float) -> bool: ...
    def set_merge_hz(self, merge_hz: float) -> bool: ...
    def set_ignore(self, ignore: ArrayLike) -> bool: ...
    def set_max_duration(self, max_duration: float) -> bool: ...

class downconvert(_downconvert):
    def __init__(
        self,
        samp_rate: float,
        offset_hz: float,
        decimation: int,
        input_type: str = "cf32",
        *,
        follow_tags: bool | str = "auto",
        device: Device | str | int | None = None,
        shape: str | None = None,
    ) -> None: ...
    def set_samp_rate(self, samp_rate: float) -> bool: ...
    def set_offset_hz(self, offset_hz: float) -> bool: ...

class frame_sink(_frame_sink):
    def __init__(
        self,
        samp_rate: float,
        *,
        levels: int = 128,
        ref_level: float = 0.0,
        range_db: float = 120.0,
        spectra_per_frame: int | None = None,
        rise: float = 0.1,
        decay: float = 1.0,
        live_time: float = 0.1,
        hold_decay: float = 0.0,
        center_freq: float = 0.0,
        input_type: str = "cf32",
        fft_size: int = 1024,
        window: str | ArrayLike | SupportsInt = "blackman-harris",
        window_length: int | None = None,
        overlap: float = 0.5,
        unit: str = "dBFS",
        offset_db: float = 0.0,
        settle: float = 0.0,
        kaiser_beta: float = 6.76,
        pfb_taps: int = 1,
        one_sided: bool = False,
        zoom_center: float | None = None,
        zoom_span: float | None = None,
        calibration: ArrayLike | PathLike | None = None,
        title: str = "",
        colormap: str = "afterglow",
        waterfall_span: float | None = None,
        waterfall_rows: int = 8192,
        intensity: float = 1.0,
        controls: bool = True,
        show_signals: bool = False,
        band_plan: PathLike | None = None,
        auto_range: bool = False,
        own_window: bool = False,
        follow_tags: bool | str = "auto",
    ) -> None: ...
    def set_title(self, title: str) -> bool: ...
    def set_colormap(self, colormap: str) -> bool: ...
    def set_waterfall_span(self, waterfall_span: float | None) -> bool: ...
    def set_intensity(self, intensity: float) -> bool: ...
    def set_controls(self, controls: bool) -> bool: ...
    def set_show_signals(self, show_signals: bool) -> bool: ...
    def set_band_plan(self, band_plan: PathLike | None) -> bool: ...

class histogram(_histogram):
    def __init__(
        self,
        vlen: int,
        spectra_per_frame: int | None,
        *,
        outputs: Iterable[str] = ("density",),
        levels: int = 128,
        ref_level: float = 0.0,
        range_db: float = 120.0,
        rise: float = 0.1,
        decay: float = 1.0,
        live_time: float = 0.1,
        hold_decay: float = 0.0,
        vector_rate: float | None = None,
        device: Device | str | int | None = None,
        qs: int = 0,
        shape: str | None = None,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        ref_level: float = ...,
        range_db: float = ...,
        spectra_per_frame: int | None = ...,
        rise: float = ...,
        decay: float = ...,
        live_time: float = ...,
        hold_decay: float = ...,
        vector_rate: float | None = ...,
    ) -> bool: ...
    def set_ref_level(self, ref_level: float) -> bool: ...
    def set_range_db(self, range_db: float) -> bool: ...
    def set_spectra_per_frame(self, spectra_per_frame: int | None) -> bool: ...
    def set_rise(self, rise: float) -> bool: ...
    def set_decay(self, decay: float) -> bool: ...
    def set_live_time(self, live_time: float) -> bool: ...
    def set_hold_decay(self, hold_decay: float) -> bool: ...
    def set_vector_rate(self, vector_rate: float | None) -> bool: ...

class peaks(_peaks):
    def __init__(
        self,
        vlen: int,
        *,
        max_peaks: int = 10,
        within_db: float = 60.0,
        floor_db: float = -200.0,
        spacing: int = 1,
        samp_rate: float = 1.0,
        center_freq: float = 0.0,
        window: str | ArrayLike | SupportsInt = "blackman-harris",
        window_length: int | None = None,
        kaiser_beta: float = 6.76,
        pfb_taps: int = 1,
        follow_tags: bool | str = "auto",
        device: Device | str | int | None = None,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        within_db: float = ...,
        floor_db: float = ...,
        spacing: int = ...,
        samp_rate: float = ...,
        center_freq: float = ...,
    ) -> bool: ...
    def set_within_db(self, within_db: float) -> bool: ...
    def set_floor_db(self, floor_db: float) -> bool: ...
    def set_spacing(self, spacing: int) -> bool: ...
    def set_samp_rate(self, samp_rate: float) -> bool: ...
    def set_center_freq(self, center_freq: float) -> bool: ...

class power_spectrum(_power_spectrum):
    def __init__(
        self,
        samp_rate: float,
        *,
        center_freq: float = 0.0,
        input_type: str = "cf32",
        fft_size: int = 1024,
        window: str | ArrayLike | SupportsInt = "blackman-harris",
        window_length: int | None = None,
        overlap: float = 0.5,
        unit: str = "dBFS",
        offset_db: float = 0.0,
        settle: float = 0.0,
        kaiser_beta: float = 6.76,
        pfb_taps: int = 1,
        one_sided: bool = False,
        zoom_center: float | None = None,
        zoom_span: float | None = None,
        calibration: ArrayLike | PathLike | None = None,
        follow_tags: bool | str = "auto",
        device: Device | str | int | None = None,
        shape: str | None = None,
        buffer_items: int = 0,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        samp_rate: float = ...,
        center_freq: float = ...,
        fft_size: int = ...,
        window: str | ArrayLike | SupportsInt = ...,
        window_length: int | None = ...,
        overlap: float = ...,
        unit: str = ...,
        offset_db: float = ...,
        settle: float = ...,
        kaiser_beta: float = ...,
        pfb_taps: int = ...,
        one_sided: bool = ...,
        zoom_center: float | None = ...,
        zoom_span: float | None = ...,
        calibration: ArrayLike | PathLike | None = ...,
    ) -> bool: ...
    def set_samp_rate(self, samp_rate: float) -> bool: ...
    def set_center_freq(self, center_freq: float) -> bool: ...
    def set_fft_size(self, fft_size: int) -> bool: ...
    def set_window(self, window: str | ArrayLike | SupportsInt) -> bool: ...
    def set_window_length(self, window_length: int | None) -> bool: ...
    def set_overlap(self, overlap: float) -> bool: ...
    def set_unit(self, unit: str) -> bool: ...
    def set_offset_db(self, offset_db: float) -> bool: ...
    def set_settle(self, settle: float) -> bool: ...
    def set_kaiser_beta(self, kaiser_beta: float) -> bool: ...
    def set_pfb_taps(self, pfb_taps: int) -> bool: ...
    def set_one_sided(self, one_sided: bool) -> bool: ...
    def set_zoom_center(self, zoom_center: float | None) -> bool: ...
    def set_zoom_span(self, zoom_span: float | None) -> bool: ...
    def set_calibration(self, calibration: ArrayLike | PathLike | None) -> bool: ...

class qt_sink(_qt_sink):
    def __init__(
        self,
        samp_rate: float = 1000000.0,
        *,
        levels: int = 256,
        ref_level: float = 0.0,
        range_db: float = 120.0,
        spectra_per_frame: int | None = None,
        rise: float = 0.1,
        decay: float = 1.0,
        live_time: float = 0.1,
        hold_decay: float = 0.0,
        center_freq: float = 0.0,
        input_type: str = "cf32",
        fft_size: int = 1024,
        window: str | ArrayLike | SupportsInt = "blackman-harris",
        window_length: int | None = None,
        overlap: float = 0.5,
        unit: str = "dBFS",
        offset_db: float = 0.0,
        settle: float = 0.0,
        kaiser_beta: float = 6.76,
        pfb_taps: int = 1,
        one_sided: bool = False,
        zoom_center: float | None = None,
        zoom_span: float | None = None,
        calibration: ArrayLike | PathLike | None = None,
        title: str = "",
        colormap: str = "afterglow",
        waterfall_span: float | None = None,
        waterfall_rows: int = 8192,
        intensity: float = 1.0,
        controls: bool = True,
        show_signals: bool = False,
        band_plan: PathLike | None = None,
        auto_range: bool = False,
        own_window: bool = False,
        waterfall: str = "max",
        drop: bool = False,
        replay_bytes: int = 268435456,
        span_is_label: bool = False,
        mask_db: ArrayLike | PathLike | None = None,
        learn: float = 0.0,
        margin_db: float = 6.0,
        box: Iterable[float] | None = None,
        threshold: float = 0.1,
        fire_on: str = "enter",
        min_duration: float = 0.0,
        max_duration: float = 1.0,
        hysteresis_db: float = 1.0,
        holdoff: float = 0.0,
        repeat: bool = True,
        capture_dir: PathLike | None = None,
        pre: float = 0.01,
        post: float = 0.01,
        disk_budget: float = 10737418240,
        follow_tags: bool | str = "auto",
        device: Device | str | int | None = None,
        qs: int = 0,
        shape: str | None = None,
        buffer_items: int = 0,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        levels: int = ...,
        ref_level: float = ...,
        range_db: float = ...,
        spectra_per_frame: int | None = ...,
        rise: float = ...,
        decay: float = ...,
        live_time: float = ...,
        hold_decay: float = ...,
        samp_rate: float = ...,
        center_freq: float = ...,
        fft_size: int = ...,
        window: str | ArrayLike | SupportsInt = ...,
        window_length: int | None = ...,
        overlap: float = ...,
        unit: str = ...,
        offset_db: float = ...,
        settle: float = ...,
        kaiser_beta: float = ...,
        pfb_taps: int = ...,
        one_sided: bool = ...,
        zoom_center: float | None = ...,
        zoom_span: float | None = ...,
        calibration: ArrayLike | PathLike | None = ...,
        title: str = ...,
        colormap: str = ...,
        waterfall_span: float | None = ...,
        intensity: float = ...,
        controls: bool = ...,
        show_signals: bool = ...,
        band_plan: PathLike | None = ...,
        margin_db: float = ...,
        box: Iterable[float] | None = ...,
        threshold: float = ...,
        fire_on: str = ...,
        min_duration: float = ...,
        max_duration: float = ...,
        hysteresis_db: float = ...,
        holdoff: float = ...,
        repeat: bool = ...,
    ) -> bool: ...
    def set_levels(self, levels: int) -> bool: ...
    def set_ref_level(self, ref_level: float) -> bool: ...
    def set_range_db(self, range_db: float) -> bool: ...
    def set_spectra_per_frame(self, spectra_per_frame: int | None) -> bool: ...
    def set_rise(self, rise: float) -> bool: ...
    def set_decay(self, decay: float) -> bool: ...
    def set_live_time(self, live_time: float) -> bool: ...
    def set_hold_decay(self, hold_decay: float) -> bool: ...
    def set_samp_rate(self, samp_rate: float) -> bool: ...
    def set_center_freq(self, center_freq: float) -> bool: ...
    def set_fft_size(self, fft_size: int) -> bool: ...
    def set_window(self, window: str | ArrayLike | SupportsInt) -> bool: ...
    def set_window_length(self, window_length: int | None) -> bool: ...
    def set_overlap(self, overlap: float) -> bool: ...
    def set_unit(self, unit: str) -> bool: ...
    def set_offset_db(self, offset_db: float) -> bool: ...
    def set_settle(self, settle: float) -> bool: ...
    def set_kaiser_beta(self, kaiser_beta: float) -> bool: ...
    def set_pfb_taps(self, pfb_taps: int) -> bool: ...
    def set_one_sided(self, one_sided: bool) -> bool: ...
    def set_zoom_center(self, zoom_center: float | None) -> bool: ...
    def set_zoom_span(self, zoom_span: float | None) -> bool: ...
    def set_calibration(self, calibration: ArrayLike | PathLike | None) -> bool: ...
    def set_title(self, title: str) -> bool: ...
    def set_colormap(self, colormap: str) -> bool: ...
    def set_waterfall_span(self, waterfall_span: float | None) -> bool: ...
    def set_intensity(self, intensity: float) -> bool: ...
    def set_controls(self, controls: bool) -> bool: ...
    def set_show_signals(self, show_signals: bool) -> bool: ...
    def set_band_plan(self, band_plan: PathLike | None) -> bool: ...
    def set_margin_db(self, margin_db: float) -> bool: ...
    def set_box(self, box: Iterable[float] | None) -> bool: ...
    def set_threshold(self, threshold: float) -> bool: ...
    def set_fire_on(self, fire_on: str) -> bool: ...
    def set_min_duration(self, min_duration: float) -> bool: ...
    def set_max_duration(self, max_duration: float) -> bool: ...
    def set_hysteresis_db(self, hysteresis_db: float) -> bool: ...
    def set_holdoff(self, holdoff: float) -> bool: ...
    def set_repeat(self, repeat: bool) -> bool: ...

class recording_source(_recording_source):
    def __init__(
        self,
        path: PathLike,
        *,
        output_type: str | None = None,
        repeat: bool = False,
        real_time: bool = False,
        start: float = 0.0,
        duration: float | None = None,
        format: str | None = None,
        samp_rate: float | None = None,
        center_freq: float | None = None,
        channel: int = 0,
        swap_iq: bool = False,
    ) -> None: ...

class spectrum_log(_spectrum_log):
    def __init__(
        self,
        samp_rate: float,
        path: PathLike,
        *,
        levels: int = 128,
        ref_level: float = 0.0,
        range_db: float = 120.0,
        spectra_per_frame: int | None = None,
        rise: float = 0.1,
        decay: float = 1.0,
        live_time: float = 0.1,
        hold_decay: float = 0.0,
        center_freq: float = 0.0,
        input_type: str = "cf32",
        fft_size: int = 1024,
        window: str | ArrayLike | SupportsInt = "blackman-harris",
        window_length: int | None = None,
        overlap: float = 0.5,
        unit: str = "dBFS",
        offset_db: float = 0.0,
        settle: float = 0.0,
        kaiser_beta: float = 6.76,
        pfb_taps: int = 1,
        one_sided: bool = False,
        zoom_center: float | None = None,
        zoom_span: float | None = None,
        calibration: ArrayLike | PathLike | None = None,
        mask_db: ArrayLike | PathLike | None = None,
        learn: float = 0.0,
        margin_db: float = 6.0,
        box: Iterable[float] | None = None,
        threshold: float = 0.1,
        fire_on: str = "enter",
        min_duration: float = 0.0,
        max_duration: float = 1.0,
        hysteresis_db: float = 1.0,
        holdoff: float = 0.0,
        repeat: bool = True,
        pre: float = 0.01,
        post: float = 0.01,
        disk_budget: float | None = None,
        snr_db: float = -3.0,
        merge_time: float = 0.0,
        merge_hz: float = 0.0,
        ignore: ArrayLike = (),
        detect: bool = True,
        save_captures: bool = True,
        follow_tags: bool | str = "auto",
        device: Device | str | int | None = None,
        qs: int = 0,
        shape: str | None = None,
        buffer_items: int = 0,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        levels: int = ...,
        ref_level: float = ...,
        range_db: float = ...,
        spectra_per_frame: int | None = ...,
        rise: float = ...,
        decay: float = ...,
        live_time: float = ...,
        hold_decay: float = ...,
        samp_rate: float = ...,
        center_freq: float = ...,
        fft_size: int = ...,
        window: str | ArrayLike | SupportsInt = ...,
        window_length: int | None = ...,
        overlap: float = ...,
        unit: str = ...,
        offset_db: float = ...,
        settle: float = ...,
        kaiser_beta: float = ...,
        pfb_taps: int = ...,
        one_sided: bool = ...,
        zoom_center: float | None = ...,
        zoom_span: float | None = ...,
        calibration: ArrayLike | PathLike | None = ...,
        margin_db: float = ...,
        box: Iterable[float] | None = ...,
        threshold: float = ...,
        fire_on: str = ...,
        min_duration: float = ...,
        max_duration: float = ...,
        hysteresis_db: float = ...,
        holdoff: float = ...,
        repeat: bool = ...,
        snr_db: float = ...,
        merge_time: float = ...,
        merge_hz: float = ...,
        ignore: ArrayLike = ...,
    ) -> bool: ...
    def set_levels(self, levels: int) -> bool: ...
    def set_ref_level(self, ref_level: float) -> bool: ...
    def set_range_db(self, range_db: float) -> bool: ...
    def set_spectra_per_frame(self, spectra_per_frame: int | None) -> bool: ...
    def set_rise(self, rise: float) -> bool: ...
    def set_decay(self, decay: float) -> bool: ...
    def set_live_time(self, live_time: float) -> bool: ...
    def set_hold_decay(self, hold_decay: float) -> bool: ...
    def set_samp_rate(self, samp_rate: float) -> bool: ...
    def set_center_freq(self, center_freq: float) -> bool: ...
    def set_fft_size(self, fft_size: int) -> bool: ...
    def set_window(self, window: str | ArrayLike | SupportsInt) -> bool: ...
    def set_window_length(self, window_length: int | None) -> bool: ...
    def set_overlap(self, overlap: float) -> bool: ...
    def set_unit(self, unit: str) -> bool: ...
    def set_offset_db(self, offset_db: float) -> bool: ...
    def set_settle(self, settle: float) -> bool: ...
    def set_kaiser_beta(self, kaiser_beta: float) -> bool: ...
    def set_pfb_taps(self, pfb_taps: int) -> bool: ...
    def set_one_sided(self, one_sided: bool) -> bool: ...
    def set_zoom_center(self, zoom_center: float | None) -> bool: ...
    def set_zoom_span(self, zoom_span: float | None) -> bool: ...
    def set_calibration(self, calibration: ArrayLike | PathLike | None) -> bool: ...
    def set_margin_db(self, margin_db: float) -> bool: ...
    def set_box(self, box: Iterable[float] | None) -> bool: ...
    def set_threshold(self, threshold: float) -> bool: ...
    def set_fire_on(self, fire_on: str) -> bool: ...
    def set_min_duration(self, min_duration: float) -> bool: ...
    def set_max_duration(self, max_duration: float) -> bool: ...
    def set_hysteresis_db(self, hysteresis_db: float) -> bool: ...
    def set_holdoff(self, holdoff: float) -> bool: ...
    def set_repeat(self, repeat: bool) -> bool: ...
    def set_snr_db(self, snr_db: float) -> bool: ...
    def set_merge_time(self, merge_time: float) -> bool: ...
    def set_merge_hz(self, merge_hz: float) -> bool: ...
    def set_ignore(self, ignore: ArrayLike) -> bool: ...

class sweep(_sweep):
    def __init__(
        self,
        samp_rate: float,
        freq_low: float,
        freq_high: float,
        *,
        tune: Callable[[float], object] | None = None,
        rbw: float | None = None,
        levels: int = 256,
        ref_level: float = 0.0,
        range_db: float = 140.0,
        rise: float = 0.1,
        decay: float = 1.0,
        live_time: float = 0.1,
        hold_decay: float = 0.0,
        input_type: str = "cf32",
        fft_size: int = 1024,
        window: str | ArrayLike | SupportsInt = "flat-top",
        window_length: int | None = None,
        overlap: float = 0.5,
        unit: str = "dBFS",
        offset_db: float = 0.0,
        settle: float | None = None,
        kaiser_beta: float = 6.76,
        pfb_taps: int = 1,
        calibration: ArrayLike | PathLike | None = None,
        crop: float = 0.4,
        dwell: float | None = None,
        mask_db: ArrayLike | PathLike | None = None,
        learn: float = 0.0,
        margin_db: float = 6.0,
        hysteresis_db: float = 1.0,
        detect: bool = False,
        snr_db: float = -3.0,
        merge_time: float = 0.0,
        merge_hz: float = 0.0,
        ignore: ArrayLike = (),
        count: int | None = None,
        csv: PathLike | None = None,
        csv_trace: str = "mean",
        device: Device | str | int | None = None,
        shape: str | None = None,
        command: str = "dict",
        channel: int | None = None,
        show: bool = False,
        follow_tags: bool | str = "auto",
        title: str = "",
        colormap: str = "afterglow",
        waterfall_span: float | None = None,
        intensity: float = 1.0,
        controls: bool = True,
        show_signals: bool = False,
        band_plan: PathLike | None = None,
        own_window: bool = False,
        waterfall: str = "max",
        buffer_items: int = 0,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        levels: int = ...,
        ref_level: float = ...,
        range_db: float = ...,
        rise: float = ...,
        decay: float = ...,
        live_time: float = ...,
        hold_decay: float = ...,
        samp_rate: float = ...,
        fft_size: int = ...,
        window: str | ArrayLike | SupportsInt = ...,
        window_length: int | None = ...,
        overlap: float = ...,
        unit: str = ...,
        offset_db: float = ...,
        settle: float | None = ...,
        kaiser_beta: float = ...,
        pfb_taps: int = ...,
        calibration: ArrayLike | PathLike | None = ...,
        freq_low: float = ...,
        freq_high: float = ...,
        crop: float = ...,
        dwell: float | None = ...,
        title: str = ...,
        colormap: str = ...,
        waterfall_span: float | None = ...,
        intensity: float = ...,
        controls: bool = ...,
        show_signals: bool = ...,
        band_plan: PathLike | None = ...,
    ) -> bool: ...
    def set_levels(self, levels: int) -> bool: ...
    def set_ref_level(self, ref_level: float) -> bool: ...
    def set_range_db(self, range_db: float) -> bool: ...
    def set_rise(self, rise: float) -> bool: ...
    def set_decay(self, decay: float) -> bool: ...
    def set_live_time(self, live_time: float) -> bool: ...
    def set_hold_decay(self, hold_decay: float) -> bool: ...
    def set_samp_rate(self, samp_rate: float) -> bool: ...
    def set_fft_size(self, fft_size: int) -> bool: ...
    def set_window(self, window: str | ArrayLike | SupportsInt) -> bool: ...
    def set_window_length(self, window_length: int | None) -> bool: ...
    def set_overlap(self, overlap: float) -> bool: ...
    def set_unit(self, unit: str) -> bool: ...
    def set_offset_db(self, offset_db: float) -> bool: ...
    def set_settle(self, settle: float | None) -> bool: ...
    def set_kaiser_beta(self, kaiser_beta: float) -> bool: ...
    def set_pfb_taps(self, pfb_taps: int) -> bool: ...
    def set_calibration(self, calibration: ArrayLike | PathLike | None) -> bool: ...
    def set_freq_low(self, freq_low: float) -> bool: ...
    def set_freq_high(self, freq_high: float) -> bool: ...
    def set_crop(self, crop: float) -> bool: ...
    def set_dwell(self, dwell: float | None) -> bool: ...

class trigger(_trigger):
    def __init__(
        self,
        samp_rate: float,
        *,
        levels: int = 128,
        ref_level: float = 0.0,
        range_db: float = 120.0,
        spectra_per_frame: int | None = None,
        rise: float = 0.1,
        decay: float = 1.0,
        live_time: float = 0.1,
        hold_decay: float = 0.0,
        center_freq: float = 0.0,
        input_type: str = "cf32",
        fft_size: int = 1024,
        window: str | ArrayLike | SupportsInt = "blackman-harris",
        window_length: int | None = None,
        overlap: float = 0.5,
        unit: str = "dBFS",
        offset_db: float = 0.0,
        settle: float = 0.0,
        kaiser_beta: float = 6.76,
        pfb_taps: int = 1,
        one_sided: bool = False,
        zoom_center: float | None = None,
        zoom_span: float | None = None,
        calibration: ArrayLike | PathLike | None = None,
        mask_db: ArrayLike | PathLike | None = None,
        learn: float = 0.0,
        margin_db: float = 6.0,
        box: Iterable[float] | None = None,
        threshold: float = 0.1,
        fire_on: str = "enter",
        min_duration: float = 0.0,
        max_duration: float = 1.0,
        hysteresis_db: float = 1.0,
        holdoff: float = 0.0,
        repeat: bool = True,
        capture_dir: PathLike | None = None,
        pre: float = 0.01,
        post: float = 0.01,
        disk_budget: float = 10737418240,
        follow_tags: bool | str = "auto",
        device: Device | str | int | None = None,
        qs: int = 0,
        shape: str | None = None,
        buffer_items: int = 0,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        levels: int = ...,
        ref_level: float = ...,
        range_db: float = ...,
        spectra_per_frame: int | None = ...,
        rise: float = ...,
        decay: float = ...,
        live_time: float = ...,
        hold_decay: float = ...,
        samp_rate: float = ...,
        center_freq: float = ...,
        fft_size: int = ...,
        window: str | ArrayLike | SupportsInt = ...,
        window_length: int | None = ...,
        overlap: float = ...,
        unit: str = ...,
        offset_db: float = ...,
        settle: float = ...,
        kaiser_beta: float = ...,
        pfb_taps: int = ...,
        one_sided: bool = ...,
        zoom_center: float | None = ...,
        zoom_span: float | None = ...,
        calibration: ArrayLike | PathLike | None = ...,
        margin_db: float = ...,
        box: Iterable[float] | None = ...,
        threshold: float = ...,
        fire_on: str = ...,
        min_duration: float = ...,
        max_duration: float = ...,
        hysteresis_db: float = ...,
        holdoff: float = ...,
        repeat: bool = ...,
    ) -> bool: ...
    def set_levels(self, levels: int) -> bool: ...
    def set_ref_level(self, ref_level: float) -> bool: ...
    def set_range_db(self, range_db: float) -> bool: ...
    def set_spectra_per_frame(self, spectra_per_frame: int | None) -> bool: ...
    def set_rise(self, rise: float) -> bool: ...
    def set_decay(self, decay: float) -> bool: ...
    def set_live_time(self, live_time: float) -> bool: ...
    def set_hold_decay(self, hold_decay: float) -> bool: ...
    def set_samp_rate(self, samp_rate: float) -> bool: ...
    def set_center_freq(self, center_freq: float) -> bool: ...
    def set_fft_size(self, fft_size: int) -> bool: ...
    def set_window(self, window: str | ArrayLike | SupportsInt) -> bool: ...
    def set_window_length(self, window_length: int | None) -> bool: ...
    def set_overlap(self, overlap: float) -> bool: ...
    def set_unit(self, unit: str) -> bool: ...
    def set_offset_db(self, offset_db: float) -> bool: ...
    def set_settle(self, settle: float) -> bool: ...
    def set_kaiser_beta(self, kaiser_beta: float) -> bool: ...
    def set_pfb_taps(self, pfb_taps: int) -> bool: ...
    def set_one_sided(self, one_sided: bool) -> bool: ...
    def set_zoom_center(self, zoom_center: float | None) -> bool: ...
    def set_zoom_span(self, zoom_span: float | None) -> bool: ...
    def set_calibration(self, calibration: ArrayLike | PathLike | None) -> bool: ...
    def set_margin_db(self, margin_db: float) -> bool: ...
    def set_box(self, box: Iterable[float] | None) -> bool: ...
    def set_threshold(self, threshold: float) -> bool: ...
    def set_fire_on(self, fire_on: str) -> bool: ...
    def set_min_duration(self, min_duration: float) -> bool: ...
    def set_max_duration(self, max_duration: float) -> bool: ...
    def set_hysteresis_db(self, hysteresis_db: float) -> bool: ...
    def set_holdoff(self, holdoff: float) -> bool: ...
    def set_repeat(self, repeat: bool) -> bool: ...

class web_sink(_web_sink):
    def __init__(
        self,
        samp_rate: float,
        *,
        levels: int = 256,
        ref_level: float = 0.0,
        range_db: float = 120.0,
        spectra_per_frame: int | None = None,
        rise: float = 0.1,
        decay: float = 1.0,
        live_time: float = 0.1,
        hold_decay: float = 0.0,
        center_freq: float = 0.0,
        input_type: str = "cf32",
        fft_size: int = 1024,
        window: str | ArrayLike | SupportsInt = "blackman-harris",
        window_length: int | None = None,
        overlap: float = 0.5,
        unit: str = "dBFS",
        offset_db: float = 0.0,
        settle: float = 0.0,
        kaiser_beta: float = 6.76,
        pfb_taps: int = 1,
        one_sided: bool = False,
        zoom_center: float | None = None,
        zoom_span: float | None = None,
        calibration: ArrayLike | PathLike | None = None,
        host: str = "127.0.0.1",
        port: int = 8765,
        control: bool = False,
        token_file: PathLike | None = None,
        public_name: str | None = None,
        max_clients: int = 32,
        title: str = "",
        colormap: str = "afterglow",
        auto_range: bool = False,
        log_path: PathLike | None = None,
        waterfall: str = "max",
        drop: bool = False,
        follow_tags: bool | str = "auto",
        device: Device | str | int | None = None,
        qs: int = 0,
        shape: str | None = None,
        buffer_items: int = 0,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        levels: int = ...,
        ref_level: float = ...,
        range_db: float = ...,
        spectra_per_frame: int | None = ...,
        rise: float = ...,
        decay: float = ...,
        live_time: float = ...,
        hold_decay: float = ...,
        samp_rate: float = ...,
        center_freq: float = ...,
        fft_size: int = ...,
        window: str | ArrayLike | SupportsInt = ...,
        window_length: int | None = ...,
        overlap: float = ...,
        unit: str = ...,
        offset_db: float = ...,
        settle: float = ...,
        kaiser_beta: float = ...,
        pfb_taps: int = ...,
        one_sided: bool = ...,
        zoom_center: float | None = ...,
        zoom_span: float | None = ...,
        calibration: ArrayLike | PathLike | None = ...,
    ) -> bool: ...
    def set_levels(self, levels: int) -> bool: ...
    def set_ref_level(self, ref_level: float) -> bool: ...
    def set_range_db(self, range_db: float) -> bool: ...
    def set_spectra_per_frame(self, spectra_per_frame: int | None) -> bool: ...
    def set_rise(self, rise: float) -> bool: ...
    def set_decay(self, decay: float) -> bool: ...
    def set_live_time(self, live_time: float) -> bool: ...
    def set_hold_decay(self, hold_decay: float) -> bool: ...
    def set_samp_rate(self, samp_rate: float) -> bool: ...
    def set_center_freq(self, center_freq: float) -> bool: ...
    def set_fft_size(self, fft_size: int) -> bool: ...
    def set_window(self, window: str | ArrayLike | SupportsInt) -> bool: ...
    def set_window_length(self, window_length: int | None) -> bool: ...
    def set_overlap(self, overlap: float) -> bool: ...
    def set_unit(self, unit: str) -> bool: ...
    def set_offset_db(self, offset_db: float) -> bool: ...
    def set_settle(self, settle: float) -> bool: ...
    def set_kaiser_beta(self, kaiser_beta: float) -> bool: ...
    def set_pfb_taps(self, pfb_taps: int) -> bool: ...
    def set_one_sided(self, one_sided: bool) -> bool: ...
    def set_zoom_center(self, zoom_center: float | None) -> bool: ...
    def set_zoom_span(self, zoom_span: float | None) -> bool: ...
    def set_calibration(self, calibration: ArrayLike | PathLike | None) -> bool: ...
