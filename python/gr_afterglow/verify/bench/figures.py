"""One line of a benchmark's results."""

from dataclasses import dataclass, field

from gr_afterglow.core.units import engineering


@dataclass(frozen=True)
class Figure:
    """`beside` holds what it is compared with, measured in the same run and in the same unit."""

    name: str
    rate: float | None
    unit: str
    beside: dict[str, float] = field(default_factory=dict)
    note: str = ""

    def __str__(self) -> str:
        if self.rate is None:
            return f"{self.name:<46}   skipped: {self.note}"
        ratios = [f"{self.rate / rate:.3g}x {name}" for name, rate in self.beside.items()]
        remarks = ", ".join(filter(None, [*ratios, self.note]))
        is_share = self.unit == "core"
        amount = f"{self.rate:.3f} core" if is_share else engineering(self.rate, self.unit, 3)
        return f"{self.name:<46}{amount:>11}  {remarks}".rstrip()
