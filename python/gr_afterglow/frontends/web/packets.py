"""The protocol's binary messages, and the checks of what a browser asks for."""

import json
import math
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from gr_afterglow.core import checks
from gr_afterglow.core.errors import SettingsError
from gr_afterglow.core.samples import Array
from gr_afterglow.core.settings.display import FLOOR_DB

VERSION = 1
MOST_COLUMNS, MOST_LINES = 2048, 1024
UNSEEN = -(2**15)
_FINEST_DB, _NOTHING_BELOW = 0.5, -2000


def packet(header: Mapping[str, Any], parts: Mapping[str, Array]) -> bytes:
    """Deflated: the length of a JSON header, that header, and the bytes of the parts it lists."""
    sizes = [(name, part.nbytes) for name, part in parts.items()]
    text = json.dumps({**header, "parts": sizes}, separators=(",", ":")).encode()
    # Runs are all that repeats in noise, and looking only for them is several times faster.
    deflate = zlib.compressobj(strategy=zlib.Z_RLE)
    pieces = [deflate.compress(len(text).to_bytes(4, "little") + text)]
    for part in parts.values():  # Each gets a code of its own.
        pieces += [deflate.flush(zlib.Z_BLOCK), deflate.compress(part.tobytes())]
    return b"".join([*pieces, deflate.flush()])


def tenths(db: Array) -> Array:
    """Traces as int16 tenths of a dB."""
    is_seen = (db > _NOTHING_BELOW) & (db != FLOOR_DB) & (db < math.inf)
    return np.asarray(np.where(is_seen, np.rint(db * 10), UNSEEN).astype("<i2"))


def byte_planes(values: Array) -> Array:
    """All the lowest bytes, then all the next, and so on: the high ones are much alike."""
    return values.reshape(-1).view(np.uint8).reshape(-1, values.itemsize).T


def level_bytes(db: Array) -> tuple[dict[str, float], Array]:
    """Byte 0 is nothing, and any other stands for `base_db` + byte x `step_db`."""
    is_seen = db > _NOTHING_BELOW
    seen = db[is_seen]
    low, high = (float(seen.min()), float(seen.max())) if seen.size else (0.0, 0.0)
    step = max(_FINEST_DB, (high - low) / 253)
    base = step * (math.floor(low / step) - 1)
    steps = np.where(is_seen, np.rint((db - base) / step), 0).astype(np.uint8)
    return {"base_db": base, "step_db": step}, steps


def checked_range(name: str, low: Any, high: Any, limit: float) -> tuple[float, float]:
    low, high = (checks.number(name, each, -limit, limit) for each in (low, high))
    if not high - low > 1e-15 * max(abs(low), abs(high), 1):
        raise SettingsError(f"{name} must go from low to high")
    return low, high
