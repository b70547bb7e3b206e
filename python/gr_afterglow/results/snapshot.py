"""An analyzer's totals: measured, merged, saved and loaded."""

import io
import json
import math
import zipfile
from dataclasses import dataclass, fields
from typing import IO, Any

import numpy as np

from gr_afterglow.core import checks
from gr_afterglow.core.calibration import check_calibration
from gr_afterglow.core.errors import InputError, SettingsError
from gr_afterglow.core.files import PathLike, whole_file
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.comparing import (
    ReferenceLevels,
    in_words,
    real_differences,
    require_comparable,
)
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.core.settings.effects import IN_PLACE
from gr_afterglow.core.settings.sweep import PanoramaSettings, settings_from
from gr_afterglow.core.units import engineering, printable

from . import measurements
from .distortion import Distortion, distortion
from .frames import Totals
from .losses import Losses
from .statistics import kurtosis_of

FORMAT_VERSION = 1
_IMAGES = ("counts", "persistence")
_TRACES = ("max_db", "min_db", "mean_db", "live_db", "hold_db")
_LOSSES = tuple(field.name for field in fields(Losses))
_MISSING = ("bad_spectra", *_LOSSES)
# No total that can merge depends on these.
_MAY_DIFFER = {"spectra_per_frame"} | {
    name for name, declared in declarations(Settings).items() if declared.change == IN_PLACE
}


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot(Totals):
    """An analyzer's totals, with the settings that give them their axes."""

    settings: Settings
    gaps: int = 0
    lost_samples: int = 0
    """In those gaps whose length is known."""
    settling_samples: int = 0

    def __repr__(self) -> str:
        low, high = (engineering(hz, "Hz", 10) for hz in self.freq_hz[[0, -1]])
        return (
            f"<Snapshot of {self.spectra:,} spectra: {self.settings.bins} bins, {low} to {high}, "
            f"RBW {engineering(self.rbw_hz, 'Hz')}, "
            f"peak {self.max_db.max():.2f} {self.settings.unit}>"
        )

    @property
    def freq_hz(self) -> Array:
        return self.settings.freq_hz

    @property
    def rbw_hz(self) -> float:
        return self.settings.rbw_hz

    @property
    def spectra_by_bin(self) -> int | Array:
        """A sweep may have seen some bins more often than others."""
        is_swept = isinstance(self.settings, PanoramaSettings)
        return np.asarray(self.counts.sum(axis=0)) if is_swept else self.spectra

    @property
    def density(self) -> Array:
        return np.asarray(self.counts / np.maximum(self.spectra_by_bin, 1))

    def channel_power(self, low_hz: float | None = None, high_hz: float | None = None) -> float:
        """The mean power in a band, or the whole span. It is never per Hz."""
        return measurements.band_level(self.settings, self.mean_db, low_hz, high_hz)

    def occupied_bandwidth(
        self, fraction: float = 0.99, low_hz: float | None = None, high_hz: float | None = None
    ) -> measurements.Band:
        return measurements.occupied_bandwidth(
            self.freq_hz, self.mean_db, fraction, low_hz, high_hz
        )

    def adjacent_channel_ratio(
        self, center_hz: float, width_hz: float, spacing_hz: float | None = None
    ) -> tuple[float, float]:
        channel = center_hz, width_hz, spacing_hz
        return measurements.adjacent_channel_ratio(self.freq_hz, self.mean_db, *channel)

    def noise_floor(self) -> float:
        """The mean level of noise in one bin, in the settings' unit."""
        return measurements.noise_floor(self._seen(self.mean_db), self.spectra)

    def _seen(self, db: Array) -> Array:
        is_seen = np.broadcast_to(self.spectra_by_bin, db.shape) > 0
        return db[is_seen] if is_seen.any() else db

    def occupancy(self, level_db: float | Array) -> Array:
        """The share of spectra at or above a level, for each bin. Each may have its own level.

        It is exact on the edge of a histogram row, and interpolated between edges.
        """
        settings = self.settings
        if np.shape(level_db) not in ((), (settings.bins,)):
            raise SettingsError(f"level_db must be one level, or {settings.bins}")
        for level in (np.min(level_db), np.max(level_db)) if np.ndim(level_db) else (level_db,):
            checks.number("level_db", level, settings.bottom_level, settings.ref_level)
        rows = (np.asarray(level_db, float) - settings.bottom_level) * settings.levels
        above = np.zeros(settings.bins)
        for row, counts in enumerate(self.counts, 1):
            above += np.clip(row - rows / settings.range_db, 0, 1) * counts
        return np.asarray(above / np.maximum(self.spectra_by_bin, 1))

    def percentile(self, percent: float) -> Array:
        """For each bin, the level that this share of the spectra were under.

        It is interpolated within a histogram row. It is NaN where it may be outside their range.
        """
        wanted = checks.number("percent", percent, 0, 100) / 100 * self.spectra_by_bin
        if percent in (0, 100):
            return (self.max_db if percent else self.min_db).astype(np.float64)
        settings, bins = self.settings, np.arange(self.settings.bins)
        up_to = self.counts.cumsum(axis=0)
        row = np.minimum((up_to < np.maximum(wanted, 1e-9)).sum(axis=0), settings.levels - 1)
        within = 1 - (up_to[row, bins] - wanted) / np.maximum(self.counts[row, bins], 1)
        edges = np.linspace(settings.bottom_level, settings.ref_level, settings.levels + 1)
        edges[[0, -1]] = -np.inf, np.inf
        low, high = (np.clip(edges[row + n], self.min_db, self.max_db) for n in (0, 1))
        is_known = (low >= settings.bottom_level) & (high <= settings.ref_level) | (low == high)
        return np.where(is_known, low + within * (high - low), np.nan)

    def distortion(self) -> Distortion:
        """SNR, SFDR, THD and SINAD of the strongest tone in the mean trace."""
        return distortion(self.mean_db, self.settings)

    def as_calibration(self) -> ReferenceLevels:
        """Points under which this mean trace reads 0, for an analyzer with the unit "dB"."""
        settings = self.settings
        added = settings.level_offset + settings.table_gains_db
        points = np.column_stack([settings.true_freq_hz, added - self.mean_db])
        levels = ReferenceLevels(check_calibration("the reference", points))
        levels.of = settings.replace(unit="dB", offset_db=1)  # That unit needs some calibration.
        return levels

    def relative_to(self, reference: "Snapshot") -> Array:
        """The mean trace less that of a reference with the same bins, in dB."""
        require_comparable(self.settings, reference.settings)
        return np.asarray(self.mean_db - reference.mean_db)

    def plot(self, axes: Any = None) -> Any:
        """Draws the histogram and the traces on matplotlib axes, or new ones, and returns those."""
        from .plot import plot

        return plot(self, self.settings, axes)

    def merge(self, other: "Snapshot") -> "Snapshot":
        """The totals of both. `live_db` and `persistence` cannot merge, and are `other`'s."""
        ours, theirs = self.settings, other.settings
        unlike = real_differences(ours, theirs) - _MAY_DIFFER
        if unlike:
            raise SettingsError(f"cannot merge snapshots with {in_words(unlike, ours, theirs)}")
        added = {name: getattr(self, name) + getattr(other, name) for name in _MISSING}
        if not self.spectra or not other.spectra:
            return Snapshot(**{**vars(other if other.spectra else self), **added})
        spectra = self.spectra + other.spectra
        each = np.maximum(self.spectra_by_bin + other.spectra_by_bin, 1)
        parts = (
            s.spectra_by_bin * 10 ** (s.mean_db.astype(np.float64) / 10) for s in (self, other)
        )
        power = np.maximum(sum(parts) / each, 1e-300)
        return Snapshot(
            spectra=spectra,
            max_db=np.maximum(self.max_db, other.max_db),
            min_db=np.minimum(self.min_db, other.min_db),
            # In float64, so that thousands of merges add no error of their own.
            mean_db=10 * np.log10(power),
            live_db=other.live_db,
            hold_db=np.maximum(self.hold_db, other.hold_db),
            counts=self.counts + other.counts,
            persistence=other.persistence,
            kurtosis=_merged_kurtosis(self, other, power),
            settings=ours,
            **added,
        )

    def save(self, path: PathLike, **extra: Array) -> None:
        """Writes an npz that needs no pickle, with any further arrays that are given."""
        settings = self.settings.as_keywords()
        settings["decay"] = None if settings["decay"] == math.inf else settings["decay"]
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        if self.kurtosis is None:
            del arrays["kurtosis"]
        arrays.update(freq_hz=self.freq_hz, settings=json.dumps(settings))
        # Through memory: on a full disk, numpy leaves its zip open, to fail again when collected.
        np.savez_compressed(
            packed := io.BytesIO(), format_version=FORMAT_VERSION, **arrays, **extra
        )
        with whole_file(path) as file:
            file.write(packed.getbuffer())

    @classmethod
    def load(cls, path: PathLike) -> "Snapshot":
        try:
            with open(path, "rb") as file:
                try:
                    return cls._from_arrays(_checked_npz(file))
                except Exception as error:  # zipfile and numpy raise many kinds for damage.
                    cause = printable(error) or type(error).__name__
                    raise InputError(
                        f"{path} is not a snapshot that can be read: {cause}"
                    ) from error
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror or error}") from error

    @classmethod
    def _from_arrays(cls, stored: "np.lib.npyio.NpzFile") -> "Snapshot":
        version = int(stored["format_version"])
        if version != FORMAT_VERSION:
            raise ValueError(f"its format_version is {version}; upgrade gr-afterglow")
        keywords = json.loads(str(stored["settings"]))
        settings = settings_from({**keywords, "decay": keywords["decay"] or math.inf})
        arrays = {name: stored[name] for name in _TRACES + _IMAGES}
        arrays |= {"kurtosis": stored["kurtosis"]} if "kurtosis" in stored.files else {}
        for name, values in arrays.items():
            shape = (settings.levels, settings.bins) if name in _IMAGES else (settings.bins,)
            if values.shape != shape or values.dtype.kind not in "fiu":
                raise ValueError(f"{name} is {values.dtype} of the shape {values.shape}")
        counts = {name: int(stored[name]) for name in ("spectra", "bad_spectra")}
        # The first release did not store these.
        counts |= {name: int(stored[name]) for name in _LOSSES if name in stored.files}
        return cls(**arrays, **counts, settings=settings)  # type: ignore[arg-type]


def _merged_kurtosis(one: Snapshot, other: Snapshot, mean_power: Array) -> Array | None:
    squares = 0.0 * mean_power
    for each in (one, other):
        if each.kurtosis is None:
            return None
        # One spectrum, or none with any power, has no spread.
        spread = np.nan_to_num(each.kurtosis) * (each.spectra - 1) / (each.spectra + 1)
        squares += each.spectra * (spread + 1) * 10 ** (each.mean_db.astype(np.float64) / 5)
    spectra = one.spectra + other.spectra
    return kurtosis_of(mean_power, squares / spectra, spectra, one.settings.level_offset)


def _checked_npz(file: IO[bytes]) -> "np.lib.npyio.NpzFile":
    if not zipfile.is_zipfile(file):
        raise ValueError("it is not an npz file")
    # numpy stops where an array's header says, which can be before the checksum is tested.
    with zipfile.ZipFile(file) as archive:
        if damaged := archive.testzip():
            raise ValueError(f"{damaged} is damaged")
        # numpy writes none. A damaged length makes the entries that follow into one.
        if any(member.comment for member in archive.infolist()):
            raise ValueError("its list of arrays is damaged")
    file.seek(0)
    stored: np.lib.npyio.NpzFile = np.load(file, allow_pickle=False)
    return stored
