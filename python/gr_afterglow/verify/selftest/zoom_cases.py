"""Cases for the decimating filters."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from gr_afterglow.core.conversion import Conversion, Filter
from gr_afterglow.core.samples import SAMPLE_TYPES
from gr_afterglow.opencl.ops.decimator import GPU_TILE, decimate_defines, kernel_taps, phases
from gr_afterglow.opencl.ops.launch import ceil_div, uints
from gr_afterglow.results import reference

from .case import Buffer, Case, Given, output

_OUTPUTS, _GROUP = 37, 8
_TURNS = Fraction(13, 100)


def _decimation(input_type: str, lanes: int) -> Case:
    kind, step = SAMPLE_TYPES[input_type], Filter(7, 0.25, 0.75)
    conversion = Conversion((step,), _TURNS, _TURNS)
    samples = reference.random_samples(step.samples_for(_OUTPUTS), input_type)
    right = reference.converted(kind.to_complex(samples, np.complex128), conversion)
    taps = kernel_taps(conversion.taps()[0] / kind.full_scale, step.decimation, lanes)
    team: dict[str, Given] = {"team_bits": np.uint32(2)} if lanes == 1 else {}
    return Case(
        f"down-converting {input_type}, "
        + (f"CPU shape on {lanes} lanes" if lanes > 1 else "GPU shape"),
        "decimate_gpu.cl" if lanes == 1 else "decimate_cpu.cl",
        "decimate",
        items=(ceil_div(_OUTPUTS, 2 * GPU_TILE) * _GROUP if lanes == 1 else 2,),
        group=(_GROUP if lanes == 1 else 1,),
        arguments={
            "samples": Buffer(samples),
            "taps": Buffer(taps),
            "layout": uints(step.decimation, step.rows, 0, 0),
            "count": np.uint32(_OUTPUTS),
            "phase": phases(0, conversion.step),
            "outputs": output(right.astype(np.complex64).view(np.float32), 1e-6),
            **team,
        },
        defines=decimate_defines(kind, lanes, _GROUP),
    )


def zoom_cases() -> Iterator[Case]:
    for input_type, lanes in (("cf32", 1), ("cu8", 1), ("cf32", 8), ("sc16", 16)):
        yield _decimation(input_type, lanes)
