"""The stage kernels: on the device against its copy bandwidth, and fed from the host."""

import importlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gr_afterglow.core.errors import DeviceError
from gr_afterglow.core.samples import Array
from gr_afterglow.engine.stages.base import ItemStage, item_size
from gr_afterglow.engine.stages.convert import Pad, Unpack
from gr_afterglow.engine.stages.equalize import Equalize
from gr_afterglow.engine.stages.minmax import MinMax
from gr_afterglow.opencl.autotune.trial import median_rate
from gr_afterglow.opencl.device import Device, cl
from gr_afterglow.opencl.ops.launch import allocate, download, upload

from .figures import Figure


def _repeated(queue: Any, launch: Callable[[], object], amount: int, seconds: float) -> float:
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


def _on_device(stage: ItemStage, items: Array, seconds: float) -> tuple[float, Array]:
    """Input bytes a second, and the first output."""
    source = upload(stage.device, items)
    targets = [allocate(stage.device, len(items) * item_size(item)) for item in stage._outputs]
    rate = _repeated(
        stage._queue, lambda: stage._launch(source, len(items), *targets), items.nbytes, seconds
    )
    dtype, shape = stage._outputs[0]
    return rate, download(stage._queue, targets[0], (len(items), *shape), dtype)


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
    cases: list[tuple[str, Any, Array, float, Callable[[Array], Array]]] = [
        (
            "minmax",
            MinMax(2**20, device=device),
            vectors,
            1,
            lambda x: np.stack([x.argmin(1), x.argmax(1)]),
        ),
        (
            "unpack",
            Unpack("sc16", device=device),
            raw.view(np.int16).reshape(-1, 2),
            3,
            lambda x: (x * np.float32(2**-15)).view(np.complex64)[:, 0],
        ),
        (
            "pad",
            Pad((500, 500), (512, 512), device=device),
            matrices,
            1 + (512 / 500) ** 2,
            lambda x: np.pad(x, ((0, 0), (0, 12), (0, 12))),
        ),
    ]
    for name, stage, items, traffic, with_numpy in cases:
        rate, found = _on_device(stage, items, seconds)
        found = np.stack([found["argmin"], found["argmax"]]) if name == "minmax" else found
        if not np.array_equal(found, with_numpy(items)):
            raise DeviceError(f"{name} gave a wrong result")
        yield Figure(f"{name} on the device, read + written", rate * traffic, "B/s", {"copy": copy})
        few = items[: max(1, len(items) * 2**26 // max(items.nbytes, 2**26))]
        peer = {"numpy": _host_rate(with_numpy, few, seconds)}
        yield Figure(f"{name} from the host, input", _host_rate(stage, few, seconds), "B/s", peer)
    yield from _equalize(device, (raw // 3).reshape(-1, 2048, 2048), seconds)


def _equalize(device: Device, images: Array, seconds: float) -> Iterator[Figure]:
    try:
        cv2 = importlib.import_module("cv2")
    except ImportError:
        yield Figure("equalize", None, "B/s", note="OpenCV, its peer and check, is not installed")
        return
    stage, few = Equalize(2048 * 2048, device=device), images[:16]
    rate, found = _on_device(stage, images.reshape(len(images), -1), seconds)
    if any((cv2.equalizeHist(a).ravel() != b).any() for a, b in zip(images, found, strict=True)):
        raise DeviceError("equalize gave a wrong result")
    into = np.empty_like(images[0])
    peer = {"OpenCV": _host_rate(lambda x: [cv2.equalizeHist(i, into) for i in x], few, seconds)}
    yield Figure("equalize on the device, input", rate, "B/s", peer)
    yield Figure("equalize from the host, input", _host_rate(stage, few, seconds), "B/s", peer)
