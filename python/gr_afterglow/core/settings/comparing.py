"""Whether the results of two sets of settings can be put together."""

from typing import Protocol

from gr_afterglow.core.calibration import Calibration, check_calibration
from gr_afterglow.core.errors import SettingsConflict
from gr_afterglow.core.samples import Array

from .analysis import Settings
from .declaring import names_with
from .effects import Effect

_OF_THE_BINS = names_with(Settings, Effect.LEARNED) | {"center_freq", "unit"}


class Reference(Protocol):
    """A snapshot, whose mean trace is to read 0."""

    @property
    def settings(self) -> Settings: ...

    def as_calibration(self) -> Array: ...


class ReferenceLevels(Calibration):
    """A calibration that subtracts a reference, and so is right only for that one's bins."""

    of: Settings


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
    levels = ReferenceLevels(check_calibration("the reference", reference.as_calibration()))
    levels.of = reference.settings.replace(unit="dB")
    relative = settings.replace(calibration=levels, unit="dB")
    check_reference(relative)
    return relative
