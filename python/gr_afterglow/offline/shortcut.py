"""`analyze`: from a recording to a snapshot in one call."""

from collections.abc import Iterable
from typing import Any

from gr_afterglow.core import checks
from gr_afterglow.core.errors import InputError, SettingsError
from gr_afterglow.core.files import PathLike
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.declaring import pop_group, pop_keywords
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.reading import Overrides, Span
from gr_afterglow.core.settings.signatures import takes
from gr_afterglow.core.units import engineering
from gr_afterglow.results.snapshot import Snapshot
from gr_afterglow.results.statistics import FRAME_OUTPUTS
from gr_afterglow.sources.recordings.opening import open_recording
from gr_afterglow.sources.recordings.recording import warn
from gr_afterglow.sources.source import settings_for

from .analysis import Analysis


@takes(Settings, Overrides, Span, Placement, without=("input_type",))
def analyze(
    path: PathLike, *, rbw: float | None = None, outputs: Iterable[str] = (), **settings: Any
) -> Snapshot:
    """The totals of a recording. `rbw` is as the command's flag; `outputs` may be "kurtosis"."""
    span, placement = pop_group(Span, settings), pop_group(Placement, settings)
    overrides = pop_keywords(Overrides, settings)
    if "input_type" in settings:
        raise InputError("a recording has its own input_type; format says how it is stored")
    if "reference" in settings:
        raise InputError("reference is no setting; see Snapshot.relative_to and as_calibration")
    if settings.get("zoom_center") is not None and rbw is None and not settings.get("zoom_span"):
        raise SettingsError("zoom_center needs zoom_span or rbw")
    with open_recording(path, **overrides) as recording:
        if recording.samp_rate is None:
            warn(recording.name, "with no samp_rate, frequency is in cycles per sample")
        analysis = Analysis(
            recording,
            recording.stretches(*recording.span(span.start, span.duration)),
            settings_for(recording, rbw, **settings),
            placement,
            statistic="max",
            fine=False,
            trigger=None,
            kurtosis="kurtosis" in checks.outputs(outputs, FRAME_OUTPUTS),
        )
        if len(analysis.by_tuning) > 1:
            centers = [engineering(center or 0, "Hz", 10) for center, _ in analysis.by_tuning]
            raise InputError(
                f"{recording.name}: it has {len(centers)} tunings ({', '.join(centers[:4])}), and "
                "a snapshot holds one; choose it with start and duration, or use the command"
            )
        (tuning,) = analysis.tunings(lambda samples: None)
    return tuning.snapshot
