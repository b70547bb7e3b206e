"""Tells a jump in a source's time stamps from their jitter, rounding and drift.

Each stamp is compared with the one before it, so that drift does not add up. Lost samples can only
make a stamp late, and setting the clock back only early. So a stamp that is late, and the next
early again, shows how rough the clock is.
"""

from dataclasses import dataclass

_DRIFT = 100e-6
# Seconds since the epoch are this coarse as floats.
_FLOAT_STEP = 5e-7
_ROUNDINGS = (1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6, 0.0)
# Exact stamps can be round numbers by chance. Rounding coarser than this must show itself.
_USUAL_ROUNDING = 1e-3
# What a clock is allowed until this many of its stamps have been seen.
_USUAL_JITTER, _ENOUGH_STAMPS = 125e-6, 16
# For each stamp, so that a rough spell is forgotten.
_FORGETTING = 0.999
# A stamp that is earlier than this, and than half the time since the last, means a clock set back.
_WORST_JITTER = 1e-3


@dataclass(frozen=True)
class Jump:
    seconds: float
    """Negative if the clock went back."""
    lost_samples: int


class Stamps:
    """`elapsed` is always the length of the samples between two stamps, in seconds."""

    def __init__(self) -> None:
        self._seen = 0
        self._jitter = self._last_early = 0.0
        self._rounding = _ROUNDINGS[0]
        self._has_advanced = self._has_rounded_down = False

    def study(self, before: float, stamp: float, elapsed: float) -> None:
        """Learns from a pair. Those that are known ahead are best studied before any is judged."""
        self._seen += 1
        self._has_advanced |= stamp > before
        while not (_is_multiple(before, self._rounding) and _is_multiple(stamp, self._rounding)):
            self._rounding = _ROUNDINGS[_ROUNDINGS.index(self._rounding) + 1]
        early = elapsed - (stamp - before)
        if _USUAL_ROUNDING < early < self._rounding:
            self._has_rounded_down = True
        elif early <= max(_WORST_JITTER, min(elapsed / 2, 0.05)) and stamp != before:
            self._jitter = max(self._jitter * _FORGETTING, min(early, -self._last_early))
        self._last_early = early

    def jump(
        self, before: float, stamp: float, elapsed: float, samp_rate: float, suspect: bool = False
    ) -> Jump | None:
        """Judges a pair by what has been studied."""
        late = stamp - before - elapsed
        if abs(late) <= self.allowance(elapsed, samp_rate, suspect):
            return None
        return Jump(late, self._lost_samples(late, elapsed, samp_rate))

    def allowance(self, elapsed: float, samp_rate: float, suspect: bool = False) -> float:
        """How far off a stamp may be. A `suspect` one is allowed only what the clock has shown."""
        jitter, rounding, drift = 4 * self._jitter, 0.0, 0.0
        if self._has_rounded_down and self._has_advanced:
            rounding = self._rounding
        if not suspect:
            drift, rounding = _DRIFT * elapsed, max(rounding, min(self._rounding, _USUAL_ROUNDING))
            if self._seen < _ENOUGH_STAMPS:
                jitter = max(jitter, _USUAL_JITTER)
        # One lost packet makes a stamp late by about `elapsed`, and that must stay a jump.
        jitter = max(min(jitter, elapsed / 2), 1.5 * self._jitter)
        # Rounding errs by less than its step, and a whole step may be a lost packet.
        roughness = max(jitter, rounding - _FLOAT_STEP - _DRIFT * min(elapsed, rounding))
        # A recorder that stamps so rarely mostly does it for a gap, which may be one whole step.
        both = max(roughness, drift) if self._seen < 3 else roughness + drift
        return max(both, 1.5 / samp_rate, 4 * _FLOAT_STEP)

    def _lost_samples(self, late: float, elapsed: float, samp_rate: float) -> int:
        """Whole packets, where jitter or rounding could explain the difference."""
        packets = round(late / elapsed) * elapsed if elapsed > 0 else 0.0
        if packets and abs(late - packets) <= min(
            max(4 * self._jitter, self._rounding), elapsed / 4
        ):
            late = packets
        return max(0, round(late * samp_rate))


def _is_multiple(seconds: float, step: float) -> bool:
    return not step or abs((seconds % 1 + step / 2) % step - step / 2) < _FLOAT_STEP / 2
