"""Samples to spectra, in either shape."""

import math
from typing import Any

import numpy as np

from ..device import Device
from ..samples import Array
from ..settings import Settings
from .batch import LONGEST_PIECE, Cut, Pieces, Source
from .launch import Kernel, Scratch, ceil_div, complex_table, floats, uints, upload
from .parameters import CpuFft, GpuFft

_DB_PER_OCTAVE = 10 * math.log10(2)
_SHORTEST_PIECE = 8


def built_in(settings: Settings) -> dict[str, object]:
    """The settings that are compiled into the kernels. Any other can change without a build."""
    return {
        "FFT_SIZE": settings.fft_size,
        "PITCH": settings.fft_size,
        "SAMPLE_TYPE": settings.input_type.upper(),
        "ZERO_PADDED": settings.length < settings.fft_size,
        "LEVELS": settings.levels,
    }


def shifted_window(settings: Settings) -> Array:
    window = np.zeros(settings.fft_size, np.float32)
    window[: settings.length] = settings.taps / settings.sample_type.full_scale
    window[1::2] *= -1  # Moves the centre frequency to bin N/2 for free.
    return window


def row_scale(settings: Settings) -> Array:
    """See power_to_row in kernels/levels.cl. The last is what dB outputs add."""
    rows_per_db = settings.levels / settings.range_db
    return floats(
        rows_per_db * _DB_PER_OCTAVE,
        rows_per_db * (settings.level_offset - settings.bottom_level),
        settings.floor_row,
        settings.level_offset,
    )


class Spectrum:
    """What the two shapes share. With `write_db` it gives every spectrum, and no pieces."""

    split = 1
    _wanted_pieces: int

    def __init__(self, device: Device, settings: Settings, batch_points: int) -> None:
        self._device = device
        self._scratch = Scratch(device)
        self._settings = settings
        self._window: Any = None
        self.max_spectra = max(1, min(batch_points, device.max_allocation // 16) // settings.bins)
        self.adopt(settings)

    def adopt(self, settings: Settings) -> None:
        """Takes settings that differ in nothing that is built in."""
        old, self._settings = self._settings, settings
        if self._window is None or (old.window, old.length) != (settings.window, settings.length):
            self._window = upload(self._device, shifted_window(settings))
        self._scale = row_scale(settings)

    def pieces_per_segment(self, cut: Cut) -> int:
        shortest = min(_SHORTEST_PIECE, ceil_div(cut.spectra, self._device.compute_units))
        return cut.parts(self._wanted_pieces, shortest, LONGEST_PIECE)

    def reduce(self, source: Source, cut: Cut, pieces: Pieces, *watching: Any) -> Any:
        """Fills `pieces`. The event ends when the samples have been read."""
        outputs = pieces.rows, pieces.traces, pieces.good, *watching
        return self._run(source, cut, pieces.per_segment, *outputs)

    def write_db(self, source: Source, spectra: int, spectra_db: Any) -> Any:
        cut = Cut(spectra, 0, spectra)
        return self._run(source, cut, self.pieces_per_segment(cut), spectra_db)

    def _run(self, source: Source, cut: Cut, per_segment: int, *outputs: Any) -> Any:
        layout = uints(
            self._settings.hop, self._settings.length, source.seam_spectra, source.offset
        )
        inputs = (source.seam, source.samples, layout, self._window)
        pieces = cut.segments * per_segment
        rest = (cut.argument(per_segment), np.uint32(pieces), self._scale, *outputs)
        return self._launch(inputs, cut.spectra, pieces, rest)

    def _launch(
        self, inputs: tuple[Any, ...], spectra: int, pieces: int, rest: tuple[Any, ...]
    ) -> Any:
        raise NotImplementedError


def gpu_defines(
    settings: Settings, fft: GpuFft, write_db: bool = False, watches: bool = False
) -> dict[str, object]:
    """How kernels/spectrum_gpu.cl is built."""
    return {
        **built_in(settings),
        "WRITE_DB": write_db,
        "WATCH": watches,
        "POINTS": fft.points,
        "TEAMS": fft.ffts_per_group,
        "EXCHANGE_PLANES": fft.planes,
        "SPLIT": fft.split,
        "RELOAD_TABLES": fft.reload_tables,
    }


class GpuSpectrum(Spectrum):
    def __init__(
        self, device: Device, queue: Any, settings: Settings, fft: GpuFft, mode: dict[str, bool]
    ) -> None:
        # A split FFT holds eight bytes a point between its passes, where others hold one.
        super().__init__(device, settings, fft.batch_points // (4 if fft.split > 1 else 1))
        self._fft = fft
        self.split = fft.split
        groups = max(1, device.compute_units * fft.groups_per_unit // fft.split)
        self._wanted_pieces = groups * fft.ffts_per_group
        defines = gpu_defines(settings, fft, mode["WRITE_DB"], mode["WATCH"])
        program = device.program("spectrum_gpu.cl", defines)
        self._kernel = Kernel(queue, program, "spectrum")
        size, self._part = settings.fft_size, settings.fft_size // fft.split
        self._twiddles = upload(device, stockham_twiddles(self._part, fft.points))
        if fft.split > 1:
            self._split_kernel = Kernel(queue, program, "split_spectrum")
            self._split_twiddles = upload(device, split_twiddles(size, fft.split))

    def _launch(
        self, inputs: tuple[Any, ...], spectra: int, pieces: int, rest: tuple[Any, ...]
    ) -> Any:
        size, fft = self._settings.fft_size, self._fft
        group = fft.team(size) * fft.ffts_per_group
        parts = self._scratch.at_least(spectra * size * 8 if fft.split > 1 else 0)
        if fft.split > 1:
            width = math.gcd(self._part, 128, self._device.max_work_group)
            self._split_kernel(
                [spectra * self._part], [width], *inputs, self._split_twiddles, parts
            )
        groups = ceil_div(pieces, fft.ffts_per_group) * fft.split
        return self._kernel([groups * group], [group], *inputs, self._twiddles, parts, *rest)


def stockham_twiddles(size: int, points: int) -> Array:
    """One row for each pass after the first, indexed [q * done + position]."""
    rows, done = [], points
    while done < size:
        radix = min(points, size // done)
        turns = np.outer(np.arange(radix), np.arange(done)).ravel() / (done * radix)
        rows.append(np.resize(turns, size))
        done *= radix
    return complex_table(np.array(rows))


def split_twiddles(size: int, split: int) -> Array:
    return complex_table(np.outer(np.arange(split), np.arange(size // split)) / size)


def cpu_twiddles(size: int) -> Array:
    """Those across the lanes, as points of eight; then those of the passes before."""
    across, along = split_twiddles(size, size // 8), complex_table(np.arange(size // 8) * 8 / size)
    return np.concatenate([np.hstack([across.real, across.imag]).ravel(), along.view(np.float32)])


class CpuSpectrum(Spectrum):
    def __init__(
        self, device: Device, queue: Any, settings: Settings, fft: CpuFft, mode: dict[str, bool]
    ) -> None:
        super().__init__(device, settings, fft.batch_points)
        self._wanted_pieces = device.compute_units * fft.groups_per_unit
        radices = {f"RADIX_{i}": radix for i, radix in enumerate((*fft.radices, 1, 1, 1)[:4])}
        defines = {**built_in(settings), **radices, **mode, "LANES": 8}
        self._kernel = Kernel(queue, device.program("spectrum_cpu.cl", defines), "spectrum")
        self._twiddles = upload(device, cpu_twiddles(settings.fft_size))

    def _launch(
        self, inputs: tuple[Any, ...], spectra: int, pieces: int, rest: tuple[Any, ...]
    ) -> Any:
        workers = min(pieces, self._wanted_pieces)
        scratch = self._scratch.at_least(workers * self._settings.fft_size * 8)
        return self._kernel([workers], [1], *inputs, self._twiddles, scratch, *rest)


def make_spectrum(
    device: Device,
    queue: Any,
    settings: Settings,
    fft: GpuFft | CpuFft,
    write_db: bool = False,
    watches: bool = False,
) -> Spectrum:
    mode = {"WRITE_DB": write_db, "WATCH": watches}
    if isinstance(fft, GpuFft):
        return GpuSpectrum(device, queue, settings, fft, mode)
    return CpuSpectrum(device, queue, settings, fft, mode)
