"""Downconvert."""

from numpy.typing import ArrayLike

from gr_afterglow.core import checks
from gr_afterglow.core.conversion import Conversion
from gr_afterglow.core.samples import SAMPLE_TYPES, Array, SampleType
from gr_afterglow.core.settings.declaring import effect_of_change
from gr_afterglow.core.settings.downconversion import Downconversion
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.engine.guard import Guard
from gr_afterglow.opencl.autotune.plan import choose_shape
from gr_afterglow.opencl.device import Device, DeviceSpec, on_best_device
from gr_afterglow.opencl.known_answers.downconversion import fault_in_downconversion
from gr_afterglow.opencl.known_answers.policy import first_sound, require
from gr_afterglow.opencl.ops.decimator import decimator_lanes
from gr_afterglow.opencl.ops.downconverter import Downconverter

_SAFE_GROUP = 16


def checked_downconverter(
    device: Device, kind: SampleType, shape: str | None, conversion: Conversion
) -> Downconverter:
    def build(plan: tuple[Device, int]) -> Downconverter:
        view, lanes = plan
        subject = "downconvert", kind.name, lanes, view.max_work_group
        require(view, subject, lambda: fault_in_downconversion(view, kind, lanes))
        return Downconverter(view, kind, lanes, conversion)

    lanes = decimator_lanes(device, choose_shape(device, shape) == "cpu")
    plans = (device, lanes), (device.limited(max_work_group=_SAFE_GROUP), 1)
    return first_sound(device, plans, build)


class Downconvert:
    """Moves `offset_hz` to 0 Hz, filters and decimates. Calls continue one stream.

    Output m is the signal at input sample m * decimation. It comes once `delay` more samples have.
    """

    device: Device
    """The OpenCL device in use."""

    @takes(Downconversion, Placement, without=("qs",))
    def __init__(
        self,
        samp_rate: float,
        offset_hz: float,
        decimation: int,
        input_type: str = "cf32",
        *,
        device: DeviceSpec = None,
        shape: str | None = None,
    ) -> None:
        self._settings = Downconversion(
            samp_rate=samp_rate, offset_hz=offset_hz, decimation=decimation, input_type=input_type
        )
        self._guard, self._kind = Guard(), SAMPLE_TYPES[input_type]
        self._shape = Placement(shape=shape).shape
        on_best_device(device, self._start_on)
        self.samples = 0
        """How many have been given or skipped."""
        self.skip(0)

    def __repr__(self) -> str:
        return f"<Downconvert on {self.device.name}: {self._settings!r}>"

    def _start_on(self, device: Device) -> None:
        conversion = self._settings.conversion
        self.device, self._op = (
            device,
            checked_downconverter(device, self._kind, self._shape, conversion),
        )

    @property
    def settings(self) -> Downconversion:
        return self._settings

    @property
    def output_rate(self) -> float:
        return self._settings.samp_rate / self._settings.decimation

    @property
    def delay(self) -> int:
        """How many input samples an output waits for, after its own."""
        conversion = self._settings.conversion
        return conversion.length - conversion.delay - 1

    def configure(self, **changes: float) -> None:
        """Changes samp_rate or offset_hz. The outputs of the next `delay` samples mix the two."""
        with self._guard.lock:
            settings = self._settings.replace(**changes)
            effect_of_change(self._settings, settings)
            with self._guard.working(self.device):
                self._op.tune(settings.conversion)
            self._settings = settings

    def skip(self, count: int) -> None:
        """Says that this many samples are missing here. The oscillator runs on through them.

        The outputs that were still waiting, and those of the missing samples, are not given.
        """
        count = checks.whole("count", count, 0, 2**62)
        with self._guard.working(self.device):
            self.samples += count
            self._op.restart(self.samples)

    def __call__(self, samples: ArrayLike) -> Array:
        """The cf32 outputs that these samples complete. Integer types come as an (n, 2) array."""
        accepted = self._kind.accept(samples)
        with self._guard.working(self.device):
            self.samples += len(accepted)
            return self._op(accepted)
