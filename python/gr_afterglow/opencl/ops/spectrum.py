"""The front end that takes an FFT of each window of samples, in either shape."""

import math

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.display import DisplaySettings
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.handles import Arguments, Buffer, Defines, Event, Program, Queue

from .batch import LONGEST_PIECE, Cut, DeviceSamples, Pieces
from .columns import ColumnOrder
from .launch import Kernel, Scratch, ceil_div, floats, uints, upload
from .layout import plane_defines
from .parameters import MOST_CPU_PASSES, CpuFft, GpuFft
from .twiddles import cpu_twiddles, gpu_twiddles, split_twiddles

_DB_PER_OCTAVE = 10 * math.log10(2)
_SHORTEST_PIECE = 8
AS_POWER = 2
"""A value of `write_db`: every spectrum is written, but as short powers."""


def built_in(settings: DisplaySettings) -> Defines:
    """The settings that are compiled into the kernels. Any other can change without a build."""
    if not isinstance(settings, Settings):
        return {"PITCH": settings.bins, "LEVELS": settings.levels}
    return {
        "FFT_SIZE": settings.points,
        "PITCH": settings.bins,
        "SAMPLE_TYPE": settings.fft_input.name.upper(),
        # No kernel reads this one. A zoom needs a pipeline with filters for that type.
        "ZOOMS_IN_ON": settings.input_type.upper() if settings.zoom else 0,
        "ZERO_PADDED": settings.fft_length < settings.points,
        "PFB_TAPS": settings.pfb_taps,
        "CORRECTED": settings.has_gains,
        "LEVELS": settings.levels,
    }


def kernel_window(settings: Settings, fft: GpuFft | CpuFft) -> Array:
    """The taps, scaled for the sample type, in the order in which the kernel reads them."""
    size = settings.points
    window = np.zeros(settings.pfb_taps * size, np.float32)
    window[: settings.fft_length] = settings.taps / settings.fft_input.full_scale
    if not settings.has_own_axis:
        window[1::2] *= -1  # Moves the centre frequency to bin N/2 for free.
    if isinstance(fft, CpuFft):
        lanes = fft.lanes(size)
        return window.reshape(settings.pfb_taps, lanes, -1, lanes // 2).swapaxes(1, 2).repeat(2)
    # Without a split, a work-item's samples have the same indices as its bins.
    return window if fft.split > 1 else window.reshape(-1, size)[:, fft.order(size).bins(size)]


def corrections(settings: Settings, order: ColumnOrder) -> Array:
    """What the power in each column is multiplied by."""
    return np.asarray(10 ** (settings.gains_db[order.bins(settings.bins)] / 10), np.float32)


def row_scale(settings: Settings) -> Array:
    """See power_to_row in kernels/levels.cl."""
    rows_per_db = settings.levels / settings.range_db
    unit_power_row = rows_per_db * (settings.level_offset - settings.bottom_level)
    rows_above_floor = max(settings.levels - 1 - settings.floor_row, 1)
    return floats(
        rows_per_db * _DB_PER_OCTAVE / rows_above_floor,
        (unit_power_row - settings.floor_row - 0.5) / rows_above_floor,
        settings.floor_row,
        settings.level_offset,
    )


class Spectrum:
    """What the two shapes share. With `write_db` it gives every spectrum, and no pieces."""

    extremes_in_db = False
    _wanted_pieces: int

    def __init__(self, device: Device, settings: Settings, fft: GpuFft | CpuFft) -> None:
        self._device, self._tuning = device, fft
        self.order: ColumnOrder = fft.order(settings.points)
        self._scratch = Scratch(device)
        self._settings = settings
        self._window = upload(device, kernel_window(settings, fft))
        # A split FFT holds eight bytes a point between its passes, where others hold one.
        is_split = isinstance(fft, GpuFft) and fft.split > 1
        points = min(fft.batch_points // (4 if is_split else 1), device.max_allocation // 16)
        self.max_spectra = max(1, points // settings.points)
        self._corrections: Arguments = {}
        self.adopt(settings)

    def adopt(self, settings: Settings) -> None:
        """Takes settings that differ in nothing that is built in."""
        old, self._settings = self._settings, settings
        if old.shape_of_taps != settings.shape_of_taps:
            self._window = upload(self._device, kernel_window(settings, self._tuning))
        self._scale = row_scale(settings)
        if settings.has_gains:
            table = upload(self._device, corrections(settings, self.order))
            self._corrections = {"corrections": table}

    def pieces_per_segment(self, cut: Cut) -> int:
        shortest = min(_SHORTEST_PIECE, ceil_div(cut.spectra, self._device.compute_units))
        return cut.parts(self._wanted_pieces, shortest, LONGEST_PIECE)

    def reduce(self, source: DeviceSamples, cut: Cut, pieces: Pieces, watching: Arguments) -> Event:
        return self._run(source, cut, pieces.per_segment, pieces.outputs | watching)

    def write_db(self, source: DeviceSamples, spectra: int, spectra_db: Buffer) -> Event:
        cut = Cut(spectra, 0, spectra)
        return self._run(source, cut, self.pieces_per_segment(cut), {"spectra_db": spectra_db})

    def write_powers(self, source: DeviceSamples, spectra: int, powers: Buffer, row: int) -> Event:
        cut = Cut(spectra, 0, spectra)
        outputs: Arguments = {"powers": powers, "first_row": np.uint32(row)}
        return self._run(source, cut, self.pieces_per_segment(cut), outputs)

    def _run(self, source: DeviceSamples, cut: Cut, per_segment: int, outputs: Arguments) -> Event:
        settings, pieces = self._settings, cut.segments * per_segment
        inputs: Arguments = {
            "seam": source.seam,
            "samples": source.samples,
            "layout": uints(
                settings.fft_hop, settings.fft_length, source.seam_spectra, source.offset
            ),
            "window": self._window,
        }
        work: Arguments = {
            "cut": cut.argument(per_segment),
            "pieces": np.uint32(pieces),
            "scale": self._scale,
            **self._corrections,
        }
        return self._launch(cut.spectra, pieces, inputs, work | outputs)

    def _launch(self, spectra: int, pieces: int, inputs: Arguments, rest: Arguments) -> Event:
        """Each shape has arguments of its own, between `inputs` and `rest`."""
        raise NotImplementedError


def gpu_defines(
    settings: Settings,
    fft: GpuFft,
    write_db: int = 0,
    watches: bool = False,
    outputs: tuple[str, ...] = (),
) -> Defines:
    """How kernels/spectrum_gpu.cl is built."""
    return {
        **built_in(settings),
        **plane_defines(outputs),
        "WRITE_DB": write_db,
        "WATCH": watches,
        "POINTS": fft.points,
        "TEAMS": fft.ffts_per_group,
        "EXCHANGE_PLANES": fft.planes,
        **fft.order(settings.points).defines,
        "FIRST_SPLIT": fft.first_split,
        "RELOAD_TABLES": fft.reload_tables,
    }


class GpuSpectrum(Spectrum):
    def __init__(
        self, device: Device, queue: Queue, settings: Settings, fft: GpuFft, program: Program
    ) -> None:
        super().__init__(device, settings, fft)
        self._fft = fft
        groups = max(1, device.compute_units * fft.groups_per_unit // fft.split)
        self._wanted_pieces = groups * fft.ffts_per_group
        self._kernel = Kernel(queue, program, "spectrum")
        size, self._part = settings.points, settings.points // fft.split
        self._twiddles = upload(device, gpu_twiddles(self._part, fft.points))
        if fft.split > 1:
            self._split_kernel = Kernel(queue, program, "split_spectrum")
            self._split_twiddles = upload(device, split_twiddles(size, fft.first_split))
        if (again := fft.split // fft.first_split) > 1:
            self._again_kernel = Kernel(queue, program, "split_again")
            self._again_twiddles = upload(device, split_twiddles(size // fft.first_split, again))

    def _launch(self, spectra: int, pieces: int, inputs: Arguments, rest: Arguments) -> Event:
        size, fft = self._settings.points, self._fft
        group = fft.team(size) * fft.ffts_per_group
        parts = self._scratch.at_least(spectra * size * 8 if fft.split > 1 else 0)
        if fft.split > 1:
            width = min(self._part, self._split_kernel.width(128))
            samples_read = self._split_kernel(
                [spectra * size // fft.first_split],
                [width],
                **inputs,
                twiddles=self._split_twiddles,
                parts=parts,
            )
        if fft.split > fft.first_split:
            items = spectra * fft.first_split * self._part
            width = min(self._part, self._again_kernel.width(128))
            self._again_kernel([items], [width], twiddles=self._again_twiddles, parts=parts)
        groups = ceil_div(pieces, fft.ffts_per_group) * fft.split
        done = self._kernel(
            [groups * group], [group], **inputs, twiddles=self._twiddles, parts=parts, **rest
        )
        return samples_read if fft.split > 1 else done


def cpu_defines(
    settings: Settings,
    fft: CpuFft,
    write_db: int = 0,
    watches: bool = False,
    outputs: tuple[str, ...] = (),
) -> Defines:
    """How kernels/spectrum_cpu.cl is built."""
    # A pass of radix 1 does nothing.
    middle = list(fft.radices[:-1]) + [1] * (MOST_CPU_PASSES - len(fft.radices))
    return {
        **built_in(settings),
        **plane_defines(outputs),
        **fft.order(settings.points).defines,
        **{f"RADIX_{number}": radix for number, radix in enumerate(middle)},
        "LAST_RADIX": fft.radices[-1],
        "LANES": fft.lanes(settings.points),
        "WRITE_DB": write_db,
        "WATCH": watches,
    }


class CpuSpectrum(Spectrum):
    def __init__(
        self, device: Device, queue: Queue, settings: Settings, fft: CpuFft, program: Program
    ) -> None:
        super().__init__(device, settings, fft)
        self._wanted_pieces = device.compute_units * fft.groups_per_unit
        self._kernel = Kernel(queue, program, "spectrum")
        self._twiddles = upload(device, cpu_twiddles(fft.lanes(settings.points), fft.radices))

    def _launch(self, spectra: int, pieces: int, inputs: Arguments, rest: Arguments) -> Event:
        # More workers let the driver even out the load, but each needs scratch memory.
        workers = min(pieces, 4 * self._wanted_pieces)
        scratch = self._scratch.at_least(workers * self._settings.points * 8)
        return self._kernel(
            [workers], [1], **inputs, twiddles=self._twiddles, scratch=scratch, **rest
        )


def make_spectrum(
    device: Device,
    queue: Queue,
    settings: Settings,
    fft: GpuFft | CpuFft,
    write_db: int = 0,
    watches: bool = False,
    outputs: tuple[str, ...] = (),
) -> Spectrum:
    if isinstance(fft, GpuFft):
        program = device.program(
            "spectrum_gpu.cl", gpu_defines(settings, fft, write_db, watches, outputs)
        )
        return GpuSpectrum(device, queue, settings, fft, program)
    program = device.program(
        "spectrum_cpu.cl", cpu_defines(settings, fft, write_db, watches, outputs)
    )
    return CpuSpectrum(device, queue, settings, fft, program)
