"""What all the SigMF metadata that is written here has in common."""

from datetime import datetime, timezone
from typing import Any

from gr_afterglow import __version__

DATATYPES = {"cf32": "cf32_le", "sc16": "ci16_le", "sc8": "ci8", "cu8": "cu8", "f32": "rf32_le"}


def global_object(input_type: str, samp_rate: float | None) -> dict[str, Any]:
    return {
        "core:version": "1.2.0",
        "core:datatype": DATATYPES[input_type],
        **({"core:sample_rate": samp_rate} if samp_rate else {}),
        "core:recorder": f"gr-afterglow {__version__}",
    }


def utc(seconds: float, short: bool = False) -> str:
    """As SigMF has it, or `short` for a file's name."""
    time = datetime.fromtimestamp(max(seconds, 0), timezone.utc)
    return f"{time:%Y%m%dT%H%M%S}Z" if short else f"{time:%Y-%m-%dT%H:%M:%S.%f}Z"
