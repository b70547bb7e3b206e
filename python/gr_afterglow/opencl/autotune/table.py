"""The tuning tables: the one shipped, and the user's own. docs/tuning.md gives the format."""

import json
import math
import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

from gr_afterglow.core.errors import AfterglowWarning, InputError
from gr_afterglow.core.files import whole_file
from gr_afterglow.opencl.device import Device
from gr_afterglow.opencl.kernel_source import source_hash
from gr_afterglow.opencl.ops.parameters import CpuFft, GpuFft, HistogramTile, PadShape

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("table.json")
Parameters = GpuFft | CpuFft | HistogramTile | PadShape
KERNELS: dict[str, tuple[type[Parameters], str]] = {
    "fft_gpu": (GpuFft, "spectrum_gpu.cl"),
    "fft_cpu": (CpuFft, "spectrum_cpu.cl"),
    "histogram": (HistogramTile, "histogram.cl"),
    "pad": (PadShape, "pad.cl"),
}
# Earlier hashes of kernels that compile to the same code today, though their includes have changed.
_SAME_CODE = {("pad", "ca72db99e8124969")}
_LARGEST_FILE = 2**24
# From the closest match to the loosest.
_FALLBACKS = (
    ("type", "vendor", "name"),
    ("type", "vendor", "architecture"),
    ("type", "vendor"),
)


@dataclass(frozen=True)
class DeviceKey:
    type: str
    vendor: str
    architecture: str
    name: str

    @classmethod
    def of(cls, device: Device) -> "DeviceKey":
        return cls(device.type, device.vendor, device.architecture, device.name)


@dataclass(frozen=True)
class Entry:
    """The rates that some candidates reached, for one kernel and size on one device."""

    kernel: str
    precision: str
    size: int
    device: DeviceKey
    driver: str
    kernel_hash: str
    rates: dict[Parameters, float]

    @property
    def key(self) -> tuple[str, str, int, tuple[str, ...]]:
        return self.kernel, self.precision, self.size, tuple(vars(self.device).values())


def kernel_hash(kernel: str) -> str:
    return source_hash(KERNELS[kernel][1])


def _is_of_this_code(entry: Entry) -> bool:
    same = entry.kernel_hash == kernel_hash(entry.kernel)
    return same or (entry.kernel, entry.kernel_hash) in _SAME_CODE


def user_path() -> Path:
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return Path(home) / "afterglow" / "tuning.json"


def _typed(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise ValueError(f"{value!r:.40} is not of type {kind.__name__}")
    return value


def _parameters(kernel: str, values: dict[str, Any]) -> Parameters:
    kind = KERNELS[kernel][0]
    given: dict[str, Any] = {
        field.name: _typed(values[field.name], int)
        if field.type is int
        else tuple(_typed(part, int) for part in values[field.name])
        for field in fields(kind)
    }
    return kind(**given)


def _entry(raw: dict[str, Any]) -> Entry:
    rates = {_parameters(raw["kernel"], r["parameters"]): float(r["rate"]) for r in raw["results"]}
    if not rates or not all(0 < rate < math.inf for rate in rates.values()):
        raise ValueError("an entry has no usable rate")
    device = DeviceKey(*(_typed(raw["device"][field.name], str) for field in fields(DeviceKey)))
    precision, driver, code = (_typed(raw[k], str) for k in ("precision", "driver", "kernel_hash"))
    return Entry(raw["kernel"], precision, _typed(raw["size"], int), device, driver, code, rates)


def load(path: Path) -> list[Entry]:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise ValueError(f"it is over {_LARGEST_FILE >> 20} MiB")
        table = json.loads(path.read_bytes())
        if table["format_version"] != FORMAT_VERSION:
            raise ValueError(f"its format_version is {table['format_version']!r:.20}")
        return [_entry(raw) for raw in table["entries"]]
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a tuning table that can be used: {cause}") from error


def save(path: Path, entries: Iterable[Entry]) -> None:
    stored = []
    for entry in sorted(entries, key=lambda entry: (entry.key[3], entry.key)):
        head = {**vars(entry), "device": asdict(entry.device)}
        ranked = sorted(head.pop("rates").items(), key=lambda pair: -pair[1])
        results = [{"parameters": asdict(p), "rate": float(f"{rate:.4g}")} for p, rate in ranked]
        stored.append({**head, "results": results})
    text = json.dumps({"format_version": FORMAT_VERSION, "entries": stored}, indent=1)
    with whole_file(path) as file:
        file.write(f"{text}\n".encode())


def merged(old: Iterable[Entry], new: Iterable[Entry]) -> list[Entry]:
    return list({entry.key: entry for entry in (*old, *new)}.values())


@cache
def _shipped() -> list[Entry]:
    return load(SHIPPED)


@cache
def _current_user_entries(path: Path, stamp: tuple[int, int], device: Device) -> list[Entry]:
    try:
        entries = load(path)
    except InputError as error:
        warnings.warn(f"ignoring it: {error}", AfterglowWarning, 2)
        return []
    current = [
        entry
        for entry in entries
        if _is_of_this_code(entry)
        and (entry.device != DeviceKey.of(device) or entry.driver == device.driver)
    ]
    if len(current) < len(entries):
        warnings.warn(
            f"ignoring {len(entries) - len(current)} of the entries in {path} as stale: the "
            "kernels or the driver have changed since; run `afterglow tune` again",
            AfterglowWarning,
            2,
        )
    return current


def known_entries(device: Device) -> list[Entry]:
    path = user_path()
    try:
        status = path.stat()
    except OSError:
        return _shipped()
    stamp = (status.st_mtime_ns, status.st_size)
    return merged(_shipped(), _current_user_entries(path, stamp, device))


def by_worst_case(entries: list[Entry]) -> list[Parameters]:
    """Candidates, first the one that is closest to the best where it does worst."""
    shares: dict[Parameters, list[float]] = defaultdict(list)
    for entry in entries:
        for parameters, rate in entry.rates.items():
            shares[parameters].append(rate / max(entry.rates.values()))
    return sorted(shares, key=lambda p: (-len(shares[p]), -min(shares[p])))


def ranked(device: Device, kernel: str, size: int, precision: str = "single") -> Iterator[Any]:
    """Measured values that the device can run: its own, then those of ever less like devices."""
    wanted = (kernel, precision, size)
    entries = [entry for entry in known_entries(device) if entry.key[:3] == wanted]
    # CPUs are much alike, but one vendor's GPU values spill the registers of another's.
    for names in (*_FALLBACKS, ("type",)) if device.type == "cpu" else _FALLBACKS:
        alike = [
            entry
            for entry in entries
            if all(getattr(entry.device, n) == getattr(device, n) != "" for n in names)
        ]
        yield from (values for values in by_worst_case(alike) if values.fits(device, size))
