"""What a survey leaves in its folder."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gr_afterglow.core.files import check_writable, save_csv, whole_file
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.comparing import warn_if_uncalibrated
from gr_afterglow.core.units import engineering, printable
from gr_afterglow.offline.illustration import level_range, waterfall_rows
from gr_afterglow.offline.picture import Picture, save_panorama, save_picture
from gr_afterglow.offline.signals import nearest_bin, strongest_signals
from gr_afterglow.opencl.device import Device
from gr_afterglow.results.emissions import floor_of
from gr_afterglow.results.snapshot import Snapshot

from .plan import Group, Plan
from .work import Statistics

_OVER_NOISE_DB = 10
_SIGNALS_A_TUNING = 20
_OF_THE_BAND = ("freq_low", "freq_high", "bandwidth_hz")
_PAGE = Path(__file__).with_name("report.html.mako")


@dataclass(frozen=True)
class _Tuning:
    """`snapshot` has lost its histogram by now, so that thousands of tunings fit in memory."""

    group: Group
    title: str
    snapshot: Snapshot
    threshold_db: Array
    occupancy: Array
    signals: list[dict[str, Any]]


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that opens like a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip()[:1] in tuple("=+-@") else text


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    save_csv(path, header, ([_cell(value) for value in row] for row in rows))


class Report:
    def __init__(self, out: Path, plan: Plan, device: Device, threshold_db: float | None) -> None:
        self._out, self._plan, self._device, self._threshold_db = out, plan, device, threshold_db
        self._tunings: list[_Tuning] = []

    @staticmethod
    def check_outputs(out: Path, plan: Plan) -> None:
        names = [f"{group.name}.{suffix}" for group in plan.groups for suffix in ("npz", "png")]
        for name in (
            *names,
            "panorama.png",
            "occupancy.csv",
            "signals.csv",
            "files.csv",
            "report.html",
        ):
            check_writable(out / name)

    def add(self, group: Group, statistics: Statistics) -> None:
        """Writes one tuning's npz and picture."""
        snapshot, settings = statistics.snapshot, statistics.snapshot.settings
        rows = np.maximum(statistics.waterfall_db, snapshot.min_db.min())
        edges = np.linspace(0, group.spectra * settings.hop, len(rows) + 1)
        seconds = edges[:-1] / settings.samp_rate
        snapshot.save(self._out / f"{group.name}.npz", waterfall_db=rows, waterfall_s=seconds)

        warn_if_uncalibrated(settings)
        threshold = np.full(settings.bins, self._threshold_db)
        if self._threshold_db is None:
            wanted = floor_of(snapshot) + _OVER_NOISE_DB
            threshold = np.clip(wanted, settings.bottom_level, settings.ref_level)
        occupancy = snapshot.occupancy(threshold)
        signals: list[dict[str, Any]] = strongest_signals(snapshot, _SIGNALS_A_TUNING)
        for signal in signals:
            at = nearest_bin(snapshot, signal)
            signal.update(
                occupancy=occupancy[at], file=self._plan.files[statistics.loudest_file[at]]
            )

        center = (
            "Unknown centre"
            if group.center_freq is None
            else engineering(group.center_freq, "Hz", 10)
        )
        rate = engineering(group.samp_rate, "S/s", 9) if group.samp_rate else "an unknown rate"
        title = f"{center} at {rate}"
        if group.file is not None:
            title += f": {printable(Path(self._plan.files[group.file]).name)}"
        low, high = level_range(snapshot, self._device, None, None)
        limits = min(max(low, settings.bottom_level), high - 20), high
        picture = Picture(
            title,
            snapshot,
            limits,
            rate_known=group.samp_rate is not None,
            center_known=group.center_freq is not None,
            rows=waterfall_rows(rows, edges[:-1], edges[1:], limits, None),
            peaks=[(signal["freq_hz"], signal["db"]) for signal in signals],
        )
        save_picture(picture, self._out / f"{group.name}.png")
        light = replace(snapshot, counts=np.empty(0), persistence=np.empty(0))
        self._tunings.append(_Tuning(group, title, light, threshold, occupancy, signals))

    def finish(self, failures: dict[int, str]) -> None:
        self._tunings.sort(
            key=lambda each: (each.group.center_freq or 0, each.group.samp_rate or 0)
        )
        self._write_tables(failures)
        # Unplaced tunings would only be drawn on top of each other.
        placed = [t for t in self._tunings if t.group.samp_rate and t.group.center_freq is not None]
        shown = placed or [t for t in self._tunings if t.group.samp_rate] or self._tunings
        if shown:
            save_panorama(
                "Panorama",
                [each.snapshot for each in shown],
                self._out / "panorama.png",
                bool(placed),
            )
        self._write_page(failures)

    def _write_tables(self, failures: dict[int, str]) -> None:
        _write_csv(
            self._out / "occupancy.csv",
            ("tuning", "freq_hz", "occupancy", "threshold_db", "mean_db", "max_db"),
            (
                (
                    t.group.name,
                    float(hz),
                    round(float(share), 9),
                    *np.round(levels, 3).tolist(),
                )
                for t in self._tunings
                for hz, share, *levels in zip(
                    t.snapshot.freq_hz,
                    t.occupancy,
                    t.threshold_db.tolist(),
                    t.snapshot.mean_db.tolist(),
                    t.snapshot.max_db.tolist(),
                    strict=True,
                )
            ),
        )
        signals: list[tuple[Any, ...]] = [
            (
                t.group.name,
                s["freq_hz"],
                round(s["db"], 3),
                round(float(s["occupancy"]), 9),
                s["file"],
                *([round(s["kurtosis"], 4)] if "kurtosis" in s else []),
                *(s[name] for name in _OF_THE_BAND),
                round(s["power_db"], 3),
                round(s["snr_db"], 3),
            )
            for t in self._tunings
            for s in t.signals
        ]
        signals.sort(key=lambda row: -row[2])
        header = ["tuning", "freq_hz", "db", "occupancy", "file"]
        if any(t.snapshot.kurtosis is not None for t in self._tunings):
            header.append("kurtosis")
        _write_csv(
            self._out / "signals.csv", [*header, *_OF_THE_BAND, "power_db", "snr_db"], signals
        )
        _write_csv(self._out / "files.csv", ("file", "status", "note"), self._files(failures))

    def _files(self, failures: dict[int, str]) -> list[tuple[str, str, str]]:
        listed = [
            (path, "unreadable", failures[file])
            if file in failures
            else (path, "read", "; ".join(self._plan.guesses[file]))
            for file, path in enumerate(self._plan.files)
        ]
        return listed + [
            (path, "passed over", why)
            for path, why in (self._plan.refused | self._plan.passed_over).items()
        ]

    def _write_page(self, failures: dict[int, str]) -> None:
        from mako.runtime import Context
        from mako.template import Template

        def picture(name: str) -> str:
            return base64.b64encode((self._out / f"{name}.png").read_bytes()).decode()

        # Every value is escaped, unless the template says otherwise.
        template = Template(
            _PAGE.read_text("utf-8"), default_filters=["str", "h"], strict_undefined=True
        )
        with whole_file(self._out / "report.html") as file:
            # Straight into the file: with thousands of tunings, the pictures fill gigabytes.
            text = io.TextIOWrapper(file, "utf-8", newline="")
            page = Context(
                text,
                recordings=len(self._plan.files) - len(failures),
                unreadable=len(failures),
                tunings=self._tunings,
                threshold_db=self._threshold_db,
                over_noise_db=_OVER_NOISE_DB,
                files=sorted(self._files(failures), key=lambda row: row[1] != "unreadable"),
                picture=picture,
            )
            template.render_context(page)
            text.detach()
