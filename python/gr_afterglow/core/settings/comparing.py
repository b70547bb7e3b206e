"""Whether the results of two sets of settings can be put together."""

import warnings
from typing import Protocol

from gr_afterglow.core.calibration import Calibration
from gr_afterglow.core.errors import AfterglowWarning, SettingsConflict
from gr_afterglow.core.units import engineering

from .analysis import Settings
from .declaring import names_with
from .effects import Effect

_OF_THE_BINS = names_with(Settings, Effect.LEARNED) | {"center_freq", "unit"}


class ReferenceLevels(Calibration):
    """A calibration that subtracts a reference, and so is right only for that one's bins."""

    of: Settings


class Reference(Protocol):
    """A snapshot, whose mean trace is to read 0."""

    def as_calibration(self) -> ReferenceLevels: ...


def real_differences(one: Settings, other: Settings) -> set[str]:
    """As `differences`, without those that change no result."""
    names = one.differences(other)
    if one.window_size == other.window_size:
        names.discard("window_length")
    if one.zoom == other.zoom:
        names -= {"zoom_center", "zoom_span"}
    if "kaiser" not in (one.window, other.window):
        names.discard("kaiser_beta")
    return names


def in_words(names: set[str], one: Settings, other: Settings) -> str:
    return "; ".join(
        f"{n} {getattr(one, n)!r:.40} and {getattr(other, n)!r:.40}" for n in sorted(names)
    )


def require_comparable(own: Settings, reference: Settings) -> None:
    """Refuses a reference with other bins, another window or another unit."""
    unlike = real_differences(own, reference) & _OF_THE_BINS
    if unlike:
        raise SettingsConflict(f"the reference differs in {in_words(unlike, reference, own)}")


def check_reference(settings: Settings) -> None:
    """Refuses settings that no longer fit the reference which they subtract."""
    if isinstance(settings.calibration, ReferenceLevels):
        require_comparable(settings, settings.calibration.of)


def relative_to(reference: Reference, settings: Settings) -> Settings:
    relative = settings.replace(calibration=reference.as_calibration(), unit="dB")
    check_reference(relative)
    return relative


def warn_if_uncalibrated(settings: Settings) -> None:
    """Once for each table. One in MHz that was read as Hz would go unnoticed otherwise."""
    table = settings.calibration
    if table is None or table.has_warned or not (fault := _fault_in(table, settings)):
        return
    table.has_warned = True
    warnings.warn(fault, AfterglowWarning, stacklevel=2)


def _fault_in(table: Calibration, settings: Settings) -> str:
    try:
        check_reference(settings)
    except SettingsConflict as conflict:
        return f"the levels are no longer relative to the reference: {conflict}"
    hz, step = settings.true_freq_hz, settings.axis.bin_hz
    first, last = table[0][0], table[-1][0]
    if len(table) == 1 or (first <= hz.min() + step and last >= hz.max() - step):
        return ""
    covered = " to ".join(engineering(each, "Hz", 9) for each in (first, last))
    return f"the calibration covers only {covered}; beyond that its end values are used"
