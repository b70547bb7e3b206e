"""The marker tag of our own sources, and what it proves about the blocks that it has passed.

Stock filters pass rx_rate and rx_freq on unchanged, but move every tag to its scaled offset. A
marker holds its offset at the source, so two of them give the ratio of the rates. It also holds the
samples that it was put on, which show whether anything has changed the signal.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pmt

from gr_afterglow.core.samples import Array

KEY = "afterglow_origin"
SAMPLES = 16
_FIELDS = 8
# How many items a tag may be from its true place: behind most blocks, and behind the worst.
_USUAL_SLIP, _WORST_SLIP = 2, 256


@dataclass(frozen=True, eq=False)
class Marker:
    run: int
    """Differs between sources, and between the runs of one."""
    offset: int
    samp_rate: float | None
    center_freq: float | None
    lost_before: int | None
    """As in `Capture`."""
    time: float | None
    is_dated: bool
    """If not, `time` counts from the start of the recording."""
    begins: bool
    """It is on the first sample of a stretch, with the usual tags."""
    samples: Array

    def to_pmt(self) -> Any:
        fields = [
            math.nan if each is None else each for each in list(vars(self).values())[:_FIELDS]
        ]
        values = fields + self.samples.astype(np.complex128).view(np.float64).tolist()
        return pmt.init_f64vector(len(values), values)

    @classmethod
    def from_pmt(cls, value: Any) -> "Marker | None":
        values = pmt.f64vector_elements(value) if pmt.is_f64vector(value) else []
        fields: list[Any] = [each if math.isfinite(each) else None for each in values[:_FIELDS]]
        if len(fields) < _FIELDS or len(values) % 2 or None in fields[:2]:
            return None
        run, offset, rate, center, lost, time, is_dated, begins = fields
        samples = np.array(values[_FIELDS:], np.float64).view(np.complex128)
        return cls(
            run,
            offset,
            rate,
            center,
            lost and int(lost),
            time,
            bool(is_dated),
            bool(begins),
            samples,
        )


def _is_scaled_copy(one: Array, other: Array, tolerance: float) -> bool:
    energy = np.vdot(other, other).real
    if not energy:
        return not one.any()
    rest = one - other * (np.vdot(other, one) / energy)
    return bool(np.vdot(rest, rest).real < tolerance * np.vdot(one, one).real)


class Path:
    """The way from one run of a source to a block."""

    def __init__(self) -> None:
        self._first: tuple[int, int] | None = None
        self._sent = self._arrived = 0
        """Items from the first marker to the furthest, at the source and here."""
        self._has_changed_samples = self._has_kept_samples = self._has_changed_pace = False

    def study(self, marker: Marker, position: int, samples: Array) -> None:
        """`samples` are those from the marker's place on, as far as they have arrived."""
        sent, found = marker.samples, samples.astype(np.complex128)
        if len(sent) == len(found) == SAMPLES and np.isfinite(sent).all():
            if not _is_scaled_copy(found, sent, 1e-12):
                self._has_changed_samples = True
            elif not _is_scaled_copy(sent[1:], sent[:-1], 1e-6):  # A decimated tone can match too.
                self._has_kept_samples = True
        self._first = self._first or (marker.offset, position)
        count, arrived = marker.offset - self._first[0], position - self._first[1]
        if count > self._sent and not self._has_changed_pace:
            if self._arrived > 16 * _WORST_SLIP:
                # A valve that drops samples later on says nothing about the rate.
                error = abs(arrived * self._sent / count - self._arrived)
                self._has_changed_pace = error > 2 * _WORST_SLIP
            if not self._has_changed_pace:
                self._sent, self._arrived = count, arrived

    @property
    def is_plain(self) -> bool:
        """Whether the signal arrives as it was sent, so that the source's tags are true."""
        return not self._has_changed_samples and (self._has_kept_samples or self.allows(1.0))

    @property
    def has_slipped(self) -> bool:
        """Whether markers that were on their own samples are so no longer, as behind a valve."""
        return self._has_kept_samples and self._has_changed_samples

    def allows(self, ratio: float) -> bool:
        slip = min(_WORST_SLIP, _USUAL_SLIP + self._arrived / 8)
        return abs(ratio * self._sent - self._arrived) <= slip

    def rate(self, source_rate: float) -> float | None:
        """The likeliest that fits the markers. None while they are too close to tell."""
        if self._arrived < 8 * _USUAL_SLIP:
            return None
        ratio, slip = Fraction(int(self._arrived), int(self._sent)), _USUAL_SLIP / self._sent
        # People choose simple fractions and round rates. So try denominators up to 10 and rates of
        # one digit, then up to 100 and of two, and so on.
        for digits in range(1, 16):
            small = min(ratio, 1 / ratio)
            simple = 1 / Fraction(round(1 / small)) if digits == 1 else small
            simple = simple.limit_denominator(max(10**digits, round(1 / small)))
            fraction = simple if ratio < 1 else 1 / simple
            rounded = float(f"{source_rate * ratio:.{digits}g}")
            for rate in (source_rate * fraction.numerator / fraction.denominator, rounded):
                if abs(rate / source_rate - ratio) <= slip:
                    return rate
        return source_rate * float(ratio)
