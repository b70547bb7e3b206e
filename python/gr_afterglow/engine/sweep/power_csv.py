"""Writes sweeps in rtl_power's form: date, time, low, high, step, samples, and the levels."""

import gzip
import os
from datetime import datetime

import numpy as np

from gr_afterglow.core.files import PathLike, check_writable
from gr_afterglow.core.stitching import Cuts
from gr_afterglow.results.passes import Pass

STANDARD_OUTPUT = "-"


class PowerCsv:
    """Level k of a line is at low + k * step. The file is replaced when the first line is ready."""

    def __init__(self, path: PathLike, trace: str) -> None:
        if path != STANDARD_OUTPUT:
            check_writable(path)
        self._path, self._trace = path, trace
        self._file: int | None = None
        self.has_begun = False

    def write(self, whole: Pass, cuts: Cuts, samples: int) -> None:
        """All lines of a sweep have its time, since heat-map tools make a row of each time."""
        axis, db = whole.settings.axis, getattr(whole, f"{self._trace}_db")
        stamp, lines = f"{datetime.fromtimestamp(whole.begin):%Y-%m-%d, %H:%M:%S}", []
        for first, end in zip(cuts.low.tolist(), cuts.high.tolist(), strict=True):
            if not np.isnan(db[first]):
                band = f"{axis.hz_at(first):.0f}, {axis.hz_at(end):.0f}, {axis.bin_hz:.12g}"
                levels = ", %.2f" * (end - first) % tuple(db[first:end].tolist())
                lines.append(f"{stamp}, {band}, {samples}{levels}\n")
        if lines:
            text = "".join(lines).encode()
            self._append(gzip.compress(text) if os.fspath(self._path).endswith(".gz") else text)

    def _append(self, text: bytes) -> None:
        try:
            if self._file is None and self._path == STANDARD_OUTPUT:
                self._file = os.dup(1)
            elif self._file is None:
                mode = os.O_APPEND if self.has_begun else os.O_TRUNC
                self._file = os.open(self._path, os.O_WRONLY | os.O_CREAT | mode, 0o666)
            self.has_begun = True
            while text:  # With no buffer, so that a reader has each line at once.
                text = text[os.write(self._file, text) :]
        except OSError as error:
            self.close()
            error.filename = os.fspath(self._path)
            raise

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
        self._file = None
