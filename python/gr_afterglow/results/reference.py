"""The definitions in float64 numpy, for tests and self-checks. No result comes from here."""

import numpy as np

from gr_afterglow.core.conversion import Conversion
from gr_afterglow.core.samples import SAMPLE_TYPES, Array
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.display import CEILING_DB, FLOOR_DB, DisplaySettings
from gr_afterglow.core.tapers import folded

from .frames import Totals
from .statistics import kurtosis_of

TOLERANCE_DB = 0.02
DYNAMIC_RANGE_DB = 70.0
_SAMPLES_AT_ONCE = 2**20


def random_samples(count: int, input_type: str = "cf32") -> Array:
    """Noise at -20 dBFS under a tone, the same on every call."""
    noise = np.random.default_rng(1).normal(0, 0.1 / np.sqrt(2), (count, 2))
    phase = 2 * np.pi * 0.125 * np.arange(count)
    parts = noise + 0.3 * np.stack([np.cos(phase), np.sin(phase)], axis=1)
    kind = SAMPLE_TYPES[input_type]
    if kind.shape:
        return np.asarray(np.rint(parts * kind.full_scale + kind.zero).astype(kind.dtype))
    return kind.accept(parts if input_type == "cf32" else parts[:, 0])


def converted(values: Array, conversion: Conversion) -> Array:
    """Complex samples, down-converted. The first output has a phase of 0."""
    for step, taps in zip(conversion.filters, conversion.taps(), strict=True):
        count, rows = step.spectra_in(len(values)), taps.reshape(step.rows, -1)
        given = values[: step.samples_for(count)].reshape(-1, step.decimation)
        with np.errstate(invalid="ignore"):
            values = np.sum([given[n : n + count] @ row for n, row in enumerate(rows)], axis=0)
    return np.asarray(values * np.exp(-2j * np.pi * float(conversion.step) * np.arange(count)))


def spectra_db(samples: Array, settings: Settings) -> Array:
    """Every spectrum as reported levels. A bad one is NaN throughout."""
    values = settings.sample_type.to_complex(samples, np.complex128)
    if settings.conversion:
        values = converted(values, settings.conversion)
    starts = np.arange(settings.spectra_in(len(samples))) * settings.fft_hop
    db = np.empty((len(starts), settings.bins))
    at_once = max(1, _SAMPLES_AT_ONCE // max(settings.fft_length, settings.points))
    for first in range(0, len(starts), at_once):
        pieces = values[starts[first : first + at_once, None] + np.arange(settings.fft_length)]
        db[first : first + at_once] = _levels(pieces, settings)
    return db


def _levels(pieces: Array, settings: Settings) -> Array:
    largest = np.maximum(abs(pieces.real), abs(pieces.imag)).max(axis=1)
    bad = ~(largest <= 10 ** (CEILING_DB / 20))
    pieces[bad] = 0
    bins = np.fft.fft(folded(pieces * settings.taps, settings.points))
    bins = bins[:, : settings.bins] if settings.has_own_axis else np.fft.fftshift(bins, axes=1)
    power = abs(bins) ** 2 * 10 ** (settings.gains_db / 10)
    db = 10 * np.log10(np.maximum(power, 10 ** (FLOOR_DB / 10))) + settings.level_offset
    db[bad] = np.nan
    return np.asarray(db)


def kurtosis(db: Array, offset_db: float) -> Array:
    power = 10 ** (db / 10)
    return kurtosis_of(power.mean(axis=0), (power**2).mean(axis=0), len(db), offset_db)


def good_spectra(db: Array) -> Array:
    return np.asarray(db[np.isfinite(db).all(axis=1)], np.float64)


def mean_db(db: Array) -> Array:
    return np.asarray(10 * np.log10(np.mean(10 ** (db / 10), axis=0)))


def counts(db: Array, settings: DisplaySettings) -> Array:
    cells = settings.row_of(db) * settings.bins + np.arange(settings.bins)
    flat = np.bincount(cells.ravel(), minlength=settings.levels * settings.bins)
    return flat.reshape(settings.levels, settings.bins)


def frames(db: Array, settings: DisplaySettings) -> dict[str, Array]:
    """Every output of every whole frame."""
    length = settings.frame_spectra
    seconds = length / settings.spectrum_rate
    floor = np.full(settings.bins, FLOOR_DB + settings.level_offset)
    live: Array | None = None
    hold, persistence = floor, np.zeros((settings.levels, settings.bins))
    made = []
    for first in range(0, len(db) - length + 1, length):
        good = good_spectra(db[first : first + length])
        shown = good if len(good) else floor[None]
        mean = mean_db(shown)
        if len(good):
            power, kept = 10 ** (mean / 10), np.exp(-seconds / settings.live_time)
            live = power if live is None else live * kept + power * (1 - kept)
        hold = np.maximum(hold - settings.hold_decay * seconds, shown.max(axis=0))
        density = counts(good, settings) / max(len(good), 1)
        rate = density / settings.rise + 1 / settings.decay
        limit = density / settings.rise / np.maximum(rate, 1e-300)
        persistence = limit + (persistence - limit) * np.exp(-rate * seconds)
        made.append(
            {
                "max": shown.max(axis=0),
                "min": shown.min(axis=0),
                "mean": mean,
                "live": floor if live is None else 10 * np.log10(live),
                "hold": hold,
                "density": density,
                "persistence": persistence,
                "kurtosis": kurtosis(shown, settings.level_offset),
            }
        )
    return {name: np.array([frame[name] for frame in made]) for name in (made[0] if made else ())}


def level_bounds(good: Array) -> tuple[Array, Array]:
    """The least and most that each level may read, within the stated accuracy."""
    # Bins below the accurate range may be off by the amplitude allowed at its edge.
    amplitude = 10 ** (good / 20)
    edge = amplitude.max(axis=1, keepdims=True) * 10 ** (-DYNAMIC_RANGE_DB / 20)
    slack = np.maximum(amplitude, edge) * (10 ** (TOLERANCE_DB / 20) - 1)
    return 20 * np.log10(np.maximum(amplitude - slack, 1e-100)), 20 * np.log10(amplitude + slack)


def wrong_traces(totals: Totals, db: Array, repeats: int = 1) -> str:
    """As `disagreement`, except that counts may be in any row."""
    good = good_spectra(db)
    wanted = (len(good) * repeats, (len(db) - len(good)) * repeats)
    if (totals.spectra, totals.bad_spectra) != wanted:
        counted = f"{totals.spectra} good and {totals.bad_spectra} bad spectra"
        return f"{counted}, not {wanted[0]} and {wanted[1]}"
    if (totals.counts.sum(axis=0) != totals.spectra).any():
        return "a column of counts does not sum to the number of spectra"
    if not len(good):
        return ""
    low, high = level_bounds(good)
    for name, found, least, most in (
        ("max", totals.max_db, low.max(axis=0), high.max(axis=0)),
        ("min", totals.min_db, low.min(axis=0), high.min(axis=0)),
        ("mean", totals.mean_db, mean_db(low), mean_db(high)),
    ):
        wrong = np.flatnonzero(~((least <= found) & (found <= most)))
        if len(wrong):
            at = wrong[0]
            return f"{name} of bin {at} is {found[at]:.3f}, not {least[at]:.3f} to {most[at]:.3f}"
    return ""


def disagreement(totals: Totals, db: Array, settings: DisplaySettings, repeats: int = 1) -> str:
    """How `totals` fall short of the stated accuracy for `repeats` times these spectra, or ''."""
    fault = wrong_traces(totals, db, repeats)
    if fault or not totals.spectra:
        return fault
    low, high = level_bounds(good_spectra(db))
    up_to_row = totals.counts.cumsum(axis=0)
    fewest, most = (counts(levels, settings).cumsum(axis=0) * repeats for levels in (high, low))
    if ((up_to_row < fewest) | (up_to_row > most)).any():
        return "counts are in the wrong rows"
    return ""
