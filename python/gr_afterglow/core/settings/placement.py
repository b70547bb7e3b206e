"""Where and how the work runs. No result depends on these."""

from dataclasses import dataclass
from typing import Any

from .declaring import Group, setting
from .limits import Limits, choice, whole

QS_CHOICES = (4, 8, 16, 32)

# These two are checked where the devices are known, so that the message can say what there is.
_DEVICE = Limits("Device | str | int", "part of a name, gpu, cpu or an index")
_QS = Limits(
    "int",
    f"{', '.join(map(str, QS_CHOICES))}, as the device allows",
    condition=f"{{}} in {(0, *QS_CHOICES)}",
    choices=(0, *QS_CHOICES),
)


@dataclass(frozen=True, kw_only=True)
class Placement(Group):
    device: Any = setting(
        None,
        _DEVICE,
        "OpenCL Device",
        "Where the kernels run",
        flag="SPEC",
        unset="AFTERGLOW_DEVICE, or the best",
    )
    qs: int = setting(
        0,
        _QS,
        "Work-group Side (QS)",
        "Counts the histogram in QS x QS work-groups; 0 is the tuned choice",
        flag="QS",
    )
    shape: str | None = setting(
        None,
        choice(("gpu", "cpu")),
        "Kernel Shape",
        "Which shape of the kernels runs",
        unset="the device's",
    )


@dataclass(frozen=True, kw_only=True)
class Buffering(Group):
    buffer_items: int = setting(
        0,
        whole(0, 2**62),
        "Buffer Items",
        "The size of a block's input buffer, which trades memory for rate; 0 is automatic",
    )
