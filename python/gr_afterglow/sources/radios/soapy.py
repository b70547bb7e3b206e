"""Any radio that SoapySDR has a module for, through its own Python binding."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from gr_afterglow.core.errors import InputError, SettingsError
from gr_afterglow.core.samples import SAMPLE_TYPES, Array
from gr_afterglow.core.settings.radio import AUTOMATIC, USUAL_BUFFER
from gr_afterglow.core.units import printable

from .driver import READ_SECONDS, Taken, in_words

# Without one of these keys, the module searches the network, or tries an address of its own.
_NEEDS_ONE_OF = {
    "netsdr": ("netsdr",),
    "plutosdr": ("uri", "hostname"),
    "redpitaya": ("addr",),
    "remote": ("remote",),
    "rfspace": ("rfspace",),
    "rtltcp": ("rtltcp",),
    "spyserver": ("host",),
    "uhd": ("type", "addr", "resource"),
}
# This module gives nothing until all that is asked for has come, and a rest left in its socket can
# keep TCP's window shut. So it is asked for little, and after each timeout for half as much.
_GIVES_ALL_OR_NOTHING, _SHORT_READ, _SHORT_SECONDS = "redpitaya", 256, 0.001
_SECONDS_A_READ = 0.01


def _binding() -> Any:
    try:
        import SoapySDR
    except ImportError as missing:
        raise InputError(
            f"it needs SoapySDR's Python binding ({missing}): install python3-soapysdr with apt, "
            "or soapysdr with conda"
        ) from missing
    return SoapySDR


def _arguments(address: str) -> dict[str, str]:
    pairs = (each.partition("=") for each in address.partition(":")[2].split(","))
    given = {key.strip(): value.strip() for key, _, value in pairs if key.strip()}
    if not (driver := given.get("driver")):
        raise InputError(
            "name its driver, as in soapy:driver=rtlsdr; without one, every module would search, "
            "and some search the network"
        )
    keys = _NEEDS_ONE_OF.get(driver, ())
    if keys and not any(given.get(key) for key in keys):
        needed = " or ".join(f"{key}=" for key in keys)
        raise InputError(f"give {needed} too, or the module {driver} would search the network")
    return given


@contextmanager
def _failing_as(kind: type[Exception], what: str) -> Iterator[None]:
    """The binding turns every exception of a driver into one of these."""
    try:
        yield
    except (RuntimeError, ValueError, IndexError) as error:
        if isinstance(error, SettingsError | InputError):
            raise
        raise kind(f"{what}: {printable(error)}") from error


def _check_range(name: str, value: float, ranges: Any) -> None:
    ends = [(each.minimum(), each.maximum()) for each in ranges]
    if ends and not any(low <= value <= high for low, high in ends):
        listed = (" to ".join(in_words(name, end) for end in sorted({*pair})) for pair in ends)
        raise SettingsError(f"it takes {', '.join(listed)}, and not {in_words(name, value)}")


class Soapy:
    # A driver scales floats itself. Its integers may have any full scale, which cannot be asked.
    kind = SAMPLE_TYPES["cf32"]

    def __init__(self, address: str, channel: int) -> None:
        arguments = _arguments(address)
        self._soapy = soapy = _binding()
        self._driver, self._input = arguments["driver"], (soapy.SOAPY_SDR_RX, channel)
        self._stream: Any = None
        self._short_read = _SHORT_READ
        self._rate, self._has_overflowed = 1.0, False
        self._due_ns: int | None = None
        """The time of the next sample, by the radio's clock."""
        advice = "it cannot be opened; is it there, and is its SoapySDR module installed?"
        with _failing_as(OSError, f"{advice} SoapySDR says"):
            self._device = soapy.Device(arguments)
            channels = self._device.getNumChannels(soapy.SOAPY_SDR_RX)
        if channel >= channels:
            self.close()
            raise InputError(f"there is no channel {channel}: it has {channels}, from 0")

    @property
    def buffer_samples(self) -> int:
        """A driver may have larger buffers than it tells."""
        return max(
            int(self._device.getStreamMTU(self._stream)), min(USUAL_BUFFER, int(self._rate / 20))
        )

    def start(self, wanted: dict[str, Any]) -> Taken:
        device, taken = self._device, self.apply(wanted)
        with _failing_as(OSError, "its stream does not start"):
            taken.values.setdefault("samp_rate", device.getSampleRate(*self._input))
            taken.values.setdefault("center_freq", device.getFrequency(*self._input))
            self._rate = taken.values["samp_rate"]
            if not self._rate > 0:
                raise SettingsError("it has no sample rate of its own; give --rate")
            direction, channel = self._input
            self._stream = device.setupStream(direction, self._soapy.SOAPY_SDR_CF32, [channel])
            if status := device.activateStream(self._stream):
                raise OSError(f"its stream does not start: {self._soapy.errToStr(status)}")
        return taken

    def apply(self, wanted: dict[str, Any]) -> Taken:
        taken = Taken()
        setters: dict[str, Callable[[Any], Any]] = {
            "antenna": self._set_antenna,
            "samp_rate": self._set_rate,
            "ppm": self._set_ppm,
            "center_freq": self._set_center,
            "gain": self._set_gain,
        }
        for name in (name for name in setters if name in wanted):
            with _failing_as(SettingsError, f"it refuses {in_words(name, wanted[name])}"):
                taken.add(name, wanted[name], setters[name](wanted[name]))
        self._due_ns = None
        return taken

    def _set_antenna(self, name: str) -> str:
        if name not in (known := self._device.listAntennas(*self._input)):
            listed = ", ".join(map(printable, known)) or "none to choose from"
            raise SettingsError(f"it has no antenna {name!r}, but {listed}")
        self._device.setAntenna(*self._input, name)
        return name

    def _set_rate(self, rate: float) -> float:
        _check_range("samp_rate", rate, self._device.getSampleRateRange(*self._input))
        self._device.setSampleRate(*self._input, rate)
        self._rate = float(self._device.getSampleRate(*self._input))
        return self._rate

    def _set_ppm(self, ppm: float) -> float:
        self._device.setFrequencyCorrection(*self._input, ppm)
        return float(self._device.getFrequencyCorrection(*self._input))

    def _set_center(self, hz: float) -> float:
        _check_range("center_freq", hz, self._device.getFrequencyRange(*self._input))
        self._device.setFrequency(*self._input, hz)
        return float(self._device.getFrequency(*self._input))

    def _set_gain(self, gain: Any) -> Any:
        device, is_automatic = self._device, gain == AUTOMATIC
        if device.hasGainMode(*self._input):
            device.setGainMode(*self._input, is_automatic)
        elif is_automatic:
            raise SettingsError("it has no automatic gain")
        if is_automatic:
            return gain
        device.setGain(*self._input, gain)
        return float(device.getGain(*self._input))

    def read(self) -> tuple[Array, int | None]:
        soapy = self._soapy
        most, timeout = max(int(self._rate * _SECONDS_A_READ), _SHORT_READ), READ_SECONDS
        if self._driver == _GIVES_ALL_OR_NOTHING:
            most, timeout = self._short_read, _SHORT_SECONDS
        samples = np.empty(most, np.complex64)  # The binding checks neither its size nor its type.
        with _failing_as(OSError, "its stream has failed"):
            result = self._device.readStream(
                self._stream, [samples], most, timeoutUs=round(1e6 * timeout)
            )
        self._short_read = min(2 * most, _SHORT_READ) if result.ret > 0 else max(most // 2, 1)
        if result.ret in (soapy.SOAPY_SDR_OVERFLOW, soapy.SOAPY_SDR_CORRUPTION):
            self._has_overflowed = True
        elif result.ret < 0 and result.ret != soapy.SOAPY_SDR_TIMEOUT:
            raise OSError(f"its stream has failed: {soapy.errToStr(result.ret)}")
        if result.ret <= 0:
            return samples[:0], None
        time_ns = result.timeNs if result.flags & soapy.SOAPY_SDR_HAS_TIME else None
        lost = self._lost_before(time_ns) if self._has_overflowed else None
        self._has_overflowed = False
        self._due_ns = None if time_ns is None else time_ns + round(1e9 * result.ret / self._rate)
        # A short read must not keep the whole array while it waits to be analysed.
        return samples if result.ret == most else samples[: result.ret].copy(), lost

    def _lost_before(self, time_ns: int | None) -> int:
        if time_ns is None or self._due_ns is None:
            return 0
        return max(round((time_ns - self._due_ns) * self._rate / 1e9), 0)

    def close(self) -> None:
        if self._stream is not None:
            with suppress(RuntimeError):
                self._device.deactivateStream(self._stream)
                self._device.closeStream(self._stream)
        with suppress(RuntimeError):
            self._device.close()
