"""The detector, on scenes whose truth is known."""

import itertools
import tracemalloc

import numpy as np
import pytest

import scenes
from gr_afterglow import Detector, SettingsError
from scenes import Planted, plant, tilted_noise
from support import in_calls, noise, packed, tone


def signals_of(samples, calls=(10**9,), **settings):
    detector = in_calls(Detector(1e6, **settings), samples, calls)
    detector.finish()
    return detector.signals()


def with_planted(*bursts, count=2**20, snr_db=20, tilt_db=0):
    random = np.random.default_rng(len(bursts))
    samples = tilted_noise(random, count, tilt_db)
    for burst in bursts:
        plant(samples, random, burst, snr_db, tilt_db)
    return samples


def assert_finds(signals, *bursts):
    assert scenes.score(signals, bursts) == (["right"] * len(bursts), [])


def test_five_hundred_bursts_at_10_db(shape):
    samples, planted = scenes.scene(7)
    signals = signals_of(samples, shape=shape)
    verdicts, others = scenes.score(signals, planted)
    assert verdicts.count("right") >= 495 and len(others) <= 2
    assert len({each.number for each in signals if each.dc}) == 1


def test_a_wide_signal_at_0_db():
    burst = Planted("noise", 400_000, 200 * 512, 0.2, 0.1)
    (found,) = signals_of(with_planted(burst, snr_db=0))
    assert found.snr_db == pytest.approx(0, abs=1)
    assert (found.freq_low, found.freq_high) == pytest.approx((150e3, 250e3), abs=6e3)


def shaped(gains_db):
    spectrum = np.fft.fftshift(np.fft.fft(noise(2**21, -40)))
    gains = np.interp(np.linspace(0, 1, 2**21), *zip(*gains_db, strict=True))
    return np.fft.ifft(np.fft.ifftshift(spectrum * 10 ** (gains / 20))).astype("c8")


FLOORS = {
    "tilt": lambda: shaped([(0, -15), (1, 15)]),
    "roll-off": lambda: shaped([(0, -25), (0.12, 0), (0.88, 0), (1, -25)]),
    "stop bands": lambda: shaped([(0.2, -60), (0.21, 0), (0.79, 0), (0.8, -60)]),
    "a notch": lambda: shaped(
        [(0.1, -30), (0.11, 0), (0.3, 0), (0.31, -30), (0.4, -30), (0.41, 0), (0.89, 0), (0.9, -30)]
    ),
    "a gain step over the converter's noise": lambda: (
        noise(2**21, -50, 1)
        + shaped([(0.1, -80), (0.11, 0), (0.89, 0), (0.9, -80)])
        * np.repeat(np.float32([1, 4]), 2**20)
    ),
    "gain steps": lambda: noise(2**21, -40) * np.repeat(np.float32([1, 10, 3, 0.3]), 2**19),
    "a slow rise": lambda: noise(2**21, -40) * np.geomspace(1, 3, 2**21, dtype="f4"),
    "dropouts": lambda: noise(2**21, -40) * (np.arange(2**21) % 500_000 > 30_000),
}


@pytest.mark.parametrize("floor", FLOORS)
def test_no_floor_is_a_signal_and_none_hides_one(floor):
    samples = FLOORS[floor]()
    assert signals_of(samples) == []
    samples[1_300_000:1_350_000] += tone(50_000, 0.1, -35)
    (found,) = signals_of(samples)
    assert found.center_freq == pytest.approx(1e5, abs=500)
    assert found.power_db == pytest.approx(-35, abs=0.3)


@pytest.mark.parametrize(
    ("gains_db", "center"),
    [([(0, -5), (1, 5)], 0.09), ([(0, -12), (0.2, 0), (0.8, 0), (1, -12)], 0)],
    ids=["tilt", "roll-off"],
)
def test_a_wide_signal_over_the_floors_highest_part_is_no_change_of_gain(gains_db, center):
    samples = shaped(gains_db)
    wide = scenes.waveform(np.random.default_rng(1), "noise", 500_000, 0.8)
    samples[300_000:800_000] += wide * tone(500_000, center, -15)
    (found,) = signals_of(samples)
    assert (found.time, found.duration) == pytest.approx((0.3, 0.5), abs=0.002)
    assert found.power_db == pytest.approx(-15, abs=0.3)


@pytest.mark.parametrize(("skirt", "low_hz"), [(0.005, 300e3), (0.04, 287e3)])
def test_a_steady_signal_that_reaches_beyond_the_span(skirt, low_hz):
    signals = by_number(signals_of(shaped([(0, 0), (0.8 - skirt, 0), (0.8, 25), (1, 25)])))
    (found,) = [
        each for each in signals if each.freq_high > -495e3
    ]  # Not its leak at the other end.
    assert (found.freq_low, found.freq_high) == pytest.approx((low_hz, 499e3), abs=2e3)


def test_real_input_has_a_passband_from_0_hz_but_not_from_a_zooms_start():
    audio = shaped([(0.398, 0), (0.4, 25), (0.6, 25), (0.602, 0)]).real.copy()
    assert signals_of(audio, input_type="f32") == []
    cut_off = shaped([(0.6595, 0), (0.66, 25), (0.7, 25), (0.7005, 0)]).real.copy()
    zoom = {"zoom_span": 125e3, "zoom_center": 250e3}
    (found,) = by_number(signals_of(cut_off, input_type="f32", **zoom))
    assert found.freq_high == pytest.approx(200e3, abs=1e3)


@pytest.mark.parametrize("db", [-27, -30, -36])
@pytest.mark.parametrize(("width", "center"), [(0.1, 0), (0.07, 0), (0.05, 0.017), (0.04, 0)])
def test_a_steady_channel_over_the_dc_spike_is_no_part_of_it(db, width, center):
    channel = scenes.waveform(np.random.default_rng(1), "noise", 400_000, width)
    channel = channel * tone(400_000, center, db)
    samples = (noise(400_000, -50) + channel + 0.03).astype("c8")
    (found,) = [each for each in signals_of(samples) if not each.dc]
    assert found.power_db == pytest.approx(db, abs=0.5)
    assert found.bandwidth_hz == pytest.approx(width * 1e6, rel=0.05)


@pytest.mark.parametrize("db", [-27, -32])
def test_a_channel_that_comes_and_stays_over_the_dc_spike_is_one_signal(db):
    samples, count = noise(3_000_000, -50) + np.float32(0.03), 2_700_000
    channel = scenes.waveform(np.random.default_rng(1), "noise", count, 0.05)
    samples[-count:] += channel * tone(count, 0.017, db)
    found, spike = sorted(by_number(signals_of(samples)), key=lambda each: each.dc)
    assert (found.time, found.duration) == pytest.approx((0.3, 2.7), abs=0.003)
    assert spike.dc and (found.power_db, spike.power_db) == pytest.approx((db, -30.46), abs=0.3)


@pytest.mark.parametrize(("bins_away", "snr_db"), [(12, 4), (12, 8), (12, 13), (-14, 8), (-14, 20)])
def test_a_steady_channel_beside_the_dc_spike_is_one_signal(bins_away, snr_db):
    channel = Planted("noise", 0, 2**22, bins_away / 1024, 10 / 1024)
    samples = with_planted(channel, count=2**22, snr_db=snr_db) + np.float32(0.004)
    found, spike = sorted(by_number(signals_of(samples)), key=lambda each: each.dc)
    assert spike.dc and found.duration == pytest.approx(4.19, abs=0.02)
    assert found.power_db == pytest.approx(channel.power_db, abs=1)


@pytest.mark.parametrize(
    ("spike_db", "width", "settings"),
    [
        (-5, 0.02, {}),
        (-5, 0.2, {}),
        (-20, 0.02, {}),
        (-40, 0.02, {"zoom_center": 2e4, "zoom_span": 3e5}),
        (-20, 0.02, {"zoom_center": 1e5, "zoom_span": 3e5}),
    ],
)
def test_bursts_over_a_stronger_dc_spike(spike_db, width, settings):
    samples, starts = (
        noise(2**22, -50) + tone(2**22, 0, spike_db),
        [1_100_000, 2_350_000, 3_600_000],
    )
    for start in starts:
        burst = scenes.waveform(np.random.default_rng(start), "noise", 100_000, width)
        samples[start : start + 100_000] += burst * tone(100_000, 0.003, -47)
    *bursts, spike = sorted(by_number(signals_of(samples, **settings)), key=lambda each: each.dc)
    assert spike.dc and spike.power_db == pytest.approx(spike_db, abs=0.2)
    assert [each.offset for each in bursts] == pytest.approx(starts, abs=9000)
    assert [each.power_db for each in bursts] == pytest.approx([-47] * 3, abs=1)


@pytest.mark.parametrize(
    ("first", "length", "period", "over_db"),
    [
        (300_000, 262_144, 393_216, [12]),
        (120_000, 400_000, 450_000, [12]),
        (260_000, 140_000, 262_144, [-3, -3, 12]),
    ],
    ids=["long", "from the second block on", "among some too weak to tell"],
)
def test_bursts_in_the_dc_spikes_own_bins_are_not_its_wandering(first, length, period, over_db):
    samples, starts = noise(2**22, -50) + np.float32(0.01), []
    for start, db in zip(range(first, 2**22 - length, period), itertools.cycle(over_db)):
        samples[start : start + length] += tone(length, 0.0002, db - 40)
        starts += [start] * (db > 0)
    found = by_number(signals_of(samples))
    bursts = [each for each in found if not each.dc and each.duration > 0.02]
    assert [each.offset for each in bursts] == pytest.approx(starts, abs=1000)
    assert [each.duration for each in bursts] == pytest.approx([length / 1e6] * len(starts), 0.01)
    assert [each.power_db for each in bursts] == pytest.approx([-28] * len(starts), abs=0.3)
    if min(over_db) > 0:
        assert [each.power_db for each in found if each.dc] == pytest.approx([-40], abs=0.1)


@pytest.mark.parametrize(("spike_db", "width", "db"), [(-30, 0.01, -40), (-30, 0.05, -45)])
def test_keying_over_a_stronger_dc_spike_keeps_its_power_and_length(shape, spike_db, width, db):
    samples = noise(2**21, -60) + tone(2**21, 0, spike_db)
    packet = scenes.waveform(np.random.default_rng(0), "noise", 100_000, width)
    samples[1_000_000:1_100_000] += packet * 10 ** (db / 20) * (np.arange(100_000) % 10_000 < 5000)
    (found,) = [each for each in signals_of(samples, merge_time=0.01, shape=shape) if not each.dc]
    assert (found.time, found.duration) == pytest.approx((1, 0.095), abs=0.001)
    assert found.power_db == pytest.approx(db, abs=0.5)


def filtered_noise(db, gains_of_bins, count=2**21):
    gains = gains_of_bins(np.fft.fftfreq(count) * 1024)
    return np.fft.ifft(np.fft.fft(noise(count, db, 1)) * np.sqrt(gains)).astype("c8")


@pytest.mark.parametrize(
    "gains",
    [
        pytest.param(
            lambda bins: np.where(bins > 0, 50, 17) / (1 + (bins / 5) ** 2), id="lopsided"
        ),
        pytest.param(lambda bins: 1.5e5 * (abs(bins) < 0.03), id="wandering"),
    ],
)
def test_a_dc_spikes_own_noise_is_no_signal(gains):
    samples = noise(2**21, -50) + filtered_noise(-50, gains) + np.float32(0.03)
    assert [each.dc for each in by_number(signals_of(samples))] == [True]


@pytest.mark.parametrize("snr_db", [20, 40])
def test_a_row_of_channels_with_gaps_of_a_few_bins(snr_db):
    def gains(bins):
        return (abs(bins % 25.6 - 12.8) < 8.192) & (abs(bins) < 15 * 25.6)

    found = by_number(signals_of(noise(2**21, -50) + filtered_noise(snr_db - 50, gains)))
    centers = sorted(each.center_freq for each in found)
    assert centers == pytest.approx((np.arange(-15, 15) + 0.5) * 25e3, abs=1e3)
    assert [each.snr_db for each in found] == pytest.approx([snr_db] * 30, abs=1)


def notched_noise(places, passband=(-512, 512)):
    def gains(bins):
        is_notch = np.min([abs(bins - each) for each in places], axis=0) < 3
        return np.where(is_notch | (bins < passband[0]) | (bins > passband[1]), 0.01, 1)

    return filtered_noise(-50, gains)


@pytest.mark.parametrize(
    ("places", "passband"),
    [
        ((-200, -100, 100), (-512, 512)),
        ((100, 130, 160), (-512, 512)),
        ((-400, -200, 200, 400), (-512, 512)),
        ((-300, 50, 300), (-400, 400)),
        ((320, 370), (-400, 400)),
    ],
)
def test_narrow_notches_do_not_lower_the_floor(places, passband):
    samples = notched_noise(places, passband)
    samples[1_000_000:1_050_000] += tone(50_000, 0.14, -66)
    (found,) = signals_of(samples)
    assert (found.center_freq, found.power_db) == pytest.approx((140e3, -66), rel=0.01)


def test_notches_are_no_part_of_a_row_of_channels():
    def gains(bins):
        return (abs(bins % 25.6 - 12.8) < 8.192) & (bins > 256) & (bins < 14 * 25.6)

    found = by_number(signals_of(notched_noise((-200, 0, 180, 220)) + filtered_noise(-30, gains)))
    centers = sorted(each.center_freq for each in found)
    assert centers == pytest.approx((np.arange(10, 14) + 0.5) * 25e3, abs=1e3)


@pytest.mark.parametrize("spectra", [2, 4])
def test_the_noise_of_a_few_spectra_is_no_row_of_channels(spectra):
    detector = Detector(1e6, overlap=0.75)
    detector.feed(noise(768 + 256 * spectra, -50))
    detector.finish()
    assert detector.signals() == []
    assert np.median(detector.floor_db) == pytest.approx(-77.1, abs=1.5)


@pytest.mark.parametrize("change", [900_000, 926_600, 939_900, 953_200])
@pytest.mark.parametrize(
    ("kind", "width", "away", "under_db"), [("noise", 0.05, 0.035, 7), ("tone", 0, 0.003, 8)]
)
def test_a_weaker_signal_that_follows_at_a_steady_ones_edge(kind, width, away, under_db, change):
    samples, random = noise(2**20 + 2**19, -50), np.random.default_rng(0)
    for start, count, cycles, db in (
        (0, change, 0.1, -25),
        (change, 10**5, 0.1 + away, -25 - under_db),
    ):
        wave = scenes.waveform(random, kind, count, width) if width else 1
        samples[start : start + count] += wave * tone(count, cycles, db)
    found = [each for each in by_number(signals_of(samples)) if each.duration > 0.005]
    found.sort(key=lambda each: each.offset)
    assert [each.duration for each in found] == pytest.approx([change / 1e6, 0.1], abs=0.005)
    assert [each.power_db for each in found] == pytest.approx([-25, -25 - under_db], abs=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_a_steady_channel_stays_whole_under_stronger_bursts(seed):
    channel = scenes.waveform(np.random.default_rng(seed), "noise", 2**22, 0.1)
    keying = abs(np.arange(2**22) % 250_000 - 110_000) < 10_000
    samples = noise(2**22, -50, seed) + channel * tone(2**22, 0.1, -45)
    samples = (samples + keying * tone(2**22, 0.101, -25)).astype("c8")
    *bursts, steady = sorted(by_number(signals_of(samples)), key=lambda each: each.duration)
    assert (steady.duration, steady.power_db) == pytest.approx((4.19, -45), abs=0.1)
    assert [each.power_db for each in bursts] == pytest.approx([-25] * 17, abs=0.3)


def test_long_fsk_is_one_signal_with_the_power_of_one_tone():
    bits = np.random.default_rng(0).choice([-1, 1], 1500).repeat(2000)
    samples = noise(3_400_000, -50)
    samples[200_000:-200_000] += 0.01 * np.exp(2j * np.pi * np.cumsum(0.2 + 0.025 * bits))
    detector = Detector(1e7, merge_time=0.05)
    detector.feed(samples)
    detector.finish()
    (found,) = detector.signals()
    assert (found.duration, found.power_db) == pytest.approx((0.3, -40), rel=0.005)


def test_a_long_carrier_and_its_sideband_are_one_signal_with_the_power_of_both():
    samples = noise(9_000_000, -50)  # So long that both tracks keep only sums of their middles.
    samples[200_000:-200_000] += tone(8_600_000, 0.2, -30) + tone(8_600_000, 0.208, -42)
    detector = Detector(1e7)
    detector.feed(samples)
    detector.finish()
    (found,) = detector.signals()
    assert (found.duration, found.power_db) == pytest.approx((0.86, -29.73), rel=0.005)


def test_the_floor_is_the_noise_under_a_steady_signal():
    burst = Planted("noise", 0, 2**21, 0.2, 0.2)
    detector = Detector(1e6, max_duration=0.5)
    detector.feed(with_planted(burst, count=2**21, tilt_db=10))
    (first,) = detector.signals()
    assert first.ongoing and first.offset == 0
    right = scenes.NOISE_DB + 10 * np.arange(-512, 512) / 1024 - 27.08
    np.testing.assert_allclose(detector.floor_db[16:-16], right[16:-16], atol=0.8)
    detector.feed(tilted_noise(np.random.default_rng(5), 2**19, 10))
    (last,) = detector.signals()
    assert (last.number, last.ongoing) == (first.number, False)
    assert_finds([last], burst)


def test_a_strong_burst_and_its_splatter_are_one_beside_a_weak_carrier():
    samples = noise(2**20, -70) + tone(2**20, -0.2, -75)
    samples[500_000:520_000] += tone(20_000, 0.15, -3)
    burst, carrier = sorted(signals_of(samples, max_duration=2), key=lambda each: -each.power_db)
    assert (burst.power_db, burst.peak_db) == pytest.approx((-3, -3), abs=0.6)
    assert carrier.ongoing and carrier.duration > 1.04 and not carrier.dc


def by_number(signals):
    return list({each.number: each for each in signals}.values())


@pytest.mark.parametrize(("count", "width"), [(2, 0.3), (4, 0.15), (8, 0.08), (20, 0.03)])
def test_a_band_of_steady_channels_is_not_its_own_floor(count, width):
    channels = [
        Planted("noise", 0, 2**19, 0.9 * (n + 0.5) / count - 0.45, width) for n in range(count)
    ]
    found = sorted(signals_of(with_planted(*channels, count=2**19)), key=lambda s: s.center_freq)
    assert [s.power_db for s in found] == pytest.approx([c.power_db for c in channels], abs=0.2)


@pytest.mark.parametrize(
    "bursts",
    [
        pytest.param(
            [("noise", 300_000, 500_000, 0, 0.8)], id="wide and long, and no change of gain"
        ),
        pytest.param([("tone", 200_000, 600_000, 0, 0.002)], id="tuned to, and no DC"),
        pytest.param(
            [("noise", 200_000, 300_000, 0.1, 0.02), ("noise", 350_000, 300_000, 0.125, 0.02)],
            id="adjacent channels",
        ),
        pytest.param(
            [("noise", 20_011 * n, 1000, 0.2, 0.1) for n in range(1, 50)], id="one window each"
        ),
    ],
)
def test_each_is_one_signal(bursts):
    planted = [Planted(*each) for each in bursts]
    verdicts, others = scenes.score(signals_of(with_planted(*planted)), planted)
    assert set(verdicts) <= {"right", "power"} and not others


@pytest.mark.parametrize(("first", "end"), [(0, 2**21), (300_000, 900_000)])
def test_a_weak_carrier_that_comes_and_goes_with_a_strong_one(first, end):
    samples = noise(2**21, -60)
    samples[first:end] += tone(end - first, 0.1, -5) + tone(end - first, 0.15, -45)
    found = sorted(by_number(signals_of(samples)), key=lambda each: each.power_db)
    assert [each.power_db for each in found] == pytest.approx([-45, -5], abs=0.3)
    assert [each.offset for each in found] == pytest.approx([first] * 2, abs=4608)


def test_a_weak_reply_right_after_a_packet():
    packet, reply = (
        Planted("fsk", 300_000, 30_000, 0.1, 0.05),
        Planted("fsk", 331_000, 8000, 0.1, 0.05),
    )
    samples = with_planted(reply)
    plant(samples, np.random.default_rng(0), packet, 40)
    assert_finds(signals_of(samples), packet, reply)


def test_a_long_keyed_packet_beside_a_dc_spike():
    samples, on = (
        noise(2**21, -35) + np.float32(0.01),
        np.tile(np.repeat([1, 0], [1200, 2400]), 250),
    )
    samples[600_000 : 600_000 + len(on)] += tone(len(on), 0.012, -6) * on
    packet, spike = sorted(by_number(signals_of(samples, merge_time=0.01)), key=lambda s: s.dc)
    assert spike.dc and spike.power_db == pytest.approx(-40, abs=0.3)
    assert (packet.time, packet.duration) == pytest.approx((0.6, 0.898), abs=0.002)


@pytest.mark.parametrize(("step_hz", "seconds"), [(40, [1.019]), (100, [0.509, 0.509])])
def test_a_carrier_stays_one_through_gaps_and_a_bin_of_doppler_steps(step_hz, seconds):
    detector = Detector(1e6, center_freq=1e8)
    for step in range(20):
        detector.skip(1000)
        detector.configure(center_freq=1e8 + step_hz * step)
        detector.feed(noise(50_000, -50, step) + tone(50_000, 0.1, -30))
    closed = detector.signals()
    assert [s.duration for s in by_number(closed)[:-1]] == pytest.approx(seconds[:-1], abs=0.002)
    detector.finish()
    found = by_number(closed + detector.signals())
    assert [s.duration for s in found] == pytest.approx(seconds, abs=0.002)


def test_retunes_to_both_sides_within_a_bin_keep_a_carrier():
    detector = Detector(1e6, center_freq=1e8)
    for step, hz in enumerate([0, 600, -600, 600, -600, 600]):
        detector.skip(1000)
        detector.configure(center_freq=1e8 + hz)
        detector.feed(noise(50_000, -50, step) + tone(50_000, 0.1, -30))
    detector.finish()
    (carrier,) = by_number(detector.signals())
    assert carrier.duration == pytest.approx(0.305, abs=0.002)


def test_a_burst_whose_end_is_hidden_for_long_still_has_its_samples():
    samples = noise(2**21, -60)
    samples[300_000:400_000] += tone(100_000, 0.2, -45)
    plant(samples, np.random.default_rng(0), Planted("noise", 395_000, 1_600_000, 0.2, 0.1), 50)
    detector = in_calls(Detector(1e6, extract=True, max_duration=0.2), samples, [50_000])
    weak = min(detector.bursts(), key=lambda each: each.offset)
    assert weak.offset < 300_000 and len(weak.samples) / weak.samp_rate > 0.1


def keyed_packets():
    random, samples = np.random.default_rng(3), noise(2**21, -50)
    for first in range(50_000, 50_000 + 11 * 180_000, 180_000):
        on = np.concatenate([[1] * 1000 + [0] * gap for gap in random.choice([2000, 6000], 14)])
        samples[first : first + len(on)] += tone(len(on), 0.1, -20) * on
    return samples


def test_merge_time_bridges_keying():
    packets = signals_of(keyed_packets(), merge_time=0.01)
    assert len(packets) == 11 and len(signals_of(keyed_packets())) > 50
    assert [each.power_db for each in packets] == pytest.approx([-20] * 11, abs=3)


def test_ignore_snr_db_and_merge_hz():
    samples = noise(2**19, -50)
    for cycles, db, first in ((0.1, -30, 100_000), (0.12, -30, 110_000), (-0.3, -55, 100_000)):
        samples[first : first + 90_000 + first // 2] += tone(90_000 + first // 2, cycles, db)

    def centres(**rules):
        return sorted(round(each.center_freq / 1e4) for each in signals_of(samples, **rules))

    assert centres() == [-30, 10, 12]
    assert centres(ignore=[(99e3, 101e3), (-4e5, -2e5)]) == [12]
    assert centres(snr_db=30) == [10, 12]
    assert centres(merge_hz=25e3) == [-30, 11]


@pytest.mark.parametrize("input_type", ["cf32", "sc16"])
def test_signals_and_bursts_do_not_depend_on_the_cuts(input_type):
    samples, results = packed(scenes.scene(1, bursts=60, snr_db=(3, 40))[0], input_type), []
    for calls in ([10**9], [1000], [70_001, 1, 333]):
        detector = Detector(1e6, input_type=input_type, extract=True, max_duration=0.03)
        in_calls(detector, samples, calls).finish()
        results.append((detector.signals(), [each.samples for each in detector.bursts()]))
    for signals, bursts in results[1:]:
        assert signals == results[0][0] and len(bursts) >= 55
        for one, other in zip(bursts, results[0][1], strict=True):
            np.testing.assert_allclose(one, other, atol=1e-6)


def test_a_full_band_loses_nothing_and_keeps_memory_bounded():
    """Forty channels, each on for a third of the time."""
    period, channels = 24 * 1024, np.arange(-20, 20) * 0.024 + 0.012
    on = np.zeros(period, "c8")
    for number, cycles in enumerate(channels):
        burst = np.pad(tone(8192, cycles, -35) * np.hanning(8192) ** 0.25, (0, period - 8192))
        on += np.roll(burst, 1024 * (number * 7 % 15))
    detector, found, sizes = Detector(1e6), 0, []
    tracemalloc.start()
    for turn in range(12):
        detector.feed(np.tile(on, 8) + noise(8 * period, -50, turn))
        found += len(detector.signals())
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    detector.finish()
    assert found + len(detector.signals()) == 12 * 8 * 40
    assert max(sizes[-4:]) < max(sizes[2:6]) + 2**20


def test_a_hopping_radio_keeps_each_tunings_floor_and_signals():
    detector = Detector(1e6, center_freq=100e6)
    for visit in range(20):
        band = visit % 2
        samples = noise(50_000, -60 + 25 * band, visit) + tone(50_000, 0.1, -30) * band
        if visit == 12:
            samples[20_000:30_000] += tone(10_000, -0.25, -60)
        detector.configure(center_freq=100e6 + 5e6 * band)
        detector.feed(samples)
    detector.finish()
    carrier, burst = {each.number: each for each in detector.signals()}.values()
    assert carrier.ongoing and carrier.center_freq == pytest.approx(105.1e6, abs=500)
    assert carrier.duration == pytest.approx(0.95, abs=0.002)
    assert (burst.center_freq, burst.offset) == pytest.approx((99.75e6, 620_000), abs=1024)


@pytest.mark.parametrize(
    ("settings", "gain_db"),
    [
        ({"overlap": 0}, 0),
        ({"overlap": 0.75, "window": "hann"}, 0),
        ({"fft_size": 64}, 0),
        ({"fft_size": 8192}, 0),
        ({"window_length": 500}, 0),
        ({"pfb_taps": 4}, 0),
        ({"zoom_center": 1.1e5, "zoom_span": 1e5}, 0),
        ({"unit": "dBm/Hz", "offset_db": 30}, 30),
        ({"calibration": [(-5e5, 0), (5e5, 10)]}, 6),
        ({"input_type": "f32"}, -6.02),
        ({"input_type": "f32", "one_sided": True}, 0),
        ({"input_type": "cu8"}, 0),
    ],
)
def test_every_front_end(shape, settings, gain_db):
    samples = noise(2**21, -35)
    samples[700_000:1_000_000] += tone(300_000, 0.1, -20)
    (found,) = signals_of(
        packed(samples, settings.get("input_type", "cf32")), shape=shape, **settings
    )
    assert found.power_db == pytest.approx(-20 + gain_db, abs=0.2)
    assert found.freq_low < 1e5 < found.freq_high and not found.ongoing
    assert (found.time, found.duration) == pytest.approx((0.7, 0.3), abs=0.01)


@pytest.mark.parametrize("rate", [None, 250e3, 48e3])
def test_a_burst_is_the_signal_moved_to_0_hz(rate):
    def message(seconds):
        return 0.1 * np.exp(3j * np.sin(2 * np.pi * 1000 * seconds))

    samples, seconds = noise(2**19, -70), np.arange(200_000, 260_000) / 1e6
    samples[200_000:260_000] += message(seconds) * np.exp(2j * np.pi * 3e5 * seconds)
    samples[150_000:300_000] += tone(150_000, -0.2, -10)
    detector = Detector(1e6, center_freq=1e8, extract=True, extract_rate=rate)
    in_calls(detector, samples, [30_000]).finish()
    burst, _ = sorted(detector.bursts(), key=lambda each: -each.center_freq)
    assert burst.samp_rate == rate if rate else 2 < burst.samp_rate / burst.signal.bandwidth_hz < 5
    seconds = burst.time + np.arange(len(burst.samples)) / burst.samp_rate
    assert seconds[0] < 0.195 and seconds[-1] > 0.265
    right = message(seconds) * np.exp(2j * np.pi * (100.3e6 - burst.center_freq) * seconds)
    ratio = (burst.samples / right)[abs(seconds - 0.23) < 0.025]
    assert abs(ratio / ratio.mean() - 1).max() < 0.01 and abs(ratio.mean()) == pytest.approx(
        1, 0.01
    )


def test_bad_spectra_are_counted_and_are_no_signal():
    samples = noise(2**20, -50)
    samples[300_000], samples[600_000:640_000] = np.inf, np.nan
    detector = in_calls(Detector(1e6), samples, [2**20])
    detector.finish()
    assert detector.signals() == [] and detector.bad_spectra == 2 + 80


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"fft_size": 2**17}, "65536 bins"),
        ({"overlap": 0.9}, "overlap of at most"),
        ({"ignore": [(2, 1)]}, "low first"),
        ({"levels": 64}, "levels"),
        ({"extract": True, "extract_rate": 2e6}, "over the stream's own"),
        ({"extract": True, "max_duration": 3600}, "GiB"),
    ],
)
def test_limits_are_refused_at_once(settings, cause):
    with pytest.raises(SettingsError, match=cause):
        Detector(1e6, **settings)
