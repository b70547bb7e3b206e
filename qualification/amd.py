"""Compiles for an AMD GPU with clang and ROCm's device libraries, and reads the assembly."""

import re
from pathlib import Path

from .report import KernelReport, Report
from .tools import fetched, number_after, run


def compile_file(source: Path, chip: str, options: list[str]) -> Report:
    libraries = next(fetched("amd-gpu").rglob("ocml.bc")).parent
    output = source.with_suffix(".s")
    language = ["-x", "cl", "-cl-std=CL1.2", f"--rocm-device-lib-path={libraries}"]
    machine = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={chip}", "-O3", "-S"]
    run(["clang-15", *language, *machine, *options, source.name, "-o", output.name], source.parent)
    code, _, metadata = output.read_text().partition("amdhsa.kernels:")
    entries = re.split(r"^  - ", metadata.partition("amdhsa.target:")[0], flags=re.MULTILINE)[1:]
    return Report(tuple(_read_kernel(entry, code) for entry in entries))


def _read_kernel(entry: str, code: str) -> KernelReport:
    name = re.findall(r"\.symbol: +(\w+)\.kd", entry)[0]
    body = code.partition(f"\n{name}:")[2].partition("\n.Lfunc_end")[0]
    return KernelReport(
        name=name,
        lanes=number_after(".wavefront_size", entry),
        registers=number_after(".vgpr_count", entry),
        spill=number_after(".vgpr_spill_count", entry) + number_after(".sgpr_spill_count", entry),
        private_bytes=number_after(".private_segment_fixed_size", entry),
        instructions=len(re.findall(r"^\t[a-z]", body, re.MULTILINE)),
    )
