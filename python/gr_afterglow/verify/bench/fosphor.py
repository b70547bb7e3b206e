"""gr-fosphor's two kernels, read from its installed library and launched as it launches them."""

import glob
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from gr_afterglow.core.errors import DeviceError, InputError
from gr_afterglow.core.tapers import window_taps
from gr_afterglow.opencl.autotune.trial import PERIOD, median_rate
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.ops.launch import Kernel, allocate, download, upload
from gr_afterglow.results.reference import random_samples

_SIZE = 1024
_BATCH = 1024  # Its largest, which is also its fastest.
_LEVELS = 128


def _library() -> Path:
    patterns = ("/usr/lib/*/", "/usr/local/lib/", "/usr/local/lib/*/", "/usr/lib64/")
    found = [path for p in patterns for path in glob.glob(p + "libgnuradio-fosphor.so*")]
    named = os.environ.get("AFTERGLOW_FOSPHOR_LIBRARY")
    if not named and not found:
        raise InputError("gr-fosphor is not installed (apt install gr-fosphor)")
    return Path(named or found[0])


def _kernel_text(library: bytes, marker: bytes) -> str:
    at = library.find(marker)
    if at < 0:
        raise InputError("this gr-fosphor's library does not hold its kernels as text")
    text = library[library.rfind(b"\0", 0, at) + 1 : library.find(b"\0", at)]
    return text[text.index(b"/*") :].decode()


class Fosphor:
    def __init__(self, device: Device) -> None:
        library, context = _library().read_bytes(), device.context
        self._queue = device.queue()

        def kernel(name: str) -> Kernel:
            source = _kernel_text(library, f"__kernel void {name}(".encode())
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", cl.CompilerWarning)
                return Kernel(self._queue, cl.Program(context, source).build(["-w"]), name)

        def image(rows: int) -> Any:
            texels = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
            flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
            create = getattr(cl, "create_image", cl.Image)
            return create(
                context, flags, texels, (_SIZE, rows), hostbuf=np.zeros(rows * _SIZE, "f4")
            )

        self._fft, self._display = kernel("fft1D_1024"), kernel("display")
        self._samples = random_samples(PERIOD)
        self._taps = window_taps("blackman-harris", _SIZE).astype(np.float32)
        self._input, self._window = upload(device, self._samples), upload(device, self._taps)
        self._spectra = allocate(device, self._samples.nbytes)
        self._waterfall, self._histogram = image(_BATCH), image(_LEVELS)
        self._traces = upload(device, np.zeros(4 * _SIZE, np.float32))
        self._batches = 1 if device.type == "cpu" else 64

    def rate(self, seconds: float, with_upload: bool) -> float:
        def run() -> float:
            for _ in range(self._batches):
                if with_upload:
                    cl.enqueue_copy(self._queue, self._input, self._samples)
                self._launch()
            self._queue.finish()
            return self._batches * _BATCH * _SIZE

        rate = median_rate(run, seconds)
        found = download(self._queue, self._spectra, (_BATCH, _SIZE), np.complex64)
        expected = np.fft.fft(self._samples.reshape(_BATCH, _SIZE) * self._taps)
        histogram = np.zeros((_LEVELS, _SIZE), np.float32)
        cl.enqueue_copy(
            self._queue, histogram, self._histogram, origin=(0, 0), region=(_SIZE, _LEVELS)
        )
        if abs(found - expected).max() > 1e-3 * abs(expected).max() or not histogram.any():
            raise DeviceError("gr-fosphor's kernels gave a wrong result")
        return rate

    def _launch(self) -> None:
        # Only the order of the arguments is gr-fosphor's. The names are ours.
        self._fft(
            [_SIZE // 8, _BATCH],
            [_SIZE // 8, 1],
            samples=self._input,
            spectra=self._spectra,
            window=self._window,
        )
        rise, decay, rows_per_decade, offset, live = np.array(
            [16, 1024, 25.6, 2, 0.002], np.float32
        )
        self._display(
            [_SIZE, 16],
            [16, 16],
            spectra=self._spectra,
            log2_size=np.uint32(10),
            batch=np.uint32(_BATCH),
            waterfall=self._waterfall,
            waterfall_row=np.uint32(0),
            histogram_in=self._histogram,
            histogram_out=self._histogram,
            rise=rise,
            decay=decay,
            scale=rows_per_decade,
            offset=offset,
            traces=self._traces,
            live=live,
        )
