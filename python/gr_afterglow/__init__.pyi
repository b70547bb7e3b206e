# Written by scripts/generate from the settings' declarations. Do not edit.

from collections.abc import Callable, Iterable

from numpy.typing import ArrayLike

from gr_afterglow.core.errors import AfterglowError as AfterglowError
from gr_afterglow.core.errors import AfterglowWarning as AfterglowWarning
from gr_afterglow.core.errors import DeviceError as DeviceError
from gr_afterglow.core.errors import InputError as InputError
from gr_afterglow.core.errors import SettingsError as SettingsError
from gr_afterglow.core.files import PathLike
from gr_afterglow.core.mask import save_mask as save_mask
from gr_afterglow.core.mask_file import load_mask as load_mask
from gr_afterglow.core.settings.analysis import Settings as Settings
from gr_afterglow.engine.analyzer import Analyzer as _Analyzer
from gr_afterglow.engine.detector.detector import Detector as _Detector
from gr_afterglow.engine.stages.convert import Pad as Pad
from gr_afterglow.engine.stages.convert import Quantize as Quantize
from gr_afterglow.engine.stages.convert import Unpack as Unpack
from gr_afterglow.engine.stages.downconvert import Downconvert as _Downconvert
from gr_afterglow.engine.stages.equalize import Equalize as Equalize
from gr_afterglow.engine.stages.histogram import Histogram as _Histogram
from gr_afterglow.engine.stages.minmax import MinMax as MinMax
from gr_afterglow.engine.stages.peaks import Peaks as _Peaks
from gr_afterglow.engine.stages.power_spectrum import PowerSpectrum as _PowerSpectrum
from gr_afterglow.engine.sweep.sweep import Sweep as _Sweep
from gr_afterglow.engine.trigger.trigger import Trigger as _Trigger
from gr_afterglow.log.reader import open_log as open_log
from gr_afterglow.offline.shortcut import analyze as analyze
from gr_afterglow.opencl.device import Device, DeviceSpec
from gr_afterglow.opencl.device import devices as devices
from gr_afterglow.results.events import Event as Event
from gr_afterglow.results.frames import Frames as Frames
from gr_afterglow.results.measurements import adjacent_channel_ratio as adjacent_channel_ratio
from gr_afterglow.results.measurements import channel_power as channel_power
from gr_afterglow.results.measurements import noise_floor as noise_floor
from gr_afterglow.results.measurements import occupied_bandwidth as occupied_bandwidth
from gr_afterglow.results.signals import Burst as Burst
from gr_afterglow.results.signals import Signal as Signal
from gr_afterglow.results.snapshot import Snapshot as Snapshot
from gr_afterglow.sources.recordings.opening import open_recording as open_recording

__all__ = [
    "AfterglowError",
    "AfterglowWarning",
    "Analyzer",
    "Burst",
    "Detector",
    "DeviceError",
    "Downconvert",
    "Equalize",
    "Event",
    "Frames",
    "Histogram",
    "InputError",
    "MinMax",
    "Pad",
    "Peaks",
    "PowerSpectrum",
    "Quantize",
    "Settings",
    "SettingsError",
    "Signal",
    "Snapshot",
    "Sweep",
    "Trigger",
    "Unpack",
    "adjacent_channel_ratio",
    "analyze",
    "channel_power",
    "devices",
    "load_mask",
    "noise_floor",
    "occupied_bandwidth",
    "open_log",
    "open_recording",
    "save_mask",
]
__version__: str

class Analyzer(_Analyzer):
    def __init__(
        self,
        samp_rate: float,
        *,
        outputs: Iterable[str] = (),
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
        window: str | ArrayLike = "blackman-harris",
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
        device: Device | str | int | None = None,
        qs: int = 0,
        shape: str | None = None,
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
        window: str | ArrayLike = ...,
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
    ) -> None: ...

class Detector(_Detector):
    def __init__(
        self,
        samp_rate: float,
        *,
        on_loss: Callable[[str], None] = ...,
        center_freq: float = 0.0,
        input_type: str = "cf32",
        fft_size: int = 1024,
        window: str | ArrayLike = "blackman-harris",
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
        extract: bool = False,
        extract_rate: float | None = None,
        capture_dir: PathLike | None = None,
        disk_budget: float = 10737418240,
        device: Device | str | int | None = None,
        shape: str | None = None,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        samp_rate: float = ...,
        center_freq: float = ...,
        fft_size: int = ...,
        window: str | ArrayLike = ...,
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
    ) -> None: ...

class Downconvert(_Downconvert):
    def __init__(
        self,
        samp_rate: float,
        offset_hz: float,
        decimation: int,
        input_type: str = "cf32",
        *,
        device: DeviceSpec = None,
        shape: str | None = None,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self, *, samp_rate: float = ..., offset_hz: float = ...
    ) -> None: ...

class Histogram(_Histogram):
    def __init__(
        self,
        vlen: int,
        spectra_per_frame: int | None,
        *,
        outputs: Iterable[str] = (),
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
    ) -> None: ...

class Peaks(_Peaks):
    def __init__(
        self,
        vlen: int,
        *,
        device: DeviceSpec = None,
        max_peaks: int = 10,
        within_db: float = 60.0,
        floor_db: float = -200.0,
        spacing: int = 1,
        samp_rate: float = 1.0,
        center_freq: float = 0.0,
        window: str | ArrayLike = "blackman-harris",
        window_length: int | None = None,
        kaiser_beta: float = 6.76,
        pfb_taps: int = 1,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        within_db: float = ...,
        floor_db: float = ...,
        spacing: int = ...,
        samp_rate: float = ...,
        center_freq: float = ...,
    ) -> None: ...

class PowerSpectrum(_PowerSpectrum):
    def __init__(
        self,
        samp_rate: float,
        *,
        center_freq: float = 0.0,
        input_type: str = "cf32",
        fft_size: int = 1024,
        window: str | ArrayLike = "blackman-harris",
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
        device: Device | str | int | None = None,
        shape: str | None = None,
    ) -> None: ...
    def configure(  # type: ignore[override]
        self,
        *,
        samp_rate: float = ...,
        center_freq: float = ...,
        fft_size: int = ...,
        window: str | ArrayLike = ...,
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
    ) -> None: ...

class Sweep(_Sweep):
    def __init__(
        self,
        samp_rate: float,
        freq_low: float,
        freq_high: float,
        *,
        tune: Callable[[float], object],
        outputs: Iterable[str] = (),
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
        window: str | ArrayLike = "flat-top",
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
        window: str | ArrayLike = ...,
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
    ) -> None: ...

class Trigger(_Trigger, Analyzer):
    def __init__(
        self,
        samp_rate: float,
        *,
        outputs: Iterable[str] = (),
        on_loss: Callable[[str], None] = ...,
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
        window: str | ArrayLike = "blackman-harris",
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
        device: Device | str | int | None = None,
        qs: int = 0,
        shape: str | None = None,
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
        window: str | ArrayLike = ...,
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
    ) -> None: ...
