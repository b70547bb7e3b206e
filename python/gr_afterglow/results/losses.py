"""What is missing from a stream."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Losses:
    gaps: int = 0
    lost_samples: int = 0
    """In those gaps whose length is known."""
    settling_samples: int = 0
    """Left out after retunes."""

    def in_words(self) -> list[str]:
        """Nothing if nothing is missing."""
        parts = []
        if self.gaps or self.lost_samples:
            lost = f"{self.lost_samples:,} samples lost" if self.lost_samples else "length unknown"
            parts.append(f"{self.gaps:,} {'gap' if self.gaps == 1 else 'gaps'} ({lost})")
        if self.settling_samples:
            parts.append(f"{self.settling_samples:,} samples left out to settle")
        return parts

    def __add__(self, other: "Losses") -> "Losses":
        return Losses(**{name: count + getattr(other, name) for name, count in vars(self).items()})

    def __sub__(self, other: "Losses") -> "Losses":
        return Losses(**{name: count - getattr(other, name) for name, count in vars(self).items()})
