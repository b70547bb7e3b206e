"""Cases for the kernels of unpack, pad, quantize, minmax, peaks and equalize."""

from collections.abc import Iterator

import numpy as np

from gr_afterglow.core.samples import SAMPLE_TYPES, Array
from gr_afterglow.opencl.ops.launch import uints

from .case import Buffer, Case, output

u32, f32 = np.uint32, np.float32


def _halves() -> Iterator[Case]:
    for value_type, dtype, word, value, result in (
        ("ushort", np.uint16, 0xABCDF00F, 0x9999, 0xABCD9999),
        ("uchar", np.uint8, 0x00ABF00F, 0x99, 0x00AB0099),
        ("char", np.uint8, 0x0099F00F, 0xAB, 0x0099FFAB),
    ):
        for generic in (False, True):
            yield Case(
                f"put {value_type} in the low half, {'generic' if generic else 'named'} pointers",
                "selftest_halves.cl",
                "put_low_everywhere",
                items=(1,),
                group=(1,),
                arguments=(
                    Buffer(uints(*[word] * 3), uints(*[result] * 3)),
                    Buffer(np.array([value], dtype)),
                ),
                defines={
                    "VALUE": value_type,
                    "PUT_LOW": f"put_low_{value_type}",
                    "GENERIC": generic,
                },
                least_c_version=(2, 0) if generic else (1, 0),
            )


def _conversions(random: np.random.Generator) -> Iterator[Case]:
    for name, widen in (("sc16", False), ("cu8", False), ("sc8", True), ("cu8", True)):
        kind = SAMPLE_TYPES[name]
        packed = random.integers(0, 256, 601 * kind.size, np.uint8).view(kind.dtype)
        widened = packed.astype(np.int16) - (128 if name == "cu8" else 0)
        wanted = widened if widen else ((packed - kind.zero) / kind.full_scale).astype(f32)
        yield Case(
            f"unpack {name} to {'sc16' if widen else 'cf32'}",
            *("unpack.cl", "unpack", (48 if widen else 80,), (16,)),
            (Buffer(packed), u32(601), output(wanted)),
            {"SAMPLE_TYPE": name.upper(), "WIDEN": widen, "STEPS": 4},
        )
    matrices = random.integers(1, 2**30, (3, 5, 11, 2)).astype(u32)
    padded = np.pad(matrices, ((0, 0), (0, 2), (0, 8), (0, 0)))
    yield Case(
        *("pad", "pad.cl", "pad", (2 * 3 * 8, 4), (8, 4)),
        (Buffer(matrices), uints(5, 11, 7, 19), u32(3), output(padded)),
        {"BITS": "uint2", "GROUP_X": 8, "GROUP_Y": 4, "PER_ITEM_X": 2, "PER_ITEM_Y": 2},
    )
    values = np.array([np.nan, -np.inf, -101, -100, -99.3, -50.2, 27.5, 99, np.inf], f32)
    shades = np.array([0, 0, 0, 0, 1, 100, 255, 255, 255], np.uint8)
    yield Case(
        *("quantize", "quantize.cl", "quantize", (16,), (16,)),
        (Buffer(values), u32(len(values)), f32(-100), f32(2), output(shades)),
        {"LOGARITHMIC": False},
    )


def _extremes() -> Iterator[Case]:
    # Rows 1 to 6 and columns 3 to 92 of a 8 x 101 matrix, with stronger values just outside.
    matrix = np.zeros((8, 101), np.int16)
    matrix[0], matrix[:, 2], matrix[:, 93] = -99, 99, -99
    matrix[2, 38], matrix[5, 9], matrix[3, 3], matrix[4, 50] = 7, 7, -5, -5
    noted = np.array([-5, 7, 3 * 101 + 3, 2 * 101 + 38], np.int32)  # Both begin a word, or a row.
    yield Case(
        *("minmax, first pass", "minmax.cl", "minmax_parts", (32,), (32,)),
        (Buffer(matrix), u32(808), uints(104, 101, 6, 90), u32(1), output(noted)),
        {"ELEMENT": "short", "IS_FLOAT": False, "GROUP": 32, "FOR_PEAKS": False},
    )
    values = np.array([np.nan, 1, -3, 2, 0, 9, 9, -3], f32)

    def findings(*rows: tuple[float, float, int, int]) -> Array:
        return np.array(list(rows), "f4,f4,i4,i4").view(np.int32)

    parts = findings((-3, 9, 4, 4), (np.nan, np.nan, -1, -1), (-3, 2, 0, 0))
    yield Case(
        *("minmax, final pass", "minmax.cl", "minmax_final", (32,), (32,)),
        (
            *(Buffer(values), u32(8), Buffer(parts), u32(3), output(findings((-3, 9, 2, 5)))),
            *(f32(4), f32(-200), output(np.array([5], f32)), output(uints(0))),
        ),
        {"ELEMENT": "float", "IS_FLOAT": True, "GROUP": 32, "FOR_PEAKS": True},
    )


def _peaks() -> Iterator[Case]:
    shoulder_and_top = np.array([0, 3, 0, 6, 6, 8, 8, 8, 1, np.nan, 2], f32)
    yield Case(
        *("peaks, finding", "peaks.cl", "find_peaks", (16,), (16,)),
        (
            *(Buffer(shoulder_and_top), u32(11), u32(1), Buffer(np.array([5], f32))),
            *(Buffer(uints(0), uints(1)), Buffer(uints(*[99] * 6), uints(6, *[99] * 5))),
        ),
        {"GROUP": 8},
        least_c_version=(1, 1),
    )
    levels = np.array([0, 5, 1, 9, 2, 8, 0, 0, 0, 5, 3], f32)
    ranked = np.array([[3, 1, 9, 2], [9, 0, 5, 3], [-1, *[np.nan] * 3]], f32)
    yield Case(
        *("peaks, ranking", "peaks.cl", "rank_peaks", (8,), (8,)),
        (
            *(Buffer(levels), u32(11), Buffer(uints(4)), Buffer(uints(9, 5, 1, 3, 0, 0))),
            *(u32(3), u32(3), output(ranked)),
        ),
        {"GROUP": 8},
    )


def _equalize(random: np.random.Generator) -> Iterator[Case]:
    nearest: dict[str, object] = {"GROUP": 64, "TRUNCATE": False}
    images = random.integers(40, 90, (3, 1003), np.uint8)
    counts = np.array([np.bincount(image, minlength=256) for image in images], np.int32)
    yield Case(
        *("equalize, counting", "equalize.cl", "count_bytes", (3 * 64,), (64,)),
        (Buffer(images), u32(1003), u32(1), output(counts)),
        nearest,
        least_c_version=(1, 1),
    )
    firsts = counts[np.arange(3), images.min(axis=1)][:, None]
    sums = np.maximum(counts.cumsum(axis=1) - firsts, 0).astype(f32)
    luts = np.rint(sums * (f32(255) / (1003 - firsts).astype(f32))).astype(np.uint8)
    ones, zeros = np.ones((256, 256), np.int32), np.zeros((256, 256), np.uint8)
    for name, histograms, total, wanted, defines in (
        ("equalize, table", counts, 1003, luts, nearest),
        ("equalize, table of an empty histogram", 0 * counts, 0, 0 * luts, nearest),
        (
            "equalize, barriers in 256 groups of 256",
            ones,
            65536,
            zeros,
            {"GROUP": 256, "TRUNCATE": True},
        ),
    ):
        group = 256 if histograms is ones else 64
        yield Case(
            *(name, "equalize.cl", "make_lut", (len(histograms) * group,), (group,)),
            (Buffer(histograms), u32(1), np.int32(total), output(histograms), output(wanted)),
            dict(defines),
            least_c_version=(1, 1),
        )
    yield Case(
        *("equalize, applying", "equalize.cl", "apply_lut", (192,), (64,)),
        (
            Buffer(images),
            u32(1003),
            u32(3),
            Buffer(luts),
            output(np.take_along_axis(luts, images, 1)),
        ),
        nearest,
        least_c_version=(1, 1),
    )


def stage_cases() -> Iterator[Case]:
    random = np.random.default_rng(0)
    yield from (*_halves(), *_conversions(random), *_extremes(), *_peaks(), *_equalize(random))
