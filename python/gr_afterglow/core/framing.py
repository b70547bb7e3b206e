"""How a stream is cut into overlapping windows."""


class Framing:
    """Window k is the `length` items from `k * hop`. For an FFT, each gives a spectrum."""

    @property
    def length(self) -> int:
        """Input items in one window."""
        return 1

    @property
    def hop(self) -> int:
        """Input items from one window to the next."""
        return 1

    def spectra_in(self, samples: int) -> int:
        return max(0, (samples - self.length) // self.hop + 1)

    def samples_for(self, spectra: int) -> int:
        return (spectra - 1) * self.hop + self.length if spectra else 0
