"""Compiles for an Intel GPU with ocloc, and reads the dumps of its back end, IGC."""

import math
import re
from pathlib import Path

from .report import CompileError, KernelReport, Report
from .tools import fetched, number_after, run

_REGISTER_BYTES = 32


def compile_file(source: Path, chip: str, options: list[str]) -> Report:
    root, dumps = fetched("intel-gpu"), source.parent / "dumps"
    command = [str(root / "usr/bin/ocloc"), "compile", "-file", source.name, "-device", chip]
    run(
        [*command, "-options", " ".join(options)],
        source.parent,
        LD_LIBRARY_PATH=str(root / "usr/lib/x86_64-linux-gnu"),
        IGC_ShaderDumpEnable="1",
        IGC_DumpToCustomDir=str(dumps),
    )
    # A kernel may be compiled several times, but only the one that is kept has a .cos file.
    kept = sorted(dumps.glob("*.cos"), key=lambda path: path.stem.rpartition("_")[2])
    return Report(tuple(_read_kernel(path) for path in kept))


def _assembly(header: Path) -> str:
    """That of the last attempt, whose file has the attempt's number after the program's hash."""
    variant = header.stem[header.stem.index("_simd") :]
    attempts = sorted(header.parent.glob(f"*{variant}.asm"), key=lambda p: (len(p.name), p.name))
    if not attempts:
        raise CompileError(f"IGC left no assembly for {header.name}")
    return attempts[-1].read_text()


def _read_kernel(path: Path) -> KernelReport:
    header, assembly = path.read_text(), _assembly(path)
    lanes = number_after("LargestCompiledSIMDSize", header)
    spill = number_after("//.spill size", assembly, 0)
    # Private arrays go to a thread's scratch space, or on DG2 to a buffer that only the header
    # names. The header's scratch space holds spills too, and is rounded up to a power of two.
    in_scratch = number_after("//.private memory size", assembly, 0)
    if not spill and not in_scratch:
        in_scratch = number_after("PerThreadScratchSpace", header, 0)
    in_buffer = number_after("PerThreadPrivateMemorySize", header, 0)
    return KernelReport(
        name=re.findall(r"Kernel Name: (\w+)", header)[0],
        lanes=lanes,
        registers=number_after("NumGRFRequired", header),
        spill=math.ceil(spill / _REGISTER_BYTES),
        private_bytes=math.ceil(in_scratch / lanes) + in_buffer,
        instructions=number_after("//.instCount", assembly),
    )
