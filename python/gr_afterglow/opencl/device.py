"""OpenCL devices: listing, choosing, and building programs for them."""

import copy
import os
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from gr_afterglow.core import versions
from gr_afterglow.core.errors import AfterglowWarning, DeviceError, SettingsError

from . import cache as disk_cache
from .api import cl as cl
from .handles import Program, Queue
from .kernel_source import kernel_folder, program_source

NO_OPENCL = (
    "no OpenCL device was found: install your GPU's OpenCL driver, or PoCL to run on the CPU "
    "(apt install pocl-opencl-icd, or conda install -c conda-forge 'pocl>=6')"
)
_VENDORS = {"nvidia": "nvidia", "advanced micro": "amd", "amd": "amd", "intel": "intel"}
# Environment variables with which a user changes what a driver's compiler makes.
_COMPILER_SWITCHES = re.compile(
    "PYOPENCL_BUILD|POCL_(EXTRA|WORK|LLVM|KERNELLIB)|RUSTICL_|GALLIVM_|NIR_|ACO_|AMD_(OCL|DEBUG)"
    "|IGC_|CL_CONFIG_"
)

_T = TypeVar("_T")


@contextmanager
def device_errors(doing: str) -> Iterator[None]:
    """Turns pyopencl's errors into a one-line DeviceError. The cause keeps the whole text."""
    try:
        yield
    except cl.Error as error:
        raise DeviceError(f"{doing}: {diagnosis_of(error)}") from error


def diagnosis_of(error: Exception) -> str:
    """The one line of an error of pyopencl's that says most."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()] or ["?"]
    diagnosis = next((line for line in lines[1:] if "error" in line.lower()), "")
    return diagnosis or " - ".join(dict.fromkeys(lines[0].split(" - ")))  # It repeats.


def build_options(defines: Mapping[str, object], flags: str = "", exact: bool = False) -> list[str]:
    """Denormals, which are slow and far below the floor, count as zero unless `exact`."""
    options = [
        f"-D{name}={int(value) if isinstance(value, bool) else value}"
        for name, value in sorted(defines.items())
    ]
    options.append("-w")
    if not exact:
        options.append("-cl-denorms-are-zero")
    return options + flags.split()


class Device:
    """One OpenCL device. Its context and built programs are shared within the process."""

    trusts_cache = True
    """Whether what earlier runs built, and the checks that they passed, are taken as they are."""

    def __init__(self, index: int, handle: Any) -> None:
        self.index = index
        self.name: str = handle.name.strip()
        self.platform: str = handle.platform.name.strip()
        self.driver: str = handle.driver_version.strip()
        kinds = ((cl.device_type.CPU, "cpu"), (cl.device_type.GPU, "gpu"))
        # A simulator claims every type at once; it is no GPU.
        self.type = next((name for bit, name in kinds if handle.type & bit), "accelerator")
        vendor = handle.vendor.strip().lower()
        self.vendor: str = next((v for part, v in _VENDORS.items() if part in vendor), vendor)
        self.compute_units: int = handle.max_compute_units
        self.max_work_group: int = handle.max_work_group_size
        self.max_work_items: list[int] = list(handle.max_work_item_sizes)
        self.local_memory: int = handle.local_mem_size
        self.global_memory: int = handle.global_mem_size
        self.max_allocation: int = handle.max_mem_alloc_size
        self.unified_memory = self.type == "cpu" or bool(handle.host_unified_memory)
        """Whether the device works in the host's memory, as an integrated GPU does."""
        self.cpu_lanes: int = handle.native_vector_width_float
        """How many floats a work-item computes at once."""
        self.extensions: set[str] = set(handle.extensions.split())
        version = re.search(r"(\d+)\.(\d+)", handle.opencl_c_version)
        self.c_version = (int(version[1]), int(version[2])) if version else (1, 0)
        self._handle = handle
        self._context: list[Any] = []  # A list, so that the copies from `limited` share it.
        self._programs: dict[tuple[Path, str], Program] = {}
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<Device {self.index}: {self.name}>"

    @property
    def architecture(self) -> str:
        """The family that shares tuning, or '' where the driver does not say."""
        if "cl_nv_device_attribute_query" in self.extensions:
            handle = self._handle
            return f"sm_{handle.compute_capability_major_nv}{handle.compute_capability_minor_nv}"
        family = re.match(r"gfx\w+|(?:pthread|cpu)-([a-z0-9]+(?:-avx512)?)-", self.name)
        return (family[1] or family[0]) if family else ""

    @property
    def generic_pointer_flag(self) -> str:
        """The build flag that gives generic pointers, or '' if there are none."""
        if self.c_version[0] == 2 or self.vendor == "nvidia":  # NVIDIA has them, and says 1.2.
            return "-cl-std=CL2.0"
        try:
            return "-cl-std=CL3.0" if self._handle.generic_address_space_support else ""
        except (cl.Error, AttributeError):
            return ""

    @property
    def score(self) -> float:
        """Higher is better: any GPU beats any CPU, and a card beats a GPU on shared memory."""
        rank = {"gpu": 200, "accelerator": 100, "cpu": 0}[self.type]
        if self.type == "gpu" and not self.unified_memory:
            rank += 100
        speed = self.compute_units * max(self._handle.max_clock_frequency, 1)
        return float(rank + 100 * speed / (speed + 100_000))

    @property
    def compiler(self) -> tuple[object, ...]:
        """All that is known of what turns source into this device's code."""
        versions = self._handle.platform.version, self._handle.version, self.driver
        switches = sorted(item for item in os.environ.items() if _COMPILER_SWITCHES.match(item[0]))
        return self.platform, self.name, *versions, switches

    @property
    def context(self) -> Any:
        refuse_if_forked()
        with self._lock:
            if not self._context:
                versions.require_pyopencl_for(self._handle.platform.version, cl.VERSION_TEXT)
                self._context.append(cl.Context([self._handle]))
            return self._context[0]

    def queue(self, timed: bool = False) -> Queue:
        """The events of a `timed` queue say when their commands ran."""
        properties = cl.command_queue_properties.PROFILING_ENABLE if timed else 0
        queue: Queue = cl.CommandQueue(self.context, properties=properties)
        return queue

    def limited(
        self, *, compute_units: int = 2**31, max_work_group: int = 2**31, cpu_lanes: int = 2**31
    ) -> "Device":
        """The same device, for which work is divided as if it were no larger than this."""
        smaller = copy.copy(self)
        smaller.compute_units = min(self.compute_units, compute_units)
        smaller.max_work_group = min(self.max_work_group, max_work_group)
        smaller.cpu_lanes = min(self.cpu_lanes, cpu_lanes)
        return smaller

    def allows_group(self, *shape: int) -> bool:
        items = 1
        for size, most in zip(shape, self.max_work_items, strict=False):
            items *= size
            if size > most:
                return False
        return items <= self.max_work_group

    def program(
        self, file: str | Path, defines: Mapping[str, object], flags: str = "", exact: bool = False
    ) -> Program:
        """Builds a .cl file, once. `flags` and `exact` are those of `build_options`."""
        path, options = kernel_folder() / file, build_options(defines, flags, exact)
        key = path, " ".join(options)
        if key not in self._programs:
            with (
                device_errors(f"{path.name} does not build on {self.name}"),
                warnings.catch_warnings(),
            ):
                warnings.simplefilter("ignore", cl.CompilerWarning)
                self._programs[key] = self._build(program_source(path), options)
        return self._programs[key]

    def _build(self, source: str, options: list[str]) -> Program:
        key = repr(("program", self.compiler, options, source))
        if self.trusts_cache and (binary := disk_cache.load(key)):
            with suppress(cl.Error):  # Then the source is built, as if there were no binary.
                loaded: Program = cl.Program(self.context, [self._handle], [binary]).build(options)
                return loaded
        # Not pyopencl's cache: a process that is killed leaves it locked, and blocks the next.
        program: Program = cl.Program(self.context, source).build(options, cache_dir=False)
        if self.vendor != "nvidia":  # Its binary is still source, and it has a cache of its own.
            with suppress(cl.Error):
                disk_cache.store(key, program.binaries[0])
        return program


DeviceSpec = Device | str | int | None


_opened_in: int | None = None
"""The id of the process that loaded the drivers."""


def refuse_if_forked() -> None:
    """A driver's threads do not survive a fork, and the child would wait for them for ever."""
    if _opened_in not in (None, os.getpid()):
        raise DeviceError(
            "OpenCL cannot be used in a process that was forked after its parent had used it; "
            'start processes with spawn, as in multiprocessing.get_context("spawn").Pool()'
        )


@cache
def _all_devices() -> tuple[Device, ...]:
    global _opened_in
    _opened_in = os.getpid()
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        return ()
    handles = []
    for platform in platforms:
        try:
            handles += platform.get_devices()
        except cl.Error:
            continue  # A driver installed without its hardware.
    return tuple(Device(index, handle) for index, handle in enumerate(handles))


def devices() -> list[Device]:
    """Every OpenCL device, in the order of their indices."""
    return list(_all_devices())


def matching_devices(spec: DeviceSpec = None) -> list[Device]:
    """The devices that a `device` setting allows, best first."""
    refuse_if_forked()
    if isinstance(spec, Device):
        return [spec]
    present = devices()
    if not present:
        raise DeviceError(NO_OPENCL)
    origin = "device"
    if spec is None or spec == "":
        spec, origin = os.environ.get("AFTERGLOW_DEVICE", ""), "AFTERGLOW_DEVICE"
    wanted = str(spec).strip().lower()
    if wanted in ("gpu", "cpu"):
        found = [device for device in present if device.type == wanted]
    elif re.fullmatch(r"-?\d{1,2}", wanted):  # Longer numbers are model names, as in 4090.
        found = [device for device in present if device.index == int(wanted)]
    else:
        found = [d for d in present if wanted in f"{d.name}\n{d.platform}".lower()]
    if not found:
        listing = "; ".join(f"{d.index}: {d.name} ({d.type})" for d in present)
        raise SettingsError(f"{origin} {spec!r} matches no OpenCL device; there is {listing}")
    return sorted(found, key=lambda device: -device.score)


def on_best_device(spec: DeviceSpec, build: Callable[[Device], _T]) -> _T:
    """Calls `build` on the best matching device, and on the next if that one fails."""
    failures = []
    candidates = matching_devices(spec)
    for device in candidates:
        try:
            with device_errors(f"cannot start on {device.name}"):
                return build(device)
        except DeviceError as error:
            if len(candidates) == 1:
                raise
            failures.append(str(error))
            warnings.warn(f"skipping device {device.index}: {error}", AfterglowWarning, 3)
    raise DeviceError("no OpenCL device works: " + "; ".join(failures))
