"""The stage kernels: on the device against its copy bandwidth, and fed from the host."""

import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gr_afterglow.core.errors import DeviceError
from gr_afterglow.core.samples import Array
from gr_afterglow.engine.stages.convert import Pad, Quantize, Unpack
from gr_afterglow.engine.stages.equalize import Equalize
from gr_afterglow.engine.stages.histogram import Histogram
from gr_afterglow.engine.stages.minmax import MinMax
from gr_afterglow.engine.stages.power_spectrum import PowerSpectrum
from gr_afterglow.opencl.autotune.plan import choose_pad
from gr_afterglow.opencl.autotune.trial import median_rate
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.handles import Queue
from gr_afterglow.opencl.ops.convert import CpuPadOp, PadOp, UnpackOp
from gr_afterglow.opencl.ops.equalize import EqualizeOp
from gr_afterglow.opencl.ops.launch import allocate, as_bytes, is_cpu_shaped, upload
from gr_afterglow.opencl.ops.minmax import MinMaxOp, result_dtype

from .figures import Figure


def _repeated(queue: Queue, launch: Callable[[], object], amount: int, seconds: float) -> float:
    def run() -> float:
        for _ in range(4):
            launch()
        queue.finish()
        return 4 * amount

    return median_rate(run, seconds)


def copy_bandwidth(device: Device, seconds: float) -> float:
    """Bytes read plus bytes written."""
    size = 2**27 if device.type == "cpu" else min(2**30, device.max_allocation // 2)
    queue, target = device.queue(), allocate(device, size)
    source = upload(device, np.frombuffer(np.random.default_rng(0).bytes(size), np.uint8))
    return _repeated(queue, lambda: cl.enqueue_copy(queue, target, source), 2 * size, seconds)


def _on_device(
    device: Device, queue: Queue, op: Any, items: Array, results: list[Array], seconds: float
) -> float:
    """Input bytes a second. `results` has room for each of the op's outputs; the first is read."""
    source = upload(device, items)
    targets = [allocate(device, result.nbytes) for result in results]
    rate = _repeated(queue, lambda: op.run(source, len(items), *targets), items.nbytes, seconds)
    cl.enqueue_copy(queue, as_bytes(results[0]), targets[0])
    return rate


@dataclass(frozen=True)
class StageTrial:
    """A stage and its peer, each of which takes items and an array to fill."""

    name: str
    items: Array
    out: Array
    ours: Callable[[Array, Array], object]
    theirs: Callable[[Array, Array], object]
    peer: str = "numpy"
    tolerance: float = 0.0


def _from_the_host(trial: StageTrial, seconds: float) -> Figure:
    """In turns with the peer, since a shared machine's speed drifts."""
    items, outs = trial.items, (trial.out, np.empty_like(trial.out))

    def rate(work: Callable[[Array, Array], object], out: Array) -> float:
        return median_rate(lambda: (work(items, out), items.nbytes)[1], seconds / 3)

    pairs = [(rate(trial.ours, outs[0]), rate(trial.theirs, outs[1])) for _ in range(5)]
    ours, theirs = np.median(pairs, axis=0)
    if not np.allclose(*outs, rtol=0, atol=trial.tolerance):
        raise DeviceError(f"{trial.name} gave a wrong result")
    return Figure(f"{trial.name} from the host, input", ours, "B/s", {trial.peer: theirs})


def _noise(size: int) -> Array:
    return np.random.default_rng(0).standard_normal(size // 4, np.float32)


def _bytes(size: int) -> Array:
    return np.frombuffer(np.random.default_rng(0).bytes(size), np.uint8)


def minmax_trial(device: Device, size: int) -> StageTrial:
    vectors, stage = _noise(size).reshape(-1, 2**20), MinMax(2**20, device=device)

    def ours(items: Array, out: Array) -> None:
        found = stage(items)
        out[0], out[1] = found.argmin, found.argmax

    def theirs(items: Array, out: Array) -> None:
        out[0], out[1] = items.argmin(1), items.argmax(1)

    return StageTrial("minmax", vectors, np.empty((2, len(vectors)), np.int32), ours, theirs)


def unpack_trial(device: Device, size: int) -> StageTrial:
    packed, stage = _bytes(size).view(np.int16).reshape(-1, 2), Unpack("sc16", device=device)

    def theirs(items: Array, out: Array) -> None:
        np.multiply(items.reshape(-1), np.float32(2**-15), out=out.view(np.float32))

    out = np.empty(len(packed), np.complex64)
    return StageTrial("unpack", packed, out, lambda x, out: stage(x, out=out), theirs)


def pad_trial(device: Device, size: int) -> StageTrial:
    count, stage = size // 8 // 500**2, Pad((500, 500), (512, 512), device=device)
    matrices = _noise(count * 8 * 500**2).view(np.complex64).reshape(-1, 500, 500)

    def theirs(items: Array, out: Array) -> None:
        out[:, :500, :500], out[:, :500, 500:], out[:, 500:] = items, 0, 0

    out = np.empty((count, 512, 512), np.complex64)
    return StageTrial("pad", matrices, out, lambda x, out: stage(x, out=out), theirs)


def quantize_trial(device: Device, size: int) -> StageTrial:
    values, stage = _noise(size), Quantize(-3, 3, device=device)
    steps = np.empty_like(values)

    def theirs(items: Array, out: Array) -> None:
        np.add(np.multiply(items, 255 / 6, out=steps), 128, out=steps)
        out[...] = np.clip(steps, 0, 255, out=steps)

    out = np.empty(len(values), np.uint8)
    return StageTrial(
        "quantize", values, out, lambda x, out: stage(x, out=out), theirs, tolerance=1
    )


def power_spectrum_trial(device: Device, size: int) -> StageTrial:
    samples, stage = _noise(size).view(np.complex64), PowerSpectrum(1, overlap=0, device=device)
    window = (stage.settings.taps * np.resize([1, -1], 1024)).astype(np.float32)

    def theirs(items: Array, out: Array) -> None:
        out[...] = 20 * np.log10(abs(np.fft.fft(items.reshape(-1, 1024) * window)))

    out = np.empty((len(samples) // 1024, 1024), np.float32)
    return StageTrial(
        "power_spectrum", samples, out, lambda x, out: stage(x, out=out), theirs, tolerance=0.1
    )


def histogram_trial(device: Device, size: int) -> StageTrial:
    db = (10 * _noise(size) - 60).reshape(-1, 1024)
    stage = Histogram(1024, len(db), device=device)

    def ours(items: Array, out: Array) -> None:
        stage.reset()
        stage.feed(items)
        out[...] = stage.snapshot().counts

    def theirs(items: Array, out: Array) -> None:
        """The counts alone, and no traces."""
        cells = stage.settings.row_of(items) * 1024 + np.arange(1024)
        out[...] = np.bincount(cells.ravel(), minlength=out.size).reshape(out.shape)

    return StageTrial("histogram", db, np.empty((128, 1024), np.int64), ours, theirs)


def equalize_trial(device: Device, size: int) -> StageTrial:
    """Raises ImportError without OpenCV."""
    cv2 = importlib.import_module("cv2")
    images, stage = (_bytes(size) // 3).reshape(-1, 2048, 2048), Equalize(2048**2, device=device)

    def theirs(items: Array, out: Array) -> None:
        for image, into in zip(items, out, strict=True):
            cv2.equalizeHist(image, into)

    out = np.empty_like(images)
    return StageTrial("equalize", images, out, lambda x, out: stage(x, out=out), theirs, "OpenCV")


def _resident_size(device: Device) -> int:
    return 2**25 if device.type == "cpu" else min(2**29, device.max_allocation // 8)


def _resident_figures(device: Device, seconds: float, copy: float) -> Iterator[Figure]:
    queue, shapes = device.queue(), (500, 500, 512, 512)
    pad: PadOp | CpuPadOp
    if is_cpu_shaped(device):
        pad = CpuPadOp(device, queue, shapes, 8)
    else:
        pad = PadOp(device, queue, shapes, 8, choose_pad(device, 8, "single"))
    for make, op in (
        (minmax_trial, MinMaxOp(device, queue, "float32", 2**20, (0, 2**20, 1, 2**20))),
        (unpack_trial, UnpackOp(device, queue, "sc16", widen=False)),
        (pad_trial, pad),
    ):
        trial = make(device, _resident_size(device))
        items, right, is_minmax = trial.items, trial.out, make is minmax_trial
        found = np.empty(len(items), result_dtype("float32")) if is_minmax else np.empty_like(right)
        rate = _on_device(device, queue, op, items, [found], seconds)
        trial.theirs(items, right)
        if not np.array_equal([found["argmin"], found["argmax"]] if is_minmax else found, right):
            raise DeviceError(f"{trial.name} gave a wrong result")
        traffic = rate * (1 + found.nbytes / items.nbytes)
        yield Figure(f"{trial.name} on the device, read + written", traffic, "B/s", {"copy": copy})


def _resident_equalize(device: Device, seconds: float, peer: dict[str, float]) -> Figure:
    trial, queue = equalize_trial(device, _resident_size(device)), device.queue()
    images, found = trial.items, np.empty_like(trial.items)
    tables = [np.empty((len(images), 256), dtype) for dtype in (np.uint8, np.int32)]
    op = EqualizeOp(device, queue, 2048**2, truncate=False)
    rate = _on_device(device, queue, op, images, [found, *tables], seconds)
    trial.theirs(images, trial.out)
    if not np.array_equal(found, trial.out):
        raise DeviceError("equalize gave a wrong result")
    return Figure("equalize on the device, input", rate, "B/s", peer)


def stage_figures(device: Device, seconds: float) -> Iterator[Figure]:
    copy = copy_bandwidth(device, seconds)
    yield Figure("device copy, read + written", copy, "B/s")
    yield from _resident_figures(device, seconds, copy)
    size = 2**25 if device.type == "cpu" else 2**27
    for make in (minmax_trial, unpack_trial, pad_trial, quantize_trial):
        yield _from_the_host(make(device, size), seconds)
    for make in (power_spectrum_trial, histogram_trial):
        yield _from_the_host(make(device, size // 4), seconds)
    try:
        fed = _from_the_host(equalize_trial(device, size), seconds)
    except ImportError:
        yield Figure("equalize", None, "B/s", note="OpenCV, its peer and check, is not installed")
        return
    yield fed
    yield _resident_equalize(device, seconds, fed.beside)
