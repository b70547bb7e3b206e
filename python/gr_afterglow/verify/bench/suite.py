"""The benchmarks, in groups. FFT 1024, overlap 0 and cf32 unless a name says otherwise."""

import importlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from gr_afterglow.core import native
from gr_afterglow.core.errors import AfterglowError, DeviceError
from gr_afterglow.core.settings.analysis import USUAL_SIZES
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.units import engineering
from gr_afterglow.engine.analyzer import Analyzer
from gr_afterglow.engine.trigger.trigger import Trigger
from gr_afterglow.offline.analysis import Analysis, Tuning
from gr_afterglow.opencl.autotune.plan import choose_plan
from gr_afterglow.opencl.autotune.trial import (
    NOMINAL_RATE,
    PERIOD,
    ResidentTrial,
    median_rate,
    require_right,
)
from gr_afterglow.opencl.device import Device, cl, device_errors
from gr_afterglow.opencl.ops.launch import allocate, pinned_bytes
from gr_afterglow.opencl.ops.pipeline import Pipeline
from gr_afterglow.results import reference
from gr_afterglow.sources.recordings.opening import open_recording
from gr_afterglow.sources.source import settings_for

from .figures import Figure
from .fosphor import Fosphor
from .stages import stage_figures

GROUPS = ("kernels", "feed", "flowgraph", "sizes", "file", "trigger", "stages", "neighbours")
_FOSPHOR, _FOSPHOR_FED, _STOCK = "gr-fosphor's kernels", "gr-fosphor with upload", "stock chain"
_QUIET_MASK_DB = -5.0


class Suite:
    def __init__(self, device: Device, seconds: float) -> None:
        self._device, self._seconds = device, seconds
        self._on_cpu = device.type == "cpu"
        self._period = reference.random_samples(PERIOD)
        self._peers: dict[str, float | None] = {}

    def run(self, group: str) -> Iterator[Figure]:
        with device_errors(f"the {group} benchmark failed"):
            yield from getattr(self, f"_{group}")()

    @cached_property
    def _trial(self) -> ResidentTrial:
        return ResidentTrial(self._device)

    @contextmanager
    def _cached_file(self, periods: int) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="afterglow-bench-") as folder:
            path = Path(folder) / "noise.cf32"
            with path.open("wb") as file:
                for _ in range(periods):
                    file.write(self._period.data)
                os.fsync(file.fileno())  # So that no write-back runs during the measurement.
            yield path

    def _measure_peers(self, *names: str) -> Iterator[Figure]:
        """Each once a run. One that is not installed is reported as such."""
        for name in names:
            if name not in self._peers:
                try:
                    with device_errors("it does not run on this device"):
                        self._peers[name] = Fosphor(self._device).rate(
                            self._seconds, name == _FOSPHOR_FED
                        )
                    yield Figure(name, self._peers[name], "S/s")
                except (AfterglowError, ImportError) as error:
                    self._peers[name] = None
                    yield Figure(name, None, "S/s", note=str(error))

    def _beside(self, *names: str) -> dict[str, float]:
        return {name: rate for name in names if (rate := self._peers[name])}

    def _resident(self, size: int) -> float:
        pipeline = self._trial.build(size, choose_plan(self._device, size))
        return self._trial.rate(size, pipeline, self._seconds)

    def _kernels(self) -> Iterator[Figure]:
        yield from self._measure_peers(_FOSPHOR)
        yield Figure("samples on the device", self._resident(1024), "S/s", self._beside(_FOSPHOR))

    def _sizes(self) -> Iterator[Figure]:
        usual = {"FFT 1024": self._resident(1024)}
        for size in USUAL_SIZES:
            yield Figure(f"samples on the device, FFT {size}", self._resident(size), "S/s", usual)

    def _feed_rate(self, analyzer: Analyzer, seconds: float) -> float:
        samples = np.tile(self._period, 32)

        def run() -> float:
            analyzer.feed(samples)
            analyzer.snapshot()
            return len(samples)

        rate, settings = median_rate(run, seconds), analyzer.settings
        expected = reference.spectra_db(self._period, settings)
        require_right(analyzer.snapshot(), expected, settings, analyzer.samples // PERIOD)
        return rate

    def _beside_stock(self, name: str, measure: Callable[[], float], path: Path) -> Figure:
        """In turns with the stock chain, since a shared machine's speed drifts."""
        peers = self._beside(_FOSPHOR_FED)
        try:
            stock = partial(_flowgraphs().stock_chain_rate, path, self._period)
        except ImportError as error:
            return Figure(name, measure(), "S/s", peers, f"no stock chain: {error}")
        rate, theirs = np.median([(measure(), stock()) for _ in range(7)], axis=0)
        note = f"which ran at {engineering(theirs, 'S/s', 3)}"
        return Figure(name, rate, "S/s", {**peers, _STOCK: theirs}, note)

    def _feed(self) -> Iterator[Figure]:
        yield from self._measure_peers(_FOSPHOR_FED)
        with self._cached_file(64) as path:
            for name, rate in (("", NOMINAL_RATE), (", short frames (2.4 MS/s)", 2.4e6)):
                analyzer = Analyzer(rate, overlap=0, device=self._device)
                measure = partial(self._feed_rate, analyzer, self._seconds / 3)
                yield self._beside_stock(f"Analyzer.feed{name}", measure, path)
        if not self._on_cpu and native.available():
            with native.on_one_thread():
                analyzer = Analyzer(NOMINAL_RATE, overlap=0, device=self._device)
                rate = self._feed_rate(analyzer, self._seconds)
            yield Figure("Analyzer.feed without _native's threads", rate, "S/s")

    def _link_rate(self) -> float:
        queue = self._device.queue()
        memory, target = pinned_bytes(self._device, queue, 2**27), allocate(self._device, 2**27)
        return median_rate(lambda: (cl.enqueue_copy(queue, target, memory), 2**27)[1], 0.1)

    def _flowgraph(self) -> Iterator[Figure]:
        try:
            graphs = _flowgraphs()
        except ImportError as error:
            yield Figure("flowgraphs", None, "S/s", note=str(error))
            return
        yield from self._measure_peers(_FOSPHOR_FED)
        peers, device = self._beside(_FOSPHOR_FED), self._device
        with self._cached_file(64) as path:
            measure = partial(graphs.file_source_rate, device, path, self._period)
            yield self._beside_stock("flowgraph from a file source", measure, path)
        link = {}
        if not self._on_cpu:
            link = {"the link": self._link_rate() / 8}
            yield Figure("the link, from pinned memory", 8 * link["the link"], "B/s")
        samples = round(self._seconds * (4e8 if self._on_cpu else 4e9))
        for name, keywords in (
            ("", {"overlap": 0}),
            (", sc16", {"overlap": 0, "input_type": "sc16"}),
            (", 93.75% overlap", {"overlap": 0.9375}),
        ):
            count = samples // (16 if self._on_cpu and "overlap" in name else 1)
            rate = graphs.free_source_rate(device, count, **keywords)
            beside = {} if name else peers | link
            yield Figure(f"flowgraph from a free source{name}", rate, "S/s", beside)
        if not self._on_cpu:
            with _without_pinning():
                rate = graphs.free_source_rate(device, samples // 2, overlap=0)
            yield Figure("flowgraph from a free source, ring not pinned", rate, "S/s", peers)

    def _file(self) -> Iterator[Figure]:
        periods = 64 if self._on_cpu else 512
        with (
            self._cached_file(periods) as path,
            open_recording(path, samp_rate=NOMINAL_RATE) as file,
        ):
            settings = settings_for(file, overlap=0)
            analysis = Analysis(
                file,
                file.stretches(),
                settings,
                Placement(device=self._device),
                statistic="max",
                fine=False,
                trigger=None,
            )
            tunings: list[Tuning] = []

            def run() -> float:
                tunings[:] = analysis.tunings(lambda count: None)
                return path.stat().st_size

            rate = median_rate(run, self._seconds)
        expected = reference.spectra_db(self._period, settings)
        require_right(tunings[0].snapshot, expected, settings, periods)
        yield Figure("analyze on a cached file, after start-up", rate, "B/s")

    def _trigger(self) -> Iterator[Figure]:
        keywords: dict[str, Any] = {"overlap": 0, "device": self._device}
        plain = Analyzer(NOMINAL_RATE, **keywords)
        armed = Trigger(NOMINAL_RATE, mask_db=_QUIET_MASK_DB, **keywords)
        # In turns, since the difference is smaller than a busy machine's drift.
        rates = [[self._feed_rate(a, self._seconds / 4) for a in (plain, armed)] for _ in range(5)]
        without, rate = np.median(rates, axis=0)
        if armed.events():
            raise DeviceError("the trigger fired on noise")
        yield Figure("Trigger.feed, armed", rate, "S/s", {"no trigger": without})
        if not self._on_cpu:
            plan, settings = choose_plan(self._device, 1024), self._trial.settings(1024)
            pipeline = Pipeline(self._device, settings, plan, watches=True)
            assert pipeline.watch
            pipeline.watch.set_mask(np.full(1024, _QUIET_MASK_DB), 1)
            rate = self._trial.rate(1024, pipeline, self._seconds)
            yield Figure(
                "samples on the device, armed", rate, "S/s", {"no trigger": self._resident(1024)}
            )

    def _stages(self) -> Iterator[Figure]:
        yield from stage_figures(self._device, self._seconds / 4)
        try:
            graphs = _flowgraphs("stage_flowgraphs")
        except ImportError as error:
            yield Figure("stages in flowgraphs", None, "B/s", note=str(error))
            return
        yield from graphs.stage_flowgraph_figures(self._device, self._seconds / 2)

    def _neighbours(self) -> Iterator[Figure]:
        try:
            graphs = _flowgraphs("neighbours")
        except ImportError as error:
            yield Figure("flowgraphs", None, "S/s", note=str(error))
            return
        yield from graphs.slow_stream_figures(self._device, 3 * self._seconds)
        with self._cached_file(128) as path:
            yield graphs.source_figure(path)


@contextmanager
def _without_pinning() -> Iterator[None]:
    before = os.environ.get("AFTERGLOW_PIN")
    os.environ["AFTERGLOW_PIN"] = "0"
    try:
        yield
    finally:
        if before is None:
            del os.environ["AFTERGLOW_PIN"]
        else:
            os.environ["AFTERGLOW_PIN"] = before


def _flowgraphs(name: str = "flowgraphs") -> ModuleType:
    """A module that needs GNU Radio."""
    return importlib.import_module(f".{name}", __package__)
