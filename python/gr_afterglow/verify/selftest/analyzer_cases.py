"""Cases for the kernels of the FFT and the accumulator, with the float64 reference's answers."""

from collections.abc import Iterator

import numpy as np

from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.display import VectorSettings
from gr_afterglow.opencl.ops.accumulator import trace_defines
from gr_afterglow.opencl.ops.columns import ASCENDING
from gr_afterglow.opencl.ops.detection import short_powers
from gr_afterglow.opencl.ops.histogram import STRIP, Cells, tile_defines
from gr_afterglow.opencl.ops.launch import floats, uints
from gr_afterglow.opencl.ops.layout import RECORD_HEADER, RecordLayout, fresh_state, plane_defines
from gr_afterglow.opencl.ops.parameters import CpuFft, GpuFft, HistogramTile
from gr_afterglow.opencl.ops.spectrum import (
    AS_POWER,
    corrections,
    cpu_defines,
    gpu_defines,
    kernel_window,
    row_scale,
)
from gr_afterglow.opencl.ops.twiddles import cpu_twiddles, gpu_twiddles, split_twiddles
from gr_afterglow.opencl.ops.vectors import row_edges
from gr_afterglow.opencl.ops.watch import zones_of
from gr_afterglow.results import reference
from gr_afterglow.results.reference import random_samples

from .case import Buffer, Case, Given, output

u32, f32 = np.uint32, np.float32
_BINS, _LEVELS, _FRAME = 64, 16, 37
_DISPLAY = VectorSettings(vlen=_BINS, spectra_per_frame=_FRAME, levels=_LEVELS)
_SHAPE: dict[str, object] = {"LEVELS": _LEVELS, "PITCH": _BINS, **ASCENDING.defines}


def _cells(*outputs: str) -> Cells:
    return Cells(_LEVELS, _BINS, ASCENDING, RecordLayout(outputs, _LEVELS, _BINS))


def _pieces(db: Array, squares: bool = False) -> Array:
    power = 10 ** (db / 10)
    planes = [power.max(axis=0), power.min(axis=0), power.sum(axis=0), (power**2).sum(axis=0)]
    return np.stack(planes if squares else planes[:3])


def _gpu_fft(points: int, planes: int, split: int = 1) -> GpuFft:
    return GpuFft(points, 2, planes, split, reload_tables=1, groups_per_unit=1, batch_points=2**16)


def _spectrum(
    fft: GpuFft | CpuFft, settings: Settings, write_db: int, outputs: tuple[str, ...] = ()
) -> Case:
    """Three spectra: as levels in dB or short powers, or else reduced and watched."""
    size, length, bins = settings.fft_size, settings.length, settings.bins
    order = fft.order(size)
    samples = random_samples(settings.samples_for(3), settings.input_type)
    db = reference.spectra_db(samples, settings)
    if isinstance(fft, GpuFft):
        shape, name, group = "gpu", "GPU shape", fft.team(size) * fft.ffts_per_group
        defines = gpu_defines(settings, fft, write_db, not write_db, outputs)
        twiddles = gpu_twiddles(size, fft.points)
    else:
        shape, name, group = (
            "cpu",
            "CPU shape on 16 lanes" if fft.lanes(size) == 16 else "CPU shape",
            1,
        )
        defines = cpu_defines(settings, fft, write_db, not write_db, outputs)
        twiddles = cpu_twiddles(fft.lanes(size), fft.radices)
    results: dict[str, Given] = {"spectra_db": output(db.astype(f32), 0.02)}
    if write_db == AS_POWER:
        name += ", as powers"
        results = {"powers": output(short_powers(10 ** (db / 10)), 2), "first_row": u32(0)}
    if not write_db:
        # Only the tone is over a mask 0.5 dB under it. Its level may round either way.
        tone, by_column = int(db[0].argmax()), db[:, order.bins(bins)]
        levels = np.rint((db[:, tone] + 200) * 128).astype(u32)
        seen = np.zeros((3, zones_of(bins) + 1, 4), u32)
        seen[:, 0, 0] = 1
        seen[:, 1 + tone * zones_of(bins) // bins] = [
            (2 + each, 2**32 - 1 - tone, tone, each << 16 | tone) for each in levels.tolist()
        ]
        traces = _pieces(by_column, squares=bool(outputs))
        results = {
            "rows": output(settings.row_of(by_column).astype(np.uint8), 1),
            "piece_traces": output(traces.astype(f32), traces * 0.004 + 1e-12),
            "piece_good": output(uints(3)),
            "gains": Buffer(np.full(bins, 10 ** ((0.5 - db[:, tone].min()) / 10), f32)),
            "limits": floats(1, 1e30),
            "sightings": Buffer(0 * seen, seen, (seen > 1) * np.array([1, 0, 0, 65536])),
        }
    return Case(
        f"FFT of {length} {settings.input_type} samples in {bins} bins, {name}",
        f"spectrum_{shape}.cl",
        "spectrum",
        items=(group,),
        group=(group,),
        arguments={
            "seam": Buffer(samples),
            "samples": Buffer(samples),
            "layout": uints(settings.hop, length, 1, settings.hop),
            "window": Buffer(kernel_window(settings, fft)),
            "twiddles": Buffer(twiddles),
            "parts" if shape == "gpu" else "scratch": Buffer(np.zeros(size, "c8")),
            "cut": uints(3, 3, 0, 1),
            "pieces": u32(1),
            "scale": row_scale(settings),
            **({"corrections": Buffer(corrections(settings, order))} if settings.has_gains else {}),
            **results,
        },
        defines=defines,
        least_c_version=(1, 1),
    )


def _spectra() -> Iterator[Case]:
    whole = Settings(samp_rate=1, fft_size=1024)
    padded = Settings(samp_rate=1, fft_size=512, window_length=301)
    yield _spectrum(_gpu_fft(32, planes=2), whole, write_db=False)
    yield _spectrum(_gpu_fft(16, planes=1), padded.replace(input_type="cu8"), write_db=True)
    yield _spectrum(CpuFft((8, 4, 4), 1, 2**16), whole, write_db=False)
    yield _spectrum(CpuFft((8, 8), 1, 2**16), padded.replace(input_type="sc16"), write_db=True)
    yield _spectrum(CpuFft((4, 4), 1, 2**16), whole.replace(fft_size=256), write_db=False)
    for shaped in (_gpu_fft(16, planes=1), CpuFft((8, 8), 1, 2**16)):
        yield _spectrum(shaped, padded, write_db=AS_POWER)
    # A filter bank on real samples, which keeps half of the bins, corrects them and sums squares.
    bank = Settings(samp_rate=1, fft_size=256, input_type="f32", one_sided=True, pfb_taps=3)
    for shaped in (_gpu_fft(16, planes=2), CpuFft((8, 4), 1, 2**16)):
        yield _spectrum(shaped, bank, write_db=False, outputs=("kurtosis",))

    settings, fft = Settings(samp_rate=1, fft_size=512), _gpu_fft(8, planes=1, split=8)
    samples, window = random_samples(512), kernel_window(settings, fft)
    twiddles = split_twiddles(512, 8)
    parts = (np.fft.fft((samples * window).reshape(8, 64), axis=0) * twiddles).astype(np.complex64)
    yield Case(
        "first pass of a split FFT",
        "spectrum_gpu.cl",
        "split_spectrum",
        items=(64,),
        group=(64,),
        arguments={
            "seam": Buffer(samples),
            "samples": Buffer(samples),
            "layout": uints(256, 512, 0, 0),
            "window": Buffer(window),
            "twiddles": Buffer(twiddles),
            "parts": output(parts.view(f32), 1e-8),
        },
        defines=gpu_defines(settings, fft, write_db=True),
    )
    points, twiddles = random_samples(4096), split_twiddles(512, 8)
    parts = (np.fft.fft(points.reshape(8, 8, 64), axis=1) * twiddles).astype(np.complex64)
    yield Case(
        "second pass of a split FFT",
        "spectrum_gpu.cl",
        "split_again",
        items=(512,),
        group=(64,),
        arguments={
            "twiddles": Buffer(twiddles),
            "parts": Buffer(points.view(f32), parts.view(f32).ravel(), 2e-6),
        },
        defines=gpu_defines(settings.replace(fft_size=4096), _gpu_fft(8, 1, 64), write_db=True),
    )
    sightings = np.zeros((5, 5, 4), u32)
    sightings[3] = (1, 0, 0, 0), (1, 0, 0, 0), (0, 0, 0, 0), (2, 7, 9, 1234), (5, 3, 11, 99)
    listed = np.zeros((3, 9), u32)
    listed[0, 0], listed[1, :2] = 2, (3, 1)
    listed[2] = 3, 5 | 2 << 20 | 3 << 26, 7, 11, 1234, 5, 3, 11, 99
    yield Case(
        "listing the spectra over a mask",
        "sightings.cl",
        "list_sightings",
        items=(8,),
        group=(8,),
        arguments={
            "sightings": Buffer(sightings, 0 * sightings),
            "spectra": u32(5),
            "zones": u32(4),
            "bin_mask": u32(2**16 - 1),
            "list": Buffer(0 * listed, listed),
        },
        least_c_version=(1, 1),
    )


def _in_strips(image: Array, strip: int, dtype: type) -> Array:
    return np.ascontiguousarray(image.reshape(_LEVELS, -1, strip).transpose(1, 0, 2), dtype)


def _vectors(db: Array) -> Iterator[Case]:
    defines = {**_SHAPE, **plane_defines(), "VLEN": _BINS, "RUN": 8}
    spoilt = db[:4].copy()
    spoilt[1, 63], spoilt[3, 0] = np.nan, -np.inf
    yield Case(
        "finding bad vectors",
        "vectors.cl",
        "find_bad",
        items=(32,),
        group=(32,),
        arguments={
            "vectors": Buffer(spoilt),
            "count": u32(4),
            "bad": Buffer(uints(0, 0, 0, 0), uints(0, 1, 0, 1)),
        },
        defines=defines,
    )
    traces = np.stack([db.max(axis=0), db.min(axis=0), _pieces(db.astype(np.float64))[2]])
    for shape, file, kernel, items, group in (
        ("", "vectors.cl", "reduce_vectors", _BINS, 32),
        (", CPU shape", "vectors_cpu.cl", "reduce_columns", _BINS // 16, 1),
    ):
        yield Case(
            f"vectors to rows{shape}",
            file,
            kernel,
            items=(items,),
            group=(group,),
            arguments={
                "vectors": Buffer(db),
                "bad": Buffer(np.zeros(_FRAME, u32)),
                "edges": Buffer(row_edges(_DISPLAY)),
                "cut": uints(_FRAME, _FRAME, 0, 1),
                "scale": floats(_LEVELS / 120, -120, 0, 0),
                "rows": output(_DISPLAY.row_of(db).astype(np.uint8)),
                "piece_traces": output(traces.astype(f32), abs(traces) * 1e-4),
                "piece_good": output(uints(_FRAME)),
            },
            defines=defines,
        )


def _traces(db: Array, frame: dict[str, Array], rates: Array) -> Iterator[Case]:
    pieces = np.stack([_pieces(db[:20].astype(np.float64)), _pieces(db[20:].astype(np.float64))])
    whole, names = _pieces(db.astype(np.float64)), ("max", "min", "mean", "live", "hold")
    cells = _cells(*names)
    yield Case(
        "merging traces",
        "traces.cl",
        "merge_pieces",
        items=(_BINS,),
        group=(32,),
        arguments={
            "traces": Buffer(pieces.astype(f32)),
            "good": Buffer(uints(20, _FRAME - 20)),
            "per_segment": u32(2),
            "merged_per_segment": u32(1),
            "merged_traces": output(whole.astype(f32), whole * 1e-5),
            "merged_good": output(uints(_FRAME)),
        },
        defines=trace_defines(cells, lanes=1, extremes_in_db=False),
    )
    traces = [frame[name][0] for name in names]
    record = np.concatenate([np.zeros(RECORD_HEADER), *traces]).astype(f32)
    # A second segment leaves a frame open. No record may be written for that one.
    records = np.concatenate([record, 0 * record])
    for lanes, each, good in ((1, whole[None], [_FRAME]), (8, pieces, [20, _FRAME - 20])):
        yield Case(
            f"a frame's traces, {'GPU' if lanes == 1 else 'CPU'} shape",
            "traces.cl",
            "close_traces",
            items=(_BINS // lanes,),
            group=(8 // lanes,),
            arguments={
                "traces": Buffer(np.tile(each, (2, 1, 1)).astype(f32)),
                "good": Buffer(uints(*good, *good)),
                "per_segment": u32(len(good)),
                "frames": uints(2, 1, _FRAME, 0),
                "rates": rates,
                "offset_db": f32(0),
                "state": Buffer(fresh_state(_BINS)),
                "frame_good": Buffer(uints(0, 0), uints(_FRAME, 0)),
                "records": Buffer(0 * records, records, 0.001),
            },
            defines=trace_defines(cells, lanes, extremes_in_db=False),
        )


def _closing(counts: Array, frame: dict[str, Array], rates: Array, strip: int) -> dict[str, Given]:
    """CLOSING_ARGS of kernels/frames.cl, for one whole frame."""
    cells = _LEVELS * _BINS
    images = (frame[name].ravel() for name in ("density", "persistence"))
    record = np.concatenate([np.zeros(RECORD_HEADER), *images]).astype(f32)
    totals, none = _in_strips(counts, strip, np.uint64), np.zeros(cells, u32)
    persistence = _in_strips(frame["persistence"], strip, f32)
    return {
        "frames": uints(1, 1, _FRAME, 0),
        "rates": rates,
        "floor_row": u32(0),
        "frame_good": Buffer(uints(_FRAME)),
        "open_counts": Buffer(none, none),
        "totals": Buffer(0 * totals, totals),
        "persistence": Buffer(0 * persistence, persistence, 1e-6),
        "crests": Buffer(0 * persistence, persistence, 1e-6),
        "records": Buffer(0 * record, record, 1e-6),
    }


def _histograms(db: Array, frame: dict[str, Array], rates: Array) -> Iterator[Case]:
    rows, cut = Buffer(_DISPLAY.row_of(db).astype(np.uint8)), uints(_FRAME, _FRAME, 0, 1)
    counts = reference.counts(db, _DISPLAY)
    cells = _cells("density", "persistence")
    low_and_high_bytes = np.stack([counts, 0 * counts]).astype(np.uint8)

    def tile(qs: int, atomics: str) -> dict[str, object]:
        return tile_defines(cells, HistogramTile(qs, _LEVELS // 2, 1), atomics)

    for qs, atomics in (*((qs, "core") for qs in (4, 8, 16, 32)), (4, "extension"), (4, "none")):
        spelling = {"extension": "cl_khr_local_int32_base_atomics", "none": "no local atomics"}
        yield Case(
            f"histogram in {qs} x {qs} groups, {spelling.get(atomics, 'core local atomics')}",
            "histogram.cl",
            "count_rows",
            items=(max(_BINS // 4, qs), 2 * qs),
            group=(qs, qs),
            arguments={
                "rows": rows,
                "cut": cut,
                "planes": u32(2),
                "slice_counts": output(low_and_high_bytes),
            },
            defines=tile(qs, atomics),
            least_c_version=(1, 1) if atomics == "core" else (1, 0),
            extension=spelling["extension"] if atomics == "extension" else "",
        )
    yield Case(
        "density and persistence, GPU shape",
        "histogram.cl",
        "close_cells",
        items=(_LEVELS * _BINS // 4,),
        group=(32,),
        arguments={
            "slice_counts": Buffer(low_and_high_bytes),
            "planes": u32(2),
            "per_segment": u32(1),
            **_closing(counts, frame, rates, _BINS),
        },
        defines=tile(4, "none"),
    )
    yield Case(
        "histogram and persistence, CPU shape",
        "histogram_cpu.cl",
        "count_and_close",
        items=(_BINS // STRIP,),
        group=(1,),
        arguments={"rows": rows, "cut": cut, **_closing(counts, frame, rates, STRIP)},
        defines={**cells.defines, "STRIP": STRIP},
    )


def _images(db: Array, frame: dict[str, Array]) -> Iterator[Case]:
    cells, defines = _LEVELS * _BINS, {**_SHAPE, "STRIP": STRIP}
    counts = reference.counts(db, _DISPLAY)
    persistence = _in_strips(frame["persistence"], STRIP, f32)
    yield Case(
        "counts and persistence for a snapshot",
        "images.cl",
        "show_totals",
        items=(cells,),
        group=(32,),
        arguments={
            "open_counts": Buffer(_in_strips(counts, STRIP, u32)),
            "totals": Buffer(_in_strips(counts << 32, STRIP, np.uint64)),
            "persistence": Buffer(persistence),
            "shown_counts": output((counts + (counts << 32)).astype(np.uint64)),
            "shown_persistence": output(frame["persistence"].astype(f32)),
        },
        defines=defines,
    )
    shades = np.clip(np.log2(np.maximum(frame["persistence"], 1e-30)) * 16 + 255, 0, 255)
    yield Case(
        "persistence for the window",
        "images.cl",
        "take_glow",
        items=(cells,),
        group=(32,),
        arguments={
            "persistence": Buffer(persistence / 2),
            "crests": Buffer(persistence, 0 * persistence),
            "scale": floats(16, 255),
            "shades": output(shades.astype(np.uint8), 1),
        },
        defines=defines,
    )


def analyzer_cases() -> Iterator[Case]:
    db = np.random.default_rng(0).normal(-60, 25, (_FRAME, _BINS)).astype(f32)
    frame, step = reference.frames(db, _DISPLAY), 1 / _DISPLAY.spectrum_rate
    rates = floats(step / _DISPLAY.rise, step / _DISPLAY.decay, step / _DISPLAY.live_time, 0)
    yield from (
        *_spectra(),
        *_vectors(db),
        *_traces(db, frame, rates),
        *_histograms(db, frame, rates),
        *_images(db, frame),
    )
