"""Runs a down-conversion on the device. What a filter has not finished with stays there."""

from fractions import Fraction

import numpy as np

from gr_afterglow.core.conversion import BANK, Conversion, Filter
from gr_afterglow.core.samples import SAMPLE_TYPES, Array, SampleType
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.handles import Arguments, Buffer, Defines, Event, Queue

from .batch import DeviceSamples
from .launch import Kernel, Scratch, ceil_div, cpu_workers, uints, upload

GPU_TILE = 8
_GROUP = 128
_WIDEST_TEAM = 32
_SAMPLE_BYTES = 8


def decimate_defines(kind: SampleType, lanes: int, group: int) -> Defines:
    """How the two kernels are built. One lane means the GPU's shape."""
    shape = {"LANES": lanes} if lanes > 1 else {"BANK": BANK, "TILE": GPU_TILE, "GROUP": group}
    return {"SAMPLE_TYPE": kind.name.upper(), **shape}


def kernel_taps(taps: Array, decimation: int, lanes: int) -> Array:
    """In the order in which the kernel reads them."""
    if lanes == 1:
        return np.ascontiguousarray(taps.reshape(-1, 2, decimation).swapaxes(1, 2), np.complex64)
    # A vector of 8 samples is the widest, and every filter's length is a multiple of that.
    vectors = taps.reshape(-1, lanes // 2)
    return np.asarray(np.stack([vectors.real, vectors.imag], axis=1).repeat(2), np.float32)


def team_bits(decimation: int, group: int) -> int:
    """The widest team that leaves few of its members idle."""
    for bits in range(min(_WIDEST_TEAM, group).bit_length() - 1, 0, -1):
        if decimation >= 0.75 * (ceil_div(decimation, 2**bits) << bits):
            return bits
    return 0


def phases(first_output: int, step: Fraction) -> Array:
    """The kernels' `phase`. The step is rounded first, so that no cut can change a phase."""
    rounded = round(step * 2**64)
    return np.array([first_output * rounded % 2**64, rounded % 2**64], np.uint64)


class Backlog:
    """cf32 samples that wait on the device, from `begin` to `end` of `buffer`."""

    def __init__(self, device: Device, queue: Queue) -> None:
        self._queue, self._spare, self._own = queue, Scratch(device), Scratch(device)
        self.buffer = self._own.at_least(0)
        self.begin = self.end = 0

    def __len__(self) -> int:
        return self.end - self.begin

    def make_room(self, count: int) -> None:
        if (self.end + count) * _SAMPLE_BYTES <= self.buffer.size:
            return
        # With room for as much again as is kept, copies are rare.
        target = self._spare.at_least((2 * len(self) + count + 2**12) * _SAMPLE_BYTES)
        if len(self):
            size, offset = len(self) * _SAMPLE_BYTES, self.begin * _SAMPLE_BYTES
            cl.enqueue_copy(self._queue, target, self.buffer, byte_count=size, src_offset=offset)
        self._spare, self._own, self.buffer = self._own, self._spare, target
        self.begin, self.end = 0, len(self)


class _Kernel:
    def __init__(self, device: Device, queue: Queue, kind: SampleType, lanes: int) -> None:
        self._device, self._lanes = device, lanes
        # The sums of a group must fit the local memory.
        most = min(_GROUP, device.max_work_group, device.local_memory // (GPU_TILE * 8) - 1)
        self._group = 1 << (most.bit_length() - 1)
        file = "decimate_cpu.cl" if lanes > 1 else "decimate_gpu.cl"
        program = device.program(file, decimate_defines(kind, lanes, self._group))
        self._kernel = Kernel(queue, program, "decimate")

    def __call__(self, step: Filter, count: int, arguments: Arguments) -> Event:
        if self._lanes > 1:
            workers = cpu_workers(self._device, count * step.length)
            return self._kernel([min(workers, count)], [1], **arguments)
        bits = team_bits(step.decimation, self._group)
        groups = ceil_div(count, (self._group >> bits) * GPU_TILE)
        items = [groups * self._group]
        return self._kernel(items, [self._group], **arguments, team_bits=np.uint32(bits))


class Decimator:
    """A `Cutter` gives it the first filter's windows. Its results collect in `output`."""

    def __init__(
        self, device: Device, queue: Queue, kind: SampleType, lanes: int, conversion: Conversion
    ) -> None:
        self._device, self.queue, self._kind, self._lanes = device, queue, kind, lanes
        self._first_kernel = _Kernel(device, queue, kind, lanes)
        self._later_kernel = _Kernel(device, queue, SAMPLE_TYPES["cf32"], lanes)
        self._backlogs: list[Backlog] = []
        self.conversion = conversion
        self._upload_taps()
        self.restart()

    def _upload_taps(self) -> None:
        taps = self.conversion.taps()
        taps[0] /= self._kind.full_scale
        self._taps = [
            upload(self._device, kernel_taps(values, step.decimation, self._lanes))
            for values, step in zip(taps, self.conversion.filters, strict=True)
        ]
        while len(self._backlogs) < len(taps):
            self._backlogs.append(Backlog(self._device, self.queue))
        self.output, self._step = self._backlogs[len(taps) - 1], self.conversion.step

    def tune(self, conversion: Conversion) -> None:
        """With other filters than before, it must be restarted too."""
        if conversion != self.conversion:
            self.conversion = conversion
            self._upload_taps()

    def restart(self, first_output: int = 0) -> None:
        """Forgets the samples that wait. The next output has the phase of this number."""
        self._made = first_output
        for backlog in self._backlogs:
            backlog.begin = backlog.end = 0

    def batch_size(self, available: int) -> int:
        return min(available, self._device.max_allocation // (4 * _SAMPLE_BYTES))

    def launch(self, source: DeviceSamples, spectra: int, start: int) -> Event:
        if source.seam_spectra:
            samples_read = self._filter(0, source.seam, 0, source.seam_spectra)
        if rest := spectra - source.seam_spectra:
            samples_read = self._filter(0, source.samples, source.offset, rest)
        for number, step in enumerate(self.conversion.filters[1:], 1):
            waiting = self._backlogs[number - 1]
            if count := step.spectra_in(len(waiting)):
                self._filter(number, waiting.buffer, waiting.begin, count)
                waiting.begin += count * step.hop
        self.queue.flush()
        return samples_read

    def _filter(self, number: int, samples: Buffer, offset: int, count: int) -> Event:
        step, target = self.conversion.filters[number], self._backlogs[number]
        is_last = target is self.output
        target.make_room(count)
        arguments: Arguments = {
            "samples": samples,
            "taps": self._taps[number],
            "layout": uints(step.decimation, step.rows, offset, target.end),
            "count": np.uint32(count),
            "phase": phases(self._made, self._step if is_last else Fraction(0)),
            "outputs": target.buffer,
        }
        done = (self._later_kernel if number else self._first_kernel)(step, count, arguments)
        target.end += count
        self._made += count * is_last
        return done


def decimator_lanes(device: Device, has_cpu_shape: bool) -> int:
    return (16 if device.cpu_lanes >= 16 else 8) if has_cpu_shape else 1
