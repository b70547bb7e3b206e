"""Cases for the FFT and display kernels. What they must give comes from the float64 reference."""

from collections.abc import Iterator

import numpy as np

from .. import reference
from ..ops.launch import floats, uints
from ..ops.spectrum import (
    built_in,
    cpu_twiddles,
    row_scale,
    shifted_window,
    split_twiddles,
    stockham_twiddles,
)
from ..ops.state import fresh_state
from ..ops.vectors import row_edges
from ..samples import Array
from ..settings import Settings, VectorSettings
from ..tuning.trial import random_samples
from .case import Buffer, Case, output

u32, f32 = np.uint32, np.float32
_BINS, _LEVELS, _FRAME = 64, 16, 37
_DISPLAY = VectorSettings(vlen=_BINS, spectra_per_frame=_FRAME, levels=_LEVELS)
_SHAPE: dict[str, object] = {"LEVELS": _LEVELS, "PITCH": _BINS}
_HEADER = 32


def _pieces(db: Array) -> Array:
    power = 10 ** (db / 10)
    return np.stack([power.max(axis=0), power.min(axis=0), power.sum(axis=0)])


def _spectra() -> Iterator[Case]:
    for shape, size, input_type, length in (
        ("gpu", 1024, "cf32", 1024),
        ("gpu", 512, "cu8", 301),
        ("cpu", 1024, "cf32", 1024),
        ("cpu", 512, "sc16", 301),
    ):
        settings = Settings(samp_rate=1, fft_size=size, input_type=input_type, window_length=length)
        samples = random_samples(settings.samples_for(3), input_type)
        db = reference.spectra_db(samples, settings)
        points = 32 if size == 1024 else 16
        defines = {**built_in(settings), "WRITE_DB": size == 512, "WATCH": size == 1024}
        if shape == "gpu":
            defines.update(POINTS=points, TEAMS=2, EXCHANGE_PLANES=size // 512, RELOAD_TABLES=1)
            twiddles, group = stockham_twiddles(size, points), 64
        else:
            defines.update(LANES=8, RADIX_0=8, RADIX_1=size // 64, RADIX_2=1, RADIX_3=1)
            twiddles, group = cpu_twiddles(size), 1
        results: tuple[Buffer | Array, ...] = (output(db.astype(f32), 0.02),)
        if size == 1024:
            # Only the tone is over a mask at -11 dBFS. Its level may round either way.
            tone, traces = 512 + 128, _pieces(db)
            levels = np.rint((db[:, tone] + 200) * 128).astype(u32) << 16 | tone
            seen = np.array([uints(2, 65535 - tone, tone, level) for level in levels])
            results = (
                output(settings.row_of(db).astype(np.uint8), 1),
                output(traces.astype(f32), traces * 0.004 + 1e-12),
                output(uints(3)),
                Buffer(np.full(size, 10**1.1, f32)),
                floats(1, 1e30),
                Buffer(0 * seen, seen, np.array([0, 0, 0, 65536])),
            )
        yield Case(
            f"FFT of {length} {input_type} samples in {size} bins, {shape.upper()} shape",
            *(f"spectrum_{shape}.cl", "spectrum", (group,), (group,)),
            (
                *(Buffer(samples), Buffer(samples), uints(settings.hop, length, 1, settings.hop)),
                *(Buffer(shifted_window(settings)), Buffer(twiddles), Buffer(np.zeros(size, "c8"))),
                *(uints(3, 3, 0, 1), u32(1), row_scale(settings), *results),
            ),
            defines,
            least_c_version=(1, 1),
        )

    settings = Settings(samp_rate=1, fft_size=512)
    samples, window, twiddles = (
        random_samples(512),
        shifted_window(settings),
        split_twiddles(512, 8),
    )
    parts = (np.fft.fft((samples * window).reshape(8, 64), axis=0) * twiddles).astype(np.complex64)
    tuned = {"POINTS": 8, "TEAMS": 1, "EXCHANGE_PLANES": 1, "RELOAD_TABLES": 0, "SPLIT": 8}
    yield Case(
        *("first pass of a split FFT", "spectrum_gpu.cl", "split_spectrum", (64,), (64,)),
        (
            *(Buffer(samples), Buffer(samples), uints(256, 512, 0, 0), Buffer(window)),
            *(Buffer(twiddles), output(parts.view(f32), 1e-8)),
        ),
        {**built_in(settings), **tuned, "WRITE_DB": True, "WATCH": False},
    )
    sightings = np.zeros((5, 4), u32)
    sightings[3] = (2, 65535 - 7, 9, 1234)
    listed = np.array([[1, 0, 0, 0], [3, 2, 7 << 16 | 9, 1234]], u32)
    yield Case(
        *("listing the spectra over a mask", "sightings.cl", "list_sightings", (8,), (8,)),
        (Buffer(sightings, 0 * sightings), u32(5), Buffer(0 * listed, listed)),
        least_c_version=(1, 1),
    )


def _in_strips(image: Array, dtype: type) -> Array:
    return np.ascontiguousarray(image.reshape(_LEVELS, -1, 32).transpose(1, 0, 2), dtype)


def _vectors(db: Array) -> Iterator[Case]:
    defines = {**_SHAPE, "VLEN": _BINS, "RUN": 8}
    spoilt = db[:4].copy()
    spoilt[1, 63], spoilt[3, 0] = np.nan, -np.inf
    yield Case(
        *("finding bad vectors", "vectors.cl", "find_bad", (32,), (32,)),
        (Buffer(spoilt), u32(4), Buffer(uints(0, 0, 0, 0), uints(0, 1, 0, 1))),
        defines,
    )
    traces = np.stack([db.max(axis=0), db.min(axis=0), _pieces(db.astype(np.float64))[2]])
    yield Case(
        *("vectors to rows", "vectors.cl", "reduce_vectors", (_BINS,), (32,)),
        (
            *(Buffer(db), Buffer(np.zeros(_FRAME, u32)), Buffer(row_edges(_DISPLAY))),
            *(uints(_FRAME, _FRAME, 0, 1), floats(_LEVELS / 120, -120, 0, 0)),
            output(_DISPLAY.row_of(db).astype(np.uint8)),
            *(output(traces.astype(f32), abs(traces) * 1e-4), output(uints(_FRAME))),
        ),
        defines,
    )


def _traces(db: Array, frame: dict[str, Array], rates: Array) -> Iterator[Case]:
    pieces = np.stack([_pieces(db[:20].astype(np.float64)), _pieces(db[20:].astype(np.float64))])
    given = Buffer(pieces.astype(f32)), Buffer(uints(20, _FRAME - 20)), u32(2)
    whole, defines = _pieces(db.astype(np.float64)), {**_SHAPE, "INPUT_DB": False}
    yield Case(
        *("merging traces", "traces.cl", "merge_pieces", (_BINS,), (32,)),
        (*given, u32(1), output(whole.astype(f32), whole * 1e-5), output(uints(_FRAME))),
        defines,
    )
    traces = [frame[name][0] for name in ("max", "min", "mean", "live", "hold")]
    record = np.concatenate([np.zeros(_HEADER), *traces]).astype(f32)
    places = np.array([*(_HEADER + _BINS * np.arange(5)), -1, -1, len(record)], np.int32)
    # A second segment leaves a frame open. No record may be written for that one.
    twice = Buffer(np.tile(pieces, (2, 1, 1)).astype(f32)), Buffer(uints(20, 17, 20, 16)), u32(2)
    records = np.concatenate([record, 0 * record])
    for lanes in (1, 8):
        yield Case(
            f"a frame's traces, {'GPU' if lanes == 1 else 'CPU'} shape",
            *("traces.cl", "close_traces", (_BINS // lanes,), (8 // lanes,)),
            (
                *(*twice, uints(2, 1, _FRAME, 0), rates, f32(0), Buffer(fresh_state(_BINS))),
                *(places, Buffer(0 * records, records, 0.001)),
            ),
            {**defines, "LANES": lanes},
        )


def _histograms(db: Array, frame: dict[str, Array], rates: Array) -> Iterator[Case]:
    rows, cut = Buffer(_DISPLAY.row_of(db).astype(np.uint8)), uints(_FRAME, _FRAME, 0, 1)
    counts = _in_strips(reference.counts(db, _DISPLAY), u32)
    tile = {**_SHAPE, "BAND": _LEVELS // 2}
    for qs, atomics in (*((qs, "core") for qs in (4, 8, 16, 32)), (4, "extension"), (4, "none")):
        spelling = {"extension": "cl_khr_local_int32_base_atomics", "none": "no local atomics"}
        yield Case(
            f"histogram in {qs} x {qs} groups, {spelling.get(atomics, 'core local atomics')}",
            *("histogram.cl", "count_rows", (max(_BINS // 4, qs), 2 * qs), (qs, qs)),
            (rows, cut, Buffer(0 * counts, counts)),
            {**tile, "QS": qs, "ATOMICS": f"ATOMICS_{atomics.upper()}"},
            least_c_version=(1, 1) if atomics == "core" else (1, 0),
            extension=spelling["extension"] if atomics == "extension" else "",
        )

    cells = _LEVELS * _BINS
    empty = np.zeros(_HEADER + 2 * cells, f32)
    empty[:1].view(u32)[0] = _FRAME
    images = (frame[name].ravel().astype(f32) for name in ("density", "persistence"))
    record = np.concatenate([empty[:_HEADER], *images])
    persistence = _in_strips(frame["persistence"], f32)
    closing: tuple[Buffer | Array | np.generic, ...] = (
        *(uints(1, 1, _FRAME, 0), rates, u32(0), Buffer(0 * counts, 0 * counts)),
        Buffer(np.zeros(cells, np.uint64), counts.astype(np.uint64)),
        *[Buffer(0 * persistence, persistence, 1e-6)] * 2,
        np.array([*[-1] * 5, _HEADER, _HEADER + cells, len(record)], np.int32),
        Buffer(empty, record, 1e-6),
    )
    yield Case(
        *("density and persistence, GPU shape", "histogram.cl", "close_cells", (cells,), (32,)),
        (Buffer(counts, 0 * counts), *closing),
        {**tile, "QS": 4, "ATOMICS": "ATOMICS_NONE"},
    )
    yield Case(
        *(
            "histogram and persistence, CPU shape",
            "histogram_cpu.cl",
            "count_and_close",
            (2,),
            (1,),
        ),
        (rows, cut, *closing),
        {**_SHAPE, "LANES": 8},
    )
    shades = np.clip(np.log2(np.maximum(frame["persistence"], 1e-30)) * 16 + 255, 0, 255)
    yield Case(
        *("persistence for the window", "glow.cl", "take_glow", (cells,), (32,)),
        (
            *(Buffer(persistence / 2), Buffer(persistence, 0 * persistence)),
            *(floats(16, 255), output(shades.astype(np.uint8), 1)),
        ),
        _SHAPE,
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
    )
