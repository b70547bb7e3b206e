"""What a GPU's compiler says of a program."""

from dataclasses import dataclass


class CompileError(Exception):
    """The compiler is absent, refused the program, or left no report that can be read."""


@dataclass(frozen=True)
class KernelReport:
    name: str
    lanes: int
    """Work-items to a hardware thread. Intel's compiler takes fewer when registers run short."""
    registers: int
    """AMD: the vector registers used. Intel: those of a thread, which are always all allotted."""
    spill: int
    """Registers that did not fit."""
    private_bytes: int
    """Memory for each work-item's arrays and, on AMD, its spills."""
    instructions: int


@dataclass(frozen=True)
class Report:
    kernels: tuple[KernelReport, ...]

    def __post_init__(self) -> None:
        if not self.kernels:
            raise CompileError("the compiler's output describes no kernel")

    def __getitem__(self, name: str) -> KernelReport:
        return {kernel.name: kernel for kernel in self.kernels}[name]

    @property
    def clean(self) -> bool:
        """Whether every kernel stays within its registers."""
        return not any(kernel.spill or kernel.private_bytes for kernel in self.kernels)
