"""The strongest signals in a snapshot. The mirror of a real signal is not one."""

from gr_afterglow.results.emissions import emissions
from gr_afterglow.results.snapshot import Snapshot

IN_HZ = ("freq_hz", "freq_low", "freq_high", "bandwidth_hz")


def highest_bin(snapshot: Snapshot) -> int:
    own, at = snapshot.settings.unmirrored, int(snapshot.max_db.argmax())
    highest = own.start + int(snapshot.max_db[own].argmax())
    # Half the rate has no mirror, and is only in the first bin.
    is_half_the_rate = at == 0 and not snapshot.settings.has_own_axis
    return at if is_half_the_rate and snapshot.max_db[0] > snapshot.max_db[highest] else highest


def nearest_bin(snapshot: Snapshot, signal: dict[str, float]) -> int:
    return min(
        max(round(signal["bin"]) + snapshot.settings.zero_bin, 0), snapshot.settings.bins - 1
    )


def strongest_signals(snapshot: Snapshot, most: int) -> list[dict[str, float]]:
    signals = [dict(vars(each)) for each in emissions(snapshot, most)]
    if snapshot.kurtosis is not None:
        for signal in signals:
            signal["kurtosis"] = float(snapshot.kurtosis[nearest_bin(snapshot, signal)])
    return signals
