"""The programs that the product would build on a GPU, with the product's own defines."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from unittest import mock

from gr_afterglow.core.settings.analysis import LARGEST_USUAL_SIZE, Settings
from gr_afterglow.opencl.autotune.plan import choose_plan
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.ops.histogram import TileHistogram
from gr_afterglow.opencl.ops.parameters import GpuFft
from gr_afterglow.opencl.ops.pipeline import Pipeline
from gr_afterglow.opencl.ops.spectrum import AS_POWER, gpu_defines

SIZES = (256, 512, 1024, 2048, 4096, 8192)


@dataclass(frozen=True)
class Build:
    label: str
    plan: str
    file: str
    defines: Mapping[str, object]


class _Launched(Exception):
    """Ends a pipeline's start at its first command, by when it has asked for its programs."""


def _pipeline_programs(device: Device, settings: Settings) -> dict[str, Mapping[str, object]]:
    """The defines of each file, which some ops name only as they build it."""
    kernel = mock.Mock(**{"get_work_group_info.return_value": device.max_work_group})
    with (
        mock.patch.multiple(
            cl,
            Buffer=mock.Mock(),
            Kernel=mock.Mock(return_value=kernel),
            enqueue_copy=mock.Mock(side_effect=_Launched),
            enqueue_fill_buffer=mock.Mock(side_effect=_Launched),
        ),
        mock.patch.multiple(Device, context=None, queue=mock.MagicMock()),
        mock.patch.object(TileHistogram, "_counts_every_hit", return_value=True),
        mock.patch.object(Device, "program") as program,
        suppress(_Launched),
    ):
        Pipeline(device, settings, choose_plan(device, settings.fft_size), watches=True)
    programs = {call.args[0]: call.args[1] for call in program.call_args_list}
    if missing := {"histogram.cl", "traces.cl"} - set(programs):
        raise LookupError(f"the pipeline did not ask for {', '.join(sorted(missing))}")
    return programs


def builds(device: Device) -> Iterator[Build]:
    for size in SIZES:
        fft = choose_plan(device, size).fft
        if not isinstance(fft, GpuFft):
            raise LookupError(f"{device.name} is given the CPU's shape at FFT {size}")
        settings = Settings(samp_rate=1e6, fft_size=size)
        variants = {
            "plain": gpu_defines(settings, fft),
            "watching": gpu_defines(settings, fft, watches=True),
            # PowerSpectrum has no histogram, and asks for one level.
            "dB": gpu_defines(settings.replace(levels=1), fft, write_db=True),
        }
        if size <= LARGEST_USUAL_SIZE:
            variants["powers"] = gpu_defines(settings.replace(levels=1), fft, write_db=AS_POWER)
        plan = f"{fft.points}x{fft.team(size)}x{fft.ffts_per_group}/{fft.split}"
        for name, variant in variants.items():
            yield Build(f"{size} {name}", plan, "spectrum_gpu.cl", variant)

    for file, defines in _pipeline_programs(device, Settings(samp_rate=1e6)).items():
        if file != "spectrum_gpu.cl":
            yield Build(file.removesuffix(".cl"), "", file, defines)
