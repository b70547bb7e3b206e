"""Times the kernels on samples that are already on the device, and checks what they make."""

import statistics
import time
from collections.abc import Callable

from gr_afterglow.core.errors import DeviceError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.ops.batch import DeviceSamples
from gr_afterglow.opencl.ops.launch import allocate
from gr_afterglow.opencl.ops.parameters import Plan
from gr_afterglow.opencl.ops.pipeline import Pipeline
from gr_afterglow.results import reference
from gr_afterglow.results.frames import Totals

# Sets the length of a frame, and so how often persistence is brought up to date.
NOMINAL_RATE = 100e6
PERIOD = 2**20


def median_rate(run: Callable[[], float], seconds: float) -> float:
    """`run` does some work to its end and says how much. The first call only warms up."""
    run()
    rates: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(rates) < 3 or time.perf_counter() < deadline:
        began = time.perf_counter()
        amount = run()
        rates.append(amount / (time.perf_counter() - began))
    return statistics.median(rates)


def require_right(totals: Totals, period_db: Array, settings: Settings, repeats: int) -> None:
    fault = reference.disagreement(totals, period_db, settings, repeats)
    if fault:
        raise DeviceError(f"wrong result: {fault}")


def resident_samples(device: Device) -> int:
    """Far more than any cache holds, and long enough that launches do not count."""
    if device.type == "cpu":
        return 2**24
    room = min(device.max_allocation, device.global_memory // 8) // 8
    return max(PERIOD, min(2**29, 1 << (room.bit_length() - 1)))


class ResidentTrial:
    """One period of random samples, repeated through a large buffer on the device."""

    def __init__(self, device: Device, input_type: str = "cf32") -> None:
        self._device, self._input_type = device, input_type
        self.samples = resident_samples(device)
        self._period = reference.random_samples(PERIOD, input_type)
        self._expected: tuple[int, Array] | None = None
        size = self._period.nbytes
        self.buffer = allocate(device, self.samples // PERIOD * size)
        queue = device.queue()
        cl.enqueue_copy(queue, self.buffer, self._period)
        while size < self.buffer.size:
            filled, following = (self.buffer.get_sub_region(at, size) for at in (0, size))
            cl.enqueue_copy(queue, following, filled)
            size *= 2
        queue.finish()

    def settings(self, size: int) -> Settings:
        return Settings(
            samp_rate=NOMINAL_RATE, fft_size=size, overlap=0, input_type=self._input_type
        )

    def build(self, size: int, plan: Plan) -> Pipeline[Settings]:
        return Pipeline(self._device, self.settings(size), plan)

    def rate(self, size: int, pipeline: Pipeline[Settings], seconds: float) -> float:
        """Input samples a second. Raises DeviceError if the result is wrong."""
        spectra, rounds = self.samples // size, 1 if self._device.type == "cpu" else 4
        fed = 0

        def run() -> float:
            nonlocal fed
            for _ in range(rounds):
                done = 0
                while done < spectra:
                    count = pipeline.batch_size(spectra - done)
                    pipeline.launch(DeviceSamples.whole(self.buffer, done * size), count, 0)
                    done += count
                fed += self.samples
            pipeline.queue.finish()
            return rounds * self.samples

        rate = median_rate(run, seconds)
        settings = self.settings(size)
        if self._expected is None or self._expected[0] != size:
            self._expected = size, reference.spectra_db(self._period, settings)
        require_right(pipeline.accumulator.totals(), self._expected[1], settings, fed // PERIOD)
        return rate
