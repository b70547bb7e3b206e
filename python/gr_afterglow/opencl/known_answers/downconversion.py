"""The known answer for the decimating filters."""

from fractions import Fraction

import numpy as np

from gr_afterglow.core.conversion import Conversion, Filter
from gr_afterglow.core.samples import SampleType
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.ops.downconverter import Downconverter
from gr_afterglow.results import reference

# The first filter has more columns than a team has members, and the second several banks of rows.
_TURNS = Fraction(1001, 8000)
_CONVERSION = Conversion((Filter(61, 0.05, 0.95), Filter(3, 0.25, 0.75)), _TURNS, _TURNS)


def fault_in_downconversion(device: Device, kind: SampleType, lanes: int) -> str:
    samples = reference.random_samples(_CONVERSION.samples_for(150), kind.name)
    convert = Downconverter(device, kind, lanes, _CONVERSION)
    found = np.concatenate([convert(part) for part in np.array_split(samples, 3)])
    right = reference.converted(kind.to_complex(samples, np.complex128), _CONVERSION)
    is_right = found.shape == right.shape and np.allclose(found, right, rtol=0, atol=2e-6)
    return "" if is_right else "the down-converted samples are wrong"
