"""The programs that the product would build on a GPU, with the product's own defines."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from unittest import mock

from gr_afterglow.device import Device
from gr_afterglow.ops import display
from gr_afterglow.ops.histogram import tile_defines
from gr_afterglow.ops.parameters import GpuFft, HistogramTile
from gr_afterglow.ops.spectrum import gpu_defines
from gr_afterglow.settings import Settings
from gr_afterglow.tuning.plan import choose_plan

SIZES = (256, 512, 1024, 2048, 4096, 8192)


@dataclass(frozen=True)
class Build:
    label: str
    plan: str
    file: str
    defines: Mapping[str, object]


class _Asked(Exception):
    """Ends a constructor at the first program that it asks for."""


def _traces_defines(
    device: Device, settings: Settings, fft: GpuFft, tile: HistogramTile
) -> Mapping[str, object]:
    """Display names them only as it builds the program, so it is started and cut short."""
    with (
        mock.patch.object(display, "TileHistogram"),
        mock.patch.object(device, "program", side_effect=_Asked) as program,
    ):
        try:
            display.Display(device, None, settings, (), tile, lanes=1, split=fft.split)
        except _Asked:
            file, defines = program.call_args.args
            if file == "traces.cl":
                return dict(defines)
    raise LookupError("Display does not begin by building traces.cl")


def _gpu_plan(device: Device, size: int) -> tuple[GpuFft, HistogramTile]:
    plan = choose_plan(device, size)
    if not isinstance(plan.fft, GpuFft) or plan.tile is None:
        raise LookupError(f"{device.name} is given the CPU's shape at FFT {size}")
    return plan.fft, plan.tile


def builds(device: Device) -> Iterator[Build]:
    for size in SIZES:
        fft, _ = _gpu_plan(device, size)
        settings = Settings(samp_rate=1e6, fft_size=size)
        variants = {
            "plain": gpu_defines(settings, fft),
            "watching": gpu_defines(settings, fft, watches=True),
            # PowerSpectrum has no histogram, and asks for one level.
            "dB": gpu_defines(settings.replace(levels=1), fft, write_db=True),
        }
        plan = f"{fft.points}x{fft.team(size)}x{fft.ffts_per_group}/{fft.split}"
        for name, defines in variants.items():
            yield Build(f"{size} {name}", plan, "spectrum_gpu.cl", defines)

    settings = Settings(samp_rate=1e6)
    fft, tile = _gpu_plan(device, settings.fft_size)
    defines = tile_defines(settings.levels, settings.fft_size, fft.split, tile)
    yield Build("histogram", f"qs {tile.qs}", "histogram.cl", defines)
    yield Build("traces", "", "traces.cl", _traces_defines(device, settings, fft, tile))
