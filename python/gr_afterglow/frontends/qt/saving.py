"""What the window writes to files."""

import io
from typing import Any

import numpy as np
from PyQt5 import QtCore

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.files import PathLike, whole_file
from gr_afterglow.results.glance import Glance

from .traces import TraceChoice


def save_png(widget: Any, path: PathLike) -> None:
    data = QtCore.QBuffer()
    widget.grab().save(data, "PNG")
    with whole_file(path) as file:
        file.write(bytes(data.data()))


def export_csv(glance: Glance | None, traces: TraceChoice, path: PathLike) -> None:
    if glance is None or not glance.traces.spectra:
        raise InputError("there are no traces to export yet")
    names, text = [f"{name}_db" for name in traces.exported], io.BytesIO()
    columns = [glance.settings.freq_hz, *(traces.levels(glance, name) for name in traces.exported)]
    formats, header = ["%.15g"] + ["%.3f"] * len(names), ",".join(["freq_hz", *names])
    np.savetxt(text, np.column_stack(columns), formats, ",", header=header, comments="")
    with whole_file(path) as file:
        file.write(text.getvalue())
