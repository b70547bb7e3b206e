"""Finds the fastest tuning values. Every candidate's result is checked against the reference."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gr_afterglow.core.errors import DeviceError
from gr_afterglow.opencl.device import Device, device_errors
from gr_afterglow.opencl.ops.convert import PadOp
from gr_afterglow.opencl.ops.launch import allocate, download, upload, zero
from gr_afterglow.opencl.ops.parameters import GpuFft, PadShape, Plan

from . import space
from .plan import choose_pad, choose_plan
from .table import DeviceKey, Entry, kernel_hash
from .trial import ResidentTrial, median_rate

_KEPT = 6
PAD_KINDS = ((4, "single"), (8, "single"), (8, "double"), (16, "double"))


@dataclass(frozen=True)
class Finding:
    """`before` is the rate of the values that were in use, or None if they failed."""

    entry: Entry
    before: float | None

    @property
    def best(self) -> float:
        return max(self.entry.rates.values())


class Search:
    """`on_failure` is told of each candidate that does not build, does not run, or is wrong."""

    def __init__(self, device: Device, on_failure: Callable[[str], object]) -> None:
        self._device, self._on_failure = device, on_failure
        self._seconds_each = 0.3 if device.type == "cpu" else 0.05
        self._trial: ResidentTrial | None = None

    def analyzer(self, size: int, deadline: float) -> Iterator[Finding]:
        """Tunes the FFT, and then the histogram behind it. Rates are of the two together."""
        device, start = self._device, choose_plan(self._device, size)
        trial = self._trial = self._trial or ResidentTrial(device)
        fft_deadline = deadline - (deadline - time.monotonic()) * (0.25 if start.tile else 0)

        def rate_of(plan: Plan) -> float:
            return trial.rate(size, trial.build(size, plan), self._seconds_each)

        def with_fft(fft: Any) -> float:
            return rate_of(Plan(fft, start.tile))

        rates: dict[Any, float] = {}
        if isinstance(start.fft, GpuFft):
            kernel, builds = "fft_gpu", list[Any](space.gpu_builds(start.fft, device, size))
        else:
            kernel, builds = "fft_cpu", list(space.cpu_builds(start.fft, device, size))
        builds_deadline = fft_deadline - (fft_deadline - time.monotonic()) * 0.3
        self._try([start.fft, *builds], size, with_fft, rates, builds_deadline)
        if not rates:
            return
        for _ in range(2):  # Again from the winner, since batch and groups depend on each other.
            self._try(space.launches(_best(rates), device), size, with_fft, rates, fft_deadline)
        self._confirm(with_fft, rates, start.fft, fft_deadline)
        yield self._finding(kernel, "single", size, rates, start.fft)

        if start.tile:
            fft, rates = _best(rates), {}
            tiles = [start.tile, *space.tiles(device)]
            self._try(tiles, size, lambda tile: rate_of(Plan(fft, tile)), rates, deadline)
            if rates:
                yield self._finding("histogram", "single", size, rates, start.tile)

    def pad(self, element_size: int, precision: str, deadline: float) -> Iterator[Finding]:
        device, queue = self._device, self._device.queue()
        words, count = (
            element_size // 4,
            (2**23 if device.type == "cpu" else 2**27) // element_size // 2**18,
        )
        matrices = np.random.default_rng(0).integers(1, 2**32, (count, 500, 500, words), np.uint32)
        expected = np.pad(matrices, ((0, 0), (0, 12), (0, 12), (0, 0)))
        source, target = upload(device, matrices), allocate(device, expected.nbytes)

        def rate_of(shape: PadShape) -> float:
            op = PadOp(device, queue, (500, 500, 512, 512), element_size, shape)

            def run() -> float:
                for _ in range(8):
                    op.run(source, count, target)
                queue.finish()
                return 8 * (matrices.nbytes + expected.nbytes)

            zero(queue, target)
            rate = median_rate(run, self._seconds_each / 2)
            if not np.array_equal(download(queue, target, expected.shape, np.uint32), expected):
                raise DeviceError("wrong result")
            return rate

        start, rates = choose_pad(device, element_size, precision), dict[Any, float]()
        self._try([start, *space.pad_shapes()], element_size, rate_of, rates, deadline)
        if rates:
            yield self._finding("pad", precision, element_size, rates, start)

    def _try(
        self,
        candidates: Iterable[Any],
        size: int,
        rate_of: Callable[[Any], float],
        rates: dict[Any, float],
        deadline: float,
    ) -> None:
        for candidate in dict.fromkeys(candidates):
            if rates and time.monotonic() > deadline:
                return
            if candidate not in rates and candidate.fits(self._device, size):
                try:
                    with device_errors("it does not run"):
                        rates[candidate] = rate_of(candidate)
                except DeviceError as error:
                    self._on_failure(f"leaving out {candidate}: {error}")

    def _confirm(
        self, rate_of: Callable[[Any], float], rates: dict[Any, float], start: Any, deadline: float
    ) -> None:
        """Times the leaders again, in turns: on a busy machine one of them was only lucky."""
        leaders = dict.fromkeys([*sorted(rates, key=rates.__getitem__)[-_KEPT:], start])
        again: dict[Any, list[float]] = {key: [rates[key]] for key in leaders if key in rates}
        while time.monotonic() < deadline and max(map(len, again.values())) < 5:
            for candidate, seen in again.items():
                seen.append(rate_of(candidate))
        rates.clear()
        rates.update({key: statistics.median(seen) for key, seen in again.items()})

    def _finding(
        self, kernel: str, precision: str, size: int, rates: dict[Any, float], start: Any
    ) -> Finding:
        kept = {key: rates[key] for key in sorted(rates, key=rates.__getitem__)[-_KEPT:]}
        identity = DeviceKey.of(self._device), self._device.driver, kernel_hash(kernel)
        return Finding(Entry(kernel, precision, size, *identity, kept), rates.get(start))


def _best(rates: dict[Any, float]) -> Any:
    return max(rates, key=rates.__getitem__)
