"""The accumulator: pieces in, and frames and totals out."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.display import DisplaySettings
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.handles import Defines, Event, Queue
from gr_afterglow.results.frames import Frames, Totals, Traces
from gr_afterglow.results.statistics import IMAGE_OUTPUTS

from .batch import Cut, Pieces
from .front_end import FrontEnd
from .histogram import Cells, CpuHistogram, TileHistogram, pitch_for
from .launch import Kernel, Scratch, allocate, download, floats, round_up, uints, upload, zero
from .layout import (
    STATE,
    STATE_DEFINES,
    RecordLayout,
    empty_piece,
    fresh_state,
    plane_defines,
    planes_for,
    read_state,
)
from .pacing import Pacer
from .parameters import Plan, VectorPlan
from .readback import LargeDownload, Readback
from .rows import MOST_BINS, RowBudget, rows_as_frames

_S = TypeVar("_S", bound=DisplaySettings)


def trace_defines(cells: Cells, lanes: int, extremes_in_db: bool) -> Defines:
    """How kernels/traces.cl is built."""
    return {
        "LEVELS": 1,  # It has no use for them, and so one program serves any number.
        "PITCH": cells.pitch,
        "LANES": lanes,
        "INPUT_DB": extremes_in_db,
        **cells.order.defines,
        **cells.record.defines(images=False),
        **plane_defines(cells.record.outputs),
        **STATE_DEFINES,
    }


class Accumulator(Generic[_S]):
    """Holds the statistics on the device, and cuts the stream of spectra into frames."""

    def __init__(
        self,
        device: Device,
        queue: Queue,
        settings: _S,
        outputs: tuple[str, ...],
        plan: Plan | VectorPlan,
        front_end: FrontEnd,
    ) -> None:
        self._device, self._queue, self._outputs = device, queue, outputs
        lanes, order = plan.lanes, front_end.order
        self.pitch = pitch_for(settings.bins)
        self._cells = settings.levels * self.pitch
        self._columns = self.pitch // lanes
        self._record = RecordLayout(outputs, settings.levels, self.pitch)
        cells = Cells(settings.levels, self.pitch, order, self._record)
        self._histogram = (
            TileHistogram(device, queue, cells, plan.tile)
            if plan.tile
            else CpuHistogram(device, queue, cells)
        )
        program = device.program("traces.cl", trace_defines(cells, lanes, front_end.extremes_in_db))
        self._merge = Kernel(queue, program, "merge_pieces")
        self._close_traces = Kernel(queue, program, "close_traces")
        self._merges = lanes == 1
        width = min(kernel.width(64) for kernel in (self._merge, self._close_traces))
        self._group = 1 if lanes > 1 else math.gcd(self.pitch, width)
        self._pacer = None if device.type == "cpu" else Pacer(settings.levels, self.pitch)
        self._column_of_bin = np.argsort(order.bins(self.pitch))
        layout = {"LEVELS": settings.levels, "PITCH": self.pitch, "STRIP": self._histogram.strip}
        program = device.program("images.cl", {**layout, **order.defines})
        self._show_totals = Kernel(queue, program, "show_totals")
        self._take_glow = Kernel(queue, program, "take_glow")

        self._piece_bytes = len(planes_for(outputs)) * self.pitch * 4
        segment_bytes = 4 * self._record.stride + self._piece_bytes
        segment_bytes += self._histogram.bytes_per_segment
        budget = 2**24 if device.type == "cpu" else min(2**30, device.global_memory // 32)
        self._max_segments = max(1, budget // segment_bytes)

        self._state = allocate(device, len(STATE) * self.pitch * 4)
        self._open_counts = allocate(device, self._cells * 4)
        self._closed_counts = allocate(device, self._cells * 8)
        self._persistence = allocate(device, self._cells * 4)
        self._crests = allocate(device, self._cells * 4)
        self._shades, self._images = Scratch(device), LargeDownload(device, queue)
        self._rows, self._records = Scratch(device), Scratch(device)
        self._traces, self._good = Scratch(device), Scratch(device)
        self._merge_rounds = [(Scratch(device), Scratch(device)) for _ in range(2)]
        self._frame_good = Scratch(device)
        # Closing a frame early takes one empty piece. Given no pieces at all, PoCL 7.1 closes the
        # frame twice and writes past the records.
        none = upload(device, uints(0))
        self._empty_piece = Pieces(none, upload(device, empty_piece(self.pitch)), none, 1)
        self.readback: Readback[Frames[_S]] = Readback(device, queue)
        self._fresh_states = [
            upload(device, fresh_state(self.pitch, keep)) for keep in (False, True)
        ]
        self._gives_images = bool(set(outputs) & set(IMAGE_OUTPUTS))
        self._counts_cells = self._cells_are_used = self._state_is_used = True
        self._frame_ends_after = 0
        self._row_budget, self._rows_per_segment = RowBudget(settings.bins), 0
        self._row_room, self._row_records = (Scratch(device), Scratch(device)), Scratch(device)
        self.row_spectra = 0
        """If not 0, the max and the mean come in rows of about this many spectra, not frames."""
        self.slowness = 1.0
        """What a second of signal counts as, in time constants and frames. `adopt` applies it."""
        self.adopt(settings)
        self.reset()

    def adopt(self, settings: _S) -> None:
        """Takes settings with the same bins and levels. The statistics stay."""
        self._settings = settings
        step = self.slowness / settings.spectrum_rate
        self._rates = floats(
            step / settings.rise,
            step / settings.decay,
            step / settings.live_time,
            step * settings.hold_decay,
        )
        self._frame_length = settings.frame_spectra_at(self.slowness)

    def reset(self, keep_hold: bool = False) -> None:
        if self._cells_are_used:
            for buffer in (self._open_counts, self._closed_counts, self._persistence, self._crests):
                zero(self._queue, buffer)
        if self._state_is_used:
            fresh = self._fresh_states[keep_hold]
            cl.enqueue_copy(self._queue, self._state, fresh, byte_count=fresh.size)
        self._cells_are_used, self._state_is_used = False, self._state_is_used and keep_hold
        self.open_spectra = 0
        self._all_spectra = self._closed_frames = 0
        self._frame_start = self._next_start = 0

    @property
    def is_fresh(self) -> bool:
        """Whether it holds nothing, not even a hold."""
        return not self._state_is_used

    def completes_frame(self, spectra: int) -> bool:
        return self.open_spectra + spectra >= self._frame_length

    @property
    def _gives_rows(self) -> bool:
        return bool(self.row_spectra) and self._settings.bins <= MOST_BINS

    def room(self) -> int:
        """The most spectra that the next batch may have."""
        room = self._max_segments * self._frame_length - self.open_spectra
        return min(room, self._pacer.most_spectra(self._frame_length)) if self._pacer else room

    def cut(self, spectra: int) -> Cut:
        length = self._frame_length
        if spectra == self._frame_ends_after:  # That spares `close_frame` a launch of its own.
            length = min(length, self.open_spectra + spectra)
        return Cut(spectra, self.open_spectra, length)

    @contextmanager
    def ending(self, spectra: int, closes_frame: bool, before_reset: bool) -> Iterator[None]:
        """For the last `spectra` before a break, of which a hopping radio makes thousands."""
        self._frame_ends_after = spectra * closes_frame
        self._counts_cells = self._gives_images or not before_reset
        try:
            yield
            if closes_frame:
                self.close_frame()
        finally:
            self._frame_ends_after, self._counts_cells = 0, True

    def pieces_for(self, cut: Cut, per_segment: int) -> Pieces:
        if self._gives_rows:
            rows = self._row_budget.rows_per_segment(cut, self.row_spectra)
            per_segment = round_up(per_segment, rows) if self._merges else max(per_segment, rows)
            self._rows_per_segment = rows if self._merges else per_segment
        row_size = 1 if self._settings.levels <= 256 else 2
        count = cut.segments * per_segment
        return Pieces(
            self._rows.at_least(cut.spectra * self.pitch * row_size),
            self._traces.at_least(count * self._piece_bytes),
            self._good.at_least(count * 4),
            per_segment,
        )

    def add(
        self, cut: Cut, pieces: Pieces, start: int, step: int, began: Event | None = None
    ) -> None:
        """Takes in a batch whose spectra begin at input items start, start + step, ...

        `began` is the event of the batch's first kernel, from a timed queue.
        """
        if not cut.already:
            self._frame_start = start
        if self._gives_rows and cut.spectra:
            pieces = self._read_rows(cut, pieces, start)
        if self._merges:
            pieces = self._merged(cut.segments, pieces)
        frames = uints(cut.segments, cut.closing, cut.frame_length, self._closed_frames % 2**32)
        frame_good = self._frame_good.at_least(cut.segments * 4)
        records = self._records.at_least(max(cut.closing, 1) * self._record.stride * 4)
        self._close_traces(
            [self._columns],
            [self._group],
            traces=pieces.traces,
            good=pieces.good,
            per_segment=np.uint32(pieces.per_segment),
            frames=frames,
            rates=self._rates,
            offset_db=np.float32(self._settings.level_offset),
            state=self._state,
            frame_good=frame_good,
            records=records,
        )
        self._state_is_used = True
        if self._counts_cells:
            self._cells_are_used = True
            counted = self._histogram.count(
                pieces.rows,
                cut,
                frames=frames,
                rates=self._rates,
                floor_row=np.uint32(self._settings.floor_row),
                frame_good=frame_good,
                open_counts=self._open_counts,
                totals=self._closed_counts,
                persistence=self._persistence,
                crests=self._crests,
                records=records,
            )
        if self._outputs and cut.closing and not self._gives_rows:
            edges = start + (np.arange(cut.closing + 1) * cut.frame_length - cut.already) * step
            edges[0] = self._frame_start
            convert = partial(self._frames, self._settings, edges, cut.frame_length)
            self.readback.start(records, cut.closing * self._record.stride * 4, convert)
        self._queue.flush()
        if self._pacer and began is not None and self._counts_cells:
            self._pacer.note(cut.spectra, cut.frame_length, began, counted)
        self.open_spectra = (cut.already + cut.spectra) % cut.frame_length
        self._next_start = start + cut.spectra * step
        if cut.closing:
            self._frame_start = self._next_start - self.open_spectra * step
        self._all_spectra += cut.spectra
        self._closed_frames += cut.closing

    def close_frame(self) -> None:
        """Ends the open frame early, if there is one."""
        if self.open_spectra:
            cut = Cut(0, self.open_spectra, self.open_spectra)
            self.add(cut, self._empty_piece, self._next_start, 0)

    def _read_rows(self, cut: Cut, pieces: Pieces, start: int) -> Pieces:
        """Returns the pieces, merged into those rows."""
        batch = cut, start, pieces.per_segment, self._rows_per_segment
        if pieces.per_segment > self._rows_per_segment:
            pieces = self._merge_to(self._rows_per_segment, cut.segments, pieces, self._row_room)
        count = cut.segments * pieces.per_segment
        size = count * self._piece_bytes
        both = self._row_records.at_least(size + 4 * count)
        cl.enqueue_copy(self._queue, both, pieces.traces, byte_count=size)
        cl.enqueue_copy(
            self._queue,
            both,
            pieces.good,
            src_origin=(0,),
            dst_origin=(size,),
            region=(4 * count,),
        )
        layout = self._outputs, planes_for(self._outputs), self._column_of_bin
        convert = partial(rows_as_frames, self._settings, *layout, batch)
        self.readback.start(both, size + 4 * count, convert)
        return pieces

    def _merged(self, segments: int, pieces: Pieces) -> Pieces:
        """One piece for each segment. Two rounds share the serial work where there is much."""
        first_room, second_room = self._merge_rounds
        if pieces.per_segment > 32:
            pieces = self._merge_to(math.isqrt(pieces.per_segment), segments, pieces, first_room)
        if pieces.per_segment > 1:
            pieces = self._merge_to(1, segments, pieces, second_room)
        return pieces

    def _merge_to(
        self, each: int, segments: int, pieces: Pieces, room: tuple[Scratch, Scratch]
    ) -> Pieces:
        count = segments * each
        traces = room[0].at_least(count * self._piece_bytes)
        good = room[1].at_least(count * 4)
        self._merge(
            [count * self._columns],
            [self._group],
            traces=pieces.traces,
            good=pieces.good,
            per_segment=np.uint32(pieces.per_segment),
            merged_per_segment=np.uint32(each),
            merged_traces=traces,
            merged_good=good,
        )
        return Pieces(pieces.rows, traces, good, each)

    def _frames(self, settings: _S, edges: Array, length: int, raw: Array) -> Frames[_S]:
        outputs = {
            name: self._record.output(raw, name)[..., : settings.bins].copy()
            for name in self._outputs
        }
        good = self._record.good_spectra(raw)
        return Frames(settings, edges[:-1], edges[1:], good, length - good, outputs)

    def totals(self) -> Totals:
        traces, open_bad = self._read_traces()
        levels, bins = self._settings.levels, self._settings.bins
        # Allocated for the occasion: at the largest sizes they take 200 MB.
        shown = allocate(self._device, self._cells * 8), allocate(self._device, self._cells * 4)
        self._show_totals.over(
            self._cells,
            open_counts=self._open_counts,
            totals=self._closed_counts,
            persistence=self._persistence,
            shown_counts=shown[0],
            shown_persistence=shown[1],
        )
        counts, persistence = (
            np.ascontiguousarray(self._images.read(buffer, (levels, self.pitch), kind)[:, :bins])
            for buffer, kind in zip(shown, (np.int64, np.float32), strict=True)
        )
        # Bad spectra are counted in the floor's row, and taken out again as their frame closes.
        counts[self._settings.floor_row] -= open_bad
        return Totals(**vars(traces), counts=counts, persistence=persistence)

    def glance(self, faintest: float) -> tuple[Traces, Array]:
        """The traces, and the most persistence that each cell has had since the last glance.

        Persistence comes as a byte on a log scale: `faintest` becomes 1, and full scale 255.
        """
        levels, bins = self._settings.levels, self._settings.bins
        shades = self._shades.at_least(self._cells)
        scale = floats(254 / -math.log2(faintest), 255.01)
        self._take_glow.over(
            self._cells,
            persistence=self._persistence,
            crests=self._crests,
            scale=scale,
            shades=shades,
        )
        image = download(self._queue, shades, (levels, self.pitch), np.uint8)
        return self.traces(), image[:, :bins]

    def persistence_by_level(self) -> Array:
        """As it lies on the device, with the levels on axis 1."""
        shape = self.pitch // self._histogram.strip, self._settings.levels, self._histogram.strip
        return download(self._queue, self._persistence, shape, np.float32)

    def restore_persistence(self, by_level: Array) -> None:
        self._cells_are_used = True
        cl.enqueue_copy(self._queue, self._persistence, np.ascontiguousarray(by_level, np.float32))

    def traces(self) -> Traces:
        return self._read_traces()[0]

    def _read_traces(self) -> tuple[Traces, int]:
        """Also gives the number of bad spectra in the open frame."""
        rows = download(self._queue, self._state, (len(STATE), self.pitch), np.float32)
        traces, open_good = read_state(
            rows[:, self._column_of_bin], self._settings, self._all_spectra, self._outputs
        )
        return traces, self.open_spectra - open_good
