"""The GPUs that are compiled for, each with a stand-in for what its driver would report."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from gr_afterglow.opencl.device import Device, build_options, cl
from gr_afterglow.opencl.kernel_source import kernel_folder, program_source

from . import amd, intel
from .report import Report

_COMPILERS = {"intel-gpu": intel.compile_file, "amd-gpu": amd.compile_file}
_INTEL, _AMD = "Intel(R) Corporation", "Advanced Micro Devices, Inc."


@dataclass(frozen=True)
class Target:
    compiler: str
    chip: str
    """The compiler's name for the GPU."""
    device: Device
    """Enough to choose a plan for. It runs nothing."""


def stand_in(
    vendor: str, name: str, *, units: int, group: int, local_kib: int = 64, unified: bool
) -> Device:
    handle = SimpleNamespace(
        name=name,
        vendor=vendor,
        platform=SimpleNamespace(name="stand-in", vendor=vendor, version="OpenCL 1.2"),
        driver_version="none",
        version="OpenCL 1.2",
        opencl_c_version="OpenCL C 1.2",
        extensions="",
        type=cl.device_type.GPU,
        max_compute_units=units,
        max_clock_frequency=1300,
        max_work_group_size=group,
        max_work_item_sizes=[group] * 3,
        native_vector_width_float=1,
        preferred_vector_width_float=1,
        local_mem_size=local_kib << 10,
        global_mem_size=2**32,
        max_mem_alloc_size=2**30,
        mem_base_addr_align=1024,
        host_unified_memory=unified,
    )
    return Device(0, handle)


_HD_530 = stand_in(_INTEL, "Intel(R) HD Graphics 530", units=24, group=256, unified=True)
_IRIS_XE = stand_in(_INTEL, "Intel(R) Iris(R) Xe Graphics", units=96, group=512, unified=True)
_ARC = stand_in(_INTEL, "Intel(R) Arc(TM) A770 Graphics", units=512, group=1024, unified=False)
_VEGA_8 = stand_in(_AMD, "gfx90c:xnack-", units=8, group=256, unified=True)
# The driver counts an RDNA chip's compute units in pairs.
_RX_6900 = stand_in(_AMD, "gfx1030", units=40, group=256, unified=False)
_UNKNOWN = stand_in("Unknown", "Unknown GPU", units=8, group=256, local_kib=32, unified=True)

TARGETS = {
    "skl": Target("intel-gpu", "skl", _HD_530),
    "tgllp": Target("intel-gpu", "tgllp", _IRIS_XE),
    "dg2": Target("intel-gpu", "dg2", _ARC),
    "unknown-tgllp": Target("intel-gpu", "tgllp", _UNKNOWN),
    "gfx90c": Target("amd-gpu", "gfx90c", _VEGA_8),
    "gfx1030": Target("amd-gpu", "gfx1030", _RX_6900),
    "unknown-gfx90c": Target("amd-gpu", "gfx90c", _UNKNOWN),
}


def compile_for(target: str, file: str | Path, defines: Mapping[str, object]) -> Report:
    """Compiles a file of kernels/, or any by its absolute path, with the product's options.

    `target` is a key of TARGETS. No binary is kept, and threads may call this at once.
    """
    gpu = TARGETS[target]
    with tempfile.TemporaryDirectory(prefix="afterglow-") as folder:
        source = Path(folder) / "program.cl"
        source.write_text(program_source(kernel_folder() / file))
        return _COMPILERS[gpu.compiler](source, gpu.chip, build_options(defines))
