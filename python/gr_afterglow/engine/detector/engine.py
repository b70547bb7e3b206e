"""The engine that gives blocks of spectra to a detector's watcher."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.effects import Effect
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.without_histogram import refuse_those_of_the_histogram
from gr_afterglow.engine.stream_engine import StreamEngine
from gr_afterglow.engine.watcher import Watcher
from gr_afterglow.opencl.autotune.plan import fft_plans
from gr_afterglow.opencl.known_answers.detection import fault_in_detection
from gr_afterglow.opencl.known_answers.policy import first_sound, require
from gr_afterglow.opencl.ops.block_pipeline import BlockPipeline
from gr_afterglow.opencl.ops.parameters import CpuFft, GpuFft
from gr_afterglow.opencl.ops.spectrum import built_in


class DetectorEngine(StreamEngine[Settings, BlockPipeline]):
    def _build(self, settings: Settings) -> BlockPipeline:
        device = self.device

        def build(fft: GpuFft | CpuFft) -> BlockPipeline:
            subject = "detection", built_in(settings), fft
            require(device, subject, partial(fault_in_detection, device, settings, fft))
            return BlockPipeline(device, settings, fft)

        ffts = fft_plans(device, settings.points, self.placement.shape, settings.has_own_axis)
        return first_sound(device, ffts, build)

    def check(self, changes: Mapping[str, Any]) -> tuple[Settings, Any, Effect]:
        refuse_those_of_the_histogram(changes)
        return super().check(changes)


def detector_engine(keywords: dict[str, Any], watcher: Watcher) -> DetectorEngine:
    """From the keywords that `Detector` takes, less the watcher's."""
    refuse_those_of_the_histogram(keywords)
    placement = pop_group(Placement, keywords)
    return DetectorEngine(Settings.from_keywords(levels=1, **keywords), placement, watcher)
