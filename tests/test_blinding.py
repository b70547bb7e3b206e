"""Nothing blinds a trigger: not a carrier, a hopping radio, or a short time to learn."""

import numpy as np
import pytest

import scenes
from gr_afterglow import Trigger
from support import in_calls, noise, tone, write_sigmf

COUNT = 400_000
STARTS = [50_000, 140_000, 230_000, 320_000]


def events_of(samples, calls=(10**9,), **settings):
    trigger = in_calls(Trigger(1e6, **{"mask_db": -60, **settings}), samples, calls)
    trigger.finish()
    return trigger.events()


def with_bursts(samples, burst, starts=STARTS):
    samples = samples.copy()
    for start in starts:
        samples[start : start + len(burst)] += burst
    return samples


def wide(count, width, db, seed=0):
    return scenes.waveform(np.random.default_rng(seed), "noise", count, width) * 10 ** (db / 20)


def fsk(symbol, shift, db, symbols=24):
    bits = np.random.default_rng(symbol).choice([-1, 1], symbols).repeat(symbol)
    return np.exp(2j * np.pi * np.cumsum(bits * shift)) * 10 ** (db / 20)


BURSTS = {
    "weak": tone(8000, 0.3, -50),
    "strong, so that its clicks fill the band": tone(8000, 0.3, -3),
    "shorter than a window": tone(400, 0.3, -20),
    "wide": wide(20_000, 0.1, -20) * tone(20_000, 0.3),
    "wide and in scattered bins": wide(40_000, 0.2, -44) * tone(40_000, 0.3),
    "FSK with its tones far apart": fsk(3000, 0.06, -45) * tone(72_000, 0.3),
    "a chirp": (0.01 * np.exp(2j * np.pi * np.cumsum(np.linspace(0.1, 0.45, 30_000)))),
}


@pytest.mark.parametrize("kind", BURSTS)
@pytest.mark.parametrize("overlap", [0, 0.5, 0.9])
def test_a_carrier_changes_nothing_for_bursts_elsewhere(kind, overlap):
    alone = with_bursts(noise(COUNT, -60), BURSTS[kind])
    expected = events_of(alone, overlap=overlap)
    assert len(expected) == len(STARTS)
    *found, carrier = events_of(alone + tone(COUNT, -0.125, -35), overlap=overlap)
    assert (carrier.offset, carrier.ongoing, carrier.peak_freq) == (0, True, -125e3)
    assert [(e.offset, e.peak_freq) for e in found] == [(e.offset, e.peak_freq) for e in expected]
    np.testing.assert_allclose([e.duration for e in found], [e.duration for e in expected])


def test_bursts_right_on_a_dc_spike(shape):
    samples = with_bursts(noise(COUNT, -60) + np.float32(0.02), wide(10_000, 0.2, -20))
    *bursts, spike = events_of(samples, shape=shape)
    assert abs(np.subtract([e.offset for e in bursts], STARTS)).max() <= 1024
    assert all(0.0095 < e.duration < 0.0125 and e.freq_high > 95e3 for e in bursts)
    assert spike.ongoing and spike.peak_freq == 0


def test_a_burst_at_the_very_start_does_not_hide_later_ones():
    samples = with_bursts(
        noise(COUNT, -60) + np.float32(0.01), tone(8000, 0.25, -40), range(0, 390_000, 50_000)
    )
    assert len(events_of(samples)) == 8


@pytest.mark.parametrize("cycles", [0.025, 0.04])
def test_bursts_close_to_a_dc_spike_have_their_whole_length(cycles):
    soft = tone(20_000, cycles, -30) * np.hanning(20_000) ** 0.2
    *bursts, _ = events_of(with_bursts(noise(COUNT, -60) + np.float32(0.01), soft))
    assert [e.duration for e in bursts] == pytest.approx([0.0205] * 4, abs=0.001)


@pytest.mark.parametrize("calls", [(10**9,), (777, 5000)])
@pytest.mark.parametrize("hz", [-25e3, 25e3, 30e3])
def test_a_burst_beside_a_stronger_spike_has_its_own_peak_and_edges(shape, hz, calls):
    samples = with_bursts(noise(COUNT, -60) + np.float32(0.1), tone(20_000, hz / 1e6, -45))
    *bursts, spike = events_of(samples, calls, mask_db=-55, shape=shape)
    assert [e.peak_db for e in bursts] == pytest.approx([-45.3] * 4, abs=0.7)
    bands = [(e.freq_low, e.peak_freq, e.freq_high) for e in bursts]
    np.testing.assert_allclose(bands, [(hz - 2e3, hz, hz + 2e3)] * 4, atol=1e3)
    assert (spike.peak_freq, spike.peak_db) == pytest.approx((0, -20), abs=0.1)


def over_a_carrier(carrier, burst, calls=(10**9,)):
    """The events of a burst that comes late, after 0.3 s."""
    samples = with_bursts((noise(COUNT, -60) + carrier).astype("c8"), burst, [300_192])
    return [each for each in events_of(samples, calls, mask_db=-55) if each.offset > 290_000]


@pytest.mark.parametrize(
    ("modulation", "peak_db"),
    [
        (1 + 0.3 * np.cos(2 * np.pi * 0.03 * np.arange(20_000)), -10),
        (np.exp(0.5j * np.sin(2 * np.pi * 0.03 * np.arange(20_000))), -10.6),
        (np.random.default_rng(0).choice([-1, 1], 40).repeat(500), -10),
    ],
    ids=["AM", "PM", "BPSK"],
)
def test_a_burst_centred_on_a_weaker_spike_keeps_its_peak(modulation, peak_db):
    last = over_a_carrier(0.01, modulation * tone(20_000, 0, -10))[-1]
    assert (last.peak_freq, last.peak_db) == pytest.approx((0, peak_db), abs=0.5)


def test_a_burst_just_stronger_than_the_spike_beside_it_keeps_its_peak():
    (found,) = over_a_carrier(0.01, wide(20_000, 0.1, -40) + tone(20_000, 25 / 1024, -37))
    assert (found.peak_freq, found.peak_db) == pytest.approx((25e6 / 1024, -37), abs=1.5)


def once(cycles, db):
    return with_bursts(
        np.zeros(COUNT, "c8"), tone(20_000, cycles, db) * np.hanning(20_000), [10**5]
    )


@pytest.mark.parametrize("calls", [(10**9,), (777, 5000)])
@pytest.mark.parametrize(
    "carrier",
    [
        0.1 + once(-0.006, -15),
        0.1 - once(0, -22),
        np.linspace(0.1, 0.08, COUNT)
        * np.exp(2j * np.pi * np.linspace(-0.006, 0.002, COUNT).cumsum()),
        np.linspace(0.03, 0.15, COUNT),
    ],
    ids=["a stronger burst", "a fade", "drift", "growth"],
)
def test_a_carriers_past_does_not_give_its_peak_to_a_burst(carrier, calls):
    (found,) = over_a_carrier(carrier, tone(20_000, 0.025, -45), calls)
    assert (found.freq_low, found.freq_high) == pytest.approx((23e3, 27e3), abs=1e3)
    assert found.peak_db == pytest.approx(-45.3, abs=0.7)


@pytest.mark.parametrize("side", [-1, 1])
def test_a_burst_that_ends_just_beyond_a_stronger_spike_has_its_own_edges(side):
    (found,) = over_a_carrier(0.1, wide(20_000, 0.06, -26) * tone(20_000, 0.02 * side))
    edges = sorted((-11e3 * side, 51e3 * side))
    assert [found.freq_low, found.freq_high] == pytest.approx(edges, abs=1.5e3)


def test_short_bursts_beside_a_wide_steady_signal():
    steady = noise(COUNT, -60) + wide(COUNT, 0.3, -10) * tone(COUNT, -0.05)
    assert len(events_of(with_bursts(steady.astype("c8"), tone(500, 0.25, -40)))) == 5


@pytest.mark.parametrize("zones", [1.5, 1.8, 2])
def test_bursts_close_to_a_carrier_wherever_that_lies_in_its_zone(zones):
    for cycles in 0.1875 + np.arange(0, 16, 3) / 1024:
        soft = tone(20_000, cycles + zones / 64, -35) * np.hanning(20_000) ** 0.2
        *bursts, _ = events_of(with_bursts(noise(COUNT, -60) + tone(COUNT, cycles, -30), soft))
        assert [e.offset for e in bursts] == pytest.approx(STARTS, abs=1024)


@pytest.mark.parametrize("is_line", [True, False])
def test_wide_bursts_that_lie_evenly_about_a_steady_signal(is_line):
    steady = tone(COUNT, 0.2, -40) if is_line else wide(COUNT, 0.03, -30) * tone(COUNT, 0.2)
    burst = wide(20_000, 0.2, -25) * tone(20_000, 0.2)
    *bursts, _ = events_of(with_bursts((noise(COUNT, -60) + steady).astype("c8"), burst))
    assert [e.offset for e in bursts] == pytest.approx(STARTS, abs=1024)


def test_each_spell_of_speech_on_an_am_carrier_is_one_event():
    speech = wide(COUNT, 0.06, -12).real * (np.arange(COUNT) // 50_000 % 2)
    found = events_of(noise(COUNT, -60) + ((1 + speech) * tone(COUNT, 0.2, -20)).astype("c8"))
    starts = [0, 50_000, 150_000, 250_000, 350_000]
    assert sorted(e.offset for e in found) == pytest.approx(starts, abs=1024)


def crowded():
    samples = with_bursts(noise(COUNT, -60), tone(60_000, -0.3, -20), [20_000, 210_000])
    samples = with_bursts(samples, BURSTS["wide"]) + tone(COUNT, 0.0, -40)
    return with_bursts(samples, tone(5000, 0.12, -45), [58_000, 300_000])


@pytest.mark.parametrize("fire_on", ["enter", "leave"])
def test_overlapping_events_do_not_depend_on_the_cuts(fire_on):
    rules = {"fire_on": fire_on, "max_duration": 0.05}
    whole = events_of(crowded(), **rules)
    assert len(whole) == (9 if fire_on == "enter" else 8)
    for calls in ([700], [5003, 1, 40_000]):
        assert events_of(crowded(), calls, **rules) == whole


@pytest.mark.parametrize("seed", range(8))
def test_nor_do_those_of_a_tangle_near_the_mask(seed):
    samples, _ = scenes.scene(seed, bursts=40, snr_db=(5, 40))
    rules = {"mask_db": -62, "max_duration": 0.02}
    whole = events_of(samples, **rules)
    assert len(whole) > 15 and events_of(samples, [1500, 33_333], **rules) == whole


def test_each_is_captured_and_a_long_one_is_not_held_off_by_later_ones(tmp_path):
    trigger = Trigger(1e6, mask_db=-60, capture_dir=tmp_path, pre=0, post=0, holdoff=0.005)
    in_calls(trigger, samples := crowded(), [9000]).finish()
    events = trigger.events()
    assert len(events) == 9
    for event, meta in zip(events, trigger.captures, strict=True):
        own = samples[event.offset :][: round(event.duration * 1e6)]
        assert meta.with_suffix(".sigmf-data").read_bytes() == own.tobytes()


def test_a_long_signal_that_clicks_and_ends_is_one_event():
    long = tone(300_000, 0.1, -6) * np.repeat([1, -1, 1], 100_000)
    (event,) = events_of(with_bursts(noise(COUNT, -60), long, [30_000]), max_duration=0.02)
    assert event.ongoing


def test_a_short_lesson_gives_no_false_events_and_stays_keen():
    trigger = Trigger(12e3, learn=2)
    trigger.feed(noise(12_000 * 600, -40))
    assert trigger.events() == []
    assert np.median(trigger.mask_db) < -40 - 27.08 + 15
    trigger.feed(noise(12_000, -40, 1) + tone(12_000, 0.2, -49))
    trigger.finish()
    assert len(trigger.events()) == 1


def test_a_hopping_radio_learns_a_mask_for_each_centre():
    trigger, events = Trigger(1e6, learn=0.2, center_freq=100e6), []
    for visit in range(30):
        band = visit % 3
        samples = noise(100_000, -60, visit) + tone(100_000, 0.1 * band, -20)
        if visit == 22:  # Where the other two have their carriers.
            samples[40_000:45_000] += tone(5000, 0.2, -40)
        trigger.configure(center_freq=100e6 + 1e6 * band)
        trigger.feed(samples)
        events += trigger.events()
    assert not trigger.learning
    assert [round(event.peak_freq, -4) for event in events] == [101.2e6]


def test_a_box_with_a_dwell_shorter_than_a_frame():
    box = (101.12e6, 101.13e6, -35, -25)
    trigger = Trigger(1e6, box=box, threshold=0.5, spectra_per_frame=200)
    for visit in range(8):
        trigger.configure(center_freq=100e6 + 1e6 * (visit % 2))
        samples = noise(20_000, -60) + tone(20_000, 0.125, -30)
        samples[4000:] *= visit != 3  # Too little of this visit.
        trigger.feed(samples)
    trigger.finish()
    assert [event.offset for event in trigger.events()] == [20_000, 100_000, 140_000]


def test_analyze_learns_for_each_tuning(cli, tmp_path):
    parts = [noise(200_000, -60, n) + tone(200_000, 0.1 * n, -20) for n in (1, 2)]
    parts[1][150_000:155_000] += tone(5000, 0.1, -40)
    captures = [{"sample_start": 200_000 * n, "frequency": 1e8 + 1e7 * n} for n in (0, 1)]
    path = write_sigmf(tmp_path / "two", np.concatenate(parts), captures=captures)
    assert cli("analyze", path, "--learn", "0.1", "--events", tmp_path / "e.csv").status == 0
    event = np.genfromtxt(tmp_path / "e.csv", delimiter=",", names=True)
    assert event.size == 1 and abs(event["peak_freq"] - 110.1e6) < 500
    too_long = cli("analyze", path, "--learn", "0.3")
    assert too_long.status == 2 and "--learn" in too_long.err
