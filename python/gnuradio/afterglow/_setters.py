"""A setter for each setting, as GRC's callbacks need. Each returns whether it was taken."""

from typing import Any

# The values of gnuradio.fft.window's constants.
_GNURADIO_WINDOWS = {
    0: "hamming",
    1: "hann",
    2: "blackman",
    3: "rectangular",
    4: "kaiser",
    5: "blackman-harris",
    7: "flat-top",
}


def window_from(window: Any) -> Any:
    """Also takes GNU Radio's window constants."""
    is_constant = isinstance(window, int) or type(window).__name__ == "win_type"
    return _GNURADIO_WINDOWS.get(int(window), window) if is_constant else window


class Configurable:
    def configure(self, **changes: Any) -> bool:
        raise NotImplementedError


class DisplaySetters(Configurable):
    def set_ref_level(self, ref_level: float) -> bool:
        return self.configure(ref_level=ref_level)

    def set_range_db(self, range_db: float) -> bool:
        return self.configure(range_db=range_db)

    def set_spectra_per_frame(self, spectra_per_frame: int | None) -> bool:
        return self.configure(spectra_per_frame=spectra_per_frame)

    def set_rise(self, rise: float) -> bool:
        return self.configure(rise=rise)

    def set_decay(self, decay: float) -> bool:
        return self.configure(decay=decay)

    def set_live_time(self, live_time: float) -> bool:
        return self.configure(live_time=live_time)

    def set_hold_decay(self, hold_decay: float) -> bool:
        return self.configure(hold_decay=hold_decay)


class SpectrumSetters(Configurable):
    def set_samp_rate(self, samp_rate: float) -> bool:
        return self.configure(samp_rate=samp_rate)

    def set_center_freq(self, center_freq: float) -> bool:
        return self.configure(center_freq=center_freq)

    def set_fft_size(self, fft_size: int) -> bool:
        return self.configure(fft_size=fft_size)

    def set_window(self, window: Any) -> bool:
        return self.configure(window=window)

    def set_window_length(self, window_length: int | None) -> bool:
        return self.configure(window_length=window_length)

    def set_overlap(self, overlap: float) -> bool:
        return self.configure(overlap=overlap)

    def set_unit(self, unit: str) -> bool:
        return self.configure(unit=unit)

    def set_offset_db(self, offset_db: float) -> bool:
        return self.configure(offset_db=offset_db)
