"""SDRangel's .sdriq files."""

import struct

from ..encoding import Encoding
from ..recording import Capture, Layout
from ..request import Request, as_date
from ..storage import Storage

_HEADER = struct.Struct("<IQQI8x")
_ENCODINGS = {16: Encoding(True, "i", 2), 24: Encoding(True, "i", 4, bits=24)}


def read(storage: Storage, request: Request) -> Layout:
    """The header's checksum and sample size have been tested: they are how the kind is known."""
    rate, center, began, bits = _HEADER.unpack(storage.head(_HEADER.size))
    # Early versions count seconds, and later ones milliseconds.
    capture = Capture(0, request.center(float(center)), as_date(began) or as_date(began / 1000))
    extents = [(_HEADER.size, storage.size - _HEADER.size)]
    encoding = request.encoding(_ENCODINGS[bits])
    return Layout(storage, encoding, extents, request.rate(float(rate)), [capture])
