"""The stage kernels: on the device against its copy bandwidth, and fed from the host."""

import importlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gr_afterglow.core.errors import DeviceError
from gr_afterglow.core.samples import Array
from gr_afterglow.engine.stages.convert import Pad, Unpack
from gr_afterglow.engine.stages.equalize import Equalize
from gr_afterglow.engine.stages.minmax import MinMax
from gr_afterglow.opencl.autotune.plan import choose_pad
from gr_afterglow.opencl.autotune.trial import median_rate
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.handles import Queue
from gr_afterglow.opencl.ops.convert import PadOp, UnpackOp
from gr_afterglow.opencl.ops.equalize import EqualizeOp
from gr_afterglow.opencl.ops.launch import allocate, upload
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
    cl.enqueue_copy(queue, results[0].reshape(-1).view(np.uint8), targets[0])
    return rate


def _host_rate(work: Callable[[Array], object], items: Array, seconds: float) -> float:
    return median_rate(lambda: (work(items), items.nbytes)[1], seconds)


def stage_figures(device: Device, seconds: float) -> Iterator[Figure]:
    copy = copy_bandwidth(device, seconds)
    yield Figure("device copy, read + written", copy, "B/s")
    size = 2**25 if device.type == "cpu" else min(2**29, device.max_allocation // 8)
    random = np.random.default_rng(0)
    raw = np.frombuffer(random.bytes(size), np.uint8)
    vectors = random.standard_normal(size // 4, np.float32).reshape(-1, 2**20)
    matrices = (
        vectors.view(np.complex64).ravel()[: size // 8 // 250_000 * 250_000].reshape(-1, 500, 500)
    )
    packed, queue = raw.view(np.int16).reshape(-1, 2), device.queue()

    def figures(
        name: str,
        op: Any,
        stage: Callable[[Array], object],
        items: Array,
        found: Array,
        with_numpy: Callable[[Array], Array],
    ) -> Iterator[Figure]:
        rate = _on_device(device, queue, op, items, [found], seconds)
        traffic = 1 + found.nbytes / items.nbytes
        found = np.stack([found["argmin"], found["argmax"]]) if name == "minmax" else found
        if not np.array_equal(found, with_numpy(items)):
            raise DeviceError(f"{name} gave a wrong result")
        yield Figure(f"{name} on the device, read + written", rate * traffic, "B/s", {"copy": copy})
        few = items[: max(1, len(items) * 2**26 // max(items.nbytes, 2**26))]
        peer = {"numpy": _host_rate(with_numpy, few, seconds)}
        yield Figure(f"{name} from the host, input", _host_rate(stage, few, seconds), "B/s", peer)

    yield from figures(
        "minmax",
        MinMaxOp(device, queue, "float32", 2**20, (0, 2**20, 1, 2**20)),
        MinMax(2**20, device=device),
        vectors,
        np.empty(len(vectors), result_dtype("float32")),
        lambda x: np.stack([x.argmin(1), x.argmax(1)]),
    )
    yield from figures(
        "unpack",
        UnpackOp(device, queue, "sc16", widen=False),
        Unpack("sc16", device=device),
        packed,
        np.empty(len(packed), np.complex64),
        lambda x: (x * np.float32(2**-15)).view(np.complex64)[:, 0],
    )
    yield from figures(
        "pad",
        PadOp(device, queue, (500, 500, 512, 512), 8, choose_pad(device, 8, "single")),
        Pad((500, 500), (512, 512), device=device),
        matrices,
        np.empty((len(matrices), 512, 512), np.complex64),
        lambda x: np.pad(x, ((0, 0), (0, 12), (0, 12))),
    )
    yield from _equalize(device, (raw // 3).reshape(-1, 2048, 2048), seconds)


def _equalize(device: Device, images: Array, seconds: float) -> Iterator[Figure]:
    try:
        cv2 = importlib.import_module("cv2")
    except ImportError:
        yield Figure("equalize", None, "B/s", note="OpenCV, its peer and check, is not installed")
        return
    stage, few = Equalize(2048 * 2048, device=device), images[:16]
    found, queue = np.empty_like(images), device.queue()
    results = [
        found,
        np.empty((len(images), 256), np.uint8),
        np.empty((len(images), 256), np.int32),
    ]
    op = EqualizeOp(device, queue, stage.vlen, truncate=False)
    rate = _on_device(device, queue, op, images, results, seconds)
    if any((cv2.equalizeHist(a) != b).any() for a, b in zip(images, found, strict=True)):
        raise DeviceError("equalize gave a wrong result")
    into = np.empty_like(images[0])
    peer = {"OpenCV": _host_rate(lambda x: [cv2.equalizeHist(i, into) for i in x], few, seconds)}
    yield Figure("equalize on the device, input", rate, "B/s", peer)
    yield Figure("equalize from the host, input", _host_rate(stage, few, seconds), "B/s", peer)
