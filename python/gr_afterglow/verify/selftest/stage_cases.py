"""Cases for the kernels of unpack, pad, quantize, minmax, peaks and equalize."""

from collections.abc import Iterator

import numpy as np

from gr_afterglow.core.samples import SAMPLE_TYPES, Array
from gr_afterglow.opencl.ops.launch import uints

from .case import Buffer, Case, Given, output

u32, f32 = np.uint32, np.float32


def _both_shapes(
    case: Case, file: str, kernel: str, items: int, defines: dict[str, object], **differences: Given
) -> Iterator[Case]:
    """A case, and the same for the kernel in a CPU's shape, with the arguments that differ."""
    yield case
    arguments = {**case.arguments, **differences}
    yield Case(f"{case.name}, CPU shape", file, kernel, (items,), (1,), arguments, defines)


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
                arguments={
                    "words": Buffer(uints(*[word] * 3), uints(*[result] * 3)),
                    "value": Buffer(np.array([value], dtype)),
                },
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
        unpack = Case(
            f"unpack {name} to {'sc16' if widen else 'cf32'}",
            "unpack.cl",
            "unpack",
            items=(48 if widen else 80,),
            group=(16,),
            arguments={"samples": Buffer(packed), "count": u32(601), "out": output(wanted)},
            defines={"SAMPLE_TYPE": name.upper(), "WIDEN": widen, "STEPS": 4},
        )
        yield from _both_shapes(unpack, "unpack_cpu.cl", "unpack_run", 3, unpack.defines)
    matrices = random.integers(1, 2**30, (3, 5, 11, 2)).astype(u32)
    padded = np.pad(matrices, ((0, 0), (0, 2), (0, 8), (0, 0)))
    pad = Case(
        "pad",
        "pad.cl",
        "pad",
        items=(2 * 3 * 8, 4),
        group=(8, 4),
        arguments={
            "matrices": Buffer(matrices),
            "shapes": uints(5, 11, 7, 19),
            "count": u32(3),
            "padded": output(padded),
        },
        defines={"BITS": "uint2", "GROUP_X": 8, "GROUP_Y": 4, "PER_ITEM_X": 2, "PER_ITEM_Y": 2},
    )
    yield from _both_shapes(pad, "pad_cpu.cl", "pad_rows", 4, {}, shapes=uints(5, 22, 7, 38))
    values = np.array([np.nan, -np.inf, -101, -100, -99.3, -50.2, 27.5, 99, np.inf], f32)
    shades = np.array([0, 0, 0, 0, 1, 100, 255, 255, 255], np.uint8)
    yield Case(
        "quantize",
        "quantize.cl",
        "quantize",
        items=(16,),
        group=(16,),
        arguments={
            "values": Buffer(values),
            "count": u32(len(values)),
            "low": f32(-100),
            "steps_per_unit": f32(2),
            "bytes": output(shades),
        },
        defines={"LOGARITHMIC": False},
    )


def _extremes() -> Iterator[Case]:
    # Rows 1 to 6 and columns 3 to 92 of a 8 x 101 matrix, with stronger values just outside.
    matrix = np.zeros((8, 101), np.int16)
    matrix[0], matrix[:, 2], matrix[:, 93] = -99, 99, -99
    matrix[2, 38], matrix[5, 9], matrix[3, 3], matrix[4, 50] = 7, 7, -5, -5
    noted = np.array([-5, 7, 3 * 101 + 3, 2 * 101 + 38], np.int32)  # Both begin a word, or a row.
    first = Case(
        "minmax, first pass",
        "minmax.cl",
        "minmax_parts",
        items=(32,),
        group=(32,),
        arguments={
            "vectors": Buffer(matrix),
            "vlen": u32(808),
            "region": uints(104, 101, 6, 90),
            "parts": u32(1),
            "found": output(noted),
        },
        defines={"ELEMENT": "short", "IS_FLOAT": False, "GROUP": 32, "FOR_PEAKS": False},
    )
    yield from _both_shapes(first, "minmax_cpu.cl", "minmax_runs", 1, {**first.defines, "GROUP": 1})
    values = np.array([np.nan, 1, -3, 2, 0, 9, 9, -3], f32)

    def findings(*rows: tuple[float, float, int, int]) -> Array:
        return np.array(list(rows), "f4,f4,i4,i4").view(np.int32)

    parts = findings((-3, 9, 4, 4), (np.nan, np.nan, -1, -1), (-3, 2, 0, 0))
    yield Case(
        "minmax, final pass",
        "minmax.cl",
        "minmax_final",
        items=(32,),
        group=(32,),
        arguments={
            "vectors": Buffer(values),
            "vlen": u32(8),
            "found": Buffer(parts),
            "parts": u32(3),
            "results": output(findings((-3, 9, 2, 5))),
            "within_db": f32(4),
            "floor_db": f32(-200),
            "thresholds": output(np.array([5], f32)),
            "candidate_counts": output(uints(0)),
        },
        defines={"ELEMENT": "float", "IS_FLOAT": True, "GROUP": 32, "FOR_PEAKS": True},
    )


def _peaks() -> Iterator[Case]:
    shoulder_and_top = np.array([0, 3, 0, 6, 6, 8, 8, 8, 1, np.nan, 2], f32)
    yield Case(
        "peaks, finding",
        "peaks.cl",
        "find_peaks",
        items=(16,),
        group=(16,),
        arguments={
            "vectors": Buffer(shoulder_and_top),
            "vlen": u32(11),
            "count": u32(1),
            "thresholds": Buffer(np.array([5], f32)),
            "candidate_counts": Buffer(uints(0), uints(1)),
            "candidates": Buffer(uints(*[99] * 6), uints(6, *[99] * 5)),
        },
        defines={"GROUP": 8},
        least_c_version=(1, 1),
    )
    levels = np.array([0, 5, 1, 9, 2, 8, 0, 0, 0, 5, 3], f32)
    ranked = np.array([[3, 1, 9, 2], [9, 0, 5, 3], [-1, *[np.nan] * 3]], f32)
    yield Case(
        "peaks, ranking",
        "peaks.cl",
        "rank_peaks",
        items=(8,),
        group=(8,),
        arguments={
            "vectors": Buffer(levels),
            "vlen": u32(11),
            "candidate_counts": Buffer(uints(4)),
            "candidates": Buffer(uints(9, 5, 1, 3, 0, 0)),
            "spacing": u32(3),
            "most": u32(3),
            "peaks": output(ranked),
        },
        defines={"GROUP": 8},
    )


def _equalize(random: np.random.Generator) -> Iterator[Case]:
    nearest: dict[str, object] = {"GROUP": 64, "TRUNCATE": False}
    images = random.integers(40, 90, (3, 1003), np.uint8)
    counts = np.array([np.bincount(image, minlength=256) for image in images], np.int32)
    counting = Case(
        "equalize, counting",
        "equalize.cl",
        "count_bytes",
        items=(3 * 64,),
        group=(64,),
        arguments={
            "vectors": Buffer(images),
            "vlen": u32(1003),
            "parts": u32(1),
            "part_counts": output(counts),
        },
        defines=nearest,
        least_c_version=(1, 1),
    )
    on_cpu = {**nearest, "GROUP": 1}
    yield from _both_shapes(counting, "equalize_cpu.cl", "count_run", 3, on_cpu)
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
            name,
            "equalize.cl",
            "make_lut",
            items=(len(histograms) * group,),
            group=(group,),
            arguments={
                "part_counts": Buffer(histograms),
                "parts": u32(1),
                "total": np.int32(total),
                "histograms": output(histograms),
                "luts": output(wanted),
            },
            defines=dict(defines),
            least_c_version=(1, 1),
        )
    applied = output(np.take_along_axis(luts, images, 1))
    yield Case(
        "equalize, applying",
        "equalize.cl",
        "apply_lut",
        items=(192,),
        group=(64,),
        arguments={
            "vectors": Buffer(images),
            "vlen": u32(1003),
            "count": u32(3),
            "luts": Buffer(luts),
            "images": applied,
        },
        defines=nearest,
        least_c_version=(1, 1),
    )
    yield Case(
        "equalize, applying, CPU shape",
        "equalize_cpu.cl",
        "apply_lut_to_run",
        items=(6,),
        group=(1,),
        arguments={
            "vectors": Buffer(images),
            "vlen": u32(1003),
            "parts": u32(2),
            "luts": Buffer(luts),
            "images": applied,
        },
        defines=on_cpu,
    )


def stage_cases() -> Iterator[Case]:
    random = np.random.default_rng(0)
    yield from (*_halves(), *_conversions(random), *_extremes(), *_peaks(), *_equalize(random))
