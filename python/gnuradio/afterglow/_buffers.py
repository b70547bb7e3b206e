"""The size of the buffers around a block: as large as speed wants, as short as neighbours need."""

import weakref
from typing import Any

import numpy as np

from gr_afterglow.opencl.device import Device

from ._pace import Pace
from ._wiring import Port

SECONDS = 0.2
# GNU Radio's own choice, below which there is no point in asking.
_DEFAULT_BYTES = 2**16
# Where something may set the pace, and no rate is known.
_MODEST_BYTES = 2**18

_allocated: "weakref.WeakKeyDictionary[Any, dict[Any, tuple[int, int | None]]]"
_allocated = weakref.WeakKeyDictionary()
"""For each output of a block: the size that it was last given, and its user's limit then."""


def items_in(size: int, item: Any) -> int:
    """How many items a buffer of about `size` bytes holds."""
    return max(4, size // np.dtype(item).itemsize)


def stage_items(device: Device, *items: Any) -> int:
    """The buffers of a stage with these ports. A GPU's link is so fast that calls must be long."""
    return min(items_in(2**23 if device.unified_memory else 2**27, item) for item in items)


def items_for(pace: Pace, most: int, item: Any, scale: float = 1.0) -> int:
    """`scale` is this buffer's items for each that the pace counts."""
    if pace.is_free:
        return most
    if pace.rate is None:
        return min(most, items_in(_MODEST_BYTES, item))
    return round(min(most, max(pace.rate * scale * SECONDS, items_in(_DEFAULT_BYTES, item))))


def size_of(output: Port) -> int | None:
    """The user's limit. At a start, older releases of GNU Radio put the real size there."""
    try:
        size = int(output.block.max_output_buffer(output.number))
    except (AttributeError, IndexError, ValueError):  # It has none for this port.
        return None
    return size if size > 0 else None


def users_limit(output: Port) -> int | None:
    size, block = size_of(output), output.block
    if size is None or not hasattr(block, "detail") or block.detail() is None:
        return size
    noted = _allocated.get(block, {}).get(output.number)
    if noted is None:  # It last ran with none of our blocks. Only a limit makes it this small.
        usual = _DEFAULT_BYTES // block.output_signature().sizeof_stream_item(output.number)
        return size if size < usual else None
    given, limit = noted
    return limit if size == given else size


def restore_limit(output: Port, limit: int | None) -> None:
    """The size of an earlier run would otherwise count as a limit."""
    if size_of(output) != limit:
        output.block.set_max_output_buffer(output.number, limit or -1)


def note_allocation(output: Port, limit: int | None) -> None:
    if size := size_of(output):
        _allocated.setdefault(output.block, {})[output.number] = size, limit
